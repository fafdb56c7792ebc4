import { setImmediate as nextTurn } from "node:timers/promises";
import { CompiledQuery } from "kysely";
import { inBatches, type Sql, type Store } from "../../store/store.ts";
import { AMOUNTS } from "../attribution/amounts.ts";
import { type AttemptRow, type Entries, MEANS } from "./entries.ts";

const SHARE_KEY = ["span_ms", "at", "environment", "node", "part", "namespace", "name"] as const;
const OF_HISTORY = [
  "kind",
  "environment",
  "name",
  "at",
  "span_ms",
  "covered_ms",
  "quality",
  "cause",
  ...MEANS,
] as const;
const OF_ATTEMPTS = [...AMOUNTS, "closed", "covered_ms", "sampled_ms", "cpu_seconds"] as const;
/** So few that SQLite's statement is kept, and so many that PostgreSQL's round trips do not count. */
const ROWS_AT_ONCE = { sqlite: 50, postgres: 500 };

export const SHARE_COLUMNS = [...SHARE_KEY, ...AMOUNTS];
export const ADD_TO_SHARES = `on conflict (${SHARE_KEY.join()}) do update set ${sums("energy_shares", AMOUNTS)}`;

/** Shares and attempts are added to, so the caller sees to it that no window is written twice. */
export async function writeEntries(
  { database: { dialect } }: Store,
  sql: Sql,
  entries: Entries,
): Promise<void> {
  // Not through the query builder, which takes longer over a large cluster's rows than the database does.
  const insert = async <Row>(
    table: string,
    columns: readonly (keyof Row & string)[],
    rows: Row[],
    onConflict: string,
  ): Promise<void> => {
    for (let at = 0; at < rows.length; at += ROWS_AT_ONCE[dialect]) {
      const values: unknown[] = [];
      const mark = (value: unknown): string =>
        values.push(value ?? null) && dialect === "sqlite" ? "?" : `$${values.length}`;
      const tuples = rows
        .slice(at, at + ROWS_AT_ONCE[dialect])
        .map((row) => `(${columns.map((column) => mark(row[column])).join()})`);
      await sql.executeQuery(
        CompiledQuery.raw(
          `insert into ${table} (${columns.join()}) values ${tuples.join()} ${onConflict}`,
          values,
        ),
      );
      if (at % 1000 === 0 && at > 0) await nextTurn();
    }
  };
  await insert("power_history", OF_HISTORY, entries.history, "on conflict do nothing");
  await insert("energy_shares", SHARE_COLUMNS, [...entries.shares.values()], ADD_TO_SHARES);
  await insert(
    "attempt_energy",
    ["attempt", ...OF_ATTEMPTS],
    [...entries.attempts.values()],
    `on conflict (attempt) do update set ${sums("attempt_energy", OF_ATTEMPTS)} where attempt_energy.closed = 0`,
  );
}

export async function readAttempts(sql: Sql, ids: Iterable<string>): Promise<Map<string, AttemptRow>> {
  const rows = await inBatches(ids, (batch) =>
    sql.selectFrom("attempt_energy").selectAll().where("attempt", "in", batch).execute(),
  );
  return new Map(rows.map((row) => [row.attempt, row]));
}

function sums(table: string, columns: readonly string[]): string {
  return columns.map((column) => `${column} = ${table}.${column} + excluded.${column}`).join();
}
