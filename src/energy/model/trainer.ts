import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Incumbent, Verdict } from "./challenge.ts";
import type { Examples } from "./examples.ts";

export { LEAST_ROWS } from "./challenge.ts";

/** Trains off the main thread, one model at a time. Each has a thread of its own, whose memory goes with it. */
export class Trainer {
  readonly #closing = new AbortController();
  #last: Promise<unknown> = Promise.resolve();

  /** Rejects with fewer than `LEAST_ROWS` usable rows, on `signal`, and once closed. */
  challenge(examples: Examples, current: Incumbent | undefined, signal: AbortSignal): Promise<Verdict> {
    const verdict = this.#last.then(async () => {
      const stop = AbortSignal.any([signal, this.#closing.signal]);
      stop.throwIfAborted();
      const worker = startWorker([examples, current]);
      try {
        const [answer] = await once(worker, "message", { signal: stop });
        return answer as Verdict;
      } finally {
        await worker.terminate();
      }
    });
    this.#last = verdict.catch(() => {});
    return verdict;
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#last;
  }
}

function startWorker(workerData: unknown): Worker {
  if (!import.meta.url.endsWith(".ts"))
    return new Worker(new URL("model-worker.js", import.meta.url), { workerData });
  // Run from source, a thread does not inherit the loader of TypeScript.
  const load = `import("tsx/esm/api").then((tsx) => tsx.tsImport("./model-worker.ts", ${JSON.stringify(import.meta.url)}))`;
  return new Worker(load, { eval: true, workerData });
}
