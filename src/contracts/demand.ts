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
  /** When they need their room, in epoch milliseconds: by default from now on. Those that never meet can share it. */
  from?: number;
  until?: number;
}

export interface Toleration extends Partial<Taint> {
  operator?: "Equal" | "Exists";
}

/** A node on which a job's Pod does least harm. The weight is from 1 to 100, as in a preferred node affinity. */
export interface FavouredNode {
  name: string;
  weight: number;
}
