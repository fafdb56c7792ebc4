import * as z from "zod";
import type { Validated } from "../../formats/validation.ts";
import { problemsOf } from "../../formats/validation.ts";
import { keyOf, metadata } from "./metadata.ts";
import { type Node, nodeObject, readNode } from "./node.ts";
import { type Pod, readPod } from "./pod.ts";
import { podObject, podSpec } from "./pod-schema.ts";
import { type Labels, labelSelector, labelsOf, type Selector, selectorOf, words } from "./selectors.ts";
import {
  type AttachLimits,
  type Claim,
  claimObject,
  classObject,
  csiNodeObject,
  readAttachLimits,
  readClaim,
  readClass,
  readVolume,
  type StorageClass,
  type Volume,
  volumeObject,
} from "./storage.ts";

export interface Budget {
  key: string;
  namespace: string;
  selector: Selector;
  /** How many more of its Pods may be evicted now. */
  allowed: number;
}

interface Parts {
  nodes: Node;
  pods: Pod;
  budgets: Budget;
  /** The Pod that each would put on a new node. */
  daemonSets: Pod;
  volumes: Volume;
  claims: Claim;
  classes: StorageClass;
  attachLimits: AttachLimits;
  namespaces: Labels;
}

export type Part = keyof Parts;

/** What is known of a cluster, by `name` or `namespace/name`. */
export type Snapshot = { [P in Part]: Map<string, Parts[P]> };

export interface Kind<T> {
  kind: string;
  /** Where the API lists it. */
  path: string;
  namespaced: boolean;
  read(object: unknown): Validated<T | undefined>;
}

const budgetObject = z.object({
  metadata: metadata.extend({ generation: z.number().nullish() }),
  spec: z.object({ selector: labelSelector }),
  status: z
    .object({ disruptionsAllowed: z.number().nullish(), observedGeneration: z.number().nullish() })
    .nullish(),
});

function readBudget({ metadata: about, spec, status }: z.output<typeof budgetObject>): Budget {
  const isStale = (status?.observedGeneration ?? Infinity) < (about.generation ?? 0);
  return {
    key: keyOf(about),
    namespace: about.namespace || "default",
    selector: selectorOf(spec.selector),
    allowed: isStale ? 0 : (status?.disruptionsAllowed ?? 0),
  };
}

const daemonSetObject = z.object({
  metadata,
  spec: z.object({ template: z.object({ metadata: z.object({ labels: words }).nullish(), spec: podSpec }) }),
});

function readDaemonSet({
  metadata: about,
  spec: { template },
}: z.output<typeof daemonSetObject>): Pod | undefined {
  const { name, namespace, deletionTimestamp } = about;
  const ownerReferences = [{ kind: "DaemonSet", name }];
  if (deletionTimestamp) return undefined;
  return readPod({
    metadata: { name, namespace, ownerReferences, ...template.metadata },
    spec: template.spec,
  });
}

function kind<Written, T>(
  name: string,
  path: string,
  schema: z.ZodType<Written>,
  read: (object: Written) => T | undefined,
): Kind<T> {
  return {
    kind: name,
    path,
    namespaced: ["Pod", "PodDisruptionBudget", "DaemonSet", "PersistentVolumeClaim"].includes(name),
    read: (object) => {
      const { data, error } = schema.safeParse(object);
      return error ? { problems: problemsOf(error.issues, object) } : { value: read(data) };
    },
  };
}

export const KINDS: { [P in Part]: Kind<Parts[P]> } = {
  nodes: kind("Node", "/api/v1/nodes", nodeObject, readNode),
  pods: kind("Pod", "/api/v1/pods", podObject, readPod),
  budgets: kind("PodDisruptionBudget", "/apis/policy/v1/poddisruptionbudgets", budgetObject, readBudget),
  daemonSets: kind("DaemonSet", "/apis/apps/v1/daemonsets", daemonSetObject, readDaemonSet),
  volumes: kind("PersistentVolume", "/api/v1/persistentvolumes", volumeObject, readVolume),
  claims: kind("PersistentVolumeClaim", "/api/v1/persistentvolumeclaims", claimObject, readClaim),
  classes: kind("StorageClass", "/apis/storage.k8s.io/v1/storageclasses", classObject, readClass),
  attachLimits: kind("CSINode", "/apis/storage.k8s.io/v1/csinodes", csiNodeObject, readAttachLimits),
  namespaces: kind("Namespace", "/api/v1/namespaces", z.object({ metadata }), (object) =>
    labelsOf(object.metadata.labels),
  ),
};

export const PARTS = Object.keys(KINDS) as Part[];

export function emptySnapshot(): Snapshot {
  return Object.fromEntries(PARTS.map((part) => [part, new Map()])) as Snapshot;
}

/** For an object that has been read without a problem. */
export function nameIn(part: Part, object: unknown): string {
  const about = (object as { metadata: { name: string; namespace?: string } }).metadata;
  return KINDS[part].namespaced ? keyOf(about) : about.name;
}
