import { clamp } from "../model/statistics.ts";

/** A change of more than this many usual ones is a jump. */
const JUMP = 4;
const JITTER_STEPS = 48;

/** How far above what is usual the load has been, averaged over each of several spans of steps. */
export class Departure {
  readonly means: Float64Array;
  count = 0;
  readonly #spans: number[];
  #previous = 0;
  #steady = 0;
  #jitter = 0;

  constructor(spans: number[]) {
    this.#spans = spans;
    this.means = new Float64Array(spans.length);
  }

  /** A jump enters the longer means only when the next value bears it out, so a lone spike never does. */
  add(value: number): void {
    if (Number.isNaN(value)) return;
    if (this.count++ === 0) this.#previous = this.#steady = value;
    const room = JUMP * this.#jitter;
    const steady = clamp(
      value,
      Math.min(this.#previous, this.#steady) - room,
      Math.max(this.#previous, this.#steady) + room,
    );
    this.#jitter += (Math.abs(steady - this.#steady) - this.#jitter) / Math.min(this.count, JITTER_STEPS);
    this.#previous = value;
    this.#steady = steady;
    for (let index = 0; index < this.means.length; index++) {
      const span = this.#spans[index] ?? 1;
      const mean = this.means[index] ?? 0;
      this.means[index] = span === 1 ? value : mean + (steady - mean) / Math.min(this.count, span);
    }
  }
}
