import { type Selectable, sql } from "kysely";
import type { LogKey } from "../../../contracts/log.ts";
import { type Chunk, FIRST_CHUNK } from "../chunk/chunk.ts";
import { decode, encode } from "../chunk/encoding.ts";
import type { LogTables } from "./schema.ts";
import { among, rowsOf, type Store } from "./store.ts";

/** About what a row and its index entries take beside their data. */
export const ROW_BYTES = 100;

/** Offsets. A step that is running has no `stop`. */
export interface StepSpan {
  step: number;
  start: number;
  stop?: number;
}

interface Notes {
  /** The instance that resumed the log last. */
  writer?: string;
  cursor?: string;
  shownOutputBytes: number;
  /** The part of `storedBytes` that its sealed chunks take. */
  chunkBytes: number;
  steps: StepSpan[];
}

/** Where a log stands. */
export interface Head extends Notes {
  id: number;
  key: LogKey;
  version: number;
  shown: number;
  finished: boolean;
  outputBytes: number;
  storedBytes: number;
  tail: Chunk;
}

type Row = Selectable<LogTables["log_heads"]>;

export function nameOf({ run, attempt }: Pick<LogKey, "run" | "attempt">): string {
  return JSON.stringify([run, attempt]);
}

/** By `nameOf` their keys. */
export async function headsOf(store: Store, keys: LogKey[]): Promise<Map<string, Head>> {
  const pairs = keys.map(({ run, attempt }) => sql`(${run}, ${attempt})`);
  const rows = await rowsOf(
    store,
    sql<Row>`with wanted (of_run, of_attempt) as (values ${sql.join(pairs)})
      select log_heads.* from wanted cross join log_heads where run = of_run and attempt = of_attempt`,
  );
  return new Map(rows.map(headFrom).map((head) => [nameOf(head.key), head]));
}

export async function headOf(store: Store, { run, attempt }: LogKey): Promise<Head | undefined> {
  const query = sql<Row>`select * from log_heads where run = ${run} and attempt = ${attempt}`;
  return (await rowsOf(store, query)).map(headFrom)[0];
}

/** Leaves out those that were removed. */
export async function headsById(store: Store, ids: number[]): Promise<Map<number, Head>> {
  const rows = await rowsOf(store, sql<Row>`select * from log_heads where ${among(store, "id", ids)}`);
  return new Map(rows.filter(({ run }) => run !== null).map((row) => [row.id, headFrom(row)]));
}

/** Leaves those that exist as they are. */
export async function createHeads(store: Store, keys: LogKey[]): Promise<void> {
  const notes = JSON.stringify({ shownOutputBytes: 0, chunkBytes: 0, steps: [] } satisfies Notes);
  const zeros = { version: 0, shown: 0, finished: 0, output_bytes: 0, stored_bytes: 0, tail_start: 0 };
  const tail = encode(FIRST_CHUNK);
  await store.sql
    .insertInto("log_heads")
    .values(keys.map(({ job, run, attempt }) => ({ job, run, attempt, ...zeros, notes, tail })))
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Gives the ids of those that were saved: the ones that nobody has changed since they were read. */
export async function saveHeads(store: Store, heads: Head[]): Promise<Set<number>> {
  const bytes = sql.raw(store.dialect === "sqlite" ? "blob" : "bytea");
  const rows = heads.map((head) => {
    const { writer, cursor, shownOutputBytes, chunkBytes, steps, tail } = head;
    const notes = JSON.stringify({ writer, cursor, shownOutputBytes, chunkBytes, steps } satisfies Notes);
    return sql`(cast(${head.id} as bigint), cast(${head.version} as bigint), cast(${head.shown} as bigint),
      cast(${Number(head.finished)} as integer), cast(${head.outputBytes} as bigint),
      cast(${head.storedBytes} as bigint), cast(${tail.start} as bigint),
      cast(${tail.entries.length > 0 ? tail.at : null} as bigint), ${notes}, cast(${encode(tail)} as ${bytes}))`;
  });
  const saved = await rowsOf(
    store,
    sql<{ id: number }>`
      with given (log, version, shown, finished, output_bytes, stored_bytes, tail_start, tail_at, notes, tail)
        as (values ${sql.join(rows)})
      update log_heads set version = given.version + 1, shown = given.shown, finished = given.finished,
        output_bytes = given.output_bytes, stored_bytes = given.stored_bytes, tail_start = given.tail_start,
        tail_at = given.tail_at, notes = given.notes, tail = given.tail
      from given where id = given.log and log_heads.version = given.version
      returning id`,
  );
  return new Set(saved.map(({ id }) => id));
}

export async function outputBytes(store: Store, run: string): Promise<number> {
  const query = sql<{
    sum: number | null;
  }>`select sum(output_bytes) as sum from log_heads where run = ${run}`;
  return (await rowsOf(store, query))[0]?.sum ?? 0;
}

function headFrom(row: Row): Head {
  return {
    ...(JSON.parse(row.notes) as Notes),
    id: row.id,
    key: { job: row.job, run: row.run ?? "", attempt: row.attempt },
    version: row.version,
    shown: row.shown,
    finished: row.finished === 1,
    outputBytes: row.output_bytes,
    storedBytes: row.stored_bytes,
    tail: decode({ start: row.tail_start, at: row.tail_at ?? 0, data: row.tail }),
  };
}
