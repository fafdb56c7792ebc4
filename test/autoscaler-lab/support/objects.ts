// The cluster as its administrator sees it. Whatever a test made is removed after it.
import { afterAll, afterEach, expect } from "vitest";
import { parse } from "yaml";
import { KubernetesClient } from "../../../src/clients/kubernetes/client.ts";
import { accessFromKubeconfig } from "../../../src/clients/kubernetes/kubeconfig.ts";
import { eventually } from "../../support/cli.ts";
import { IMAGE, KUBECONFIG } from "../../support/cluster.ts";

export const NODES = "/api/v1/nodes";
export const PODS = "/api/v1/namespaces/default/pods";
export const SETS = "/apis/apps/v1/namespaces/default/replicasets";
export const BUDGETS = "/apis/policy/v1/namespaces/default/poddisruptionbudgets";
export const MAPS = "/api/v1/namespaces/kube-system/configmaps";
export const LEASES = "/apis/coordination.k8s.io/v1/namespaces/kube-system/leases";
export const LEASE = `${LEASES}/cluster-autoscaler`;
export const STATUS = `${MAPS}/cluster-autoscaler-status`;
const DELETION_TAINT = "ToBeDeletedByClusterAutoscaler";

export const api = new KubernetesClient(await accessFromKubeconfig([KUBECONFIG]));
export const create = (path, body) => api.request("POST", path, { body });
export const patch = (path, body) => api.request("PATCH", path, { body });
export const list = async (path, query) => (await api.request("GET", path, { query })).items;
export const names = async (path) => (await list(path)).map(({ metadata }) => metadata.name);
export const soon = (check) => eventually(check, 30_000);

export async function remove(path) {
  await api.request("DELETE", path, { query: { gracePeriodSeconds: 0 } }).catch((error) => {
    if (error.status !== 404) throw error;
  });
}

const endings = [];
/** For whatever would make objects again while they are being removed. */
export const endFirst = (end) => endings.push(end);

afterEach(async () => {
  for (const end of endings.splice(0).reverse()) await end();
  await Promise.all(
    [SETS, BUDGETS, LEASE, STATUS, `${MAPS}/cluster-autoscaler-priority-expander`].map(remove),
  );
  await soon(async () => {
    await Promise.all([PODS, NODES].map(remove));
    const left = [...(await names(PODS)), ...(await names(NODES))];
    if (left.length > 0) throw new Error(`${left.join(", ")} could not be removed`);
  });
  await Promise.all(["default", "kube-system"].map((name) => remove(`/api/v1/namespaces/${name}/events`)));
});
afterAll(() => api.close());

export function readiness(isReady) {
  const now = new Date().toISOString();
  const status = isReady ? "True" : "Unknown";
  return { conditions: [{ type: "Ready", status, lastHeartbeatTime: now, lastTransitionTime: now }] };
}

/** A Node with no kubelet. */
export function addNode(name, { providerID, labels, cpu = "2", memory = "8Gi" } = {}) {
  const allocatable = { cpu, memory, pods: "110" };
  return create(NODES, {
    metadata: { name, labels: { "kubernetes.io/hostname": name, "kubernetes.io/os": "linux", ...labels } },
    spec: { providerID },
    status: { allocatable, capacity: allocatable, ...readiness(true) },
  });
}

function podSpec(cpu, more) {
  const container = { name: "main", image: IMAGE, command: ["sleep", "3600"] };
  // With no grace, a Pod needs no kubelet to be deleted.
  return {
    terminationGracePeriodSeconds: 0,
    containers: [{ ...container, resources: { requests: { cpu } } }],
    ...more,
  };
}

/** It has no controller, so it keeps its node unless it is `evictable`. */
export function addPod(name, cpu, { evictable = false, ...spec } = {}) {
  const annotations = evictable ? { "cluster-autoscaler.kubernetes.io/safe-to-evict": "true" } : {};
  return create(PODS, { metadata: { name, annotations }, spec: podSpec(cpu, spec) });
}

export function addSet(name, replicas, cpu, spec) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: podSpec(cpu, spec) };
  return create(SETS, {
    metadata: { name },
    spec: { replicas, selector: { matchLabels: labels }, template },
  });
}

export const nodeOf = async (pod) => (await api.find(`${PODS}/${pod}`))?.spec.nodeName;
export const isPlaced = (pod) => soon(async () => expect(await nodeOf(pod)).toBeDefined());

export function isUnschedulable(pod) {
  return soon(async () =>
    expect((await api.find(`${PODS}/${pod}`)).status.conditions[0].reason).toBe("Unschedulable"),
  );
}

/** What a drain leaves on a node. */
export async function marksOn(name) {
  const { metadata, spec } = await api.find(`${NODES}/${name}`);
  return {
    phase: JSON.parse(metadata.annotations?.["ebbtide/drain"] ?? "{}").phase,
    tainted: spec.taints?.some(({ key }) => key === DELETION_TAINT) ?? false,
    cordoned: spec.unschedulable ?? false,
  };
}
export const UNMARKED = { phase: undefined, tainted: false, cordoned: false };

export const readStatus = async () => parse((await api.find(STATUS)).data.status);

export async function events(reason) {
  const all = await list("/api/v1/events", { fieldSelector: "source=cluster-autoscaler" });
  return all.filter((event) => reason === undefined || event.reason === reason);
}

export function hasEvent(reason, message) {
  return soon(async () =>
    expect((await events(reason)).map((event) => event.message)).toContainEqual(
      expect.stringMatching(message),
    ),
  );
}
