/** How far weights are drawn towards zero: a little for good, and more while examples are few. */
const RIDGE = 0.001;
const DOUBT_IN_EXAMPLES = 8;
/** One example adds at most this share to all that was learned before it, however wild it is. */
const LARGEST_SAY = 0.02;
/** Solving costs more than learning, so it waits until this share of what is remembered is new. */
const STALE = 0.015;

/** A weighted ridge regression that is learned one example at a time, and in which older examples fade. */
export class Blend {
  readonly #span: number;
  readonly #weights: Float64Array;
  /** The lower triangle of a square. */
  readonly #products: Float64Array;
  readonly #factor: Float64Array;
  readonly #withTarget: Float64Array;
  #learned = 0;
  #examples = 0;
  #due = 0;

  constructor(size: number, span: number) {
    this.#span = span;
    this.#weights = new Float64Array(size);
    this.#products = new Float64Array(size * size);
    this.#factor = new Float64Array(size * size);
    this.#withTarget = new Float64Array(size);
  }

  of(inputs: Float64Array): number {
    return dot(inputs, 0, this.#weights, 0, inputs.length);
  }

  learn(inputs: Float64Array, target: number, importance: number): void {
    const { length } = inputs;
    const products = this.#products;
    const kept = 1 - 1 / this.#span;
    const size = dot(inputs, 0, inputs, 0, length) + target * target;
    const share = Math.max(LARGEST_SAY, 4 / ++this.#examples);
    const say = this.#learned > 0 ? Math.min(importance, (share * this.#learned) / size) : importance;
    this.#learned = this.#learned * kept + say * size;
    for (let row = 0; row < length; row++) {
      const input = (inputs[row] ?? 0) * say;
      this.#withTarget[row] = (this.#withTarget[row] ?? 0) * kept + input * target;
      for (let column = 0, cell = row * length; column <= row; column++, cell++)
        products[cell] = (products[cell] ?? 0) * kept + input * (inputs[column] ?? 0);
    }
    if (this.#examples < this.#due) return;
    this.#solve();
    this.#due = this.#examples + Math.max(4, STALE * Math.min(this.#examples, this.#span));
  }

  /** By Cholesky's method. An input that has only ever been zero gets an infinite pivot, and so no weight. */
  #solve(): void {
    const weights = this.#weights;
    const factor = this.#factor;
    const { length } = weights;
    const stiffening = 1 + RIDGE + DOUBT_IN_EXAMPLES / this.#examples;
    for (let row = 0; row < length; row++) {
      const start = row * length;
      for (let column = 0; column < row; column++) {
        const rest =
          (this.#products[start + column] ?? 0) - dot(factor, start, factor, column * length, column);
        factor[start + column] = rest / (factor[column * length + column] ?? 0);
      }
      const square = (this.#products[start + row] ?? 0) * stiffening - dot(factor, start, factor, start, row);
      const pivot = square > 0 ? Math.sqrt(square) : Infinity;
      factor[start + row] = pivot;
      weights[row] = ((this.#withTarget[row] ?? 0) - dot(factor, start, weights, 0, row)) / pivot;
    }
    for (let row = length - 1; row >= 0; row--) {
      let rest = weights[row] ?? 0;
      for (let below = row + 1; below < length; below++)
        rest -= (factor[below * length + row] ?? 0) * (weights[below] ?? 0);
      weights[row] = rest / (factor[row * length + row] ?? 0);
    }
  }
}

function dot(a: Float64Array, fromA: number, b: Float64Array, fromB: number, length: number): number {
  let sum = 0;
  for (let index = 0; index < length; index++) sum += (a[fromA + index] ?? 0) * (b[fromB + index] ?? 0);
  return sum;
}
