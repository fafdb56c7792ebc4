const QUIET_MS = 1000;
const LONGEST_MS = 10_000;

/** Pods come in bursts, and one plan for all of them buys less than a plan for each. */
export class Burst {
  #first: number | undefined;
  #last = 0;

  add(now: number): void {
    this.#first ??= now;
    this.#last = now;
  }

  /** How much longer to gather. Once that is 0, the next Pod begins a new burst. */
  waitMs(now: number): number {
    const left =
      this.#first === undefined ? 0 : Math.min(this.#last + QUIET_MS, this.#first + LONGEST_MS) - now;
    if (left <= 0) this.#first = undefined;
    return Math.max(0, left);
  }
}
