// Without a disruption budget, a drain would take all of a workload's Pods on its node at once.
import { groupBy } from "../../formats/maps.ts";
import type { Pod } from "../snapshot/pod.ts";
import type { Turn } from "./turn.ts";

/** Those to evict now, so that only a share of each workload is unready. `waitedMs` is since the last eviction. */
export function nextEvictions(
  { observation, actions }: Turn,
  staying: readonly Pod[],
  waitedMs: number,
): readonly Pod[] {
  const { snapshot, settings, underway } = observation;
  if (settings.maxEvictedShare >= 1) return staying;
  const evicted = new Set(
    [...underway, ...actions].flatMap((action) => (action.type === "evict" ? action.pod : [])),
  );
  // A StatefulSet makes a Pod again only when the old one has gone, so until then that one stands for it.
  const workloads = groupBy(snapshot.pods.values(), (pod) =>
    pod.terminating && pod.traits.owner !== "StatefulSet" ? undefined : workloadOf(pod),
  );
  return [...groupBy(staying, workloadOf)].flatMap(([workload, here]) => {
    const all = workloads.get(workload) ?? here;
    // Pods that never become ready must not hold a drain up for good.
    const isPatient = waitedMs < settings.maxPodEvictionTime / 2;
    const missing = all.filter(
      ({ key, ready, terminating }) => evicted.has(key) || (isPatient && (terminating || !ready)),
    ).length;
    const allowed = Math.max(0, Math.max(1, Math.floor(all.length * settings.maxEvictedShare)) - missing);
    const left = here.filter(({ key }) => !evicted.has(key));
    return [...left.filter(({ ready }) => !ready), ...left.filter(({ ready }) => ready).slice(0, allowed)];
  });
}

function workloadOf({ key, rules, traits }: Pod): string {
  return traits.ownerName === undefined ? key : `${rules.namespace} ${traits.owner} ${traits.ownerName}`;
}
