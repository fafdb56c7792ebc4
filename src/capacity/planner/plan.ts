// What the planner answers. `ebbtide plan --json` prints it.

export type CostBasis = "price" | "watts" | "waste";

export interface ScaleUp {
  group: string;
  /** `machine` is the physical machine to switch on. */
  nodes: { pods: string[]; expected?: string[]; machine?: string }[];
  reason: string;
  /** The node that these take the place of. */
  replaces?: string;
}

export interface ScaleDown {
  node: string;
  group: string | undefined;
  /** The node for each of its Pods. */
  moves: Record<string, string>;
  reason: string;
  /** It goes only when new nodes have started. */
  replaced?: true;
}

export interface Kept {
  node: string;
  reason: string;
  /** It is only kept for jobs that will end, so it should take no new ones. */
  surplus?: true;
}

/** Each node stands in `scaleDown` or `kept`, and each pending Pod in `scaleUp`, `placed` or `unplaced`. */
export interface Plan {
  scaleUp: ScaleUp[];
  scaleDown: ScaleDown[];
  kept: Kept[];
  /** Pending Pods that need no new node. */
  placed: { pod: string; node: string }[];
  /** `waiting`: it is not that no node could take it. */
  unplaced: { pod: string; reason: string; waiting?: true }[];
  /** What the plan adds and removes, where all of those nodes have a price or a draw. */
  cost: { basis?: CostBasis; pricePerHour?: Change; watts?: Change };
}

interface Change {
  added: number;
  removed: number;
}
