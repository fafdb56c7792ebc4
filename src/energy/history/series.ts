// Reading the history of power.
import { setImmediate as nextTurn } from "node:timers/promises";
import { sql as raw } from "kysely";
import type { EnergyTables } from "../../store/energy-tables.ts";
import type { Sql } from "../../store/store.ts";
import type { Span } from "../trace.ts";
import type { Series } from "./entries.ts";

const BATCH = 2000;

export type StoredRow = EnergyTables["power_history"];

/** The newest rows that have all of the `filled` columns, oldest first. */
export async function latestRows<Filled extends keyof StoredRow>(
  sql: Sql,
  { kind, environment, name }: Series,
  filled: Filled[],
  limit: number,
): Promise<(StoredRow & Record<Filled, number>)[]> {
  const rows = await sql
    .selectFrom("power_history")
    .selectAll()
    .where((where) => where.and({ kind, environment, name }))
    .where((where) => where.and(filled.map((column) => where(raw.id(column), "is not", null))))
    .orderBy("at", "desc")
    .limit(limit)
    .execute();
  return rows.reverse() as (StoredRow & Record<Filled, number>)[];
}

export interface HistoryFilter extends Span {
  kind: Series["kind"];
  environment?: string;
  name?: string;
}

export type Place = [environment: string, name: string, at: number, spanMs: number];

/** One series after another, each in order of time. */
export async function readHistory(
  sql: Sql,
  { kind, environment, name, from, to }: HistoryFilter,
  limit: number,
  after?: Place,
): Promise<StoredRow[]> {
  const rows: StoredRow[] = [];
  const ofKind = sql.selectFrom("power_history").where("kind", "=", kind);
  // A query for each series goes straight to the range in it, however long the history is.
  let series = after ? { environment: after[0], name: after[1] } : { environment: "", name: "" };
  for (let [at, spanMs] = after ? [after[2], after[3]] : [-1, 0]; ; [at, spanMs] = [-1, 0]) {
    if ((environment ?? series.environment) === series.environment && (name ?? series.name) === series.name) {
      const found = await ofKind
        .selectAll()
        .where((where) => where.and(series))
        .where("at", ">=", Math.max(from, at))
        .where("at", "<", to)
        .where(raw<boolean>`(at, span_ms) > (${at}, ${spanMs})`)
        .orderBy("at")
        .orderBy("span_ms")
        .limit(limit - rows.length)
        .execute();
      if (rows.push(...found) >= limit) return rows;
    }
    const next = ofKind.select(["environment", "name"]).orderBy("environment").orderBy("name").limit(1);
    const following: typeof series | undefined =
      (await next
        .where("environment", "=", series.environment)
        .where("name", ">", series.name)
        .executeTakeFirst()) ?? (await next.where("environment", ">", series.environment).executeTakeFirst());
    if (!following) return rows;
    series = following;
  }
}

/** All that matches, in batches between which the server can do other work. */
export async function* walkHistory(sql: Sql, filter: HistoryFilter): AsyncGenerator<StoredRow[]> {
  for (let after: Place | undefined; ; await nextTurn()) {
    const rows = await readHistory(sql, filter, BATCH, after);
    const last = rows.at(-1);
    if (!last) return;
    yield rows;
    after = placeOf(last);
  }
}

export function placeOf({ environment, name, at, span_ms }: StoredRow): Place {
  return [environment, name, at, span_ms];
}
