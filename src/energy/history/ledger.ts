import { type RawBuilder, sql as raw } from "kysely";
import { inBatches, type Sql } from "../../store/store.ts";
import { AMOUNTS } from "../attribution/amounts.ts";
import type { AttemptRow, Entries } from "./entries.ts";

export const SHARE_KEY = ["span_ms", "at", "environment", "node", "part", "namespace", "name"] as const;

/** Shares and attempts are added to, so the caller sees to it that no window is written twice. */
export async function writeEntries(sql: Sql, { history, shares, attempts }: Entries): Promise<void> {
  await inBatches(history, (rows) =>
    sql
      .insertInto("power_history")
      .values(rows)
      .onConflict((conflict) => conflict.doNothing())
      .execute(),
  );
  await inBatches(shares.values(), (rows) =>
    sql
      .insertInto("energy_shares")
      .values(rows)
      .onConflict((conflict) => conflict.columns(SHARE_KEY).doUpdateSet(added("energy_shares", AMOUNTS)))
      .execute(),
  );
  await inBatches(attempts.values(), (rows) =>
    sql
      .insertInto("attempt_energy")
      .values(rows)
      .onConflict((conflict) =>
        conflict
          .column("attempt")
          .doUpdateSet(added("attempt_energy", [...AMOUNTS, "closed", "covered_ms", "cpu_seconds"]))
          .where("attempt_energy.closed", "=", 0),
      )
      .execute(),
  );
}

export async function readAttempts(sql: Sql, ids: Iterable<string>): Promise<Map<string, AttemptRow>> {
  const rows = await inBatches(ids, (batch) =>
    sql.selectFrom("attempt_energy").selectAll().where("attempt", "in", batch).execute(),
  );
  return new Map(rows.map((row) => [row.attempt, row]));
}

export function added(table: string, columns: readonly string[]): Record<string, RawBuilder<number>> {
  return Object.fromEntries(
    columns.map((column) => [column, raw<number>`${raw.id(table, column)} + ${raw.id("excluded", column)}`]),
  );
}
