// A machine that has used up its starts stays on, perhaps all night, so the last ones are not spent lightly.
import type { Plan } from "../../planner/plan.ts";
import { startsOfDay } from "../../snapshot/power-record.ts";
import type { Listed } from "./listed.ts";

const MOST_PATIENCE = 6;
/** Of those that could go, the most efficient so many would be the first to be started again. */
const RESERVE = 2;

export function startsLeft({ machine, record }: Listed, now: number): number {
  return machine.rules.maxStartsPerDay - startsOfDay(record, now).length;
}

/** How many times the usual wait a node must have been unneeded. */
export function patienceWith(listed: Listed | undefined, { scaleDown }: Plan, now: number): number {
  if (!listed || !scaleDown.slice(-RESERVE).some(({ node }) => node === listed.machine.name)) return 1;
  const share = startsLeft(listed, now) / listed.machine.rules.maxStartsPerDay;
  return share > 0 ? Math.min(MOST_PATIENCE, Math.round(1 / share ** 2)) : 1;
}
