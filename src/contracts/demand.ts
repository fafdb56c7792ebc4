import type { Taint } from "./provider.ts";

/** Pods that do not exist yet, and that nodes should be ready for: headroom, a schedule's run or a forecast. */
export interface ExpectedDemand {
  /** Shown as the reason for a node, such as `headroom/ci`. */
  name: string;
  count: number;
  /** Of each Pod: `cpu` in cores, sizes in bytes, and the rest as counts. */
  requests: Record<string, number>;
  nodeSelector?: Record<string, string>;
  tolerations?: Toleration[];
}

export interface Toleration extends Partial<Taint> {
  operator?: "Equal" | "Exists";
}
