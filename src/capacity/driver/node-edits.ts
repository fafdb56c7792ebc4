// Changes to a whole Node object. The stock rights allow an update, but no patch.
import type { V1Node } from "@kubernetes/client-node";
import type { Action } from "../controller/observation.ts";
import { CANDIDATE_TAINT, DELETION_TAINT, DRAIN_ANNOTATION, readDrainMark } from "../snapshot/drain-mark.ts";

type Edit = Extract<Action, { type: "mark" | "discourage" }>;

/** Gives `undefined` where the node is no longer as the action took it to be. */
export function editNode(node: V1Node, action: Edit, mayCordon: boolean): V1Node | undefined {
  const { [DRAIN_ANNOTATION]: written, ...annotations } = node.metadata?.annotations ?? {};
  const others = (...keys: string[]) => node.spec?.taints?.filter(({ key }) => !keys.includes(key)) ?? [];
  const seconds = (time: number): string => String(Math.floor(time / 1000));
  if (action.type === "discourage") {
    const soft =
      action.since === undefined
        ? []
        : [{ key: CANDIDATE_TAINT, value: seconds(action.since), effect: "PreferNoSchedule" }];
    return { ...node, spec: { ...node.spec, taints: [...others(CANDIDATE_TAINT), ...soft] } };
  }
  const mark = readDrainMark(written);
  if (mark?.phase !== action.from) return undefined;
  const taints = others(CANDIDATE_TAINT, DELETION_TAINT);
  const isPersons = node.spec?.unschedulable === true && !mark?.cordoned;
  const cordoned = action.to !== undefined && mayCordon && !isPersons;
  if (action.to) {
    annotations[DRAIN_ANNOTATION] = JSON.stringify({ ...action.to, cordoned });
    taints.push({ key: DELETION_TAINT, value: seconds(action.to.since), effect: "NoSchedule" });
  }
  return {
    ...node,
    metadata: { ...node.metadata, annotations },
    spec: { ...node.spec, taints, unschedulable: cordoned || isPersons },
  };
}
