import { once } from "node:events";
import type { Worker } from "node:worker_threads";
import { sql } from "kysely";
import { rowsOf, type Store } from "./store.ts";

const DUE_PAGES = 1000;
const LINGER_MS = 5000;

/**
 * Copies a SQLite file's journal into it on another thread. SQLite would do that within a commit, and so hold up
 * the whole process for as long as the disk takes over two flushes, now and then a quarter of a second.
 */
export class Checkpoints {
  readonly #store: Store;
  #thread: Worker | undefined;
  #idle: NodeJS.Timeout | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** One call at a time. It never fails: the journal then grows until SQLite sees to it, or a write reports why not. */
  async runIfDue(): Promise<void> {
    if (this.#store.dialect !== "sqlite") return;
    try {
      const status = sql<{ log: number; checkpointed: number }>`pragma wal_checkpoint(noop)`;
      const [pages] = await rowsOf(this.#store, status);
      if (pages && pages.log - pages.checkpointed >= DUE_PAGES) await this.#run();
    } catch {
      this.#dismiss();
    }
  }

  async #run(): Promise<void> {
    const { startCheckpointThread } = await import("../../../store/sqlite.ts");
    clearTimeout(this.#idle);
    // The journal is used from its start again only if no write comes meanwhile.
    await this.#store.sql.connection().execute(async () => {
      const thread = (this.#thread ??= startCheckpointThread(this.#store.name));
      thread.ref();
      thread.postMessage(true);
      await once(thread, "message");
      thread.unref();
    });
    // A thread takes memory, which an idle server should not.
    this.#idle = setTimeout(() => this.#dismiss(), LINGER_MS).unref();
  }

  #dismiss(): void {
    this.#thread?.postMessage(false);
    this.#thread = undefined;
  }
}
