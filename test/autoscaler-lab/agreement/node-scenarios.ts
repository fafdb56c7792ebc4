// Rules between a Pod and one node.
import { ZONE } from "../../../src/capacity/snapshot/selectors.ts";
import { CASE, container, REQUIRED, RUNTIME } from "./draft.ts";

/** In steps, so that exact fits are common, and in several notations. */
function amounts({ int, pick, maybe }, most) {
  const [cpu, memory] = [int(1, most), int(1, most)];
  return {
    cpu: maybe(0.85, pick(`${cpu * 250}m`, String(cpu / 4))),
    memory: maybe(0.6, pick(`${memory * 256}Mi`, `${memory / 4}Gi`, `${memory * 268}M`)),
  };
}

function sized(dice, name, most, more) {
  return container(name, {
    resources: { [dice.pick("requests", "requests", "limits")]: amounts(dice, most) },
    ...more,
  });
}

function sizedSpec(dice, most) {
  const spec = {
    containers: dice.times(1, 2, (index) => sized(dice, `main-${index}`, most)),
    initContainers: dice.times(0, 3, (index) =>
      dice.chance(0.5)
        ? sized(dice, `sidecar-${index}`, most, { restartPolicy: "Always" })
        : sized(dice, `init-${index}`, most * 3),
    ),
  };
  if (dice.chance(0.7)) return spec;
  // What the Pod asks for as a whole must cover its containers.
  const whole = dice.pick({ cpu: String(dice.int(1, most)) }, { memory: `${dice.int(1, most)}Gi` });
  return {
    containers: [dice.pick(container("main"), sized(dice, "main", 3))],
    resources: { [dice.pick("requests", "requests", "limits")]: whole },
  };
}

export function requests(draft) {
  const { dice, pod } = draft;
  for (const { allocatable } of draft.all)
    Object.assign(allocatable, { cpu: `${dice.int(4, 16) * 250}m`, memory: `${dice.int(6, 16) * 256}Mi` });
  for (const { allocatable } of dice.some(draft.nodes, 0.15)) allocatable.pods = "1";
  dice.times(0, 2, () =>
    draft.resident({ ...sizedSpec(dice, 2), runtimeClassName: dice.maybe(0.2, RUNTIME) }),
  );
  Object.assign(pod.spec, sizedSpec(dice, 4), { runtimeClassName: dice.maybe(0.4, RUNTIME) });
}

export function extended(draft) {
  const { dice, pod } = draft;
  const [name, unit] = dice.pick(
    ["nvidia.com/gpu", ""],
    ["example.com/dongle", ""],
    ["hugepages-2Mi", "Gi"],
    ["ephemeral-storage", "Gi"],
  );
  const asking = (id) =>
    container(id, { resources: { limits: { cpu: "10m", [name]: dice.int(1, 2) + unit } } });
  for (const node of dice.some(draft.all, 0.8)) node.allocatable[name] = dice.int(1, 4) + unit;
  dice.times(0, 2, () => draft.resident({ containers: [asking("main")] }));
  Object.assign(pod.spec, {
    containers: [asking("main")],
    initContainers: dice.maybe(0.3, [asking("init")]),
  });
}

export function selectors(draft) {
  const { dice, pod } = draft;
  for (const { labels } of dice.some(draft.all, 0.8)) labels.disk = dice.pick("ssd", "hdd", "");
  for (const { labels } of dice.some(draft.all, 0.8)) labels.rank = dice.pick("1", "05", "10", "new");
  const expression = () =>
    dice.pick(
      { key: "disk", operator: dice.pick("In", "NotIn"), values: dice.pick(["ssd"], ["hdd", ""]) },
      { key: dice.pick("disk", "rank"), operator: dice.pick("Exists", "DoesNotExist") },
      { key: "rank", operator: dice.pick("Gt", "Lt"), values: [dice.pick("1", "5", "9")] },
      { key: ZONE, operator: dice.pick("In", "NotIn"), values: [dice.pick(...draft.zones)] },
    );
  const byName = () => ({
    key: "metadata.name",
    operator: dice.pick("In", "NotIn"),
    values: [dice.pick(...draft.nodes).name],
  });
  const term = () =>
    dice.chance(0.05)
      ? {}
      : { matchExpressions: dice.times(1, 2, expression), matchFields: dice.maybe(0.2, [byName()]) };
  if (dice.chance(0.35)) pod.spec.nodeSelector.disk = dice.pick("ssd", "hdd", "");
  if (dice.chance(0.2)) return;
  pod.spec.affinity = {
    ...pod.spec.affinity,
    nodeAffinity: dice.chance(0.9)
      ? { [REQUIRED]: { nodeSelectorTerms: dice.times(1, 2, term) } }
      : { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference: term() }] },
  };
}

