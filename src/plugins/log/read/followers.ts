import { sql } from "kysely";
import type { LogKey } from "../../../contracts/log.ts";
import { Bell } from "../../../time/waiting.ts";
import { nameOf } from "../store/heads.ts";
import { among, rowsOf, type Store } from "../store/store.ts";

const POLL_MS = 250;

/** What those who follow one log share. */
interface Watch {
  run: string;
  followers: number;
  bell: Bell;
  rings: number;
  /** What the last poll found. */
  polled?: string;
}

export interface Following {
  /** Waits for a change since the last call, or since the following began. It may return without one. */
  changed(signal?: AbortSignal): Promise<void>;
  stop(): void;
}

/** Wakes followers: at once for this instance's writes, and for another's by one query for all of them. */
export class Followers {
  readonly #store: Store;
  readonly #watches = new Map<string, Watch>();
  #timer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(store: Store) {
    this.#store = store;
  }

  follow(key: LogKey): Following {
    const name = nameOf(key);
    const watch = this.#watches.get(name) ?? { run: key.run, followers: 0, bell: new Bell(), rings: 0 };
    this.#watches.set(name, watch);
    watch.followers++;
    this.#schedule();
    let seen = watch.rings;
    return {
      changed: async (signal) => {
        if (seen === watch.rings && !this.#closed) await watch.bell.wait(signal);
        if (this.#closed) throw new Error("the log store has been closed");
        seen = watch.rings;
      },
      stop: () => {
        if (--watch.followers === 0) this.#watches.delete(name);
      },
    };
  }

  ring(name: string): void {
    const watch = this.#watches.get(name);
    if (!watch) return;
    watch.rings++;
    watch.bell.ring();
  }

  close(): void {
    this.#closed = true;
    clearTimeout(this.#timer);
    for (const name of this.#watches.keys()) this.ring(name);
  }

  #schedule(): void {
    if (this.#closed || this.#watches.size === 0) return;
    this.#timer ??= setTimeout(() => void this.#poll(), POLL_MS);
  }

  async #poll(): Promise<void> {
    const watches = [...this.#watches];
    // Where it fails, each follower looks for itself, and so learns the cause.
    const states = await this.#statesOf(watches.map(([, { run }]) => run)).catch(() => undefined);
    for (const [name, watch] of watches) {
      const state = states && (states.get(name) ?? "absent");
      if (state === undefined || state !== watch.polled) this.ring(name);
      watch.polled = state;
    }
    this.#timer = undefined;
    this.#schedule();
  }

  async #statesOf(runs: string[]): Promise<Map<string, string>> {
    const rows = await rowsOf(
      this.#store,
      sql<{ run: string; attempt: string; shown: number; finished: number }>`
        select run, attempt, shown, finished from log_heads where ${among(this.#store, "run", runs)}`,
    );
    return new Map(rows.map((row) => [nameOf(row), `${row.shown} ${row.finished}`]));
  }
}
