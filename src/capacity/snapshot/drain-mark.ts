// What the autoscaler keeps on a Node, so that a restart at any instant only resumes.
import * as z from "zod";

export const DRAIN_ANNOTATION = "ebbtide/drain";
export const DELETION_TAINT = "ToBeDeletedByClusterAutoscaler";
export const CANDIDATE_TAINT = "DeletionCandidateOfClusterAutoscaler";
export const CORDON_TAINT = "node.kubernetes.io/unschedulable";

const drainMark = z.object({
  /**
   * - `closed`: it takes no new Pods, and goes when its jobs have ended.
   * - `replacing`: cheaper nodes are starting for its Pods.
   * - `draining`: its Pods are being evicted.
   * - `removing`: it is empty, and the provider may have been told.
   * - `removed`: the provider has been told. The Node may stay, and its machine may be started again.
   */
  phase: z.enum(["closed", "replacing", "draining", "removing", "removed"]),
  /** When this phase began, in epoch milliseconds. */
  since: z.number(),
  /** Whether the cordon is the autoscaler's. A person's is never lifted. */
  cordoned: z.boolean(),
  /** It was chosen as empty, so a Pod that turns up calls the drain off. */
  empty: z.boolean(),
  /** Tells a machine that was started again from one that is still shutting down. */
  boot: z.string().optional(),
});

export type DrainMark = z.output<typeof drainMark>;

export function readDrainMark(text: string | undefined): DrainMark | undefined {
  if (text === undefined) return undefined;
  try {
    return drainMark.parse(JSON.parse(text));
  } catch {
    // Its taint then counts as another autoscaler's leftover, and is taken off.
    return undefined;
  }
}
