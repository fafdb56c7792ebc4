// A segment is the index of some chunks: a table of bits, with a row for each gram and a column for each
// chunk, or for several small ones. It is stored in bands of rows, so a search reads only the grams it needs.
import { sql } from "kysely";
import { BAND_ROWS, BANDS, COLUMNS, ROW_BYTES } from "../search/signature.ts";
import { among, inTransaction, rowsOf, type Store } from "./store.ts";

const BAND_BYTES = BAND_ROWS * ROW_BYTES;

export interface Unindexed {
  id: number;
  log: number;
  at: number;
  weight: number;
}

export function oldestUnindexed(store: Store, most: number): Promise<Unindexed[]> {
  return rowsOf(
    store,
    sql`select id, log, at, weight from log_chunks where slot is null order by at limit ${sql.lit(most)}`,
  );
}

/** False where another server has meanwhile indexed or deleted any of the chunks. */
export function insertSegment(store: Store, columns: Unindexed[][], bits: Buffer): Promise<boolean> {
  const chunks = columns.flat();
  const ids = chunks.map(({ id }) => id);
  const logs = chunks.map(({ log }) => log);
  const times = chunks.map(({ at }) => at);
  const weight = chunks.reduce((sum, chunk) => sum + chunk.weight, 0);
  return inTransaction(store, async (transaction) => {
    // Indexing waits for no lock, so it is in no deadlock.
    const locking = sql.raw(store.dialect === "postgres" ? "for update skip locked" : "");
    const free = await rowsOf(
      transaction,
      sql<{ slot: number | null }>`select slot from log_chunks where ${among(store, "id", ids)} ${locking}`,
    );
    if (free.filter(({ slot }) => slot === null).length < chunks.length) return false;
    const { id: segment } = await transaction.sql
      .insertInto("log_segments")
      .values({ oldest: Math.min(...times), newest: Math.max(...times), weight })
      .returning("id")
      .executeTakeFirstOrThrow();
    const bands = Array.from({ length: BANDS }, (_, band) => ({
      id: segment * BANDS + band,
      bits: bits.subarray(band * BAND_BYTES, (band + 1) * BAND_BYTES),
    }));
    await transaction.sql.insertInto("log_bands").values(bands).execute();
    await sql`insert into log_segment_jobs select distinct cast(${segment} as bigint), job from log_heads
      where ${among(store, "id", logs)}`.execute(transaction.sql);
    for (const [column, members] of columns.entries()) {
      const own = members.map(({ id }) => id);
      await sql`update log_chunks set slot = ${segment * COLUMNS + column}
        where ${among(store, "id", own)}`.execute(transaction.sql);
    }
    return true;
  });
}

/** Reads some rows of each segment. `bits` is null for a segment that is gone. */
export async function readRows(
  store: Store,
  segments: number[],
  rows: number[],
): Promise<{ segment: number; bits: Uint8Array | null }[]> {
  const wanted = segments.flatMap((segment) => rows.map((row) => segment * BANDS * BAND_ROWS + row));
  const list =
    store.dialect === "sqlite"
      ? sql`json_each(${JSON.stringify(wanted)})`
      : sql`unnest(cast(${wanted} as bigint[])) as value`;
  const first = sql`cast(value % ${sql.lit(BAND_ROWS)} * ${sql.lit(ROW_BYTES)} + 1 as integer)`;
  return await rowsOf(
    store,
    sql`select value / ${sql.lit(BANDS * BAND_ROWS)} as segment,
        (select substr(bits, ${first}, ${sql.lit(ROW_BYTES)}) from log_bands
          where log_bands.id = value / ${sql.lit(BAND_ROWS)}) as bits
      from ${list}`,
  );
}

/** Deletes the segments of these slots that have lost half of their chunks. The rest are indexed anew. */
export async function dissolveSparse(transaction: Store, slots: number[]): Promise<void> {
  const segments = new Set(slots.map((slot) => Math.floor(slot / COLUMNS)));
  for (const segment of [...segments].sort((a, b) => a - b)) {
    const within = sql`slot >= ${segment * COLUMNS} and slot < ${(segment + 1) * COLUMNS}`;
    const dissolved = await rowsOf(
      transaction,
      sql`delete from log_segments where id = ${segment}
        and weight >= 2 * (select coalesce(sum(weight), 0) from log_chunks where ${within}) returning id`,
    );
    if (dissolved.length === 0) continue;
    for (const statement of [
      sql`update log_chunks set slot = null where ${within}`,
      sql`delete from log_bands where id >= ${segment * BANDS} and id < ${(segment + 1) * BANDS}`,
      sql`delete from log_segment_jobs where segment = ${segment}`,
    ])
      await statement.execute(transaction.sql);
  }
}
