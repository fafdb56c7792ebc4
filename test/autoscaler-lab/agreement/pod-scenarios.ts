// Rules between Pods.
import { HOSTNAME, ZONE } from "../../../src/capacity/snapshot/selectors.ts";
import { CASE, HOME, NAMESPACES, REQUIRED } from "./draft.ts";

function labels({ pick, maybe }) {
  return { app: pick("web", "web", "web", "db"), version: maybe(0.9, pick("1", "2")) };
}

function selector({ dice, name }) {
  const { matchLabels, matchExpressions } = dice.pick(
    { matchLabels: { app: "web" } },
    { matchLabels: { app: dice.pick("web", "db") } },
    { matchExpressions: [{ key: "app", operator: "In", values: ["db", "web"] }] },
    {
      matchExpressions: [
        dice.pick({ key: "app", operator: "NotIn", values: ["db"] }, { key: "app", operator: "Exists" }),
      ],
    },
  );
  return dice.maybe(0.97, { matchLabels: { [CASE]: name, ...matchLabels }, matchExpressions });
}

function terms(draft) {
  const { dice } = draft;
  const term = () => {
    const labelSelector = selector(draft);
    return {
      labelSelector,
      topologyKey: dice.pick(ZONE, HOSTNAME),
      namespaces: dice.maybe(0.3, dice.pick([NAMESPACES[1]], NAMESPACES.slice(1), NAMESPACES)),
      namespaceSelector: dice.maybe(0.3, dice.pick({}, { matchLabels: { team: dice.pick("red", "blue") } })),
      ...(labelSelector &&
        dice.pick({}, {}, { matchLabelKeys: ["version"] }, { mismatchLabelKeys: ["version"] })),
    };
  };
  return { [REQUIRED]: dice.times(1, dice.pick(1, 1, 2), term) };
}

function populate(draft, min, max, specOf = () => ({}), awayShare = 0.4) {
  const { dice, pod } = draft;
  Object.assign(pod.metadata.labels, labels(dice));
  for (const node of dice.some(draft.all, 0.08)) delete node.labels[ZONE];
  dice.times(min, max, () => {
    const spec = { ...specOf(), terminationGracePeriodSeconds: dice.chance(0.12) ? 3600 : 0 };
    const namespace = dice.chance(awayShare) ? dice.pick(...NAMESPACES.slice(1)) : HOME;
    const resident = draft.resident(spec, labels(dice), namespace);
    if (spec.terminationGracePeriodSeconds > 0) draft.lingering.push(resident);
  });
  if (dice.chance(0.1)) draft.daemonSet({ tolerations: [{ operator: "Exists" }] }, labels(dice));
}

export function affinity(draft) {
  populate(draft, 1, 5);
  draft.pod.spec.affinity = {
    podAffinity: terms(draft),
    podAntiAffinity: draft.dice.maybe(0.1, terms(draft)),
  };
}

export function antiAffinity(draft) {
  populate(draft, 2, 5);
  draft.pod.spec.affinity = { podAntiAffinity: terms(draft) };
}

/** The other direction: the Pods that are there keep the new one away. */
export function shunned(draft) {
  populate(draft, 2, 4, () => ({ affinity: { podAntiAffinity: terms(draft) } }));
}

function constraint(draft, topologyKey) {
  const labelSelector = draft.dice.chance(0.04) ? {} : selector(draft);
  return {
    topologyKey,
    labelSelector,
    maxSkew: draft.dice.pick(1, 1, 1, 2),
    whenUnsatisfiable: "DoNotSchedule",
    matchLabelKeys: labelSelector && draft.dice.maybe(0.3, ["version"]),
  };
}

export function spread(draft) {
  const { dice, pod } = draft;
  populate(draft, 2, 6, undefined, 0.15);
  pod.spec.topologySpreadConstraints = dice.pick([ZONE], [HOSTNAME], [ZONE, HOSTNAME]).map((key) => ({
    ...constraint(draft, key),
    ...dice.maybe(0.1, { whenUnsatisfiable: "ScheduleAnyway" }),
  }));
}

/** Gives these nodes Pods that the constraint counts. Only then does it matter which domains there are. */
function crowd(draft, nodes, more) {
  const { dice, pod } = draft;
  pod.metadata.labels.app = "web";
  for (const node of nodes)
    dice.times(1, dice.pick(1, 1, 2), () => draft.resident({}, { app: "web" }, HOME, node));
  const labelSelector = { matchLabels: { [CASE]: draft.name, app: "web" } };
  const topologyKey = dice.pick(ZONE, HOSTNAME);
  pod.spec.topologySpreadConstraints = [
    {
      topologyKey,
      labelSelector,
      maxSkew: dice.pick(1, 1, 1, 2),
      whenUnsatisfiable: "DoNotSchedule",
      ...more,
    },
  ];
}

export function minDomains(draft) {
  crowd(draft, draft.nodes, { minDomains: draft.dice.int(2, 4) });
}

/** One node is of no use to the Pod, and the policies say whether its domain counts all the same. */
export function spreadPolicies(draft) {
  const { dice, pod, all } = draft;
  const [odd, ...rest] = draft.nodes;
  const byTaint = dice.chance(0.5);
  crowd(draft, rest, {
    nodeAffinityPolicy: dice.pick(undefined, "Honor", "Ignore", byTaint ? undefined : "Ignore"),
    nodeTaintsPolicy: dice.pick(undefined, "Ignore", "Honor", byTaint ? "Honor" : undefined),
  });
  if (byTaint)
    Object.assign(odd, dice.pick({ taints: [{ key: "team", effect: "NoSchedule" }] }, { cordoned: true }));
  else {
    for (const node of all.slice(1)) node.labels.disk = "ssd";
    const matchExpressions = [{ key: "disk", operator: "Exists" }];
    if (dice.chance(0.5)) pod.spec.nodeSelector.disk = "ssd";
    else pod.spec.affinity = { nodeAffinity: { [REQUIRED]: { nodeSelectorTerms: [{ matchExpressions }] } } };
  }
  // `Ignore` would count the nodes of other cases, but only a node with the keys of all constraints counts.
  const fence = `agreement.test/${draft.name}`;
  for (const node of all) node.labels[fence] = "in";
  pod.spec.topologySpreadConstraints.push({
    topologyKey: fence,
    maxSkew: 100,
    whenUnsatisfiable: "DoNotSchedule",
  });
}
