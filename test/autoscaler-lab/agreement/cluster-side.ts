// Builds cases in the real cluster, and waits until its controllers and its scheduler have taken them in.
import { api, patch } from "../support/objects.ts";
import { CASE, container, FIXTURES, HOME, NAMESPACES } from "./draft.ts";
import { admit, forAll, makeAll, pathOf, until, untilAll } from "./stage.ts";

const BEAT = "agreement.test/beat";
let beats = 0;

export async function addFixtures() {
  await makeAll(FIXTURES);
  // A Pod is refused until its namespace has a service account.
  for (const namespace of NAMESPACES) await until(() => admit(markerPod("trial", namespace)));
}

export async function build(stage, drafts) {
  const of = (part) => drafts.flatMap((draft) => draft[part] ?? []);
  await makeAll(of("storage"));
  await addNodes(
    stage,
    drafts.flatMap((draft) => draft.nodes.flatMap((node) => draft.objectsOf(node))),
  );
  // A claim that comes before its volume is available waits for the controller's next full pass.
  await untilAll(of("storage"), (object) => {
    const found = stage.current(object);
    return found && found.status?.phase !== "Pending";
  });
  await makeAll(of("claims"));
  await makeAll(of("others"));
  await forAll(of("lingering"), (pod) => api.request("DELETE", pathOf(pod)));
  await untilAll(
    of("claims"),
    (claim) => stage.current(claim)?.status.phase === (claim.spec.volumeName ? "Bound" : "Pending"),
  );
  await untilAll(of("lingering"), (pod) => stage.current(pod)?.metadata.deletionTimestamp);
  await catchUp(stage);
  await makeAll(of("nominee"));
  await untilAll(of("nominee"), (pod) => stage.current(pod)?.status.nominatedNodeName);
}

/** Starts the node that each case's group would, and lets the real controller put the DaemonSets on it. */
export async function grow(stage, drafts) {
  await addNodes(
    stage,
    drafts.flatMap((draft) => draft.objectsOf(draft.fresh)),
  );
  await catchUp(stage);
  const daemonSets = drafts.flatMap((draft) => draft.daemonSets);
  await makeAll(daemonSets);
  await untilAll(daemonSets, (daemonSet) => {
    const { metadata, status } = stage.current(daemonSet) ?? {};
    if (!status?.observedGeneration) return false;
    const tried = stage
      .all("Pod")
      .filter((pod) => pod.metadata.ownerReferences?.[0].uid === metadata.uid && pod.status.conditions);
    return tried.length === status.desiredNumberScheduled;
  });
}

/** What the planner would read of a case. */
export function objectsOf(stage, draft) {
  const nodes = draft.nodes.flatMap((node) => draft.objectsOf(node));
  const made = [
    ...FIXTURES,
    ...nodes,
    ...draft.storage,
    ...draft.claims,
    ...draft.others,
    draft.nominee ?? [],
  ].flat();
  return made.map((object) => {
    const { metadata, ...rest } = stage.current(object);
    return { ...rest, metadata: { ...metadata, managedFields: undefined } };
  });
}

/**
 * Returns once the scheduler has seen every change to Nodes and Pods so far. It gets each kind in order, so it is
 * enough that it places a new Pod by a new label.
 */
export async function catchUp(stage) {
  const beat = String(beats++);
  const allocatable = { pods: "1000" };
  const metadata = { name: "agreement-marker", labels: { [CASE]: "marker", [BEAT]: beat } };
  const node = {
    kind: "Node",
    metadata,
    status: { allocatable, conditions: [{ type: "Ready", status: "True" }] },
  };
  if (await api.find(pathOf(node))) await patch(pathOf(node), { metadata });
  else await makeAll([node]);
  const pod = markerPod(beat, HOME);
  await makeAll([pod]);
  await untilAll([pod], () => stage.current(pod)?.spec.nodeName);
}

function markerPod(beat, namespace) {
  return {
    kind: "Pod",
    metadata: { name: `marker-${beat}`, namespace, labels: { [CASE]: "marker" } },
    spec: {
      containers: [container("main")],
      nodeSelector: { [BEAT]: beat },
      tolerations: [{ operator: "Exists" }],
    },
  };
}

async function addNodes(stage, objects) {
  await forAll(objects, (object) => {
    const old = object.kind === "Node" && stage.current(object);
    return old ? rewrite(old, object) : makeAll([object]);
  });
  // A controller lifts the taint that each Node is born with, and adds one to a cordoned Node.
  await untilAll(objects, (object) => {
    const { metadata, spec } = stage.current(object) ?? {};
    if (metadata?.labels[CASE] !== object.metadata.labels[CASE]) return false;
    const has = (name) => Boolean(spec.taints?.some(({ key }) => key === `node.kubernetes.io/${name}`));
    return !has("not-ready") && has("unschedulable") === Boolean(spec.unschedulable);
  });
}

/** The labels go last, with the status, so a Node that names its new case is complete. */
async function rewrite(old, node) {
  const metadata = { ...node.metadata, annotations: old.metadata.annotations };
  if ([old, node].some(({ spec }) => spec.taints?.length > 0 || spec.unschedulable)) {
    const body = { metadata: { ...metadata, labels: old.metadata.labels }, spec: node.spec };
    await api.request("PUT", pathOf(node), { body });
  }
  await api.request("PUT", `${pathOf(node)}/status`, { body: { metadata, status: node.status } });
}
