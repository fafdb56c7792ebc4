import { randomUUID } from "node:crypto";
import { setImmediate as nextTurn } from "node:timers/promises";
import type { LogKey } from "../../../contracts/log.ts";
import type { LogBatch } from "../../../contracts/log-entry.ts";
import { totalBytes } from "../chunk/chunk.ts";
import { Checkpoints } from "../store/checkpoints.ts";
import { createHeads, type Head, headsOf, nameOf } from "../store/heads.ts";
import type { Store } from "../store/store.ts";
import { appended, type Change, finished, resumed } from "./changes.ts";
import { commit } from "./commit.ts";

// These bound how long one transaction holds up the process.
const GROUP_LOGS = { usual: 64, most: 1024 };
const GROUP_BYTES = 1024 * 1024;
// Where turns of the event loop are slow, small groups would never catch up, so they grow with a longer lag than this.
// Some lag is welcome there: each log then brings several lines at once, which leaves CPU for the rest of the server.
const WELCOME_LAG_MS = 5000;

interface Call {
  key: LogKey;
  name: string;
  bytes: number;
  madeAt: number;
  /** An append, which makes no log, and which only the last instance to resume may do. */
  isFenced: boolean;
  change(head: Head): Change | Promise<Change>;
  resolve(head: Head): void;
  reject(error: unknown): void;
}

/** Is told which logs have changed, and the weight of their new chunks. */
type OnCommit = (names: string[], weight: number) => void;

/** Takes the calls that are waiting together into one transaction, and each log's in their order. */
export class Writer {
  readonly #store: Store;
  readonly #onCommit: OnCommit;
  readonly #checkpoints: Checkpoints;
  readonly #instance = randomUUID();
  #waiting: Call[] = [];
  #working: Promise<void> | undefined;

  constructor(store: Store, onCommit: OnCommit) {
    this.#store = store;
    this.#onCommit = onCommit;
    this.#checkpoints = new Checkpoints(store);
  }

  async resume(key: LogKey): Promise<string | undefined> {
    return (await this.#submit(key, (head) => resumed(this.#store, head, this.#instance))).cursor;
  }

  async append(key: LogKey, batch: LogBatch, at?: number): Promise<void> {
    const time = Math.floor(at ?? Date.now());
    if (!Number.isSafeInteger(time)) throw new RangeError(`${at} is not a time in epoch milliseconds`);
    const change = (head: Head): Change => appended(head, batch, time, at !== undefined);
    await this.#submit(key, change, { bytes: totalBytes(batch.entries), isFenced: true });
  }

  async finish(key: LogKey): Promise<void> {
    await this.#submit(key, finished);
  }

  async idle(): Promise<void> {
    await this.#working;
  }

  #submit(key: LogKey, change: Call["change"], { bytes = 0, isFenced = false } = {}): Promise<Head> {
    return new Promise((resolve, reject) => {
      // PostgreSQL would refuse the whole group for it.
      if (`${key.job}${key.run}${key.attempt}`.includes("\0"))
        throw new RangeError("a log's key holds a NUL");
      const madeAt = performance.now();
      this.#waiting.push({ key, name: nameOf(key), bytes, madeAt, isFenced, change, resolve, reject });
      this.#working ??= this.#work();
    });
  }

  async #work(): Promise<void> {
    do {
      await nextTurn();
      const group = this.#takeGroup();
      try {
        const overtaken = await this.#write(group);
        this.#waiting.unshift(...overtaken);
        await this.#checkpoints.runIfDue();
      } catch (error) {
        // Those behind would each wait for the same failure, or leave a hole in their log.
        for (const call of [...group, ...this.#waiting.splice(0)]) call.reject(error);
      }
    } while (this.#waiting.length > 0);
    this.#working = undefined;
  }

  #takeGroup(): Call[] {
    const group = new Map<string, Call>();
    const { usual, most } = GROUP_LOGS;
    const lagMs = performance.now() - (this.#waiting[0]?.madeAt ?? Infinity);
    const size = Math.min(most, usual * Math.max(1, lagMs / WELCOME_LAG_MS));
    let bytes = 0;
    this.#waiting = this.#waiting.filter((call) => {
      if (group.size >= size || bytes >= GROUP_BYTES || group.has(call.name)) return true;
      group.set(call.name, call);
      bytes += call.bytes;
      return false;
    });
    return [...group.values()];
  }

  /** Gives back the calls whose log someone else changed meanwhile. */
  async #write(group: Call[]): Promise<Call[]> {
    const heads = await this.#headsFor(group);
    const changes = new Map<Call, Change>();
    for (const call of group) {
      const head = heads.get(call.name);
      if (head?.finished) call.resolve(head);
      else if (!head || (call.isFenced && head.writer !== this.#instance))
        call.reject(refusal(call.key, head));
      else changes.set(call, await call.change(head));
    }
    if (changes.size === 0) return [];
    const { saved, weight } = await commit(this.#store, [...changes.values()]);
    const overtaken: Call[] = [];
    for (const [call, { head }] of changes) {
      if (saved.has(head.id)) call.resolve(head);
      else overtaken.push(call);
    }
    const names = [...changes.keys()].map(({ name }) => name);
    this.#onCommit(names, weight);
    return overtaken;
  }

  async #headsFor(group: Call[]): Promise<Map<string, Head>> {
    const keys = group.map(({ key }) => key);
    const heads = await headsOf(this.#store, keys);
    const missing = group.filter(({ name, isFenced }) => !isFenced && !heads.has(name)).map(({ key }) => key);
    if (missing.length === 0) return heads;
    await createHeads(this.#store, missing);
    return await headsOf(this.#store, keys);
  }
}

function refusal({ attempt }: LogKey, head: Head | undefined): Error {
  const reason = head ? "another server has taken it over" : "it was removed, or never resumed";
  return new Error(`the log of attempt ${attempt} cannot be written: ${reason}`);
}
