// Keeps a sample of what a group's real nodes are like.
import type { Taint } from "../../contracts/provider.ts";
import { digestOf } from "../../formats/digest.ts";
import type { Template } from "../planner/situation.ts";
import type { Node } from "../snapshot/node.ts";
import type { Pod } from "../snapshot/pod.ts";
import { addTo, raiseTo, type Resources } from "../snapshot/resources.ts";
import { EBS_ZONE, formatTaint, HOSTNAME, INSTANCE_TYPE, type Labels, ZONE } from "../snapshot/selectors.ts";
import type { Sample } from "./memory.ts";
import type { Observation } from "./observation.ts";
import { isPassingTaint } from "./readiness.ts";
import type { Machine, Roster } from "./roster.ts";

const OF_A_ZONE = [ZONE, EBS_ZONE, "failure-domain.beta.kubernetes.io/zone", "topology.k8s.aws/zone-id"];

export type Declared = Pick<Template, "allocatable" | "labels" | "taints" | "attachLimits">;

/** `residents` are the static Pods and DaemonSets' Pods of each node. */
export function learn(
  observation: Observation,
  roster: Roster,
  declared: Declared,
  residents: ReadonlyMap<string | undefined, Pod[]>,
): void {
  const { now, snapshot } = observation;
  const { memory, machines, provided } = roster;
  forgetIfChanged(roster, declared, now);
  const { witnesses, arrivedAt } = witnessesIn(roster, declared, now);
  const [first] = witnesses;
  // What came last says more of the next node than what is left from before.
  if (!first || (isFresh(memory.sample, observation) && (memory.sample.arrivedAt ?? 0) > (arrivedAt ?? 0)))
    return;

  const nodes = witnesses.map(({ node }) => node);
  const isCommon = ([key, value]: [string, string]): boolean =>
    (key === INSTANCE_TYPE || !(key in declared.labels)) &&
    key !== HOSTNAME &&
    !OF_A_ZONE.includes(key) &&
    nodes.every(({ labels }) => labels[key] === value);
  const taken = (areStatic: boolean): Resources =>
    leastOf(
      nodes.map(({ name }) =>
        (residents.get(name) ?? []).reduce(
          (sum, { requests, traits }) => (traits.mirror === areStatic ? addTo(sum, requests) : sum),
          {},
        ),
      ),
    );
  // A machine that comes back has the Node that it left, with whatever people have put on it.
  const fresh = provided?.keepsNodes || arrivedAt === undefined ? [] : witnesses;
  memory.sample = {
    seenAt: now - (now % 60_000),
    allocatable: nodes.reduce((most, { allocatable }) => raiseTo(most, allocatable), {}),
    capacity: nodes.reduce((most, { capacity }) => raiseTo(most, capacity), {}),
    reserved: taken(true),
    daemons: taken(false),
    attachLimits: snapshot.attachLimits.get(first.node.name) ?? {},
    labels: Object.fromEntries(Object.entries(first.node.labels).filter(isCommon)),
    zones: { ...memory.sample?.zones, ...zonesOf(machines.map(({ node }) => node)) },
    arrivedAt,
    taints: undeclaredTaints(fresh, declared.taints, observation).filter(({ key }) =>
      fresh.every(({ history }) => history?.firstTaints?.includes(key)),
    ),
    missingLabels: Object.keys(declared.labels).filter(
      (key) => fresh.length > 0 && fresh.every(({ node }) => node.labels[key] !== declared.labels[key]),
    ),
  };
}

/** Whoever mends a node's start-up may change nothing that shows here, so such faults are tried again in time. */
export function isFresh(sample: Sample | undefined, { now, settings }: Observation): sample is Sample {
  return sample !== undefined && now - sample.seenAt < settings.nodeGroupBackoffResetTimeout;
}

/** The taints that all of these have, and that the group does not speak of. */
export function undeclaredTaints(
  machines: readonly Machine[],
  known: readonly Taint[],
  { settings }: Observation,
): Taint[] {
  const has = (taints: readonly Taint[], taint: Taint): boolean =>
    taints.some((other) => formatTaint(other) === formatTaint(taint));
  return (machines[0]?.node.taints ?? []).filter(
    (taint) =>
      taint.effect !== "PreferNoSchedule" &&
      !isPassingTaint(taint, settings) &&
      !has(known, taint) &&
      machines.every(({ node }) => has(node.taints, taint)),
  );
}

function forgetIfChanged({ memory, provided }: Roster, declared: Declared, now: number): void {
  const version = digestOf([declared, provided?.template.version]);
  if (memory.version !== undefined && memory.version !== version) {
    const { sample } = memory;
    const isOnlySource = sample && !declared.allocatable.cpu && isOfType(sample.labels, declared);
    memory.sample = isOnlySource
      ? { ...sample, arrivedAt: undefined, taints: [], missingLabels: [] }
      : undefined;
    memory.changedAt = now;
  }
  memory.version = version;
}

/** The latest nodes that were seen to arrive, else those that were there. */
function witnessesIn(
  { memory, machines }: Roster,
  declared: Declared,
  now: number,
): { witnesses: Machine[]; arrivedAt?: number } {
  const since = memory.changedAt ?? 0;
  const usable = machines.filter(
    ({ condition, node }) => condition === "ready" || (condition === "gone" && node.drain),
  );
  const arrived = usable.filter(({ history }) => history?.isNew && history.seenAt >= since);
  if (arrived.length > 0) {
    const arrivedAt = Math.max(...arrived.map(({ history }) => history?.seenAt ?? 0));
    return { witnesses: arrived.filter(({ history }) => history?.seenAt === arrivedAt), arrivedAt };
  }
  const isCurrent = ({ createdAt = now }: Node): boolean => createdAt >= since || !declared.allocatable.cpu;
  return { witnesses: usable.filter(({ node }) => isCurrent(node) && isOfType(node.labels, declared)) };
}

function isOfType(labels: Labels, { labels: { [INSTANCE_TYPE]: type } }: Declared): boolean {
  return !type || [undefined, type].includes(labels[INSTANCE_TYPE]);
}

function zonesOf(nodes: readonly Node[]): Sample["zones"] {
  const zones = new Map(
    nodes.flatMap(({ labels }) => (labels[ZONE] ? [[labels[ZONE], labels] as const] : [])),
  );
  return Object.fromEntries(
    [...zones].map(([zone, labels]) => [
      zone,
      Object.fromEntries(Object.entries(labels).filter(([key]) => OF_A_ZONE.includes(key))),
    ]),
  );
}

/** What only some of the nodes run says nothing of the next. */
function leastOf(all: readonly Resources[]): Resources {
  return Object.fromEntries(
    Object.keys(all[0] ?? {}).map((name) => [name, Math.min(...all.map((one) => one[name] ?? 0))]),
  );
}
