import { BINS, MISSING } from "./bins.ts";
import { countIn, sumIn } from "./packing.ts";
import { clamp } from "./statistics.ts";

/** Rows that a tree has not told apart yet. */
export interface Group {
  count: number;
  /** Of their gradients. */
  sum: number;
  /** For each feature and bin, the sum of its rows' packed gradients. */
  histogram: Float64Array;
  /** What splits on rising features above it allow as its value. */
  low: number;
  high: number;
}

export interface Split {
  gain: number;
  feature: number;
  /** The last that goes left. */
  bin: number;
  missingGoesLeft: boolean;
  /** No value on the left may exceed one on the right. */
  ordered: boolean;
  leftSum: number;
  leftCount: number;
}

export interface SplitRules {
  features: { bins: number; rising: boolean }[];
  leastInLeaf: number;
}

/** By how much `value` lowers the squared error of these gradients. */
function gainOf(sum: number, count: number, value: number): number {
  return value * (2 * sum - count * value);
}

export function bestSplit(group: Group, { features, leastInLeaf }: SplitRules): Split | undefined {
  const { count, sum, histogram, low, high } = group;
  if (count < 2 * leastInLeaf) return undefined;
  const unsplit = gainOf(sum, count, clamp(sum / count, low, high));
  // Rounding alone must not earn a split.
  let toBeat = unsplit + Math.abs(unsplit) * 1e-10;
  let best: Split | undefined;
  for (const [feature, { bins, rising }] of features.entries()) {
    const start = feature * BINS;
    const packedMissing = histogram[start + MISSING] ?? 0;
    const missing = countIn(packedMissing);
    for (let side = 0; side < (missing > 0 ? 2 : 1); side++) {
      let packed = side * packedMissing;
      for (let bin = 0; bin < bins; bin++) {
        const inBin = histogram[start + bin] ?? 0;
        if (inBin === 0) continue;
        packed += inBin;
        const leftSum = sumIn(packed);
        const leftCount = countIn(packed);
        if (leftCount < leastInLeaf) continue;
        const rightCount = count - leftCount;
        if (rightCount < leastInLeaf) break;
        const rightSum = sum - leftSum;
        // The gain with no bounds, which needs no division, rules out most.
        const atBest = leftSum * leftSum * rightCount + rightSum * rightSum * leftCount;
        if (atBest <= toBeat * leftCount * rightCount) continue;
        const left = clamp(leftSum / leftCount, low, high);
        const right = clamp(rightSum / rightCount, low, high);
        const gain = gainOf(leftSum, leftCount, left) + gainOf(rightSum, rightCount, right);
        if (gain <= toBeat) continue;
        const partsOffMissing = side === 0 && rightCount === missing;
        const ordered = rising && !partsOffMissing;
        if (ordered && left > right) continue;
        toBeat = gain;
        best = {
          gain: gain - unsplit,
          feature,
          bin: partsOffMissing ? bins - 1 : bin,
          missingGoesLeft: missing > 0 ? side === 1 : leftCount >= rightCount,
          ordered,
          leftSum,
          leftCount,
        };
      }
    }
  }
  return best;
}
