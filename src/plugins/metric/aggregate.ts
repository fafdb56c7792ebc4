import { setImmediate as nextTurn } from "node:timers/promises";
import { type Kysely, sql } from "kysely";
import type { Metric, Percentiles, UsageSummary } from "../../contracts/metric.ts";
import type { MetricTables } from "./schema.ts";

const ROWS_PER_TURN = 2000;
const FIGURES = ["durationMs", "cpuSeconds", "cores", "peakMemoryBytes"] as const;

type Filter = Parameters<Metric["aggregate"]>[0];
type Row = Omit<MetricTables["metric_records"], "job" | "record">;

/** Reads a page at a time, since SQLite holds up the process for as long as a statement runs. */
export async function aggregate(database: Kysely<MetricTables>, filter: Filter): Promise<UsageSummary> {
  const values: Record<keyof UsageSummary, number[]> = {
    durationMs: [],
    cpuSeconds: [],
    cores: [],
    peakMemoryBytes: [],
  };
  let after: Row | undefined;
  do {
    const rows = await rowsAfter(database, filter, after);
    for (const { task, duration_ms: ms, cpu_seconds: cpu, peak_memory_bytes: peak } of rows) {
      if (filter.task !== undefined && task !== filter.task) continue;
      if (ms !== null) values.durationMs.push(ms);
      if (cpu !== null) values.cpuSeconds.push(cpu);
      if (cpu !== null && ms !== null && ms > 0) values.cores.push(cpu / (ms / 1000));
      if (peak !== null) values.peakMemoryBytes.push(peak);
    }
    after = rows[ROWS_PER_TURN - 1];
    if (after) await nextTurn();
  } while (after);

  const summary: UsageSummary = {};
  for (const figure of FIGURES) {
    if (values[figure].length > 0) summary[figure] = percentiles(values[figure]);
    if (values[figure].length > ROWS_PER_TURN) await nextTurn();
  }
  return summary;
}

function rowsAfter(database: Kysely<MetricTables>, { job, from, to }: Filter, after?: Row): Promise<Row[]> {
  let query = database
    .selectFrom("metric_records")
    .select(["ended_at", "run", "attempt", "task", "duration_ms", "cpu_seconds", "peak_memory_bytes"])
    .where("job", "=", job);
  if (after)
    query = query.where(
      sql<boolean>`(ended_at, run, attempt) > (${after.ended_at}, ${after.run}, ${after.attempt})`,
    );
  else if (from !== undefined) query = query.where("ended_at", ">=", from);
  if (to !== undefined) query = query.where("ended_at", "<", to);
  return query.orderBy("ended_at").orderBy("run").orderBy("attempt").limit(ROWS_PER_TURN).execute();
}

function percentiles(values: number[]): Percentiles {
  const sorted = Float64Array.from(values).sort();
  const nearestRank = (percent: number): number =>
    sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? Number.NaN;
  return { count: sorted.length, p50: nearestRank(50), p95: nearestRank(95), max: nearestRank(100) };
}
