import { HOSTNAME } from "../../snapshot/selectors.ts";
import { addScaled, fits, type Site, type Tenant } from "../model/site.ts";
import type { Costs } from "./costs.ts";
import { guestsOn, type Offer } from "./offers.ts";
import type { Shop } from "./shop.ts";

/** Swaps each node that was bought from that index on for the cheapest that holds the same Pods. */
export function shrink(shop: Shop, from: number, offers: readonly Offer[], costs: Costs): void {
  const byCost = offers.toSorted((a, b) => costs.of(a) - costs.of(b));
  for (const [site, offer] of shop.bought(from)) {
    const load = addScaled([...offer.room], site.free, -1);
    const cheaper = byCost.filter((other) => costs.of(other) < costs.of(offer) && fits(load, other.room));
    const guests = guestsOn(site, offer);
    if (guests.length === 0) continue;
    cheaper.some((best) =>
      shop.balanced(best).some((other) => cheaper.includes(other) && swap(shop, site, guests, other)),
    );
  }
}

function swap(shop: Shop, site: Site, guests: readonly Tenant[], offer: Offer): boolean {
  const { cluster } = shop;
  if (guests.some(({ shape }) => shape.filter.whyNot(offer.profile))) return false;
  const undo = cluster.checkpoint();
  shop.giveBack(site);
  const other = shop.whyNot(offer) ? undefined : shop.buy(offer);
  const isMoved =
    other !== undefined &&
    keepsDomains(shop, site, other, guests) &&
    guests.every((guest) => {
      if (cluster.whyNotButForSpread(guest.shape, other)) return false;
      cluster.put(guest, other);
      return true;
    });
  if (!isMoved) undo();
  return isMoved;
}

/** Then no count changes, and every Pod's affinity and spread stay as they were. */
function keepsDomains({ cluster }: Shop, old: Site, other: Site, guests: readonly Tenant[]): boolean {
  const { keys, domains } = cluster.shapes.relations;
  const isSame = (key: string): boolean =>
    key === HOSTNAME || old.profile.labels[key] === other.profile.labels[key];
  const isTied = guests.some(({ shape }) => shape.tied);
  return (
    (!isTied || [...keys].every(isSame)) &&
    [...domains.values()].every((spread) => {
      const [before, after] = [spread.of(old), spread.of(other)];
      if (after === undefined) return before === undefined || !isTied;
      return before !== undefined && isSame(spread.key);
    })
  );
}
