import { join } from "node:path";
import { onTestFinished } from "vitest";
import { openDatabase } from "../../src/store/database.ts";
import { migrate } from "../../src/store/migrate.ts";
import { Store } from "../../src/store/store.ts";
import { CORE_SCHEMA } from "../../src/store/tables.ts";
import { folder } from "./cli.ts";
import { newDatabaseUrl } from "./postgres.ts";

/** An empty database of this run's kind, and a way to connect to it for the current test. */
export async function newDatabase() {
  const url = await newDatabaseUrl();
  const location = url ? { url } : { file: join(folder(), "test.db") };
  const connect = async () => {
    const database = await openDatabase(location);
    onTestFinished(() => database.sql.destroy());
    return database;
  };
  return { ...location, connect };
}

export async function newStore() {
  const database = await (await newDatabase()).connect();
  await migrate(database, CORE_SCHEMA);
  return new Store(database);
}
