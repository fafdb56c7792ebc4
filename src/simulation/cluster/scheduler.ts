// The default scheduler's filters and scores, with its weights.
import type { Machine } from "./machine.ts";
import type { VirtualPod } from "./pod.ts";

const TAINT_WEIGHT = 3;
const AFFINITY_WEIGHT = 2;

export function chooseHost(
  machines: readonly Machine[],
  { kind, favoured = [] }: VirtualPod,
): Machine | undefined {
  const hosts = machines.filter(
    ({ state, node, spec, taken }) =>
      state === "on" &&
      !node.cordoned &&
      taken.pods < spec.pods &&
      taken.cpu + kind.cpu <= (node.allocatable.cpu ?? 0) &&
      taken.memory + kind.memory <= spec.memory &&
      node.taints.every(({ effect }) => effect === "PreferNoSchedule"),
  );
  const likings = hosts.map(({ spec }) => favoured.find(({ name }) => name === spec.name)?.weight ?? 0);
  const mostLiking = Math.max(1, ...likings);
  let best: { host?: Machine; score: number } = { score: -Infinity };
  for (const [index, host] of hosts.entries()) {
    const { node, spec, taken } = host;
    const cpu = (taken.cpu + kind.cpu) / (spec.cpu * 1000);
    const memory = (taken.memory + kind.memory) / spec.memory;
    const leastAllocated = 1 - (cpu + memory) / 2;
    const balanced = 1 - Math.abs(cpu - memory) / 2;
    const score =
      leastAllocated +
      balanced +
      (node.taints.length > 0 ? 0 : TAINT_WEIGHT) +
      (AFFINITY_WEIGHT * (likings[index] ?? 0)) / mostLiking;
    if (score > best.score) best = { host, score };
  }
  return best.host;
}
