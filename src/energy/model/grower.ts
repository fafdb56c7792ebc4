import { BINS, type Binned, MISSING, shiftOf } from "./bins.ts";
import { pack, sumIn } from "./packing.ts";
import { bestSplit, type Group, type Split, type SplitRules } from "./split.ts";
import { clamp } from "./statistics.ts";

export interface Branch extends Group {
  /** Where its rows begin in the grower's order. */
  start: number;
  /** The best split that it has, which was made if there are children. */
  split?: Split;
  children?: [Branch, Branch];
}

/** Grows one tree after another on the same rows, the leaf that gains most first. */
export class Grower {
  readonly #quads: Int32Array[];
  readonly #rules: SplitRules;
  readonly #histograms: Float64Array[];
  /** Each branch's rows lie together here, ascending, so that reading them runs forward through memory. */
  readonly #order: Int32Array;
  readonly #spare: Int32Array;

  constructor({ quads }: Binned, rules: SplitRules, leaves: number) {
    this.#quads = quads;
    this.#rules = rules;
    this.#histograms = Array.from({ length: leaves }, () => new Float64Array(quads.length * 4 * BINS));
    this.#order = new Int32Array(quads[0]?.length ?? 0);
    this.#spare = new Int32Array(this.#order.length);
  }

  /** Valid until the next tree is grown. */
  rowsOf({ start, count }: Branch): Int32Array {
    return this.#order.subarray(start, start + count);
  }

  grow(gradients: Float64Array): Branch {
    const [histogram = new Float64Array(), ...unused] = this.#histograms;
    const order = this.#order;
    pack(gradients);
    let packed = 0;
    for (let row = 0; row < order.length; row++) {
      order[row] = row;
      packed += gradients[row] ?? 0;
    }
    const sum = sumIn(packed);
    const root: Branch = { start: 0, count: order.length, sum, histogram, low: -Infinity, high: Infinity };
    this.#tally(root, gradients);
    root.split = bestSplit(root, this.#rules);
    const leaves = [root];
    for (const fresh of unused) {
      const leaf = leaves.reduce((a, b) => ((b.split?.gain ?? 0) > (a.split?.gain ?? 0) ? b : a));
      if (!leaf.split) break;
      leaf.children = this.#divide(leaf, leaf.split);
      leaves.splice(leaves.indexOf(leaf), 1, ...leaf.children);
      if (fresh === unused.at(-1)) break;
      const [small, large] = leaf.children.toSorted((a, b) => a.count - b.count) as [Branch, Branch];
      small.histogram = fresh;
      this.#tally(small, gradients);
      subtract(large.histogram, fresh);
      for (const child of leaf.children) child.split = bestSplit(child, this.#rules);
    }
    return root;
  }

  #tally(branch: Branch, gradients: Float64Array): void {
    const rows = this.rowsOf(branch);
    branch.histogram.fill(0);
    for (const [index, words] of this.#quads.entries())
      tallyFour(rows, gradients, words, branch.histogram.subarray(index * 4 * BINS));
  }

  #divide(parent: Branch, split: Split): [Branch, Branch] {
    partition(this.rowsOf(parent), split, this.#quads[split.feature >> 2] ?? new Int32Array(), this.#spare);
    const { start, count, sum, histogram, low, high } = parent;
    const left = { start, count: split.leftCount, sum: split.leftSum, histogram, low, high };
    const right = { ...left, start: start + left.count, count: count - left.count, sum: sum - left.sum };
    if (split.ordered) {
      const between =
        (clamp(left.sum / left.count, low, high) + clamp(right.sum / right.count, low, high)) / 2;
      left.high = right.low = between;
    }
    return [left, right];
  }
}

/** Most of training's time is spent here, and a loop over the four would double it. */
function tallyFour(rows: Int32Array, gradients: Float64Array, words: Int32Array, sums: Float64Array): void {
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] ?? 0;
    const gradient = gradients[row] ?? 0;
    const word = words[row] ?? 0;
    const first = word & 0xff;
    const second = ((word >> 8) & 0xff) | 0x100;
    const third = ((word >> 16) & 0xff) | 0x200;
    const fourth = (word >>> 24) | 0x300;
    sums[first] = (sums[first] ?? 0) + gradient;
    sums[second] = (sums[second] ?? 0) + gradient;
    sums[third] = (sums[third] ?? 0) + gradient;
    sums[fourth] = (sums[fourth] ?? 0) + gradient;
  }
}

function partition(rows: Int32Array, split: Split, words: Int32Array, spare: Int32Array): void {
  const shift = shiftOf(split.feature);
  const goesLeft = new Uint8Array(BINS).fill(1, 0, split.bin + 1);
  goesLeft[MISSING] = Number(split.missingGoesLeft);
  let left = 0;
  // Writing to both sides spares the processor a branch that it can't predict.
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] ?? 0;
    rows[left] = row;
    spare[index - left] = row;
    left += goesLeft[((words[row] ?? 0) >> shift) & 0xff] ?? 0;
  }
  rows.set(spare.subarray(0, rows.length - left), left);
}

function subtract(whole: Float64Array, part: Float64Array): void {
  for (let slot = 0; slot < whole.length; slot++) whole[slot] = (whole[slot] ?? 0) - (part[slot] ?? 0);
}
