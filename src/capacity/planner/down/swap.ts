// Starts an efficient machine in place of a wasteful one, where the saving soon repays the boot.
import { formatDuration } from "../../../formats/duration.ts";
import type { Accept } from "../model/finder.ts";
import { efficiencyOf } from "../occupancy.ts";
import { ordersOf } from "../up/scale-up.ts";
import type { Waking } from "../up/waking.ts";
import type { Seat, World } from "../world.ts";
import { Relocation } from "./relocation.ts";
import type { Replacement } from "./replacement.ts";
import { drawOf, extraDraw } from "./savings.ts";

const MOST_TRIED = 3;

/** The world is changed only where it gives one. */
export function swap(
  world: World,
  waking: Waking,
  seat: Seat,
  isReady: Accept,
): (Replacement & { relocation: Relocation }) | undefined {
  const { replaceMinSaving, replacePayback } = world.situation.settings;
  const before = drawOf(seat.site, seat.physical?.curve ?? []);
  for (const offer of waking.moreEfficientThan(efficiencyOf(seat)).slice(0, MOST_TRIED)) {
    const { name, curve = [], watts: bootWatts = 0 } = offer.sleeper ?? {};
    const relocation = new Relocation(world, seat);
    // Where no other machine is needed, it is for the ordinary rules to say whether this one goes.
    // It takes no Pod during the boot, so it must not be what holds the room for expected ones.
    if (relocation.onto(isReady) || relocation.leavesExpected) {
      relocation.undo();
      return undefined;
    }
    const site = waking.wake(offer);
    const saving = relocation.onto((other) => other === site)
      ? before - extraDraw(world, seat, relocation, { site, curve })
      : 0;
    const paybackMs = (bootWatts * offer.group.leadMs) / saving;
    if (saving > before * replaceMinSaving && paybackMs <= replacePayback) {
      const gain = `about ${Math.round(saving)} W less, which repays the boot in ${formatDuration(Math.ceil(paybackMs / 60_000) * 60_000)}`;
      const reason = `in place of ${seat.node.name}, at ${gain}`;
      const orders = ordersOf([[site, offer]], "").map((order) => ({
        ...order,
        reason,
        replaces: seat.node.name,
      }));
      return { relocation, orders, reason: `${name} can do its work at ${gain}` };
    }
    relocation.undo();
  }
  return undefined;
}
