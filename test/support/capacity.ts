// Short ways to write the objects that the autoscaler reads.
import * as z from "zod";
import { planOnce } from "../../src/capacity/controller/step.ts";
import { nodeGroups } from "../../src/capacity/group-schema.ts";
import { settingsShape } from "../../src/capacity/settings.ts";
import { snapshotOf } from "../../src/capacity/snapshot/file.ts";

export const [ZONE, HOST, GPU] = ["topology.kubernetes.io/zone", "kubernetes.io/hostname", "nvidia.com/gpu"];
export const NOW = Date.parse("2027-01-05T09:00:00Z");
const LONG_AGO = "2027-01-01T00:00:00Z";
export const SAFE = "cluster-autoscaler.kubernetes.io/safe-to-evict";

export function pod(
  name,
  cpu = 1,
  {
    on,
    app = name.replace(/-\d+$/, ""),
    memory = "1Mi",
    gpus,
    owner = "ReplicaSet",
    metadata,
    status,
    ...spec
  } = {},
) {
  return {
    kind: "Pod",
    metadata: {
      name,
      namespace: "shop",
      uid: name,
      labels: { app },
      creationTimestamp: LONG_AGO,
      ownerReferences: owner ? [{ kind: owner, name: app, controller: true }] : [],
      ...metadata,
    },
    spec: {
      nodeName: on,
      containers: [{ resources: { requests: { cpu, memory }, limits: gpus && { [GPU]: gpus } } }],
      ...spec,
    },
    status,
  };
}

export function pods(app, count, cpu, options) {
  return Array.from({ length: count }, (_, index) => pod(`${app}-${index}`, cpu, options));
}

export function node(
  name,
  { pool = "general", cpu = 4, zone, labels, allocatable, ready = true, metadata, ...spec } = {},
) {
  return {
    kind: "Node",
    metadata: {
      name,
      creationTimestamp: LONG_AGO,
      labels: { [HOST]: name, pool, ...(zone && { [ZONE]: zone }), ...labels },
      ...metadata,
    },
    spec,
    status: {
      allocatable: { cpu, memory: `${cpu * 4}Gi`, pods: 110, ...allocatable },
      conditions: [{ type: "Ready", status: ready ? "True" : "False" }],
    },
  };
}

export function group(
  name = "general",
  { cpu = 4, zone, labels, allocatable, taints, attachLimits, ...rest } = {},
) {
  const template = {
    allocatable: { cpu, memory: `${cpu * 4}Gi`, pods: 110, ...allocatable },
    labels: { ...(zone && { [ZONE]: zone }), ...labels },
    taints,
    attachLimits,
  };
  return { name, min: 0, max: 100, selector: { pool: name }, template, ...rest };
}

export function budget(app, allowed, name = app) {
  const spec = { selector: { matchLabels: { app } } };
  return {
    kind: "PodDisruptionBudget",
    metadata: { name, namespace: "shop" },
    spec,
    status: { disruptionsAllowed: allowed },
  };
}

export function daemonSet(name, cpu, options) {
  const { metadata, spec } = pod(name, cpu, options);
  return { kind: "DaemonSet", metadata: { name, namespace: "shop" }, spec: { template: { metadata, spec } } };
}

const terms = (app, topologyKey) => ({
  requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
});
export const near = (app, key) => ({ podAffinity: terms(app, key) });
export const apart = (app, key) => ({ podAntiAffinity: terms(app, key) });
export const spread = (app, topologyKey, maxSkew = 1) => [
  { maxSkew, topologyKey, whenUnsatisfiable: "DoNotSchedule", labelSelector: { matchLabels: { app } } },
];

export const settingsOf = (written = {}) => z.object(settingsShape).parse(written);

export function plan(objects, groups = [group()], { demand = [], priorities, ...written } = {}) {
  const facts = {
    now: NOW,
    snapshot: snapshotOf(objects.flat()),
    specs: nodeGroups.parse(groups),
    settings: settingsOf(written),
  };
  return planOnce({ ...facts, demand, priorities }).plan;
}

export const added = ({ scaleUp }) =>
  Object.fromEntries(scaleUp.map((order) => [order.group, order.nodes.length]));
export const removed = ({ scaleDown }) => scaleDown.map((entry) => String(entry.node)).sort();
export const whyKept = ({ kept }, name) => kept.find((entry) => entry.node === name)?.reason;
