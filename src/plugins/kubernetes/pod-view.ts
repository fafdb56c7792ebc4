import type { V1ContainerStatus, V1Pod, V1PodCondition } from "@kubernetes/client-node";
import { KEYS } from "../../contracts/pod-keys.ts";
import { CONTAINER } from "./names.ts";

/** What Ebbtide needs of a Pod. The whole object holds the scripts too, and thousands may be watched. */
export interface PodView {
  name: string;
  uid: string;
  attempt: string;
  token: string;
  scripted: boolean;
  stopRequested: boolean;
  /** Set once it is being deleted. */
  deletionGraceSeconds?: number;
  graceSeconds: number;
  killAfterSeconds?: number;
  memoryLimit?: string;
  node?: string;
  phase?: string;
  reason?: string;
  message?: string;
  conditions: Partial<Record<string, V1PodCondition>>;
  job?: V1ContainerStatus;
  /** Services, and whatever else must start before the job's container. */
  prerequisites: V1ContainerStatus[];
}

export function viewPod({ metadata = {}, spec, status = {} }: V1Pod): PodView {
  const { annotations = {} } = metadata;
  const container = spec?.containers.find(({ name }) => name === CONTAINER);
  return {
    name: metadata.name ?? "",
    uid: metadata.uid ?? "",
    attempt: annotations[KEYS.attempt] ?? "",
    token: annotations[KEYS.token] ?? "",
    scripted: annotations[KEYS.work] === "steps",
    stopRequested: KEYS.stopped in annotations,
    deletionGraceSeconds: metadata.deletionTimestamp ? (metadata.deletionGracePeriodSeconds ?? 0) : undefined,
    graceSeconds: spec?.terminationGracePeriodSeconds ?? 0,
    killAfterSeconds: container?.livenessProbe?.initialDelaySeconds,
    memoryLimit: container?.resources?.limits?.memory,
    node: spec?.nodeName,
    phase: status.phase,
    reason: status.reason,
    message: status.message,
    conditions: Object.fromEntries((status.conditions ?? []).map((condition) => [condition.type, condition])),
    job: status.containerStatuses?.find(({ name }) => name === CONTAINER),
    prerequisites: status.initContainerStatuses ?? [],
  };
}

/** The API's times are text, whatever the client's types say. */
export function epochMs(time: Date | string | undefined): number {
  return time ? new Date(time).getTime() : Number.NaN;
}

/** Whether the container has a log. One that the kubelet lost track of is reported as terminated, with no id. */
export function hasRun(container: V1ContainerStatus | undefined): boolean {
  const { running, terminated } = container?.state ?? {};
  return running !== undefined || (epochMs(terminated?.startedAt) > 0 && terminated?.reason !== "StartError");
}

/** The node controller clears Ready, and only that, on the Pods of a node that has gone silent. */
export function nodeIsSilent({ conditions: { Ready, ContainersReady } }: PodView): boolean {
  return (
    Ready?.status === "False" &&
    ContainersReady?.status === "True" &&
    Ready.reason !== "ReadinessGatesNotReady"
  );
}
