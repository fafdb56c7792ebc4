// What a group's next node will be like: its configuration, corrected by its real nodes.
import type { Taint } from "../../contracts/provider.ts";
import { digestOf } from "../../formats/digest.ts";
import { groupBy } from "../maps.ts";
import type { Group, Template } from "../planner/situation.ts";
import { EBS_ZONE } from "../planner/up/offers.ts";
import type { Pod } from "../snapshot/pod.ts";
import { addTo, formatAmount, raiseTo, resourcesOf } from "../snapshot/resources.ts";
import { formatTaint, HOSTNAME, INSTANCE_TYPE, labelsOf, ZONE } from "../snapshot/selectors.ts";
import type { Sample } from "./memory.ts";
import type { Observation } from "./observation.ts";
import { isPassingTaint } from "./readiness.ts";
import type { Machine, Roster } from "./roster.ts";

const DEFAULT_PODS = 110;
const PLATFORM = ["kubernetes.io/os", "kubernetes.io/arch"];
const OF_ONE_NODE = [
  HOSTNAME,
  ZONE,
  EBS_ZONE,
  "failure-domain.beta.kubernetes.io/zone",
  "topology.k8s.aws/zone-id",
];

type Declared = Pick<Template, "allocatable" | "labels" | "taints" | "attachLimits">;

export type Outlook = Pick<Group, "template" | "lesson" | "zones"> & { warnings: string[] };

export class Templates {
  readonly #observation: Observation;
  readonly #mirrors: Map<string | undefined, Pod[]>;

  constructor(observation: Observation) {
    this.#observation = observation;
    const mirrors = [];
    for (const pod of observation.snapshot.pods.values()) if (pod.traits.mirror) mirrors.push(pod);
    this.#mirrors = groupBy(mirrors, ({ nodeName }) => nodeName);
  }

  outlookOf(roster: Roster): Outlook {
    const declared = declaredBy(roster, this.#observation);
    this.#learn(roster, declared);
    const { sample } = roster.memory;
    const isFresh = this.#isFresh(sample);
    const lessons: string[] = [];
    const allocatable: Record<string, number> = {
      pods: DEFAULT_PODS,
      ...sample?.allocatable,
      ...declared.allocatable,
    };
    for (const [name, promised] of Object.entries(declared.allocatable)) {
      const real = sample?.allocatable[name] ?? (isFresh && name.includes("/") ? 0 : promised);
      if (real >= promised) continue;
      allocatable[name] = real;
      lessons.push(`offer ${formatAmount(name, real)} of ${name}, not ${formatAmount(name, promised)}`);
    }
    const { taints = [], missingLabels = [] } = isFresh ? sample : {};
    lessons.push(
      ...taints.map((taint) => `have the taint ${formatTaint(taint)}`),
      ...missingLabels.map((key) => `lack the label ${key}`),
    );

    // A template that a person wrote in full is not added to from nodes that may since have been labelled by hand.
    const isWritten = roster.spec?.template.allocatable.cpu !== undefined;
    const seen = Object.entries(sample?.labels ?? {}).filter(([key]) => !isWritten || PLATFORM.includes(key));
    const promised = Object.entries(declared.labels).filter(([key]) => !missingLabels.includes(key));
    const labels = labelsOf({ "kubernetes.io/os": "linux" }, Object.fromEntries([...seen, ...promised]));
    const template = {
      allocatable,
      capacity: { ...declared.allocatable, ...sample?.capacity },
      labels,
      taints: [...declared.taints, ...taints],
      attachLimits: { ...sample?.attachLimits, ...declared.attachLimits },
      reserved: sample?.reserved ?? {},
    };
    const zones =
      (roster.spec?.template.labels[ZONE] ?? roster.spec?.selector?.[ZONE]) ? [] : roster.provided?.zones;
    return {
      template: allocatable.cpu && allocatable.memory ? template : undefined,
      lesson: lessons.length > 0 ? `its real nodes ${lessons.join(", and ")}` : undefined,
      zones: emptiestFirst(
        zones?.length ? zones : labels[ZONE] || isWritten ? [] : (sample?.zones ?? []),
        roster.machines,
      ),
      warnings: this.#undeclared(roster.machines, template.taints).map(
        (taint) => `all its nodes have the taint ${formatTaint(taint)}; if new ones will too, declare it`,
      ),
    };
  }

