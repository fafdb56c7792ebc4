import type { Generated } from "kysely";
import type { Schema } from "../../../store/migrate.ts";

export interface LogTables {
  /** One row for each log. */
  log_heads: {
    id: Generated<number>;
    job: string;
    /** Null once it is removed, while its chunks are being deleted. */
    run: string | null;
    attempt: string;
    /** Goes up with each change, which is written only if the version is still the one that it read. */
    version: number;
    /** The offset up to which readers see it. */
    shown: number;
    finished: number;
    output_bytes: number;
    stored_bytes: number;
    /** The tail is the chunk that is still growing. Its time is null while it is empty. */
    tail_start: number;
    tail_at: number | null;
    /** JSON: what no query looks into. */
    notes: string;
    tail: Uint8Array;
  };
  log_chunks: {
    id: Generated<number>;
    log: number;
    start: number;
    stop: number;
    at: number;
    /** What it costs to search, in bytes. */
    weight: number;
    stored_bytes: number;
    /** Its segment and column in the index. Null until it is indexed. */
    slot: number | null;
  };
  /** Apart from `log_chunks`, since SQLite writes a whole row again to change one column. */
  log_bodies: { chunk: number; data: Uint8Array };
  log_segments: { id: Generated<number>; oldest: number; newest: number; weight: number };
  log_segment_jobs: { segment: number; job: string };
  log_bands: { id: number; bits: Uint8Array };
  /** The sum is what all logs take. With many rows, servers seldom wait for each other. */
  log_totals: { share: number; bytes: number };
}

export const LOG_SCHEMA: Schema = {
  name: "log",
  migrations: [
    ({ dialect, serial, name, bytes }) => {
      // Only a key of this spelling is the one that SQLite orders the table itself by.
      const key = dialect === "sqlite" ? "integer primary key" : "bigint primary key";
      return [
        `create table log_heads (
          id ${serial},
          job ${name} not null,
          run ${name},
          attempt ${name} not null,
          version bigint not null,
          shown bigint not null,
          finished integer not null,
          output_bytes bigint not null,
          stored_bytes bigint not null,
          tail_start bigint not null,
          tail_at bigint,
          notes text not null,
          tail ${bytes} not null,
          unique (run, attempt))`,
        "create index log_heads_with_tail on log_heads (tail_at) where tail_at is not null",
        `create table log_chunks (
          id ${serial},
          log bigint not null,
          start bigint not null,
          stop bigint not null,
          at bigint not null,
          weight integer not null,
          stored_bytes integer not null,
          slot bigint,
          unique (log, stop))`,
        "create index log_chunks_by_slot on log_chunks (slot, at)",
        `create table log_bodies (chunk ${key}, data ${bytes} not null)`,
        `create table log_segments (
          id ${serial}, oldest bigint not null, newest bigint not null, weight integer not null)`,
        `create table log_segment_jobs (
          segment bigint not null, job ${name} not null, primary key (segment, job))`,
        `create table log_bands (id ${key}, bits ${bytes} not null)`,
        `create table log_totals (share ${key}, bytes bigint not null)`,
        // PostgreSQL would otherwise compress these again, or move them out of their rows.
        ...(dialect === "postgres"
          ? [
              "alter table log_heads set (toast_tuple_target = 8160)",
              "alter table log_bodies alter data set storage external",
              "alter table log_bands alter bits set storage plain",
            ]
          : []),
      ];
    },
  ],
};
