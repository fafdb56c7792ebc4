import type { Closable } from "./closable.ts";

/** Data only, so that the queue can be rebuilt from the database. */
export interface QueueItem {
  id: string;
  job: string;
  /** Higher goes first. */
  priority: number;
  /** Epoch milliseconds. */
  queuedAt: number;
  /** Rises in the order of arrival, also within one millisecond. */
  sequence: number;
}

/**
 * Orders waiting work, and nothing else: the core owns limits and claims. Items of one job and priority keep
 * their order of arrival, and no job waits for ever behind another. Nothing here has to outlast a restart,
 * since the core adds all waiting items again. Every call may be repeated.
 */
export interface Queue extends Closable {
  /** An item with a known id replaces the earlier one. */
  add(items: QueueItem[]): Promise<void>;
  /** `started` tells a fair queue that the item's job has had a turn. An unknown id is ignored. */
  remove(id: string, why: "started" | "withdrawn"): Promise<void>;
  /** The items to try first, best first, leaving out the jobs that cannot start now. Removes nothing. */
  peek(options: { limit: number; exceptJobs: ReadonlySet<string> }): Promise<QueueItem[]>;
}
