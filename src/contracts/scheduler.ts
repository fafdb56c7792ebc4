import type { Closable } from "./closable.ts";

/** Times are epoch milliseconds. */
export type Schedule =
  | { type: "cron"; expression: string; timezone: string }
  /** At each multiple of the interval since the epoch. */
  | { type: "every"; intervalMs: number }
  | { type: "at"; time: number };

/**
 * Says when, and nothing else: the core keeps the time and commits each firing together with its run.
 * Answers depend on the arguments alone, so a restart or a second server gets the same firings.
 */
export interface Scheduler extends Closable {
  /** Why the schedule is invalid or can never fire; `undefined` if it is sound. */
  check(schedule: Schedule): Promise<string | undefined>;
  /** The next firings strictly after `after`, in order: `count` of them, or fewer if the schedule ends. */
  next(schedule: Schedule, after: number, count: number): Promise<number[]>;
}
