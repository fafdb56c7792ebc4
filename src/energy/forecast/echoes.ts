import type { Past } from "./past.ts";

/** The load of some steps ago, for several such lags, and how well each has lately matched the load of now. */
export class Echoes {
  readonly #lags: number[];
  readonly #span: number;
  readonly #distances: Float64Array;
  readonly #weights: Float64Array;
  readonly #past: Past;

  constructor(past: Past, lags: number[], span: number) {
    this.#past = past;
    this.#lags = lags;
    this.#span = span;
    this.#distances = new Float64Array(lags.length).fill(Number.NaN);
    this.#weights = new Float64Array(lags.length);
  }

  learn(step: number, value: number): void {
    const distances = this.#distances;
    let least = Infinity;
    for (let index = 0; index < distances.length; index++) {
      const off = Math.abs(value - this.#past.at(step - (this.#lags[index] ?? 0)));
      const before = distances[index] ?? 0;
      const distance = Number.isNaN(off)
        ? before
        : Number.isNaN(before)
          ? off
          : before + (off - before) / this.#span;
      distances[index] = distance;
      if (distance < least) least = distance;
    }
    for (let index = 0; index < distances.length; index++) {
      const likeness = distances[index] === least ? 1 : least / (distances[index] ?? 0) || 0;
      this.#weights[index] = likeness * likeness * likeness * likeness;
    }
  }

  /** A mean in which the best matches all but decide. NaN if no lag reaches back to a value. */
  at(step: number): number {
    let mean = 0;
    let weights = 0;
    for (let index = 0; index < this.#lags.length; index++) {
      const weight = this.#weights[index] ?? 0;
      const echo = this.#past.at(step - (this.#lags[index] ?? 0));
      if (weight === 0 || Number.isNaN(echo)) continue;
      weights += weight;
      mean += (echo - mean) * (weight / weights);
    }
    return weights > 0 ? mean : Number.NaN;
  }
}
