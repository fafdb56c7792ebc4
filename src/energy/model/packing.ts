// A gradient is rounded to a whole number, and a row's count of 1 is put below its point. One addition then keeps both
// sums, which halves the work on histograms, and no sum has a rounding error.
export const MOST_ROWS = 1_000_000;

const ROWS_IN_ONE = 2 ** 20;
const LARGEST_SUM = 2 ** 52 / ROWS_IN_ONE;

/** Packs them in place. Their scale is lost, which no choice of a split depends on. */
export function pack(gradients: Float64Array): void {
  let total = 0;
  for (let row = 0; row < gradients.length; row++) total += Math.abs(gradients[row] ?? 0);
  const scale = total > 0 ? LARGEST_SUM / total : 0;
  for (let row = 0; row < gradients.length; row++)
    gradients[row] = Math.floor((gradients[row] ?? 0) * scale + 0.5) + 1 / ROWS_IN_ONE;
}

export function sumIn(packed: number): number {
  return Math.floor(packed);
}

export function countIn(packed: number): number {
  return (packed - Math.floor(packed)) * ROWS_IN_ONE;
}
