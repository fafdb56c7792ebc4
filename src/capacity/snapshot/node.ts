import * as z from "zod";
import type { Taint } from "../../contracts/provider.ts";
import { CANDIDATE_TAINT, DRAIN_ANNOTATION, type DrainMark, drainMark } from "./drain-mark.ts";
import {
  CLUSTER_AUTOSCALER,
  conditions,
  DO_NOT_DISRUPT,
  metadata,
  readAnnotation,
  timeOf,
} from "./metadata.ts";
import { POWER_ANNOTATION, type PowerRecord, powerRecord } from "./power-record.ts";
import { quantities, type Resources, resourcesOf } from "./resources.ts";
import { type Labels, labelsOf, taint } from "./selectors.ts";

export interface Node {
  name: string;
  uid: string | undefined;
  providerId: string | undefined;
  labels: Labels;
  taints: Taint[];
  allocatable: Resources;
  capacity: Resources;
  cordoned: boolean;
  ready: boolean;
  readyChangedAt: number | undefined;
  createdAt: number | undefined;
  /** `machineID/bootID` */
  boot: string;
  systemUuid: string | undefined;
  addresses: string[];
  /** The annotation that forbids removing it. */
  pinnedBy: string | undefined;
  drain: DrainMark | undefined;
  power: PowerRecord | undefined;
  /** From the soft taint, which is how this time outlasts a restart. */
  candidateSince: number | undefined;
}

const maybeText = z.string().nullish();

export const nodeObject = z.object({
  metadata,
  spec: z
    .object({ providerID: maybeText, unschedulable: z.boolean().nullish(), taints: z.array(taint).nullish() })
    .nullish(),
  status: z
    .object({
      allocatable: quantities,
      capacity: quantities,
      conditions,
      nodeInfo: z.object({ bootID: maybeText, machineID: maybeText, systemUUID: maybeText }).nullish(),
      addresses: z.array(z.object({ address: z.string() })).nullish(),
    })
    .nullish(),
});

export function readNode({ metadata: about, spec, status }: z.output<typeof nodeObject>): Node {
  const annotations = about.annotations ?? {};
  const condition = (type: string) => status?.conditions?.find((found) => found.type === type);
  const taints = spec?.taints ?? [];
  const candidate = Number(taints.find(({ key }) => key === CANDIDATE_TAINT)?.value);
  return {
    name: about.name,
    uid: about.uid ?? undefined,
    providerId: spec?.providerID || undefined,
    labels: labelsOf(about.labels),
    taints,
    allocatable: resourcesOf(status?.allocatable ?? status?.capacity),
    capacity: resourcesOf(status?.capacity ?? status?.allocatable),
    cordoned: spec?.unschedulable ?? false,
    ready: condition("Ready")?.status === "True" && condition("NetworkUnavailable")?.status !== "True",
    readyChangedAt: timeOf(condition("Ready")?.lastTransitionTime),
    createdAt: timeOf(about.creationTimestamp),
    boot: `${status?.nodeInfo?.machineID ?? ""}/${status?.nodeInfo?.bootID ?? ""}`,
    systemUuid: status?.nodeInfo?.systemUUID || undefined,
    addresses: status?.addresses?.map(({ address }) => address) ?? [],
    pinnedBy: [`${CLUSTER_AUTOSCALER}scale-down-disabled`, DO_NOT_DISRUPT].find(
      (name) => annotations[name] === "true",
    ),
    drain: readAnnotation(drainMark, annotations[DRAIN_ANNOTATION]),
    power: readAnnotation(powerRecord, annotations[POWER_ANNOTATION]),
    candidateSince: candidate > 0 ? candidate * 1000 : undefined,
  };
}
