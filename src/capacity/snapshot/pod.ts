import { LRUCache } from "lru-cache";
import { parseGoDuration } from "../../formats/go-duration.ts";
import { CLUSTER_AUTOSCALER, DO_NOT_DISRUPT, keyOf, timeOf } from "./metadata.ts";
import { requestsOf } from "./pod-requests.ts";
import { type PodRules, rulesOf } from "./pod-rules.ts";
import type { PodObject } from "./pod-schema.ts";
import type { Resources } from "./resources.ts";
import { type Labels, labelsOf } from "./selectors.ts";

/** Pods that are alike share the objects in these fields, which keeps a large cluster small and quick to plan. */
export interface Pod {
  /** `namespace/name` */
  key: string;
  uid: string | undefined;
  labels: Labels;
  requests: Resources;
  rules: PodRules;
  traits: PodTraits;
  /** As `namespace/name`. */
  claims: readonly string[];
  nodeName: string | undefined;
  nominatedNode: string | undefined;
  createdAt: number | undefined;
  /** The scheduler has tried it and failed. */
  unschedulable: boolean;
  ready: boolean;
  terminating: boolean;
  /** When the grace period of a terminating Pod ends. */
  goneBy: number | undefined;
}

export interface PodTraits {
  priority: number;
  mayPreempt: boolean;
  gate: string | undefined;
  /** The kind of its controller. */
  owner: string | undefined;
  ownerName: string | undefined;
  /** As `namespace/name`. */
  daemonSet: string | undefined;
  mirror: boolean;
  /** Why it must never be evicted. */
  pinned: string | undefined;
  safeToEvict: boolean;
  /** It runs to an end, as a job does. */
  finite: boolean;
  localVolume: string | undefined;
  /** For a DaemonSet's Pod. */
  wantsEviction: boolean | undefined;
  graceMs: number;
  scaleUpDelayMs: number | undefined;
}

const NO_CLAIMS: readonly string[] = [];
const shared = new LRUCache<string, object>({ max: 20_000 });

function share<T extends object>(kind: string, value: T): T {
  const key = kind + JSON.stringify(value);
  const known = shared.get(key);
  if (!known) shared.set(key, value);
  return (known ?? value) as T;
}

/** A Pod that has finished holds nothing, and gives `undefined`. */
export function readPod(object: PodObject): Pod | undefined {
  const { metadata, spec, status } = object;
  if (status?.phase === "Succeeded" || status?.phase === "Failed") return undefined;
  const namespace = metadata.namespace || "default";
  const labels = share("labels", labelsOf(metadata.labels));
  const traits = share("traits", traitsOf(object));
  const nodeName = spec.nodeName || undefined;
  const rules = rulesOf(spec, namespace, labels);
  // It names the Pod's own node, and would make each of them unique.
  if (traits.daemonSet && nodeName) rules.nodeAffinity = undefined;
  const claims = (spec.volumes ?? []).flatMap(({ name, persistentVolumeClaim, ephemeral }) => {
    const claim = ephemeral ? `${metadata.name}-${name}` : persistentVolumeClaim?.claimName;
    return claim ? [`${namespace}/${claim}`] : [];
  });
  const scheduled = status?.conditions?.find(({ type }) => type === "PodScheduled");
  return {
    key: keyOf(metadata),
    uid: metadata.uid ?? undefined,
    labels,
    requests: share("requests", requestsOf(object)),
    rules: share("rules", rules),
    traits,
    claims: claims.length > 0 ? [...new Set(claims)] : NO_CLAIMS,
    nodeName,
    nominatedNode: status?.nominatedNodeName || undefined,
    createdAt: timeOf(metadata.creationTimestamp),
    unschedulable: !nodeName && scheduled?.status === "False" && scheduled.reason === "Unschedulable",
    ready:
      status?.conditions?.some(({ type, status: holds }) => type === "Ready" && holds === "True") ?? false,
    terminating: Boolean(metadata.deletionTimestamp),
    goneBy: timeOf(metadata.deletionTimestamp),
  };
}

export const REPLACING_OWNERS = ["ReplicaSet", "StatefulSet", "Job", "ReplicationController"];

function traitsOf({ metadata, spec }: PodObject): PodTraits {
  const annotations = metadata.annotations ?? {};
  const note = (name: string): string | undefined => annotations[CLUSTER_AUTOSCALER + name];
  // Kubernetes' own controllers always set the flag, which a snapshot that was written by hand may leave out.
  const owner = metadata.ownerReferences?.find(
    ({ controller, kind }) => controller ?? [...REPLACING_OWNERS, "DaemonSet"].includes(kind),
  );
  const isDaemon = owner?.kind === "DaemonSet" || note("daemonset-pod") === "true";
  const spared = note("safe-to-evict-local-volumes")
    ?.split(",")
    .map((name) => name.trim());
  const local = spec.volumes?.find(
    ({ name, hostPath, emptyDir }) =>
      (hostPath || (emptyDir && emptyDir.medium !== "Memory")) && !spared?.includes(name ?? ""),
  );
  const safety = note("safe-to-evict");
  const eviction = note("enable-ds-eviction");
  return {
    priority: spec.priority ?? 0,
    mayPreempt: spec.preemptionPolicy !== "Never",
    gate: spec.schedulingGates?.[0]?.name,
    owner: owner?.kind,
    ownerName: owner?.name ?? undefined,
    daemonSet: isDaemon ? keyOf({ namespace: metadata.namespace, name: owner?.name ?? "" }) : undefined,
    mirror: "kubernetes.io/config.mirror" in annotations,
    pinned: pinnedBy(metadata.labels ?? {}, safety, annotations[DO_NOT_DISRUPT]),
    safeToEvict: safety === "true",
    finite:
      owner?.kind === "Job" || (spec.restartPolicy ?? "Always") !== "Always" || safety === "on-completion",
    localVolume: local ? (local.name ?? "") : undefined,
    wantsEviction: eviction === undefined ? undefined : eviction === "true",
    graceMs: (spec.terminationGracePeriodSeconds ?? 30) * 1000,
    scaleUpDelayMs: parseGoDuration(note("pod-scale-up-delay") ?? ""),
  };
}

function pinnedBy(
  labels: Labels,
  safety: string | undefined,
  karpenter: string | undefined,
): string | undefined {
  if (labels["ebbtide/installation"] !== undefined) return "is a running job of Ebbtide's";
  if (safety === "false" || safety === "on-completion") return `is marked safe-to-evict: ${safety}`;
  return karpenter === undefined || karpenter === "false" ? undefined : `is marked ${DO_NOT_DISRUPT}`;
}

/** It belongs to its node, and needs no place elsewhere when that goes. */
export function isResident({ traits }: Pod): boolean {
  return traits.mirror || traits.daemonSet !== undefined;
}
