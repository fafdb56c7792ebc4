import { clamp } from "../model/statistics.ts";

export const HOUR_MS = 3_600_000;
export const DAY_MS = 24 * HOUR_MS;

/** "Just now", in steps. */
export const MOMENT = 12;

/** "Lately", in steps: a day, unless that is too few to judge by or too many to keep. */
export function latelyIn(stepMs: number): number {
  return clamp(Math.round(DAY_MS / stepMs), 100, 1440);
}
