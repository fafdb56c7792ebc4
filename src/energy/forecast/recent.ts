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

  quantile(share: number): number {
    return quantileOf(this.#values.slice(0, this.count), share) || 0;
  }
}

/** A quantile of the last values, which is worked out anew only when enough of them have changed. */
export class RecentQuantile {
  value = 0;
  readonly #recent: Recent;
  readonly #share: number;
  #due = 0;

  constructor(size: number, share: number) {
    this.#recent = new Recent(size);
    this.#share = share;
  }

  add(value: number): void {
    this.#recent.add(value);
    if (this.#recent.count < this.#due) return;
    this.value = this.#recent.quantile(this.#share);
    this.#due = this.#recent.count + this.#recent.length / 24;
  }
}
