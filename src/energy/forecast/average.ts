/** A plain mean of the first `span` values, in which older ones fade from then on. */
export class Average {
  value = 0;
  count = 0;
  readonly #span: number;

  constructor(span: number) {
    this.#span = Math.max(1, span);
  }

  add(value: number): void {
    this.value += (value - this.value) / Math.min(++this.count, this.#span);
  }
}
