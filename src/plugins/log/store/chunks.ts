import { sql } from "kysely";
import { type Chunk, stopOf, totalBytes } from "../chunk/chunk.ts";
import { decode, encodeSealed } from "../chunk/encoding.ts";
import { INDEX_SHARE, weightOf } from "../search/signature.ts";
import { ROW_BYTES } from "./heads.ts";
import type { LogTables } from "./schema.ts";
import { dissolveSparse } from "./segments.ts";
import { among, rowsOf, type Store } from "./store.ts";

const ROWS_PER_STATEMENT = 128;

/** A chunk that will not change again, ready to be stored. */
export type Sealed = Omit<LogTables["log_chunks"], "id" | "slot"> & { data: Buffer };

interface Stored {
  id: number;
  start: number;
  at: number;
  data: Uint8Array;
}

// As a subquery it is looked up by key, whatever PostgreSQL believes about the tables' sizes.
const STORED = sql`id, start, at, (select data from log_bodies where chunk = id) as data`;

export async function seal(log: number, chunk: Chunk): Promise<Sealed> {
  const data = await encodeSealed(chunk);
  const weight = weightOf(chunk.lead.length + totalBytes(chunk.entries));
  const stored_bytes = data.length + ROW_BYTES + Math.round(weight * INDEX_SHARE);
  return { log, start: chunk.start, stop: stopOf(chunk), at: chunk.at, weight, stored_bytes, data };
}

export async function insertChunks(transaction: Store, chunks: Sealed[]): Promise<void> {
  for (let first = 0; first < chunks.length; first += ROWS_PER_STATEMENT) {
    const some = chunks.slice(first, first + ROWS_PER_STATEMENT);
    await transaction.sql
      .insertInto("log_chunks")
      .values(some.map(({ data: _data, ...row }) => row))
      .execute();
    const bodies = some.map(
      ({ log, stop, data }) =>
        sql`((select id from log_chunks where log = ${log} and stop = ${stop}), ${data})`,
    );
    await sql`insert into log_bodies values ${sql.join(bodies)}`.execute(transaction.sql);
  }
}

/** In order, from the one that holds the offset. */
export async function chunksFrom(store: Store, log: number, offset: number, most: number): Promise<Chunk[]> {
  const query = sql<Stored>`select ${STORED} from log_chunks where log = ${log} and stop > ${offset}
    order by stop limit ${sql.lit(most)}`;
  return (await rowsOf(store, query)).map(decode);
}

export async function chunksById(store: Store, ids: number[]): Promise<Map<number, Chunk>> {
  const rows = await rowsOf(
    store,
    sql<Stored>`select ${STORED} from log_chunks where ${among(store, "id", ids)}`,
  );
  return new Map(rows.map((row) => [row.id, decode(row)]));
}

/** Those of the ids that have not been deleted. */
export async function standingChunks(store: Store, ids: number[]): Promise<Set<number>> {
  const query = sql<{ id: number }>`select id from log_chunks where ${among(store, "id", ids)}`;
  return new Set((await rowsOf(store, query)).map(({ id }) => id));
}

/** The ids and sizes of the chunks that reach beyond an offset. */
export function chunksBeyond(
  store: Store,
  log: number,
  offset: number,
  most = Number.MAX_SAFE_INTEGER,
): Promise<{ id: number; stored_bytes: number }[]> {
  return rowsOf(
    store,
    sql`select id, stored_bytes from log_chunks where log = ${log} and stop > ${offset}
      order by stop limit ${sql.lit(most)}`,
  );
}

export async function deleteChunks(transaction: Store, ids: number[]): Promise<void> {
  if (ids.length === 0) return;
  const deleted = await rowsOf(
    transaction,
    sql<{
      slot: number | null;
    }>`delete from log_chunks where ${among(transaction, "id", ids)} returning slot`,
  );
  await sql`delete from log_bodies where ${among(transaction, "chunk", ids)}`.execute(transaction.sql);
  await dissolveSparse(
    transaction,
    deleted.flatMap(({ slot }) => slot ?? []),
  );
}
