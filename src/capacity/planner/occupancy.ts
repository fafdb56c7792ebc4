// Sorts a snapshot's Pods by node, before anything is planned.
import { groupBy } from "../../formats/maps.ts";
import { DELETION_TAINT } from "../snapshot/drain-mark.ts";
import { isResident, type Pod } from "../snapshot/pod.ts";
import { blockerOf } from "./down/blockers.ts";
import type { Budgets } from "./down/budgets.ts";
import { type Utilization, utilizationOf } from "./down/utilization.ts";
import type { Member, Situation } from "./situation.ts";

export interface Occupancy extends Member {
  /** Those that take room. */
  pods: Pod[];
  /** Those that a drain would evict, expendable ones too. */
  evictions: Pod[];
  blockers: { pod: Pod; reason: string }[];
  utilization: Utilization;
  /** `closed` and `leaving` are the autoscaler's own doing. */
  state: Member["condition"] | "closed" | "leaving";
}

/** It is no reason to add a node or to keep one. */
export function isExpendable(pod: Pod, { settings }: Situation): boolean {
  return pod.traits.priority < settings.expendablePodsPriorityCutoff;
}

/** Gives the nodes in the order in which to fill them: those that are sure to stay come first. */
export function occupancyOf(situation: Situation, budgets: Budgets): { nodes: Occupancy[]; pending: Pod[] } {
  const { now, snapshot, members, settings, unneededSince, groups } = situation;
  const byNode = groupBy(
    snapshot.pods.values(),
    ({ nodeName, nominatedNode = "" }) =>
      nodeName ?? (snapshot.nodes.has(nominatedNode) ? nominatedNode : undefined),
  );
  const pending = byNode.get(undefined)?.filter(({ terminating }) => !terminating) ?? [];
  // The scheduler would preempt expendable Pods, so their room counts as free, unless a Pod may not do that.
  const isRoomFree = [...snapshot.pods.values()].every(
    (pod) => pod.traits.mayPreempt || isResident(pod) || isExpendable(pod, situation),
  );

  const nodes = members.map((member): Occupancy => {
    const all = byNode.get(member.node.name) ?? [];
    const counts = (pod: Pod): boolean =>
      !isExpendable(pod, situation) || isResident(pod) || Boolean(pod.traits.pinned);
    const needed = all.filter(counts);
    const blockers = needed.flatMap((pod) => {
      if (isResident(pod) || pod.terminating) return [];
      const reason = pod.nodeName
        ? blockerOf(pod, budgets, situation)
        : `the scheduler is making room on it for ${pod.key}`;
      return reason ? [{ pod, reason }] : [];
    });
    return {
      node: member.node,
      group: member.group,
      condition: member.condition,
      physical: member.physical,
      pods: isRoomFree ? needed : all,
      evictions: all.filter((pod) => !isResident(pod) && !pod.terminating),
      blockers,
      utilization: utilizationOf(
        member,
        needed.filter(({ goneBy = Infinity }) => now < goneBy),
        settings,
      ),
      state: stateOf(member),
    };
  });

  const tierOf = (occupancy: Occupancy): number => {
    const { state, node, group, blockers, physical, utilization } = occupancy;
    if (state !== "ready") return state === "starting" ? 3 : 4;
    if (unneededSince?.has(node.name)) return 2;
    const isFull = utilization.share >= utilization.threshold;
    return !group || node.pinnedBy || physical?.stays || blockers.length > 0 || isFull ? 0 : 1;
  };
  const basis = (["pricePerHour", "watts"] as const).find((key) => groups.every((group) => group[key]));
  const worthOf = ({ group, utilization }: Occupancy): number =>
    (utilization.share + 0.01) / ((basis && group?.[basis]) ?? 1);
  const ranked = nodes.map((node) => ({ node, tier: tierOf(node), worth: worthOf(node) }));
  ranked.sort(
    (a, b) =>
      a.tier - b.tier ||
      efficiencyOf(b.node) - efficiencyOf(a.node) ||
      b.worth - a.worth ||
      (a.node.node.name < b.node.node.name ? -1 : 1),
  );
  return { nodes: ranked.map(({ node }) => node), pending };
}

/** Other nodes rank below any physical machine, so they are filled last and go first. */
export function efficiencyOf({ physical }: Member): number {
  return physical?.efficiency ?? 0;
}

function stateOf({ node, condition }: Member): Occupancy["state"] {
  if (condition === "gone" || condition === "starting") return condition;
  if (node.drain?.phase === "closed") return condition === "ready" ? "closed" : condition;
  return node.drain || node.taints.some(({ key }) => key === DELETION_TAINT) ? "leaving" : condition;
}
