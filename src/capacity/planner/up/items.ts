// Sorts batches into the few kinds that the packer can work with.
import { groupBy, remember } from "../../../formats/maps.ts";
import type { NodeFilter } from "../model/node-filter.ts";
import { addScaled, fits } from "../model/site.ts";
import type { Item } from "../packing/knapsack.ts";
import type { Batch } from "./batches.ts";
import type { Offer } from "./offers.ts";

const MOST_EXACT = 500;
const CELLS = 250;

export interface Stack extends Item {
  batches: Batch[];
}

/** Past a few hundred sizes, near ones are merged and stand as their mean. Batches that suit no offer are left out. */
export function stacksOf(
  batches: readonly Batch[],
  offers: readonly Offer[],
  countOf = (batch: Batch): number => batch.tenants.length,
): Stack[] {
  const admitted = new Map<NodeFilter, boolean[]>();
  const suitingOf = ({ shape: { filter, size, obstacle } }: Batch): string => {
    const admits = remember(admitted, filter, () => offers.map(({ profile }) => !filter.whyNot(profile)));
    let marks = "";
    for (const [index, { room }] of offers.entries())
      marks += !obstacle && admits[index] && fits(size, room) ? "1" : "0";
    return marks;
  };
  const waiting = batches.filter(({ tenants }) => tenants.length > 0);
  const cellOf = hasFewSizes(waiting) ? ({ shape }: Batch) => shape.size.join() : gridOver(waiting);
  return [...groupBy(waiting, suitingOf)].flatMap(([marks, alike]) => {
    if (!marks.includes("1")) return [];
    const allowed = [...marks].map((mark) => mark === "1");
    return [...groupBy<Batch, string | number>(alike, cellOf).values()].map((near) => {
      const total = (near[0] as Batch).shape.size.map(() => 0);
      let count = 0;
      for (const batch of near) {
        addScaled(total, batch.shape.size, countOf(batch));
        count += countOf(batch);
      }
      return { size: total.map((sum) => Math.round(sum / count)), count, allowed, batches: near };
    });
  });
}

function hasFewSizes(batches: readonly Batch[]): boolean {
  const sizes = new Set<string>();
  return batches.every(({ shape }) => sizes.add(shape.size.join()).size <= MOST_EXACT);
}

/** Even steps of each resource's square root, so that cells are finer for small Pods. None is a cell of its own. */
function gridOver(batches: readonly Batch[]): (batch: Batch) => number {
  const axes = (batches[0]?.shape.size ?? []).map((_, index) => {
    const amounts = new Set<number>();
    let [low, high] = [Infinity, 0];
    for (const { shape } of batches) {
      const amount = shape.size[index] as number;
      if (amounts.size <= 8) amounts.add(amount);
      low = Math.min(low, amount);
      high = Math.max(high, amount);
    }
    return {
      low: Math.sqrt(low),
      span: Math.sqrt(high) - Math.sqrt(low),
      few: amounts.size <= 8 ? [...amounts] : undefined,
    };
  });
  const fixed = axes.reduce((product, { few }) => product * (few?.length ?? 1), 1);
  const steps = Math.max(
    2,
    Math.floor((CELLS / fixed) ** (1 / Math.max(1, axes.filter(({ few }) => !few).length))),
  );
  return ({ shape: { size } }) =>
    axes.reduce((cell, { low, span, few }, index) => {
      const amount = size[index] as number;
      if (few) return cell * few.length + few.indexOf(amount);
      const step =
        amount === 0 ? steps : Math.min(steps - 1, Math.floor(((Math.sqrt(amount) - low) / span) * steps));
      return cell * (steps + 1) + step;
    }, 0);
}
