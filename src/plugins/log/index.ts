import type { Log } from "../../contracts/log.ts";
import type { Plugin } from "../../contracts/plugin.ts";
import { mapping, section } from "../../formats/fields.ts";
import { Followers } from "./read/followers.ts";
import { readPages } from "./read/pages.ts";
import { Indexer } from "./search/indexer.ts";
import { search } from "./search/search.ts";
import { outputBytes } from "./store/heads.ts";
import { flusherOf, keepReserve } from "./store/sqlite-file.ts";
import { openStore, type Store, storedBytes } from "./store/store.ts";
import { removeRun } from "./write/removal.ts";
import { Writer } from "./write/writer.ts";

/** Keeps logs in the server's PostgreSQL, or else in a SQLite file of its own. */
const plugin: Plugin<"log"> = {
  kind: "log",
  name: "database",
  options: section(mapping({})),
  create: async (_options, context) => {
    const store = await openStore(context);
    await keepReserve(store);
    return logIn(store);
  },
};

/** An instance that only reads starts no work of its own. */
function logIn(store: Store): Log {
  const flush = flusherOf(store);
  const followers = new Followers(store);
  const indexer = new Indexer(store);
  const writer = new Writer(store, (names, weight) => {
    for (const name of names) followers.ring(name);
    indexer.notice(weight);
  });
  return {
    resume: (key) => writer.resume(key),
    append: (key, batch, at) => writer.append(key, batch, at),
    finish: (key) => writer.finish(key).then(flush),
    read: (key, options) => readPages(store, followers, key, options),
    search: (query) => search(store, query).finally(() => indexer.notice()),
    outputBytes: (run) => outputBytes(store, run),
    storedBytes: () => storedBytes(store),
    remove: async (run) => {
      await removeRun(store, run);
      indexer.notice();
      await flush();
    },
    close: async () => {
      followers.close();
      await Promise.all([writer.idle(), indexer.close()]);
      // Closing deletes the journal, which a `finish` may be about to flush. That call reports any failure.
      await flush().catch(() => undefined);
      await store.sql.destroy();
    },
  };
}

export default plugin;
