import type { Accept } from "../model/finder.ts";
import type { ScaleUp } from "../plan.ts";
import type { Group } from "../situation.ts";
import { costsOf } from "../up/costs.ts";
import { countIn } from "../up/filler.ts";
import { buyLeastCost } from "../up/least-cost.ts";
import { ordersOf } from "../up/scale-up.ts";
import type { Seat, World } from "../world.ts";
import type { Relocation } from "./relocation.ts";
import { percent } from "./utilization.ts";

export interface Replacement {
  orders: ScaleUp[];
  reason: string;
}

/** Buys cheaper nodes for the Pods that fit nowhere else, if that saves enough. The caller undoes a failure. */
export function replace(
  world: World,
  seat: Seat,
  relocation: Relocation,
  isReady: Accept,
): Replacement | undefined {
  const { shop, cluster, situation } = world;
  const key = seat.group?.pricePerHour === undefined ? "watts" : "pricePerHour";
  const cost = (group: Group | undefined): number => group?.[key] ?? Number.NaN;
  const most = cost(seat.group) * (1 - situation.settings.replaceMinSaving);
  const offers = shop.offers.filter((offer) => cost(offer.group) <= most && !shop.whyNot(offer));
  if (offers.length === 0) return undefined;
  if (relocation.onto(isReady))
    return { orders: [], reason: "its Pods fit elsewhere, which costs less than any replacement" };

  const first = cluster.sites.length;
  const basis = key === "watts" ? "watts" : "price";
  buyLeastCost(shop, relocation.batches, offers, costsOf(offers, basis));
  const bought = shop.bought(first);
  const spent = bought.reduce((sum, [, { group }]) => sum + cost(group), 0);
  if (countIn(relocation.batches) > 0 || bought.length === 0 || spent > most || spent >= cost(seat.group))
    return undefined;

  const saving = `${percent(1 - spent / cost(seat.group))} less by ${basis}`;
  const orders = ordersOf(bought, `in place of ${seat.node.name}, at ${saving}`);
  const kinds = orders.map(({ group, nodes }) => `${nodes.length} of ${group}`).join(" and ");
  return {
    orders: orders.map((order) => ({ ...order, replaces: seat.node.name })),
    reason: `${kinds} can do its work at ${saving}`,
  };
}
