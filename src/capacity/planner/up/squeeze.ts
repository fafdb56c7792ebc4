// Gives back the new nodes whose Pods the other new nodes can take, if those trade Pods among themselves.
import { remember } from "../../../formats/maps.ts";
import type { Shape } from "../model/shapes.ts";
import { addScaled, fits, type Site, shareOf, type Tenant } from "../model/site.ts";
import { Exchange, type Holder, type Kind, type Piece } from "../packing/exchange.ts";
import type { Costs } from "./costs.ts";
import { guestsOn, type Offer } from "./offers.ts";
import type { Shop } from "./shop.ts";

/** About a quarter of a second. Small plans get less, by the square of their Pods. */
const WORK = 3e7;
const WORK_FOR_A_PAIR = 100;
/** With more, that work would not free one node in a hundred. */
const MOST_PODS = 10_000;

interface Guest extends Piece {
  tenant: Tenant;
}

interface Host extends Holder<Guest> {
  site: Site;
  offer: Offer;
}

export function squeeze(shop: Shop, from: number, costs: Costs): void {
  const guests = shop.bought(from).flatMap(([site, offer]) => moversOn(site, offer));
  if (guests.length === 0 || guests.length > MOST_PODS) return;
  const exchange = new Exchange(Math.min(WORK, WORK_FOR_A_PAIR * guests.length ** 2));
  for (;;) {
    const hosts = hostsIn(shop, from);
    const spare = spareAmong(hosts, shop, costs);
    const others = hosts.filter((host) => host !== spare);
    if (!spare || !exchange.settle(others, spare.pieces)) return;
    shop.giveBack(spare.site);
    const moves = others.flatMap(({ site, pieces }) =>
      pieces.flatMap(({ tenant }) => (tenant.site === site ? [] : [{ tenant, site }])),
    );
    for (const { tenant } of moves) if (tenant.site) shop.cluster.take(tenant, tenant.site);
    for (const { tenant, site } of moves) shop.cluster.put(tenant, site);
  }
}

/** Pods with rules between them stay where they are. */
function moversOn(site: Site, offer: Offer): Tenant[] {
  return guestsOn(site, offer).filter(({ shape }) => !shape.tied);
}

function hostsIn(shop: Shop, from: number): Host[] {
  const bought = shop.bought(from);
  const room = sumOf(bought.map(([, offer]) => offer.room));
  const kinds = new Map<Shape, Kind>();
  const kindOf = (shape: Shape): Kind =>
    remember(kinds, shape, () => ({
      size: shape.size,
      weight: shareOf(shape.size, room),
      allowed: shop.offers.map(({ profile }) => !shape.filter.whyNot(profile)),
    }));
  return bought.map(([site, offer]) => ({
    site,
    offer,
    bin: shop.offers.indexOf(offer),
    free: [...site.free],
    pieces: moversOn(site, offer).map((tenant) => ({ tenant, kind: kindOf(tenant.shape) })),
  }));
}

/** The one with the least on it for its cost, of those whose going leaves enough in sum and keeps zones even. */
function spareAmong(hosts: readonly Host[], shop: Shop, costs: Costs): Host | undefined {
  const free = sumOf(hosts.map((host) => host.free));
  const used = new Set(hosts.map(({ offer }) => offer));
  const fullest = new Set(
    [...used].map((offer) => shop.balanced(offer).findLast((alike) => used.has(alike))),
  );
  const canGo = ({ site, offer, pieces }: Host): boolean =>
    fullest.has(offer) &&
    fits(offer.room, free) &&
    pieces.length > 0 &&
    pieces.length === site.tenants.length - offer.daemons.length;
  const burden = ({ pieces, offer }: Host): number =>
    pieces.reduce((sum, { kind }) => sum + kind.weight, 0) / costs.of(offer);
  return hosts.filter(canGo).sort((a, b) => burden(a) - burden(b))[0];
}

function sumOf(amounts: readonly (readonly number[])[]): number[] {
  const total = (amounts[0] ?? []).map(() => 0);
  for (const amount of amounts) addScaled(total, amount, 1);
  return total;
}
