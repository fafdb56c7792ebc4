import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { sql } from "kysely";
import { onTestFinished } from "vitest";
import { openDatabase } from "../../src/store/database.ts";
import { newDatabaseUrl } from "./postgres.ts";

/** An empty place for the data of the `log` or `metric` plugin, which lasts for the current test. */
export async function newPlace(plugin) {
  const stateDirectory = mkdtempSync(join(tmpdir(), "ebbtide-store-"));
  const url = await newDatabaseUrl();
  const file = join(stateDirectory, `${plugin.kind}.db`);
  const context = { installation: "test", stateDirectory, baseDirectory: ".", server: { databaseUrl: url } };
  const opened = [];
  onTestFinished(async () => {
    for (const instance of opened) await instance.close();
    rmSync(stateDirectory, { recursive: true, force: true });
  });
  return {
    context,
    file,
    url,
    open: async () => {
      const instance = await plugin.create({}, context);
      opened.push(instance);
      return instance;
    },
    /** Runs a statement behind the plugin's back. */
    ask: async (text) => {
      const database = await openDatabase(url ? { url } : { file });
      try {
        return (await sql.raw(text).execute(database.sql)).rows;
      } finally {
        await database.sql.destroy();
      }
    },
  };
}
