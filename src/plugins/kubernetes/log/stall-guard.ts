import { Backoff } from "../../../time/waiting.ts";

const TICK_MS = 1000;
const SILENCE_AFTER_END_MS = 5000;

interface Checks {
  hasEnded(): boolean;
  /** Whether the node has lines that have not arrived. */
  isBehind(): Promise<boolean>;
  cut(): void;
}

/**
 * Tells a stalled log stream from a quiet step. Reconnecting blindly would do harm: after a rotation,
 * only the open stream knows that nothing was missed.
 */
export class StallGuard {
  readonly #checks: Checks;
  readonly #pauses = new Backoff(4000, 30_000);
  readonly #timer = setInterval(() => void this.#check(), TICK_MS);
  /** Absent while the stream waits for its reader, and not the reverse. */
  #wait: { since: number; probeAt: number; behind: boolean } | undefined;

  constructor(checks: Checks) {
    this.#checks = checks;
  }

  waiting(): void {
    this.#pauses.reset();
    this.#wait = { since: Date.now(), probeAt: Date.now() + this.#pauses.next(), behind: false };
  }

  /** Gives how long the stream was silent. */
  received(): number {
    const silentMs = Date.now() - (this.#wait?.since ?? Date.now());
    this.#wait = undefined;
    return silentMs;
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#wait = undefined;
  }

  async #check(): Promise<void> {
    const wait = this.#wait;
    if (!wait) return;
    // `behind` is acted on a tick later, so that a line which was already on its way can arrive.
    if (wait.behind || (this.#checks.hasEnded() && Date.now() - wait.since > SILENCE_AFTER_END_MS))
      return this.#checks.cut();
    if (Date.now() < wait.probeAt) return;
    wait.probeAt = Infinity;
    wait.behind = await this.#checks.isBehind().catch(() => false);
    wait.probeAt = Date.now() + this.#pauses.next();
  }
}
