import { groupBy } from "../../../formats/maps.ts";
import { HOSTNAME } from "../../snapshot/selectors.ts";
import type { Shape } from "../model/shapes.ts";
import { addScaled, shareOf, type Tenant } from "../model/site.ts";

/** Pods of one shape that still need a node. They are taken from the end. */
export interface Batch {
  shape: Shape;
  tenants: Tenant[];
}

/** The hardest to place come first. */
export function batchesOf(tenants: readonly Tenant[]): Batch[] {
  const total = tenants[0]?.shape.size.map(() => 0) ?? [];
  for (const { shape } of tenants) addScaled(total, shape.size, 1);
  // Every Pod takes one of a node's Pods, which says nothing of its size.
  total[2] = Infinity;
  const ranked = [...groupBy(tenants, ({ shape }) => shape)].map(([shape, alike]) => ({
    shape,
    tenants: alike.reverse(),
    rank: rankOf(shape),
    share: shareOf(shape.size, total),
  }));
  return ranked.sort((a, b) => a.rank - b.rank || b.share - a.share);
}

function rankOf(shape: Shape): number {
  if (!shape.tied) return 4;
  if (shape.joins.length > 0) return 3;
  // One full host that has none of them limits all the others, so these go while there is room everywhere.
  if (shape.spreads.some(({ counter }) => counter.key === HOSTNAME)) return 0;
  return mostOnOneNode(shape) === 1 ? 1 : 2;
}

export function mostOnOneNode({ ports, avoids, counts }: Shape): number {
  return ports.length > 0 || avoids.some((counter) => counts.includes(counter)) ? 1 : Infinity;
}

export function leftIn(batches: readonly Batch[]): Tenant[] {
  const left: Tenant[] = [];
  for (const { tenants } of batches) for (const tenant of tenants.toReversed()) left.push(tenant);
  return left;
}
