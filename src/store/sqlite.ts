// The only file that knows the SQLite binding, which is `node:sqlite` for Node 20.
import { createRequire } from "node:module";
import { Worker } from "node:worker_threads";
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

// It has the file open only while it works, so that the last connection to close is the caller's.
const CHECKPOINTS = `
const { parentPort, workerData: { binding, file } } = require("node:worker_threads");
const { DatabaseSync } = require(binding);
parentPort.on("message", (isWanted) => {
  if (!isWanted) return parentPort.close();
  const sqlite = new DatabaseSync(file);
  try {
    sqlite.exec("pragma wal_checkpoint(passive)");
  } finally {
    sqlite.close();
  }
  parentPort.postMessage(null);
});`;

/** At each `true` it copies the journal into the file, and answers. `false` or a failure ends it. */
export function startCheckpointThread(file: string): Worker {
  const binding = createRequire(import.meta.url).resolve("@photostructure/sqlite");
  return new Worker(CHECKPOINTS, { eval: true, execArgv: [], workerData: { binding, file } });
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
