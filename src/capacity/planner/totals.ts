// The limits on the whole cluster: nodes, cores, memory and GPUs.
import type { Range } from "../settings.ts";
import { gpusOf, type Resources } from "../snapshot/resources.ts";
import type { Labels } from "../snapshot/selectors.ts";
import type { Situation } from "./situation.ts";

export const ACCELERATOR = "k8s.amazonaws.com/accelerator";

export interface Total extends Range {
  flag: string;
  /** With the nodes that are on their way. */
  now: number;
  of(node: { capacity: Resources; labels: Labels }): number;
}

export function totalsOf({ settings, members, groups }: Situation): Total[] {
  const { maxNodesTotal, coresTotal, memoryTotal, gpuTotal } = settings;
  const totals: Omit<Total, "now">[] = [];
  if (maxNodesTotal > 0) totals.push({ flag: "max-nodes-total", min: 0, max: maxNodesTotal, of: () => 1 });
  if (coresTotal)
    totals.push({ flag: "cores-total", ...coresTotal, of: ({ capacity }) => (capacity.cpu ?? 0) / 1000 });
  if (memoryTotal)
    totals.push({
      flag: "memory-total",
      ...memoryTotal,
      of: ({ capacity }) => (capacity.memory ?? 0) / 2 ** 30,
    });
  for (const { type, min, max } of gpuTotal) {
    const of: Total["of"] = ({ capacity, labels }) => {
      const gpus = gpusOf(capacity);
      return gpus && [labels[ACCELERATOR], gpus.name].includes(type) ? gpus.count : 0;
    };
    totals.push({ flag: `gpu-total for ${type}`, min, max, of });
  }
  return totals.map((total) => {
    let now = 0;
    for (const { node, group, condition, physical } of members) {
      const awaited = condition === "starting" ? (physical ?? group)?.template : undefined;
      if (condition !== "gone") now += total.of(awaited ?? node);
    }
    for (const { coming, template, sleepers } of groups) {
      const arrivals = sleepers?.flatMap((one) => (one.isComing && one.template) || []);
      if (arrivals) for (const arrival of arrivals) now += total.of(arrival);
      else now += coming * total.of(template ?? { capacity: {}, labels: {} });
    }
    return { ...total, now };
  });
}
