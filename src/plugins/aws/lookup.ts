import { LRUCache } from "lru-cache";
import { failureOf } from "../../contracts/environment-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { Denied } from "./failures.ts";

const DENIED_MS = 600_000;
const FAILED_MS = 30_000;

export interface Answer<T> {
  value?: T;
  /** Why there is no value. */
  problem?: { message: string; deniedRight?: string };
}

interface Entry<T> {
  answer: Promise<Answer<T>>;
  until: number;
}

interface Source<Query, T> {
  load: (query: Query) => Promise<T>;
  /** With 0, every call waits for a new answer. */
  keepMs: number;
  /** A policy may grant the right for some resources only. */
  isDeniedOneByOne?: boolean;
}

/** One kind of detail that scaling can do without. It never throws, and leaves a failing API alone a while. */
export class Lookup<Query, T> {
  readonly #source: Source<Query, T>;
  readonly #entries = new LRUCache<string, Entry<T>>({ max: 5000 });
  #pause: { answer: Answer<T>; until: number } | undefined;

  constructor(source: Source<Query, T>) {
    this.#source = source;
  }

  async get(query: Query): Promise<Answer<T>> {
    const key = JSON.stringify(query);
    const entry = this.#entries.get(key);
    if (entry && Date.now() < entry.until) return await entry.answer;
    if (!entry || this.#source.keepMs === 0) {
      const first: Entry<T> = { answer: Promise.resolve({}), until: Infinity };
      this.#entries.set(key, first);
      first.answer = this.#renew(query, first, {});
      return await first.answer;
    }
    // The old answer serves meanwhile, so that a slow API holds up only the first call.
    entry.until = Infinity;
    const old = await entry.answer;
    void this.#renew(query, entry, old);
    return old;
  }

  async #renew(query: Query, entry: Entry<T>, old: Answer<T>): Promise<Answer<T>> {
    const { answer, until } = await this.#ask(query);
    const best = answer.problem && old.value !== undefined ? old : answer;
    entry.answer = Promise.resolve(best);
    entry.until = until;
    return best;
  }

  async #ask(query: Query): Promise<{ answer: Answer<T>; until: number }> {
    if (this.#pause && Date.now() < this.#pause.until) return this.#pause;
    const { load, keepMs, isDeniedOneByOne } = this.#source;
    try {
      return { answer: { value: await load(query) }, until: Date.now() + keepMs };
    } catch (error) {
      const deniedRight = error instanceof Denied ? error.right : undefined;
      const failed = {
        answer: { problem: { message: errorText(error), deniedRight } },
        until: Date.now() + (deniedRight ? DENIED_MS : FAILED_MS),
      };
      if (deniedRight ? !isDeniedOneByOne : failureOf(error).kind !== "rejected") this.#pause = failed;
      return failed;
    }
  }
}
