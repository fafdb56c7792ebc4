import { isSidecar } from "./pod-requests.ts";
import type { PodSpec, WrittenTerm } from "./pod-schema.ts";
import {
  equalTo,
  type Labels,
  type NodeTerm,
  type Requirement,
  type Selector,
  selectorOf,
  type Toleration,
} from "./selectors.ts";

/** Where a Pod may run, apart from its size and its claims. */
export interface PodRules {
  namespace: string;
  nodeSelector: Requirement[];
  nodeAffinity: NodeTerm[] | undefined;
  tolerations: Toleration[];
  ports: HostPort[];
  affinity: PodTerm[];
  antiAffinity: PodTerm[];
  spread: Spread[];
  /** What it uses that the planner cannot model. */
  unmodelled: string | undefined;
}

export interface HostPort {
  port: number;
  protocol: string;
  /** `undefined` stands for every address. */
  address: string | undefined;
}

export interface PodMatch {
  selector: Selector;
  namespaces: string[];
  namespaceSelector: Selector;
}

export interface PodTerm extends PodMatch {
  topologyKey: string;
}

export interface Spread {
  selector: Selector;
  topologyKey: string;
  maxSkew: number;
  minDomains: number;
  honoursAffinity: boolean;
  honoursTaints: boolean;
}

const REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution";
const INLINE_DISKS = ["awsElasticBlockStore", "gcePersistentDisk", "azureDisk", "iscsi", "rbd"] as const;

export function rulesOf(spec: PodSpec, namespace: string, labels: Labels): PodRules {
  const sameAs = (keys: string[] | null | undefined, operator: "In" | "NotIn"): Requirement[] =>
    (keys ?? []).flatMap((key) =>
      labels[key] === undefined ? [] : [{ key, operator, values: [labels[key]] }],
    );
  const termOf = (term: WrittenTerm): PodTerm => ({
    selector:
      selectorOf(term.labelSelector)?.concat(
        sameAs(term.matchLabelKeys, "In"),
        sameAs(term.mismatchLabelKeys, "NotIn"),
      ) ?? null,
    namespaces: term.namespaces?.length || term.namespaceSelector ? (term.namespaces ?? []) : [namespace],
    namespaceSelector: selectorOf(term.namespaceSelector),
    topologyKey: term.topologyKey,
  });
  const { nodeAffinity, podAffinity, podAntiAffinity } = spec.affinity ?? {};
  return {
    namespace,
    nodeSelector: equalTo(spec.nodeSelector),
    nodeAffinity: nodeAffinity?.[REQUIRED] ? (nodeAffinity[REQUIRED].nodeSelectorTerms ?? []) : undefined,
    tolerations: spec.tolerations ?? [],
    ports: portsOf(spec),
    affinity: podAffinity?.[REQUIRED]?.map(termOf) ?? [],
    antiAffinity: podAntiAffinity?.[REQUIRED]?.map(termOf) ?? [],
    spread: (spec.topologySpreadConstraints ?? [])
      .filter(({ whenUnsatisfiable }) => whenUnsatisfiable !== "ScheduleAnyway")
      .map((written) => ({
        selector: selectorOf(written.labelSelector)?.concat(sameAs(written.matchLabelKeys, "In")) ?? null,
        topologyKey: written.topologyKey,
        maxSkew: written.maxSkew,
        minDomains: written.minDomains ?? 1,
        honoursAffinity: written.nodeAffinityPolicy !== "Ignore",
        honoursTaints: written.nodeTaintsPolicy === "Honor",
      })),
    unmodelled: unmodelledOf(spec),
  };
}

function portsOf({ containers, initContainers, hostNetwork }: PodSpec): HostPort[] {
  const found: HostPort[] = [];
  for (const { ports } of [...(containers ?? []), ...(initContainers?.filter(isSidecar) ?? [])]) {
    for (const { hostPort, containerPort, hostIP, protocol } of ports ?? []) {
      const port = hostPort || (hostNetwork ? containerPort : undefined);
      const address = hostIP && hostIP !== "0.0.0.0" ? hostIP : undefined;
      if (port) found.push({ port, protocol: protocol || "TCP", address });
    }
  }
  return found;
}

function unmodelledOf({ resourceClaims, volumes }: PodSpec): string | undefined {
  if (resourceClaims?.length) return "dynamic resource claims";
  const disk = INLINE_DISKS.find((kind) => volumes?.some((volume) => volume[kind]));
  return disk && `an inline ${disk} volume`;
}
