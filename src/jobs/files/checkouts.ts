import type { TarEntry } from "../../formats/tar.ts";
import { storeEntries } from "./intake.ts";
import type { CheckoutPlan } from "./plan.ts";
import { withCommit } from "./repository.ts";
import type { FileService } from "./service.ts";
import type { Checkout } from "./state.ts";
import { checkoutKey } from "./store.ts";
import { inContext } from "./transfer.ts";
import { commitOfWorkingCopy, entriesOfWorkingCopy } from "./working-copy.ts";

interface Fetched {
  key: string;
  commit: string | undefined;
}

export interface CheckoutRecord {
  run: string;
  known: () => Checkout[];
  /** Resolves once it is saved. */
  record: (checkout: Checkout, signal: AbortSignal) => Promise<void>;
}

/** Fetches each of one run's repositories once, however many of its tasks ask. */
export class Checkouts {
  readonly #service: FileService;
  readonly #run: CheckoutRecord;
  readonly #fetches = new Map<string, { result: Promise<Fetched>; signal: AbortSignal }>();

  constructor(service: FileService, run: CheckoutRecord) {
    this.#service = service;
    this.#run = run;
  }

  async get(checkout: CheckoutPlan, signal: AbortSignal): Promise<Fetched> {
    const { workingCopy } = this.#service;
    const name = workingCopy ?? JSON.stringify(checkout);
    for (;;) {
      const fetch = this.#fetches.get(name) ?? {
        result: workingCopy === undefined ? this.#fetch(checkout, signal) : this.#copy(workingCopy),
        signal,
      };
      this.#fetches.set(name, fetch);
      try {
        return await fetch.result;
      } catch (error) {
        if (this.#fetches.get(name) === fetch) this.#fetches.delete(name);
        signal.throwIfAborted();
        // The task that began it may have been stopped, which says nothing of the repository.
        if (fetch.signal.aborted) continue;
        const what = workingCopy ?? `${checkout.repo} at ${checkout.ref}`;
        throw inContext(`the checkout of ${what} failed`, error);
      }
    }
  }

  async #fetch(checkout: CheckoutPlan, signal: AbortSignal): Promise<Fetched> {
    const { store, maxBytes, isOwn, scratch } = this.#service;
    const { repo, ref } = checkout;
    const recorded = (): string | undefined =>
      this.#run.known().find((other) => other.repo === repo && other.ref === ref)?.commit;
    for (;;) {
      const known = recorded();
      const key = known && checkoutKey(this.#run.run, known);
      if (key && (await store.has(key))) return { key, commit: known };
      const commit = await withCommit(
        { checkout, commit: known, isOwn, maxBytes, scratch, signal },
        async (found, entries) => {
          await this.#store(checkoutKey(this.#run.run, found), entries);
          return found;
        },
      );
      await this.#run.record({ repo, ref, commit }, signal);
      // A task with other credentials may have been quicker, and have found an earlier commit.
      if (recorded() === commit) return { key: checkoutKey(this.#run.run, commit), commit };
      if (known) throw new Error(`the repository gave ${commit} when it was asked for ${known}`);
    }
  }

  async #copy(directory: string): Promise<Fetched> {
    const key = checkoutKey(this.#run.run, "working-copy");
    await this.#store(key, entriesOfWorkingCopy(directory));
    return { key, commit: await commitOfWorkingCopy(directory) };
  }

  async #store(key: string, entries: AsyncIterable<TarEntry>): Promise<void> {
    const { store, maxBytes } = this.#service;
    await storeEntries(entries, { store, key, maxBytes });
  }
}
