// What a group's next node will be like: its configuration, corrected by its real nodes.
import { groupBy } from "../../formats/maps.ts";
import { NodeFilter } from "../planner/model/node-filter.ts";
import type { Group, Template } from "../planner/situation.ts";
import { isResident, type Pod } from "../snapshot/pod.ts";
import { addTo, formatAmount, type Resources, resourcesOf } from "../snapshot/resources.ts";
import { EBS_ZONE, formatTaint, type Labels, labelsOf, ZONE } from "../snapshot/selectors.ts";
import type { Observation } from "./observation.ts";
import { isPassingTaint } from "./readiness.ts";
import type { Machine, Roster } from "./roster.ts";
import { type Declared, isFresh, learn, undeclaredTaints } from "./sampling.ts";

const DEFAULT_PODS = 110;
const PLATFORM = ["kubernetes.io/os", "kubernetes.io/arch"];

export type Outlook = Pick<Group, "template" | "lesson" | "zones"> & { warnings: string[] };

export class Templates {
  readonly #observation: Observation;
  readonly #residents: Map<string | undefined, Pod[]>;

  constructor(observation: Observation) {
    this.#observation = observation;
    const residents = [];
    for (const pod of observation.snapshot.pods.values())
      if (isResident(pod) && !pod.terminating) residents.push(pod);
    this.#residents = groupBy(residents, ({ nodeName }) => nodeName);
  }

  outlookOf(roster: Roster): Outlook {
    const declared = declaredBy(roster, this.#observation);
    learn(this.#observation, roster, declared, this.#residents);
    const { sample } = roster.memory;
    const fresh = isFresh(sample, this.#observation) ? sample : undefined;
    const lessons: string[] = [];
    const allocatable: Record<string, number> = {
      pods: DEFAULT_PODS,
      ...sample?.allocatable,
      ...declared.allocatable,
    };
    for (const [name, promised] of Object.entries(declared.allocatable)) {
      const real = sample?.allocatable[name] ?? (fresh && name.includes("/") ? 0 : promised);
      if (real >= promised) continue;
      allocatable[name] = real;
      lessons.push(`offer ${formatAmount(name, real)} of ${name}, not ${formatAmount(name, promised)}`);
    }
    const { taints = [], missingLabels = [], daemons = {} } = fresh ?? {};
    lessons.push(
      ...taints.map((taint) => `have the taint ${formatTaint(taint)}`),
      ...missingLabels.map((key) => `lack the label ${key}=${declared.labels[key]}`),
    );

    // A template that a person wrote in full is not added to from nodes that may since have been labelled by hand.
    const isWritten = roster.spec?.template.allocatable.cpu !== undefined;
    const seen = Object.entries(sample?.labels ?? {}).filter(([key]) => !isWritten || PLATFORM.includes(key));
    const promised = Object.entries(declared.labels).filter(([key]) => !missingLabels.includes(key));
    const own = labelsOf({ "kubernetes.io/os": "linux" }, Object.fromEntries([...seen, ...promised]));
    const isPinned = roster.spec?.template.labels[ZONE] ?? roster.spec?.selector?.[ZONE];
    const listed = isPinned ? undefined : roster.provided?.zones;
    const zones = emptiestFirst(
      listed?.length ? listed : own[ZONE] || isWritten ? [] : Object.keys(sample?.zones ?? {}),
      roster.machines,
    );
    const inZone = (zone: string | undefined): Labels =>
      zone === undefined ? {} : { ...sample?.zones[zone], [ZONE]: zone, [EBS_ZONE]: zone };
    const labels = labelsOf(zones.length > 0 ? {} : inZone(own[ZONE]), own);
    const allTaints = [...declared.taints, ...taints];
    const unforeseen = this.#unforeseen(daemons, {
      labels: labelsOf(labels, inZone(zones[0])),
      taints: allTaints,
    });
    const taken = Object.entries(unforeseen).flatMap(([name, amount]) =>
      name === "pods" ? [] : `${formatAmount(name, amount)} of ${name}`,
    );
    if (taken.length > 0) lessons.push(`lose another ${taken.join(" and ")} to DaemonSets`);
    const attachLimits = { ...sample?.attachLimits };
    for (const [driver, most] of Object.entries(declared.attachLimits))
      attachLimits[driver] = Math.min(most, attachLimits[driver] ?? most);
    const template = {
      allocatable,
      capacity: { ...declared.allocatable, ...sample?.capacity },
      labels,
      zoneLabels: Object.fromEntries(zones.map((zone) => [zone, inZone(zone)])),
      taints: allTaints,
      attachLimits,
      reserved: addTo({ ...unforeseen }, sample?.reserved ?? {}),
    };
    return {
      template: allocatable.cpu && allocatable.memory ? template : undefined,
      lesson: lessons.length > 0 ? `its real nodes ${lessons.join(", and ")}` : undefined,
      zones,
      warnings: undeclaredTaints(roster.machines, allTaints, this.#observation).map(
        (taint) => `all its nodes have the taint ${formatTaint(taint)}; if new ones will too, declare it`,
      ),
    };
  }

  /** What real DaemonSets' Pods took beyond their templates: a sidecar that is injected, or a label that is not declared. */
  #unforeseen(real: Resources, { labels, taints }: Pick<Template, "labels" | "taints">): Resources {
    const profile = { name: "", labels, taints, cordoned: false };
    const foreseen: Record<string, number> = {};
    for (const { rules, requests } of this.#observation.snapshot.daemonSets.values())
      if (!new NodeFilter(0, rules, []).whyNot(profile)) addTo(foreseen, requests);
    const excess = Object.entries(real).map(
      ([name, amount]) => [name, amount - (foreseen[name] ?? 0)] as const,
    );
    return Object.fromEntries(excess.filter(([, amount]) => amount > 0));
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
