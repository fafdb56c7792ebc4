/** A leaf's value, or a split that sends left what is at most the threshold. */
export type Tree =
  number | [feature: number, threshold: number, missingGoesLeft: 0 | 1, left: Tree, right: Tree];

export interface Forest {
  base: number;
  trees: Tree[];
}

export function sumTrees({ base, trees }: Forest, values: readonly number[]): number {
  let sum = base;
  for (let tree of trees) {
    while (typeof tree !== "number") {
      const value = values[tree[0]] ?? Number.NaN;
      tree = value <= tree[1] || (tree[2] === 1 && Number.isNaN(value)) ? tree[3] : tree[4];
    }
    sum += tree;
  }
  return sum;
}
