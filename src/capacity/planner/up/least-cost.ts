import type { Batch } from "./batches.ts";
import { buyInBulk } from "./bulk.ts";
import type { Costs } from "./costs.ts";
import { countIn, Filler } from "./filler.ts";
import type { Offer } from "./offers.ts";
import { byValue, openerOf, type Ranking } from "./opener.ts";
import type { Shop } from "./shop.ts";
import { shrink } from "./shrink.ts";
import { squeeze } from "./squeeze.ts";

/** Up to this many placements in all, a plan with rules between its Pods is also tried with each group first. */
const TRIAL_BUDGET = 5000;

/** Pods with rules between them go one by one, the others fill their gaps, and the rest are packed in bulk. */
export function buyLeastCost(
  shop: Shop,
  batches: readonly Batch[],
  offers: readonly Offer[],
  costs: Costs,
): void {
  const { cluster } = shop;
  const first = cluster.sites.length;
  const [tied, plain] = [
    batches.filter(({ shape }) => shape.tied),
    batches.filter(({ shape }) => !shape.tied),
  ];
  const attempt = (ranking: Ranking): void => {
    new Filler(cluster, { opener: openerOf(shop, offers, ranking, costs) }).fill(tied);
    new Filler(cluster).fill(plain);
    buyInBulk(shop, plain, offers, costs);
    squeeze(shop, first, costs);
    shrink(shop, first, offers, costs);
  };
  if (countIn(tied) === 0) return attempt(() => []);

  const ranking = byValue(batches, offers, costs);
  let best = { ranking, left: Infinity, spent: Infinity };
  if (offers.length > 1 && countIn(batches) * offers.length <= TRIAL_BUDGET && plain.length <= 20) {
    const leaders = offers.filter((offer) => shop.balanced(offer)[0] === offer);
    for (const trial of [
      ranking,
      ...leaders.map(
        (leader): Ranking =>
          (shape) => [leader, ...ranking(shape)],
      ),
    ]) {
      const undo = cluster.checkpoint();
      attempt(trial);
      const spent = shop.spent(first, costs);
      const outcome = { ranking: trial, left: countIn(batches), spent };
      if ((outcome.left - best.left || outcome.spent - best.spent) < 0) best = outcome;
      undo();
      if (outcome.left === 0 && spent === 0) break;
    }
  }
  attempt(best.ranking);
}
