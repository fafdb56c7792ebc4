import { setImmediate as nextTurn } from "node:timers/promises";
import { textOf } from "../chunk/chunk.ts";
import { chunksById } from "../store/chunks.ts";
import { insertSegment, oldestUnindexed, type Unindexed } from "../store/segments.ts";
import type { Store } from "../store/store.ts";
import { COLUMN_WEIGHT, COLUMNS, LEAST_WEIGHT, markColumn, SEGMENT_BYTES } from "./signature.ts";

const COLUMNS_PER_TURN = 8;
const MOST_CHUNKS = Math.ceil((COLUMNS * COLUMN_WEIGHT) / LEAST_WEIGHT) + 1;
const WEIGHT_BETWEEN_LOOKS = 8 * COLUMN_WEIGHT;

/** Builds a segment whenever enough chunks wait for one, a few milliseconds of work at a time. */
export class Indexer {
  readonly #store: Store;
  #unseenWeight = 0;
  #working: Promise<void> | undefined;
  #closed = false;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Chunks of this weight have been stored. Without one, it looks in any case. */
  notice(weight = WEIGHT_BETWEEN_LOOKS): void {
    this.#unseenWeight += weight;
    if (this.#isDue()) this.#working ??= this.#work();
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.#working;
  }

  #isDue(): boolean {
    return !this.#closed && this.#unseenWeight >= WEIGHT_BETWEEN_LOOKS;
  }

  async #work(): Promise<void> {
    do {
      this.#unseenWeight = 0;
      await nextTurn();
      // Search reads what is not indexed, so a failure costs only time. The next write or search tries again.
      if (await this.#buildSegment().catch(() => false)) this.#unseenWeight = WEIGHT_BETWEEN_LOOKS;
    } while (this.#isDue());
    this.#working = undefined;
  }

  /** False where there is too little to do. */
  async #buildSegment(): Promise<boolean> {
    const columns = fullColumns(await oldestUnindexed(this.#store, MOST_CHUNKS));
    if (!columns) return false;
    const bits = Buffer.alloc(SEGMENT_BYTES);
    for (let first = 0; first < COLUMNS; first += COLUMNS_PER_TURN) {
      if (this.#closed) return false;
      const some = columns.slice(first, first + COLUMNS_PER_TURN);
      const ids = some.flat().map(({ id }) => id);
      const chunks = await chunksById(this.#store, ids);
      for (const [index, members] of some.entries()) {
        for (const chunk of members.flatMap(({ id }) => chunks.get(id) ?? []))
          markColumn(bits, first + index, textOf(chunk));
      }
      await nextTurn();
    }
    return await insertSegment(this.#store, columns, bits);
  }
}

function fullColumns(chunks: Unindexed[]): Unindexed[][] | undefined {
  const columns: Unindexed[][] = [];
  let room = 0;
  for (const chunk of chunks) {
    if (chunk.weight > room) {
      if (columns.length === COLUMNS) return columns;
      columns.push([]);
      room = COLUMN_WEIGHT;
    }
    columns.at(-1)?.push(chunk);
    room -= chunk.weight;
  }
  return undefined;
}
