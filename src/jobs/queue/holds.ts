// Queued runs that wait within their trigger's window. A hold runs out by itself, whatever becomes of who set it.
import type { Selectable } from "kysely";
import { groupBy } from "../../formats/maps.ts";
import { formatTime } from "../../formats/time.ts";
import { inBatches, type Sql } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";

const CHOOSING_MS = 60_000;
const MOST_MARGIN_MS = 60_000;

export type Hold = Selectable<Tables["holds"]>;

/** It leaves a little of the window for the run to get under way. */
export function windowEndOf(scheduledAt: number, windowMs = 0): number {
  return scheduledAt + windowMs - Math.ceil(Math.min(MOST_MARGIN_MS, windowMs / 10));
}

/** Keeps a new run in the queue until a time has been chosen for it. */
export function firstHold(run: string, windowEnd: number | undefined, now: number): Hold[] {
  return windowEnd === undefined || windowEnd <= now
    ? []
    : [{ run, window_end: windowEnd, ends_at: Math.min(windowEnd, now + CHOOSING_MS), waits_for: null }];
}

export async function addHolds(transaction: Sql, holds: Hold[]): Promise<void> {
  await inBatches(holds, (batch) => transaction.insertInto("holds").values(batch).execute());
}

export async function listHeld(sql: Sql): Promise<Set<string>> {
  const rows = await sql.selectFrom("holds").select("run").where("ends_at", ">", Date.now()).execute();
  return new Set(rows.map(({ run }) => run));
}

/** Why each of these runs that is held waits. */
export async function explainHolds(sql: Sql, runs: string[]): Promise<Map<string, string>> {
  const holds = await inBatches(runs, (batch) =>
    sql.selectFrom("holds").selectAll().where("run", "in", batch).where("ends_at", ">", Date.now()).execute(),
  );
  return new Map(holds.map((hold) => [hold.run, explain(hold)]));
}

function explain({ waits_for, ends_at }: Hold): string {
  if (waits_for === null) return "choosing a time in its window";
  return waits_for === "node"
    ? `waiting for a node that is on anyway, until ${formatTime(ends_at)} at the latest`
    : `waiting until ${formatTime(ends_at)}, the ${waits_for} time in its window`;
}

export async function readHolds(sql: Sql): Promise<Map<string, Hold>> {
  return new Map((await sql.selectFrom("holds").selectAll().execute()).map((hold) => [hold.run, hold]));
}

/** One that has ended meanwhile stays so. */
export async function changeHolds(transaction: Sql, changed: Hold[], ended: string[]): Promise<void> {
  await inBatches(ended, (batch) => transaction.deleteFrom("holds").where("run", "in", batch).execute());
  for (const alike of groupBy(changed, ({ ends_at, waits_for }) => `${ends_at} ${waits_for}`).values()) {
    const { ends_at, waits_for } = alike[0] as Hold;
    await inBatches(
      alike.map(({ run }) => run),
      (batch) =>
        transaction
          .updateTable("holds")
          .set({ ends_at, waits_for })
          .where("run", "in", batch)
          .where("ends_at", ">", Date.now())
          .execute(),
    );
  }
}
