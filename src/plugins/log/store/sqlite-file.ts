// What a SQLite file needs done to it. PostgreSQL sees to all of this itself.
import { open, rm, stat, statfs, writeFile } from "node:fs/promises";
import { setImmediate as nextTurn } from "node:timers/promises";
import { sql } from "kysely";
import { errorText } from "../../../formats/thrown.ts";
import { rowsOf, type Store } from "./store.ts";

const LEAST_FREE_PAGES = 64;
const PAGES_PER_TURN = 256;
const RESERVE_BYTES = 8 * 1024 * 1024;

/**
 * Gives a function that makes what has been committed outlast a power loss. Unlike SQLite's own flush it does
 * not hold up the process, and calls that come while one is under way share the next.
 */
export function flusherOf({ dialect, name }: Store): () => Promise<void> {
  if (dialect !== "sqlite") return async () => undefined;
  let current: Promise<unknown> = Promise.resolve();
  let next: Promise<void> | undefined;
  const flush = async (): Promise<void> => {
    next = undefined;
    // Closing a file drops the process's locks on it, but SQLite holds none on this one.
    const journal = await open(`${name}-wal`, "r+");
    await journal.datasync().finally(() => journal.close());
  };
  return () => {
    next ??= current.then(flush, flush);
    current = next;
    return next;
  };
}

/** Gives the file's free pages back to the disk. */
export async function shrink(store: Store): Promise<void> {
  if (store.dialect !== "sqlite" || (await freePages(store)) < LEAST_FREE_PAGES) return;
  const { openSqlite } = await import("../../../store/sqlite.ts");
  // Through Kysely the statement would be stepped only once, which frees a single page.
  const own = openSqlite(store.name);
  // Holding the usual connection keeps this one from waiting for a transaction on its own thread.
  const run = (text: string): Promise<void> => store.sql.connection().execute(async () => own.exec(text));
  try {
    await run("pragma synchronous = normal");
    for (let left = await freePages(store); left > 0; left -= PAGES_PER_TURN) {
      await run(`pragma incremental_vacuum(${PAGES_PER_TURN})`);
      await nextTurn();
    }
    await run("pragma wal_checkpoint(passive)");
  } finally {
    own.close();
  }
}

/** Deleting takes room in the journal before it gives any back, so some is set aside for a full disk. */
export async function keepReserve({ dialect, name }: Store): Promise<void> {
  if (dialect !== "sqlite") return;
  const found = await stat(`${name}-reserve`).catch(() => undefined);
  if (found?.size === RESERVE_BYTES) return;
  // The last of the room is left to the server, which needs some to delete runs too.
  const { bavail, bsize } = await statfs(name);
  if (bavail * bsize < 2 * RESERVE_BYTES) return;
  // Work goes on without one, and the next removal tries again.
  await writeFile(`${name}-reserve`, Buffer.alloc(RESERVE_BYTES)).catch(() => undefined);
}

/** Where the disk is too full for the work, it is done again in the reserve's room. */
export async function withReserve(store: Store, work: () => Promise<void>): Promise<void> {
  try {
    await work();
  } catch (error) {
    if (store.dialect !== "sqlite" || !/disk is full/.test(errorText(error))) throw error;
    await rm(`${store.name}-reserve`, { force: true });
    // The journal is used from its start again only once all of it is in the file.
    await sql`pragma wal_checkpoint(truncate)`.execute(store.sql);
    await work();
  }
  await keepReserve(store);
}

async function freePages(store: Store): Promise<number> {
  const [row] = await rowsOf(store, sql<{ freelist_count: number }>`pragma freelist_count`);
  return row?.freelist_count ?? 0;
}
