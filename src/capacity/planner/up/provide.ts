// Finds or buys a node for each Pod, so that the plan still holds once all of its nodes are there.
import { groupBy } from "../../../formats/maps.ts";
import { HOSTNAME, ZONE } from "../../snapshot/selectors.ts";
import type { Site, Tenant } from "../model/site.ts";
import { type Domains, domainOf } from "../model/topology.ts";
import { batchesOf, leftIn } from "./batches.ts";
import { costsOf } from "./costs.ts";
import type { Expanders } from "./expanders.ts";
import { type Offer, suits } from "./offers.ts";
import type { Shop } from "./shop.ts";

const MOST_ATTEMPTS = 8;
const MOST_TIERS = 20;
const MOST_TRIED_PODS = 100;
const MOST_TRIALS = 12;

/** Gives the Pods that are left. */
export function provide(shop: Shop, expanders: Expanders, tenants: readonly Tenant[]): Tenant[] {
  const undo = shop.cluster.checkpoint();
  const left = provideBest(shop, expanders, tenants);
  const tiers = [...groupBy(tenants, ({ pod }) => pod.traits.priority)].sort(([a], [b]) => b - a);
  const lowest = tiers.at(-1)?.[0];
  const isOutbid = ({ pod, shape }: Tenant): boolean =>
    pod.traits.priority !== lowest && shop.offers.some((offer) => shop.whyNot(offer) && suits(offer, shape));
  if (tiers.length > MOST_TIERS || !left.some(isOutbid)) return left;
  // There is not enough for all, and the scheduler will serve the higher priorities first.
  undo();
  return tiers.flatMap(([, tier]) => provideBest(shop, expanders, tier));
}

/**
 * Where Pods have rules between them, the first node can strand the rest or make them dear. So a small set is also
 * tried on each kind of node alone, and in each zone alone.
 */
function provideBest(shop: Shop, expanders: Expanders, tenants: readonly Tenant[]): Tenant[] {
  const isWorthTrials =
    tenants.length > 1 && tenants.length <= MOST_TRIED_PODS && tenants.some(({ shape }) => shape.tied);
  const offers = isWorthTrials
    ? shop.offers.filter((offer) => !shop.whyNot(offer) && tenants.some(({ shape }) => suits(offer, shape)))
    : [];
  const subsets = [
    ...groupBy(offers, (offer) => shop.balanced(offer)[0]).values(),
    ...groupBy(offers, ({ profile }) => profile.labels[ZONE]).values(),
  ].filter(({ length }) => length < offers.length);
  if (subsets.length === 0) return provideAlike(shop, expanders, tenants, shop.offers);

  const [first, costs] = [shop.cluster.sites.length, costsOf(offers)];
  let best = { among: shop.offers, left: Infinity, spent: Infinity };
  for (const among of [shop.offers, ...subsets.slice(0, MOST_TRIALS)]) {
    const undo = shop.cluster.checkpoint();
    const left = provideAlike(shop, expanders, tenants, among).length;
    const spent = expanders.minimisesCost ? shop.spent(first, costs) : 0;
    if (left === 0 && spent === 0 && among === shop.offers) return [];
    undo();
    if ((left - best.left || spent - best.spent * (1 - 1e-9)) < 0) best = { among, left, spent };
  }
  return provideAlike(shop, expanders, tenants, best.among);
}

/**
 * A new node can be a new, empty domain, which tightens the spread of Pods that were placed before it came. Then
 * it all starts over, with the nodes that bring such domains there from the start.
 */
function provideAlike(
  shop: Shop,
  expanders: Expanders,
  tenants: readonly Tenant[],
  among: readonly Offer[],
): Tenant[] {
  const { cluster } = shop;
  const first = cluster.sites.length;
  const spreading = new Set(tenants.filter(({ shape }) => shape.spreads.length > 0));
  const touchy = new Set<Domains>();
  let ahead: Offer[] = [];
  for (let attempt = 1; ; attempt++) {
    const undo = cluster.checkpoint();
    for (const offer of ahead) if (!shop.whyNot(offer)) shop.buy(offer);
    const sizes = new Map([...cluster.shapes.relations.domains.values()].map((all) => [all, all.nodes.size]));
    const batches = batchesOf(tenants);
    expanders.buy(batches, first, among);
    const grown = new Set([...sizes].flatMap(([all, size]) => (all.nodes.size > size ? [all] : [])));
    for (const [site, { daemons }] of shop.bought(first))
      if (site.tenants.length === daemons.length) shop.giveBack(site);
    const skewed = [...skewedIn(cluster.sites, spreading)].filter((all) => grown.has(all));
    if (skewed.length === 0 || attempt === MOST_ATTEMPTS) return leftIn(batches);

    for (const all of skewed) touchy.add(all);
    const bought = shop.bought(first);
    undo();
    ahead = pioneers(bought, touchy, attempt);
  }
}

function skewedIn(sites: readonly Site[], placed: ReadonlySet<Tenant>): Set<Domains> {
  const skewed = new Set<Domains>();
  for (const site of placed.size > 0 ? sites : []) {
    for (const tenant of site.tenants) {
      for (const { counter, maxSkew, minDomains } of tenant.shape.spreads) {
        const skew = (counter.at(site) ?? 0) - counter.least(minDomains);
        if (skew > maxSkew && counter.domains && placed.has(tenant)) skewed.add(counter.domains);
      }
    }
  }
  return skewed;
}

/** The first node of each new domain. Where hosts keep running short, a few more. */
function pioneers(bought: readonly [Site, Offer][], touchy: ReadonlySet<Domains>, attempt: number): Offer[] {
  const chosen = new Set<Site>();
  for (const all of touchy) {
    const seen = new Set(all.nodes.keys());
    for (const [site] of bought) {
      const domain = all.of(site) && domainOf(site, all.key);
      if (domain !== undefined && seen.size < seen.add(domain).size) chosen.add(site);
    }
  }
  const offers = bought.flatMap(([site, offer]) => (chosen.has(site) ? [offer] : []));
  const isOverHosts = [...touchy].some(({ key }) => key === HOSTNAME);
  const extra = isOverHosts ? Math.floor(offers.length * 0.01 * Math.max(0, attempt - 2) ** 2) : 0;
  return [...offers, ...offers.slice(0, extra)];
}
