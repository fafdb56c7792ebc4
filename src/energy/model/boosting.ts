import { bin } from "./bins.ts";
import type { Examples } from "./examples.ts";
import type { Forest, Tree } from "./forest.ts";
import { type Branch, Grower } from "./grower.ts";
import { ABSOLUTE, likelierLoss, type Loss } from "./loss.ts";
import { MOST_ROWS } from "./packing.ts";

export interface Boosting {
  /** Default: for each tree, the one that suits the residuals. */
  loss?: Loss;
  trees: number;
  leaves: number;
  leastInLeaf: number;
  rate: number;
}

interface Leaf {
  rows: Int32Array;
  value: number;
}

/** Every row must have its target. Nothing is random, so the same rows give the same trees. */
export function boost({ features, target }: Examples, settings: Boosting): Forest {
  if (target.length > MOST_ROWS) throw new Error(`a model takes at most ${MOST_ROWS} rows`);
  const { rate, leastInLeaf } = settings;
  const binned = bin(
    features.map(({ values }) => values),
    target.length,
  );
  const rules = features.map(({ rising = false }, index) => ({
    rising,
    bins: binned.edges[index]?.length ?? 0,
  }));
  const grower = new Grower(binned, { features: rules, leastInLeaf }, settings.leaves);
  let loss = settings.loss ?? ABSOLUTE;
  const base = loss.centre(target.slice());
  const residuals = target.map((value) => value - base);
  const scratch = new Float64Array(target.length);

  const leavesOf = (branch: Branch): Leaf[] => {
    if (!branch.children) {
      const rows = grower.rowsOf(branch);
      return [{ rows, value: rate * loss.centre(gather(residuals, rows, scratch)) }];
    }
    const [left, right] = [leavesOf(branch.children[0]), leavesOf(branch.children[1])];
    if (branch.split?.ordered) putInOrder(left, right);
    return [...left, ...right];
  };
  const treeOf = ({ split, children }: Branch, leaves: Leaf[]): Tree => {
    if (!split || !children) return leaves.shift()?.value ?? 0;
    const threshold = binned.edges[split.feature]?.[split.bin] ?? 0;
    const missing = split.missingGoesLeft ? 1 : 0;
    return [split.feature, threshold, missing, treeOf(children[0], leaves), treeOf(children[1], leaves)];
  };

  const trees: Tree[] = [];
  while (trees.length < settings.trees) {
    loss = settings.loss ?? likelierLoss(residuals);
    loss.gradients(residuals, scratch);
    const root = grower.grow(scratch);
    if (!root.children) break;
    const leaves = leavesOf(root);
    for (const leaf of leaves) takeOff(residuals, leaf);
    trees.push(treeOf(root, leaves));
  }
  return { base, trees };
}

function gather(values: Float64Array, rows: Int32Array, into: Float64Array): Float64Array {
  for (let index = 0; index < rows.length; index++) into[index] = values[rows[index] ?? 0] ?? 0;
  return into.subarray(0, rows.length);
}

function takeOff(residuals: Float64Array, { rows, value }: Leaf): void {
  for (let index = 0; index < rows.length; index++) {
    const row = rows[index] ?? 0;
    residuals[row] = (residuals[row] ?? 0) - value;
  }
}

/**
 * Leaves on the wrong side of each other meet at their mean. Capping all of one side alike keeps the order within it,
 * so this holds for any loss, also one whose leaves are not the means that the splits were chosen by.
 */
function putInOrder(left: Leaf[], right: Leaf[]): void {
  const highest = left.toSorted((a, b) => b.value - a.value);
  const lowest = right.toSorted((a, b) => a.value - b.value);
  if ((highest[0]?.value ?? 0) <= (lowest[0]?.value ?? 0)) return;
  const pull = (level: number): number =>
    left.reduce((sum, leaf) => sum + leaf.rows.length * Math.max(0, leaf.value - level), 0) -
    right.reduce((sum, leaf) => sum + leaf.rows.length * Math.max(0, level - leaf.value), 0);
  let [low, high] = [lowest[0]?.value ?? 0, highest[0]?.value ?? 0];
  for (let step = 0; step < 20; step++) {
    const middle = (low + high) / 2;
    if (pull(middle) > 0) low = middle;
    else high = middle;
  }
  for (const leaf of left) leaf.value = Math.min(leaf.value, low);
  for (const leaf of right) leaf.value = Math.max(leaf.value, low);
}
