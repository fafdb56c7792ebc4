import type { Closable } from "./closable.ts";
import type { Usage } from "./usage.ts";

export interface UsageRecord {
  job: string;
  run: string;
  task: string;
  attempt: string;
  /** Epoch milliseconds. */
  endedAt: number;
  durationMs?: number;
  usage: Usage;
}

export interface Percentiles {
  /** How many attempts had the figure. Unknown ones are left out, not counted as zero. */
  count: number;
  p50: number;
  p95: number;
  max: number;
}

/** `cores` is an attempt's CPU time divided by its duration. Percentiles are by nearest rank. */
export type UsageSummary = Partial<
  Record<"durationMs" | "cpuSeconds" | "cores" | "peakMemoryBytes", Percentiles>
>;

/** Stores, queries and aggregates usage. */
export interface Metric extends Closable {
  /** Outlasts a restart once this resolves. Repeated for an attempt, it replaces the earlier record. */
  record(record: UsageRecord): Promise<void>;
  /** In the order in which they ended. */
  query(run: string): Promise<UsageRecord[]>;
  /** `from` and `to` bound `endedAt`; `to` is not included. */
  aggregate(filter: { job: string; task?: string; from?: number; to?: number }): Promise<UsageSummary>;
  /** May be repeated. */
  remove(run: string): Promise<void>;
}
