import { setImmediate as nextTurn } from "node:timers/promises";
import type { Log } from "../../contracts/log.ts";
import type { Metric } from "../../contracts/metric.ts";
import type { Sql } from "../../store/store.ts";

const BATCH = 200;

export interface RetentionRules {
  /** In milliseconds from a run's end. */
  runs: number;
  logs: number;
  /** In bytes. */
  logsTotal: number;
}

/** Removes the oldest logs, and old runs. A run that has not ended is never touched. */
export async function applyRetention(
  sql: Sql,
  { log, metric }: { log: Log; metric: Metric },
  rules: RetentionRules,
  signal: AbortSignal,
): Promise<void> {
  // The row changes last, so that an interruption leaves nothing that cannot be found again.
  for await (const { id, ageMs } of oldestFirst(sql, 0, signal)) {
    if (ageMs < Math.min(rules.logs, rules.runs) && (await log.storedBytes()) <= rules.logsTotal) break;
    await log.remove(id);
    await sql.updateTable("runs").set({ log_removed: 1 }).where("id", "=", id).execute();
  }
  for await (const { id, ageMs } of oldestFirst(sql, 1, signal)) {
    if (ageMs < rules.runs) break;
    await metric.remove(id);
    // An attempt's id is its run's and a dash, which "." follows.
    await sql
      .deleteFrom("attempt_energy")
      .where("attempt", ">", `${id}-`)
      .where("attempt", "<", `${id}.`)
      .execute();
    await sql.deleteFrom("runs").where("id", "=", id).execute();
  }
}

/** The caller takes each run out of this set, or stops. */
async function* oldestFirst(
  sql: Sql,
  logRemoved: 0 | 1,
  signal: AbortSignal,
): AsyncGenerator<{ id: string; ageMs: number }> {
  for (;;) {
    const rows = await sql
      .selectFrom("runs")
      .select(["id", "ended_at"])
      .where("log_removed", "=", logRemoved)
      .where("ended_at", ">=", 0)
      .where("phase", "!=", "cleaning")
      .orderBy("ended_at")
      .limit(BATCH)
      .execute();
    if (rows.length === 0) return;
    for (const { id, ended_at } of rows) {
      signal.throwIfAborted();
      yield { id, ageMs: Date.now() - (ended_at ?? Date.now()) };
      await nextTurn();
    }
  }
}
