/** The values of the last steps, by their number. NaN is a gap, or too long ago, or still to come. */
export class Past {
  readonly #values: Float64Array;
  #newest = -1;

  constructor(steps: number) {
    this.#values = new Float64Array(steps).fill(Number.NaN);
  }

  add(step: number, value: number): void {
    const { length } = this.#values;
    for (let gap = Math.max(this.#newest + 1, step - length); gap < step; gap++)
      this.#values[gap % length] = Number.NaN;
    this.#values[step % length] = value;
    this.#newest = step;
  }

  at(step: number): number {
    const { length } = this.#values;
    const isKept = step >= 0 && step <= this.#newest && step > this.#newest - length;
    return isKept ? (this.#values[step % length] ?? 0) : Number.NaN;
  }
}
