// What moving a machine's Pods does to the power that is drawn.
import { wattsAt } from "../../../contracts/power-curve.ts";
import { groupBy } from "../../../formats/maps.ts";
import type { Site } from "../model/site.ts";
import type { Seat, World } from "../world.ts";
import type { Relocation } from "./relocation.ts";

/** The planner knows only requests. This much of them is what an HPA usually keeps in use. */
const USE_OF_REQUESTS = 0.7;

/** A threshold of zero says that only empty nodes may go. */
export function isJudgedByWatts({ situation }: World, { physical, utilization }: Seat): boolean {
  return situation.settings.saveWatts && physical?.curve !== undefined && utilization.threshold > 0;
}

/** With that many thousandths of a core fewer than it has in the plan. */
export function drawOf({ capacity: [all = 1], free: [free = 0] }: Site, watts: number[], less = 0): number {
  return wattsAt({ watts }, (USE_OF_REQUESTS * (all - free - less)) / all);
}

/** What the nodes that took the Pods draw more. `woken` was off, and on a node with no curve they draw as on `from`. */
export function extraDraw(
  { seats }: World,
  from: Seat,
  relocation: Relocation,
  woken?: { site: Site; curve: number[] },
): number {
  const [own = [], [all = 1]] = [from.physical?.curve, from.site.capacity];
  const asBefore = (USE_OF_REQUESTS * ((own.at(-1) ?? 0) - (own[0] ?? 0))) / all;
  let extra = woken ? drawOf(woken.site, woken.curve) : 0;
  for (const [site, moves] of groupBy(relocation.destinations, ([, to]) => to)) {
    const curve = seats.get(site)?.physical?.curve;
    const moved = moves.reduce((sum, [{ shape }]) => sum + (shape.size[0] ?? 0), 0);
    if (curve) extra += drawOf(site, curve) - drawOf(site, curve, moved);
    else if (site !== woken?.site) extra += moved * asBefore;
  }
  return extra;
}
