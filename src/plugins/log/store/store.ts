import { randomInt } from "node:crypto";
import { join } from "node:path";
import { setImmediate as nextTurn } from "node:timers/promises";
import { type RawBuilder, sql } from "kysely";
import type { PluginContext } from "../../../contracts/plugin.ts";
import { type Database, openDatabase } from "../../../store/database.ts";
import { migrate } from "../../../store/migrate.ts";
import { LOG_SCHEMA, type LogTables } from "./schema.ts";

const CONNECTIONS = 4;
const SHARE = randomInt(256);

/** The database, or a transaction in it. */
export type Store = Database<LogTables>;

export async function openStore({ server, stateDirectory }: PluginContext): Promise<Store> {
  const url = server?.databaseUrl;
  const store = await openDatabase<LogTables>(url ? { url } : { file: join(stateDirectory, "log.db") }, {
    connections: CONNECTIONS,
  });
  try {
    await migrate(store, LOG_SCHEMA);
    if (store.dialect === "sqlite") {
      // A power loss may take back the last appends with their cursors, so they are read again. `finish` flushes.
      await sql`pragma synchronous = normal`.execute(store.sql);
      // Only for what checkpoints.ts does not see, or cannot do.
      await sql`pragma wal_autocheckpoint = 2000`.execute(store.sql);
    }
  } catch (error) {
    await store.sql.destroy();
    throw error;
  }
  return store;
}

/** The work must wait for nothing but its statements. */
export async function inTransaction<T>(store: Store, work: (transaction: Store) => Promise<T>): Promise<T> {
  // In a turn of its own it cannot meet another instance's, for which SQLite would wait with the thread held.
  if (store.dialect === "sqlite") await nextTurn();
  return await store.sql.transaction().execute((transaction) => work({ ...store, sql: transaction }));
}

export async function rowsOf<Row>(store: Store, query: RawBuilder<Row>): Promise<Row[]> {
  return (await query.execute(store.sql)).rows;
}

/** With the list as one parameter, the statement is the same for any length. */
export function among({ dialect }: Store, column: string, values: number[] | string[]): RawBuilder<boolean> {
  return dialect === "sqlite"
    ? sql`${sql.ref(column)} in (select value from json_each(${JSON.stringify(values)}))`
    : sql`${sql.ref(column)} = any(${values})`;
}

export async function addToTotal(store: Store, bytes: number): Promise<void> {
  if (bytes === 0) return;
  await sql`insert into log_totals values (${SHARE}, ${bytes})
    on conflict (share) do update set bytes = log_totals.bytes + excluded.bytes`.execute(store.sql);
}

export async function storedBytes(store: Store): Promise<number> {
  const [row] = await rowsOf(store, sql<{ sum: number | null }>`select sum(bytes) as sum from log_totals`);
  return row?.sum ?? 0;
}
