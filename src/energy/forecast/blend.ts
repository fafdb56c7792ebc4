const RIDGE = 0.01;

/** A regression that is learned one example at a time, and in which older examples fade. */
export class Blend {
  readonly #kept: number;
  readonly #weights: Float64Array;
  readonly #products: Float64Array;
  readonly #withTarget: Float64Array;
  #examples = 0;

  constructor(size: number, span: number) {
    this.#kept = 1 - 1 / span;
    this.#weights = new Float64Array(size);
    this.#products = new Float64Array(size * size);
    this.#withTarget = new Float64Array(size);
  }

  of(inputs: Float64Array): number {
    let sum = 0;
    for (let index = 0; index < inputs.length; index++)
      sum += (inputs[index] ?? 0) * (this.#weights[index] ?? 0);
    return sum;
  }

  /** One sweep of coordinate descent for each example keeps up with a solution that moves slowly. */
  learn(inputs: Float64Array, target: number, importance: number): void {
    const { length } = inputs;
    const weights = this.#weights;
    const products = this.#products;
    const kept = this.#kept;
    const ridge = RIDGE + length / ++this.#examples;
    for (let row = 0; row < length; row++) {
      const input = (inputs[row] ?? 0) * importance;
      let unexplained = (this.#withTarget[row] ?? 0) * kept + input * target;
      this.#withTarget[row] = unexplained;
      for (let column = 0, cell = row * length; column < length; column++, cell++) {
        const product = (products[cell] ?? 0) * kept + input * (inputs[column] ?? 0);
        products[cell] = product;
        if (column !== row) unexplained -= product * (weights[column] ?? 0);
      }
      const spread = (products[row * length + row] ?? 0) * (1 + ridge);
      weights[row] = spread > 0 ? unexplained / spread : 0;
    }
  }
}
