import type { Moment } from "../../simulation/replay.ts";
import type { Scenario } from "../../simulation/scenario/scenario.ts";
import { say } from "../terminal.ts";

const QUIET_MS = 2000;

/** Says now and then how far a policy has come. */
export function progressOf(policy: string, { ticks, warmUpTicks }: Scenario): (moment: Moment) => void {
  let saidAt = performance.now();
  say(`playing ${policy}`);
  return ({ tick }) => {
    if (performance.now() - saidAt < QUIET_MS) return;
    saidAt = performance.now();
    say(`playing ${policy}: ${Math.floor((100 * (tick - warmUpTicks)) / (ticks - warmUpTicks))}%`);
  };
}
