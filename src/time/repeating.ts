import { setImmediate as nextTurn } from "node:timers/promises";
import { Bell } from "./waiting.ts";

/** Does a pass, waits, and does the next, until it is aborted. A pass that fails only ends that pass. */
export class Repeater {
  readonly #bell = new Bell();
  #woken = false;

  /** Cuts the wait short. During a pass, it makes the next one follow at once. */
  wake(): void {
    this.#woken = true;
    this.#bell.ring();
  }

  /** A pass may give a shorter wait than `everyMs`. */
  async run(
    pass: () => Promise<number | void>,
    { everyMs, signal, onError }: { everyMs: number; signal: AbortSignal; onError: (error: unknown) => void },
  ): Promise<void> {
    while (!signal.aborted) {
      this.#woken = false;
      const waitMs = await pass().catch((error: unknown) => {
        if (!signal.aborted) onError(error);
      });
      // SQLite answers without the event loop, so passes in a row would leave no turn for anything else.
      if (this.#woken) await nextTurn();
      else await this.#bell.wait(signal, Math.min(waitMs ?? everyMs, everyMs)).catch(() => undefined);
    }
  }
}