export function taints(draft) {
  const { dice, pod } = draft;
  const effect = () => dice.pick("NoSchedule", "NoSchedule", "NoExecute", "PreferNoSchedule");
  for (const node of draft.all)
    node.taints = dice
      .some(["team", "spot"], 0.35)
      .map((key) => ({ key, value: dice.pick("x", "x", undefined), effect: effect() }));
  for (const node of dice.some(draft.nodes, 0.25)) node.cordoned = true;
  pod.spec.tolerations = dice.times(0, 3, () => ({
    effect: dice.maybe(0.4, effect()),
    ...dice.pick(
      { key: dice.pick("team", "spot"), operator: "Exists" },
      { key: dice.pick("team", "spot"), value: dice.pick("x", "x", "y", undefined) },
      { key: dice.pick("node.kubernetes.io/unschedulable", undefined), operator: "Exists" },
    ),
  }));
}

function listening(dice) {
  const port = dice.pick(80, 80, 80, 443);
  const protocol = dice.pick(undefined, "TCP", "TCP", "UDP");
  const hostIP = dice.pick(undefined, "0.0.0.0", "10.0.0.1", "10.0.0.2");
  const ports = [{ containerPort: 8080, hostPort: dice.maybe(0.9, port), protocol, hostIP }];
  const main = { containers: [container("main", { ports })] };
  return dice.pick(
    main,
    main,
    { initContainers: [container("early", { ports, restartPolicy: dice.maybe(0.6, "Always") })] },
    { hostNetwork: true, containers: [container("main", { ports: [{ containerPort: port, protocol }] })] },
  );
}

export function ports(draft) {
  const { dice, pod } = draft;
  dice.times(2, 4, () => draft.resident(listening(dice)));
  if (dice.chance(0.3)) draft.daemonSet(listening(dice));
  Object.assign(pod.spec, listening(dice));
}

export function daemonSets(draft) {
  const { dice, pod, fresh } = draft;
  // Which of them would be left out of a full node is a matter of chance, so all of them fit.
  Object.assign(fresh.allocatable, { cpu: "6", memory: "7Gi" });
  fresh.labels.disk = "ssd";
  if (dice.chance(0.3)) fresh.taints = [{ key: "team", effect: dice.pick("NoSchedule", "NoExecute") }];
  dice.times(1, 2, () =>
    draft.daemonSet({
      ...sizedSpec(dice, 2),
      nodeSelector: dice.maybe(0.4, { disk: dice.pick("ssd", "hdd") }),
      tolerations: dice.maybe(0.6, [{ operator: "Exists" }]),
    }),
  );
  pod.spec.tolerations = [{ key: "team", operator: "Exists" }];
  pod.spec.containers[0].resources = {
    requests: { cpu: `${dice.int(14, 24) * 250}m`, memory: `${dice.int(3, 6)}Gi` },
  };
}

const cores = (count, more) => [
  container("main", { resources: { limits: { cpu: String(count), ...more } } }),
];

/** The Pod stands at the cut-off, so the scheduler may preempt exactly the Pods that the planner calls expendable. */
export function priorities(draft) {
  const { dice, pod } = draft;
  for (const node of draft.nodes) {
    dice.times(1, 2, () => {
      const priorityClassName = `agreement-${dice.pick("expendable", "expendable", "lowest", "high")}`;
      draft.resident({ containers: cores(2), priorityClassName }, {}, undefined, node);
    });
  }
  pod.spec.containers = cores(dice.int(2, 4));
  pod.spec.priorityClassName = dice.pick("agreement-lowest", "agreement-lowest", "agreement-lowest-polite");
}

/** The nominee preempts a Pod that never finishes dying, and so stays nominated. */
export function nominated(draft) {
  const { dice, pod } = draft;
  const node = dice.pick(...draft.nodes);
  const seat = { "example.com/seat": "1" };
  Object.assign(node.allocatable, seat);
  draft.resident({ containers: cores(0, seat), terminationGracePeriodSeconds: 3600 }, {}, undefined, node);
  draft.nominee = draft.podOf("nominee", {
    containers: cores(dice.int(2, 4), seat),
    nodeSelector: { [CASE]: draft.name },
    priorityClassName: "agreement-high",
  });
  pod.spec.containers = cores(dice.int(1, 3));
}

export function gates(draft) {
  const { dice, pod } = draft;
  const schedulingGates = [{ name: "example.com/quota" }];
  draft.others.push(
    draft.podOf("gated", { containers: cores(4), nodeSelector: { [CASE]: draft.name }, schedulingGates }),
  );
  Object.assign(pod.spec, {
    containers: cores(dice.int(1, 4)),
    schedulingGates: dice.maybe(0.5, schedulingGates),
  });
}
