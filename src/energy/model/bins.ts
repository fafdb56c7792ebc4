/** A value takes one byte. The last bin holds the missing ones. */
export const BINS = 256;
export const MISSING = BINS - 1;

const LEAST_IN_BIN = 3;

export interface Binned {
  /** For each feature, the highest value of each bin. */
  edges: number[][];
  /** For each four features, a word a row with their bins, the first feature's lowest. */
  quads: Int32Array[];
}

export function bin(columns: Float64Array[], rows: number): Binned {
  const quads: Int32Array[] = [];
  const edges = columns.map((values, feature) => {
    const found = edgesOf(values);
    const padded = new Float64Array(BINS).fill(Infinity);
    padded.set(found);
    const words = (quads[feature >> 2] ??= new Int32Array(rows));
    for (let row = 0; row < rows; row++)
      words[row] = (words[row] ?? 0) | (binOf(values[row] ?? 0, padded) << shiftOf(feature));
    return found;
  });
  return { edges, quads };
}

export function shiftOf(feature: number): number {
  return (feature % 4) * 8;
}

function binOf(value: number, edges: Float64Array): number {
  if (Number.isNaN(value)) return MISSING;
  let index = 0;
  for (let step = BINS / 2; step > 0; step >>= 1)
    index += step * Number((edges[index + step - 1] ?? 0) < value);
  return index;
}

/** Bins of about equal counts. A value that fills many leaves the others to the rest. */
function edgesOf(values: Float64Array): number[] {
  const all = values.toSorted();
  const sorted = all.subarray(0, all.findLastIndex((value) => !Number.isNaN(value)) + 1);
  const edges: number[] = [];
  let start = 0;
  for (let end = 1; end < sorted.length && edges.length < MISSING - 1; end++) {
    const below = sorted[end - 1] ?? 0;
    const above = sorted[end] ?? 0;
    if (below === above) continue;
    const share = (sorted.length - start) / (MISSING - edges.length);
    const nextFillsABin = sorted[end + Math.ceil(share)] === above;
    if (end - start < (nextFillsABin ? 1 : Math.max(LEAST_IN_BIN, share))) continue;
    const middle = below / 2 + above / 2;
    edges.push(middle < above ? middle : below);
    start = end;
  }
  // JSON has no infinity.
  return [...edges, Number.MAX_VALUE];
}
