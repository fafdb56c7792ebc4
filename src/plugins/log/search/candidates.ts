import { type RawBuilder, sql } from "kysely";
import { readRows } from "../store/segments.ts";
import { among, rowsOf, type Store } from "../store/store.ts";
import { newestFirst, type Rank } from "./position.ts";
import { COLUMNS, weightOf } from "./signature.ts";

const FIRST_WAVE = 2;
const LARGEST_WAVE = 32;
const WAVE_CHUNKS = 4096;
const ROWS_PER_ROUND = 8;
const MOST_ROUNDS = 8;

/** A chunk that may hold the text. Without an `id`, it is its log's tail. */
export interface Candidate extends Rank {
  id: number | null;
  weight: number;
}

/** `at` is that of its newest chunk. */
interface Segment {
  id: number;
  log: null;
  at: number;
}

export interface Scope {
  /** Rows of the index that a chunk must have set. */
  rows: number[];
  jobs?: string[] | undefined;
  from: number;
  /** Nothing that ranks before this. */
  first: Rank;
}

/** Gives the chunks that a search has to read, newest first. It opens only as many segments as that takes. */
export class Candidates {
  readonly #store: Store;
  readonly #scope: Scope;
  /** Newest first, like `#found`. */
  #unopened: Segment[] = [];
  #found: Candidate[] = [];
  readonly #listed = new Set<number>();
  readonly #seen = new Set<string>();
  #wave = FIRST_WAVE;

  constructor(store: Store, scope: Scope) {
    this.#store = store;
    this.#scope = scope;
  }

  /** A chunk at this time or earlier may still turn up. `undefined` once all segments are open. */
  get horizon(): number | undefined {
    return this.#unopened[0]?.at;
  }

  /** In one statement, because chunks move both into segments and out of them, and could slip between two. */
  async survey(): Promise<void> {
    const { from, first, jobs } = this.#scope;
    const ofJobs = jobs ? sql`and ${among(this.#store, "job", jobs)}` : sql``;
    const withJobs = sql`and exists (select 1 from log_segment_jobs where segment = id ${ofJobs})`;
    const rows = await rowsOf(
      this.#store,
      sql<Candidate | Segment>`${this.#chunks(sql`slot is null`)}
        union all select null, id, tail_start, tail_at, length(tail) from log_heads
          where tail_at >= ${from} and tail_at <= ${first.at} ${ofJobs}
        union all select id, null, null, newest, null from log_segments
          where newest >= ${from} and oldest <= ${first.at} ${jobs ? withJobs : sql``}`,
    );
    this.#add(rows.filter((row) => row.log !== null));
    const fresh = rows.filter((row) => row.log === null).filter(({ id }) => !this.#listed.has(id));
    for (const { id } of fresh) this.#listed.add(id);
    this.#unopened = [...this.#unopened, ...fresh].sort((a, b) => b.at - a.at);
  }

  /** The next ones, up to a weight. None where more segments have to be opened first. */
  take(weight: number): Candidate[] {
    let count = 0;
    let room = weight;
    for (const candidate of this.#found) {
      if (room <= 0 || candidate.at <= (this.horizon ?? Number.NEGATIVE_INFINITY)) break;
      room -= candidate.weight;
      count++;
    }
    return this.#found.splice(0, count);
  }

  /** Gives how many segments it opened, and how many chunks it found in them. */
  async openMore(): Promise<{ segments: number; chunks: number }> {
    const segments = this.#unopened.splice(0, this.#wave).map(({ id }) => id);
    const slots = await this.#slotsIn(segments);
    const chunks =
      slots.length > 0 ? await rowsOf(this.#store, this.#chunks(among(this.#store, "slot", slots))) : [];
    this.#add(chunks);
    // A removal may have dissolved a segment since the survey, which puts its chunks elsewhere.
    const standing = sql`select id from log_segments where ${among(this.#store, "id", segments)}`;
    if ((await rowsOf(this.#store, standing)).length < segments.length) await this.survey();
    if (chunks.length * 2 <= WAVE_CHUNKS) this.#wave = Math.min(this.#wave * 2, LARGEST_WAVE);
    return { segments: segments.length, chunks: chunks.length };
  }

  /** Most segments are ruled out by the first few rows. Each round takes its rows from all over the text. */
  async #slotsIn(segments: number[]): Promise<number[]> {
    const { rows } = this.#scope;
    const columns = new Map(segments.map((segment) => [segment, 2n ** BigInt(COLUMNS) - 1n]));
    const stride = Math.ceil(rows.length / ROWS_PER_ROUND);
    for (let round = 0; round < Math.min(stride, MOST_ROUNDS) && columns.size > 0; round++) {
      const some = rows.filter((_, index) => index % stride === round);
      for (const { segment, bits } of await readRows(this.#store, [...columns.keys()], some)) {
        const left = (columns.get(segment) ?? 0n) & (bits ? Buffer.from(bits).readBigUInt64LE() : 0n);
        if (left === 0n) columns.delete(segment);
        else columns.set(segment, left);
      }
    }
    const slots: number[] = [];
    for (const [segment, mask] of columns) {
      for (let column = 0; column < COLUMNS; column++)
        if ((mask >> BigInt(column)) & 1n) slots.push(segment * COLUMNS + column);
    }
    return slots;
  }

  #chunks(where: RawBuilder<unknown>): RawBuilder<Candidate> {
    const { from, first, jobs } = this.#scope;
    const ofJobs = jobs
      ? sql`and (select ${among(this.#store, "job", jobs)} from log_heads where log_heads.id = log)`
      : sql``;
    return sql`select id, log, start, at, weight from log_chunks
      where ${where} and at >= ${from} and at <= ${first.at} ${ofJobs}`;
  }

  #add(candidates: Candidate[]): void {
    for (const candidate of candidates) {
      const name = `${candidate.log} ${candidate.start}`;
      if (this.#seen.has(name) || newestFirst(candidate, this.#scope.first) < 0) continue;
      this.#seen.add(name);
      this.#found.push({ ...candidate, weight: weightOf(candidate.weight) });
    }
    this.#found.sort(newestFirst);
  }
}
