// Buys nodes for the Pods that only need room.
import { addScaled, fits, type Site, shareOf, type Tenant } from "../model/site.ts";
import { type Lot, pack } from "../packing/packer.ts";
import type { Batch } from "./batches.ts";
import type { Costs } from "./costs.ts";
import { countIn, Filler } from "./filler.ts";
import { type Stack, stacksOf } from "./items.ts";
import type { Offer } from "./offers.ts";
import type { Shop } from "./shop.ts";

export function buyInBulk(
  shop: Shop,
  batches: readonly Batch[],
  allOffers: readonly Offer[],
  costs: Costs,
): void {
  // Where sizes were merged, some Pods do not fit as planned. They fill the gaps, and the rest are packed again.
  for (let waiting = batches, before = Infinity; countIn(waiting) < before; ) {
    before = countIn(waiting);
    const offers = allOffers.filter((offer) => !shop.whyNot(offer));
    const stacks = stacksOf(waiting, offers);
    if (stacks.length === 0) return;
    const bins = offers.map((offer) => ({
      room: offer.room,
      cost: costs.of(offer),
      uses: shop.usesOf(offer),
    }));
    const orders = pack(stacks, bins, shop.limits).map((lot) => ({
      lot,
      choices: choicesFor(lot, stacks, offers, shop),
    }));
    // Those that have a choice of zone go last, and even out the rest.
    for (const { lot, choices } of orders.sort((a, b) => a.choices.size - b.choices.size)) {
      const planned = offers[lot.bin] as Offer;
      const share = ([index]: [number, number]): number =>
        shareOf((stacks[index] as Stack).size, planned.room);
      const takes = [...lot.takes].sort((a, b) => share(b) - share(a));
      for (let count = 0; count < lot.times; count++) {
        const offer = shop.balanced(planned).find((alike) => choices.has(alike) && !shop.whyNot(alike));
        if (!offer) break;
        const site = shop.buy(offer);
        for (const [index, times] of takes) load(shop, site, stacks[index] as Stack, times);
      }
    }
    waiting = waiting.filter(({ tenants }) => tenants.length > 0);
    new Filler(shop.cluster).fill(waiting);
  }
}

function choicesFor(
  { bin, takes }: Lot,
  stacks: readonly Stack[],
  offers: readonly Offer[],
  shop: Shop,
): Set<Offer> {
  const planned = offers[bin] as Offer;
  const total = planned.room.map(() => 0);
  for (const [index, times] of takes) addScaled(total, (stacks[index] as Stack).size, times);
  const takesAll = (offer: Offer): boolean =>
    fits(total, offer.room) &&
    [...takes.keys()].every((index) => stacks[index]?.allowed[offers.indexOf(offer)]);
  return new Set([planned, ...shop.balanced(planned).filter(takesAll)]);
}

/** A stack's batches are largest first. Taking from both ends in turn keeps each node near the mean. */
function load({ cluster }: Shop, site: Site, { batches }: Stack, times: number): void {
  for (let count = 0; count < times; count++) {
    const ends =
      (site.index + site.tenants.length) % 2 === 0 ? [0, batches.length - 1] : [batches.length - 1];
    const at = ends.find((end) => batches[end] && fits(batches[end].shape.size, site.free));
    if (at === undefined) return;
    const { tenants } = batches[at] as Batch;
    const tenant = tenants.pop() as Tenant;
    cluster.put(tenant, site);
    cluster.onUndo(() => tenants.push(tenant));
    if (tenants.length === 0) batches.splice(at, 1);
  }
}
