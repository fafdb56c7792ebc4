// The only file that knows the SQLite binding, which is `node:sqlite` for Node 20.
import { DatabaseSync, type DatabaseSyncInstance, type StatementSyncInstance } from "@photostructure/sqlite";
import type { SqliteDatabase, SqliteStatement } from "kysely";

const MOST_STATEMENTS = 200;
// A statement this long lists its rows, so it hardly comes again.
const LONGEST_KEPT = 4000;

export type Sqlite = DatabaseSyncInstance;

/** Creates the file if need be, but changes nothing in it. */
export function openSqlite(file: string, { busyMs = 5000 } = {}): Sqlite {
  return new DatabaseSync(file, { timeout: busyMs });
}

/** For Kysely, which would prepare each statement anew. */
export function withKeptStatements(sqlite: Sqlite): SqliteDatabase {
  const kept = new Map<string, SqliteStatement>();
  return {
    close: () => sqlite.close(),
    prepare: (text) => {
      const known = kept.get(text);
      if (known) return known;
      // A transaction that begins as a reader cannot wait for another process's write, and fails instead.
      const statement = adapt(sqlite.prepare(text === "begin" ? "begin immediate" : text));
      if (text === "rollback") return { ...statement, run: rollBack(sqlite, statement) };
      if (kept.size >= MOST_STATEMENTS) kept.clear();
      // A pragma takes effect as it is prepared.
      if (text.length <= LONGEST_KEPT && !text.startsWith("pragma")) kept.set(text, statement);
      return statement;
    },
  };
}

/** SQLite rolls back by itself when the disk is full, and a second rollback would hide that cause. */
function rollBack(sqlite: Sqlite, statement: SqliteStatement): SqliteStatement["run"] {
  return (values) => (sqlite.isTransaction ? statement.run(values) : { changes: 0, lastInsertRowid: 0 });
}

function adapt(statement: StatementSyncInstance): SqliteStatement {
  return {
    reader: statement.columns().length > 0,
    all: (values) => statement.all(...values) as unknown[],
    run: (values) => statement.run(...values),
    iterate: (values) => statement.iterate(...values) as IterableIterator<unknown>,
  };
}
