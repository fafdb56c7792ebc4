// Changes to a whole Node object. The stock rights allow an update, but no patch.
import type { V1Node } from "@kubernetes/client-node";
import type { Action } from "../controller/observation.ts";
import {
  CANDIDATE_TAINT,
  DELETION_TAINT,
  DRAIN_ANNOTATION,
  drainMark,
  isDown,
} from "../snapshot/drain-mark.ts";
import { readAnnotation } from "../snapshot/metadata.ts";
import { changeRecord, holdOf, POWER_ANNOTATION, powerRecord } from "../snapshot/power-record.ts";
import { resourcesOf } from "../snapshot/resources.ts";

type Edit = Extract<Action, { type: "mark" | "record" | "discourage" }>;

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
  const before = readAnnotation(powerRecord, annotations[POWER_ANNOTATION]);
  const record = (before ?? action.record) && changeRecord(before, action.record ?? {});
  if (action.type === "record") {
    const all = { ...node.metadata?.annotations, [POWER_ANNOTATION]: JSON.stringify(record) };
    return { ...node, metadata: { ...node.metadata, annotations: all } };
  }
  const mark = readAnnotation(drainMark, written);
  if (mark?.phase !== action.from) return undefined;
  if (action.to?.phase === "starting" && holdOf(record, action.to.since)?.power === "off") return undefined;
  // A node that is back in service is not kept off the next time that it is stopped.
  if (!action.to && record?.hold?.power === "off") record.hold = undefined;
  if (record) annotations[POWER_ANNOTATION] = JSON.stringify(record);
  const taints = others(CANDIDATE_TAINT, DELETION_TAINT);
  const isPersons = node.spec?.unschedulable === true && !mark?.cordoned;
  const cordoned = action.to !== undefined && mayCordon && !isPersons;
  if (action.to) {
    const ready = node.status?.conditions?.find(({ type }) => type === "Ready")?.lastTransitionTime;
    const readyAt = isDown(mark)
      ? mark?.readyAt
      : ready && isDown(action.to)
        ? new Date(ready).getTime()
        : undefined;
    const devices = mark ? mark.devices : devicesOf(node);
    annotations[DRAIN_ANNOTATION] = JSON.stringify({ ...action.to, cordoned, readyAt, devices });
    taints.push({ key: DELETION_TAINT, value: seconds(action.to.since), effect: "NoSchedule" });
  }
  return {
    ...node,
    metadata: { ...node.metadata, annotations },
    spec: { ...node.spec, taints, unschedulable: cordoned || isPersons },
  };
}

function devicesOf({ status }: V1Node): Record<string, number> | undefined {
  const devices = Object.entries(resourcesOf(status?.allocatable)).filter(
    ([name, amount]) => name.includes("/") && amount > 0,
  );
  return devices.length > 0 ? Object.fromEntries(devices) : undefined;
}
