import { remember } from "../../../formats/maps.ts";
import type { Shape } from "../model/shapes.ts";
import { shareOf } from "../model/site.ts";
import { Knapsack } from "../packing/knapsack.ts";
import { firstValues } from "../packing/packer.ts";
import { type Batch, mostOnOneNode } from "./batches.ts";
import type { Costs } from "./costs.ts";
import type { Opener } from "./filler.ts";
import { stacksOf } from "./items.ts";
import { type Offer, suits } from "./offers.ts";
import type { Shop } from "./shop.ts";

/** The offers to try for a Pod, best first. */
export type Ranking = (shape: Shape) => readonly Offer[];

export function openerOf(shop: Shop, offers: readonly Offer[], ranking: Ranking, costs: Costs): Opener {
  const { cluster } = shop;
  const usable = new Set(offers);
  return {
    profiles: offers.map(({ profile }) => profile),
    spent: (from) => shop.spent(from, costs),
    open: (shape, wanted, admits) => {
      const excess = (offer: Offer): number => Math.max(1, shareOf(wanted, offer.room));
      const ranked =
        wanted === shape.size
          ? ranking(shape)
          : ranking(shape).toSorted((a, b) => excess(a) - excess(b) || 0);
      const tried = new Set<Offer>();
      for (const best of ranked) {
        for (const offer of tried.has(best) ? [] : shop.balanced(best)) {
          tried.add(offer);
          if (
            !usable.has(offer) ||
            shop.whyNot(offer) ||
            !suits(offer, shape) ||
            admits?.(offer.profile) === false
          )
            continue;
          const undo = cluster.checkpoint();
          const site = shop.buy(offer);
          if (!cluster.whyNot(shape, site)) return site;
          undo();
        }
      }
      return undefined;
    },
  };
}

/** By the value for money of a node that holds the Pod and is filled up with the others that wait. */
export function byValue(batches: readonly Batch[], offers: readonly Offer[], costs: Costs): Ranking {
  const stacks = stacksOf(batches, offers, ({ shape, tenants }) =>
    Math.min(tenants.length, mostOnOneNode(shape)),
  );
  const bins = offers.map((offer) => ({ room: offer.room, cost: costs.of(offer), uses: [] }));
  const stock = { values: firstValues(stacks, bins), left: stacks.map(({ count }) => count) };
  const knapsack = new Knapsack(stacks);
  const stackOf = new Map(
    stacks.flatMap((stack, index) => stack.batches.map(({ shape }) => [shape, index] as const)),
  );
  const rankings = new Map<number, Offer[]>();
  return (shape) => {
    const index = stackOf.get(shape);
    if (index === undefined) return [];
    return remember(rankings, index, () =>
      offers
        .flatMap((offer, bin) =>
          stacks[index]?.allowed[bin]
            ? [{ offer, worth: knapsack.fill(bin, offer.room, stock, index).value / costs.of(offer) }]
            : [],
        )
        .sort((a, b) => b.worth - a.worth)
        .map(({ offer }) => offer),
    );
  };
}
