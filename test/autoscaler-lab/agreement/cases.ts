// The scenarios, how many cases each gets, and the features that it must put to the test.
import { HOSTNAME, ZONE } from "../../../src/capacity/snapshot/selectors.ts";
import { diceFor } from "./dice.ts";
import { CASE, Draft } from "./draft.ts";
import * as node from "./node-scenarios.ts";
import * as pod from "./pod-scenarios.ts";
import * as volume from "./volume-scenarios.ts";

const BATCH = 40;

/** Hides every field or item for which `isHidden(key, value)` holds. */
const hide = (isHidden) => (objects) =>
  JSON.parse(
    JSON.stringify(objects, (key, value) => {
      if (isHidden(key, value)) return undefined;
      return Array.isArray(value) ? value.filter((item) => !isHidden("", item)) : value;
    }),
  );
const field = (...names) => hide((key) => names.includes(key));
const item = (name, wanted) => hide((_, value) => value?.[name] === wanted);
const each = (kind, change) => (objects) =>
  objects.map((object) => (object.kind === kind ? change(object) : object));
const podField = (name, value) =>
  each("Pod", (object) => ({ ...object, spec: { ...object.spec, [name]: value?.(object.spec[name]) } }));

const termFields = {
  namespaces: field("namespaces"),
  namespaceSelector: field("namespaceSelector"),
  // The API server has also written these keys into the selector.
  "matchLabelKeys of terms": hide(
    (key, value) => /^(mis)?matchLabelKeys$/.test(key) || value?.key === "version",
  ),
};

function mixed(draft) {
  draft.dice.pick(pod.affinity, pod.antiAffinity, pod.shunned, pod.spread, pod.spread)(draft);
  for (const add of draft.dice.some([node.selectors, node.taints, node.extended, volume.volumeZones], 0.4))
    add(draft);
}

/** With each feature comes what a planner that overlooked it would see. */
const SCENARIOS = [
  [
    node.requests,
    70,
    {
      requests: podField("containers", (all) => all.slice(-1)),
      "init containers": podField("initContainers", (all) =>
        all?.filter(({ restartPolicy }) => restartPolicy),
      ),
      sidecars: field("restartPolicy"),
      overhead: field("overhead"),
      "Pod-level requests": podField("resources"),
    },
  ],
  [node.extended, 20, { "extended resources": hide((key) => /gpu|dongle|hugepages|ephemeral/.test(key)) }],
  [
    node.selectors,
    30,
    {
      "node selectors": podField("nodeSelector", (all) => ({ [CASE]: all?.[CASE] })),
      "node affinity": field("nodeAffinity"),
    },
  ],
  [
    node.taints,
    30,
    {
      taints: hide((_, value) => ["team", "spot"].includes(value?.key)),
      tolerations: field("tolerations"),
      cordons: hide(
        (key, value) => key === "unschedulable" || value?.key === "node.kubernetes.io/unschedulable",
      ),
    },
  ],
  [node.ports, 25, { "host ports": field("ports") }],
  [node.daemonSets, 25, { DaemonSets: item("kind", "DaemonSet") }],
  [
    node.priorities,
    25,
    { "priority cut-off": field("priority"), preemptionPolicy: field("preemptionPolicy") },
  ],
  [node.nominated, 15, { "nominated Pods": hide((_, value) => value?.status?.nominatedNodeName) }],
  [node.gates, 15, { "gated Pods": field("schedulingGates") }],
  [pod.affinity, 40, { "Pod affinity": field("podAffinity"), ...termFields }],
  [pod.antiAffinity, 30, { "anti-affinity": field("podAntiAffinity"), ...termFields }],
  [pod.shunned, 25, { "anti-affinity of others": field("podAntiAffinity"), ...termFields }],
  [
    pod.spread,
    50,
    {
      "zone spread": item("topologyKey", ZONE),
      "host spread": item("topologyKey", HOSTNAME),
      "matchLabelKeys of spread": termFields["matchLabelKeys of terms"],
    },
  ],
  [pod.minDomains, 20, { minDomains: field("minDomains") }],
  [
    pod.spreadPolicies,
    45,
    { nodeAffinityPolicy: field("nodeAffinityPolicy"), nodeTaintsPolicy: field("nodeTaintsPolicy") },
  ],
  [
    volume.volumeZones,
    25,
    {
      "volume affinity": field("nodeAffinity"),
      "volume zone labels": each("PersistentVolume", (object) => field("labels")(object)),
    },
  ],
  [volume.provisioning, 15, { "unbound claims": field("volumes") }],
  [volume.freeVolumes, 25, { "free volumes": item("kind", "PersistentVolume") }],
  [
    volume.attachLimits,
    25,
    { "attach limits": hide((key, value) => key === "attachLimits" || value?.kind === "CSINode") },
  ],
  [mixed, 45, {}],
];

export const FEATURES = [...new Set(SCENARIOS.flatMap(([, , features]) => Object.keys(features)))];

/** The cases, in batches that can share the cluster. */
export function batchesFor(seed) {
  const cases = SCENARIOS.flatMap(([scenario, count, features]) =>
    Array.from({ length: count }, (_, index) => ({ scenario, features, index })),
  );
  return Array.from({ length: Math.ceil(cases.length / BATCH) }, (_, batch) =>
    cases.slice(batch * BATCH, (batch + 1) * BATCH).map(({ scenario, features, index }, slot) => {
      const draft = new Draft(
        `${scenario.name.toLowerCase()}-${index}`,
        slot,
        diceFor(seed, scenario.name, index),
      );
      scenario(draft);
      return Object.assign(draft, { features });
    }),
  );
}
