// The scheduler does not pack as planned. Given all the nodes of a large plan at once, it leaves a gap on each, and
// the Pods that fit no gap need more. Given too few, it fills them, and the next plan buys just what is still missing.
import { groupBy } from "../../../formats/maps.ts";
import type { Pod } from "../../snapshot/pod.ts";
import type { Site, Tenant } from "../model/site.ts";
import { guestsOn, type Offer, suits } from "./offers.ts";
import type { Shop } from "./shop.ts";

/** From a Pod's creation. After this its node is ordered, whatever has become of the earlier waves. */
export const LONGEST_PUT_OFF_MS = 5 * 60_000;
const FEWEST_PODS = 50;
const FEWEST_NODES = 10;
const WAVE_SHARE = 0.75;

interface Purchase {
  site: Site;
  offer: Offer;
  guests: Tenant[];
}

export function mayBePutOff({ createdAt = -Infinity }: Pod, now: number): boolean {
  return now - createdAt < LONGEST_PUT_OFF_MS;
}

/** Leaves only a first wave of what the shop has bought, and gives the Pods that must wait for the next. */
export function keepFirstWave(shop: Shop, now: number): Tenant[] {
  const planned = contestedIn(shop, now);
  const pods = planned.reduce((sum, { guests }) => sum + guests.length, 0);
  if (pods < FEWEST_PODS || planned.length < FEWEST_NODES) return [];
  // Rounding down leaves out the odd node for a rare large Pod, which small ones would take from it.
  const later = [...groupBy(planned, ({ offer }) => offer).values()].flatMap((alike) =>
    alike.slice(Math.floor(alike.length * WAVE_SHARE)),
  );
  if (later.length > planned.length / 2) return [];
  for (const { site } of later) shop.giveBack(site);
  return later.flatMap(({ guests }) => guests);
}

/** The new nodes that Pods of unlike sizes compete for, and whose own Pods need only room and can wait. */
function contestedIn(shop: Shop, now: number): Purchase[] {
  const loose = shop
    .bought()
    .map(([site, offer]) => ({ site, offer, guests: guestsOn(site, offer) }))
    .filter(
      ({ offer, guests }) =>
        !offer.sleeper &&
        guests.length > 0 &&
        guests.every(
          ({ pod, shape, expected }) => !shape.tied && expected === undefined && mayBePutOff(pod, now),
        ),
    );
  const shapes = [...new Set(loose.flatMap(({ guests }) => guests.map(({ shape }) => shape)))];
  return [...groupBy(loose, ({ offer }) => offer)].flatMap(([offer, nodes]) => {
    const size = nodes[0]?.guests[0]?.shape.size.join();
    return shapes.some((shape) => suits(offer, shape) && shape.size.join() !== size) ? nodes : [];
  });
}
