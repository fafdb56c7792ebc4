import { quantileOf } from "../model/statistics.ts";

/** The last few values. Unlike in a fading mean, the wildest one is gone without trace when its time is up. */
export class Recent {
  /** Of all that were ever added. */
  count = 0;
  readonly #values: Float64Array;
  #sum = 0;

  constructor(size: number) {
    this.#values = new Float64Array(size);
  }

  add(value: number): void {
    const index = this.count++ % this.#values.length;
    const leaving = this.#values[index] ?? 0;
    this.#values[index] = value;
    this.#sum += value - leaving;
    // Subtracting most of a sum leaves mainly its rounding error.
    if (index === 0 || Math.abs(leaving) > Math.abs(this.#sum))
      this.#sum = this.#values.reduce((sum, each) => sum + each, 0);
  }

  get length(): number {
    return Math.min(this.count, this.#values.length);
  }

  get mean(): number {
    return this.#sum / this.length || 0;
  }

  /** In no order. */
  get values(): Float64Array {
    return this.count < this.#values.length ? this.#values.subarray(0, this.count) : this.#values;
  }
}

/** A quantile of the last values, which is worked out anew only when enough of them have changed. */
export class RecentQuantile {
  value = 0;
  readonly #recent: Recent;
  readonly #share: number;
  #scratch = new Float64Array();
  #due = 0;

  constructor(size: number, share: number) {
    this.#recent = new Recent(size);
    this.#share = share;
  }

  add(value: number): void {
    this.#recent.add(value);
    if (this.#recent.count < this.#due) return;
    const { values } = this.#recent;
    if (this.#scratch.length !== values.length) this.#scratch = new Float64Array(values.length);
    this.#scratch.set(values);
    this.value = quantileOf(this.#scratch, this.#share);
    this.#due = this.#recent.count + this.#recent.length / 12;
  }
}