  #learn({ memory, machines, provided }: Roster, declared: Declared): void {
    const { now, snapshot } = this.#observation;
    const version = digestOf([declared, provided?.template.version]);
    const isOfType = (labels: Readonly<Record<string, string>>): boolean =>
      !declared.labels[INSTANCE_TYPE] ||
      [undefined, declared.labels[INSTANCE_TYPE]].includes(labels[INSTANCE_TYPE]);
    if (memory.version !== undefined && memory.version !== version) {
      memory.changedAt = now;
      const isOnlySource = memory.sample && !declared.allocatable.cpu && isOfType(memory.sample.labels);
      memory.sample =
        isOnlySource && memory.sample ? { ...memory.sample, taints: [], missingLabels: [] } : undefined;
    }
    memory.version = version;

    const since = memory.changedAt ?? 0;
    const usable = machines.filter(
      ({ condition, node }) => condition === "ready" || (condition === "gone" && node.drain),
    );
    const arrived = usable.filter(({ history }) => history?.isNew && history.seenAt >= since);
    const isCurrent = ({ node }: Machine): boolean =>
      (node.createdAt ?? now) >= since || !declared.allocatable.cpu;
    const witnesses =
      arrived.length > 0
        ? arrived
        : usable.filter((machine) => isCurrent(machine) && isOfType(machine.node.labels));
    const [first] = witnesses;
    // What was seen to arrive says more than nodes that were there before.
    const { taints = [], missingLabels = [] } = this.#isFresh(memory.sample) ? memory.sample : {};
    if (!first || (arrived.length === 0 && taints.length + missingLabels.length > 0)) return;
    const nodes = witnesses.map(({ node }) => node);
    const isCommon = ([key, value]: [string, string]): boolean =>
      (key === INSTANCE_TYPE || !(key in declared.labels)) &&
      !OF_ONE_NODE.includes(key) &&
      nodes.every(({ labels }) => labels[key] === value);
    // A machine that comes back has the Node that it left, with whatever people have put on it.
    const fresh = provided?.keepsNodes ? [] : arrived;
    memory.sample = {
      seenAt: now - (now % 60_000),
      allocatable: nodes.reduce((most, { allocatable }) => raiseTo(most, allocatable), {}),
      capacity: nodes.reduce((most, { capacity }) => raiseTo(most, capacity), {}),
      reserved: (this.#mirrors.get(first.node.name) ?? []).reduce(
        (sum, { requests }) => addTo(sum, requests),
        {},
      ),
      attachLimits: snapshot.attachLimits.get(first.node.name) ?? {},
      labels: Object.fromEntries(Object.entries(first.node.labels).filter(isCommon)),
      zones: [
        ...new Set([...(memory.sample?.zones ?? []), ...nodes.flatMap(({ labels }) => labels[ZONE] ?? [])]),
      ],
      taints: this.#undeclared(fresh, declared.taints).filter(({ key }) =>
        fresh.every(({ history }) => history?.firstTaints?.includes(key)),
      ),
      missingLabels: Object.keys(declared.labels).filter(
        (key) => fresh.length > 0 && fresh.every(({ node }) => node.labels[key] === undefined),
      ),
    };
  }

  /** Whoever mends a node's start-up may change nothing that shows here, so such faults are tried again in time. */
  #isFresh(sample: Sample | undefined): sample is Sample {
    const { now, settings } = this.#observation;
    return sample !== undefined && now - sample.seenAt < settings.nodeGroupBackoffResetTimeout;
  }

  /** The taints that all of these have, and that the group does not speak of. */
  #undeclared(machines: readonly Machine[], known: readonly Taint[]): Taint[] {
    const has = (taints: readonly Taint[], taint: Taint): boolean =>
      taints.some((other) => formatTaint(other) === formatTaint(taint));
    return (machines[0]?.node.taints ?? []).filter(
      (taint) =>
        taint.effect !== "PreferNoSchedule" &&
        !isPassingTaint(taint, this.#observation.settings) &&
        !has(known, taint) &&
        machines.every(({ node }) => has(node.taints, taint)),
    );
  }
}

function declaredBy({ spec, provided }: Roster, { settings }: Observation): Declared {
  return {
    allocatable: resourcesOf({ ...provided?.template.resources, ...spec?.template.allocatable }),
    labels: labelsOf(provided?.template.labels, spec?.template.labels, spec?.selector),
    taints: (spec?.template.taints ?? provided?.template.taints ?? []).filter(
      (taint) => !isPassingTaint(taint, settings),
    ),
    attachLimits: spec?.template.attachLimits ?? {},
  };
}

function emptiestFirst(zones: readonly string[], machines: readonly Machine[]): string[] {
  const byZone = groupBy(machines, ({ node, condition }) =>
    condition === "gone" ? undefined : node.labels[ZONE],
  );
  return zones.toSorted((a, b) => (byZone.get(a)?.length ?? 0) - (byZone.get(b)?.length ?? 0));
}
