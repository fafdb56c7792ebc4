import { groupBy } from "../../../formats/maps.ts";
import { formatAmount } from "../../snapshot/resources.ts";
import type { Cluster } from "../model/cluster.ts";
import type { Shape } from "../model/shapes.ts";
import type { Site } from "../model/site.ts";
import type { Group } from "../situation.ts";
import { addNode, type Offer } from "./offers.ts";
import type { Shop } from "./shop.ts";
import type { Waking } from "./waking.ts";

const MOST_NAMED = 5;
const MOST_NODES_ASKED = 200;

/** Why no group can add a node for a Pod. `offers` include those of groups that cannot grow now. */
export function whyNoGroup(
  shop: Shop,
  groups: readonly Group[],
  offers: readonly Offer[],
  shape: Shape,
  waking: Waking,
): string {
  if (shape.obstacle) return shape.obstacle;
  if (groups.length === 0) return "it fits on no node, and there is no node group";
  const verdicts = groupBy(groups, (group) => {
    if (group.sleepers) return whyNoMachine(shop.cluster, group, shape, waking);
    const own = offers.filter((offer) => offer.group === group);
    const refusals = own.map((offer) => refusalOf(shop.cluster, offer, shape));
    const helpful = own.find((_, index) => refusals[index] === undefined);
    if (helpful || own.length === 0)
      return (
        group.unavailable ??
        (helpful && shop.whyNot(helpful)) ??
        "it already has idle nodes in the wrong zones"
      );
    return `${refusals[0]}${group.lesson ? ` (${group.lesson})` : ""}`;
  });
  const parts = [...verdicts].map(
    ([verdict, alike]) => `${listOf(alike.map(({ name }) => name))}: ${verdict}`,
  );
  return `no group can take it; ${parts.join("; ")}`;
}

/** Those that would help but may not start say more than those that would not help. */
function whyNoMachine(cluster: Cluster, group: Group, shape: Shape, waking: Waking): string {
  const offers = waking.stillOff(group);
  const verdicts = offers.map((offer) => {
    const refusal = refusalOf(cluster, offer, shape);
    return { name: offer.profile.name, helps: !refusal, why: refusal ?? waking.whyNot(offer) };
  });
  for (const { name, template, obstacle } of group.sleepers ?? [])
    if (!template) verdicts.push({ name, helps: true, why: obstacle });
  const helpful = verdicts.filter(({ helps }) => helps);
  const parts = [...groupBy(helpful.length > 0 ? helpful : verdicts, ({ why }) => why)]
    .slice(0, MOST_NAMED)
    .map(([why = "its Pods' rules forbid it", alike]) => `${listOf(alike.map(({ name }) => name))} (${why})`);
  return parts.length > 0 ? `it does not start ${parts.join(" or ")}` : "it has no other machine to start";
}

function refusalOf(cluster: Cluster, offer: Offer, shape: Shape): string | undefined {
  const undo = cluster.checkpoint();
  const refusal = cluster.whyNot(shape, addNode(cluster, offer));
  undo();
  const short = [...cluster.shapes.resources].find(([name]) => refusal === `too little ${name}`);
  if (!short) return refusal;
  const [name, index] = short;
  const [needs, has] = [shape.size, offer.room].map((amounts) => formatAmount(name, amounts[index] ?? 0));
  return `${refusal} (it needs ${needs}, and a new node has ${has} free)`;
}

/** What most of the nodes say against a Pod. */
export function whyNoNode(cluster: Cluster, sites: readonly Site[], shape: Shape): string {
  const open = [];
  for (const site of sites) if (site.open && open.push(site) >= MOST_NODES_ASKED) break;
  const verdicts = [...groupBy(open, (site) => cluster.whyNot(shape, site))].sort(
    ([, a], [, b]) => b.length - a.length,
  );
  return (
    verdicts
      .flatMap(([verdict]) => verdict ?? [])
      .slice(0, 2)
      .join(", or ") || "there is none"
  );
}

function listOf(names: readonly string[]): string {
  const more = names.length - MOST_NAMED;
  return names.slice(0, MOST_NAMED).join(", ") + (more > 0 ? ` and ${more} more` : "");
}
