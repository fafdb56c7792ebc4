// cluster-autoscaler's status ConfigMap, which also carries what Ebbtide has learned across a restart.
import type { V1ConfigMap } from "@kubernetes/client-node";
import { stringify } from "yaml";
import { corePath, type KubernetesClient } from "../../clients/kubernetes/client.ts";
import type { GroupReport, Report } from "../controller/report.ts";
import type { Settings } from "../settings.ts";

const MEMORY_KEY = "ebbtide-memory";

export class StatusMap {
  readonly #client: KubernetesClient;
  readonly #settings: Settings;
  readonly #path: string;
  readonly #transitions = new Map<string, { status: string; at: string }>();

  constructor(client: KubernetesClient, settings: Settings) {
    this.#client = client;
    this.#settings = settings;
    this.#path = corePath(settings.namespace, "configmaps", settings.statusConfigMapName);
  }

  async savedMemory(): Promise<string | undefined> {
    return (await this.#client.find<V1ConfigMap>(this.#path).catch(() => undefined))?.data?.[MEMORY_KEY];
  }

  async write(report: Report, memory: string): Promise<void> {
    const { namespace, statusConfigMapName: name } = this.#settings;
    const time = new Date(report.time).toISOString().replace("T", " ").replace("Z", " +0000 UTC");
    const status = stringify(
      { time, autoscalerStatus: "Running", ...this.#describe(report) },
      { aliasDuplicateObjects: false, compat: "yaml-1.1" },
    );
    const map = await this.#client.find<V1ConfigMap>(this.#path);
    const annotations = {
      ...map?.metadata?.annotations,
      "cluster-autoscaler.kubernetes.io/last-updated": time,
    };
    const body = {
      metadata: { name, ...map?.metadata, annotations },
      data: { ...map?.data, status, [MEMORY_KEY]: memory },
    };
    await this.#client.request(map ? "PUT" : "POST", map ? this.#path : corePath(namespace, "configmaps"), {
      body,
    });
  }

  #describe({ time, groups, counts, unhealthy }: Report): object {
    const now = new Date(time).toISOString().replace(/\.\d+Z$/, "Z");
    const condition = (key: string, status: string, details?: object): object => {
      if (this.#transitions.get(key)?.status !== status) this.#transitions.set(key, { status, at: now });
      return { status, ...details, lastProbeTime: now, lastTransitionTime: this.#transitions.get(key)?.at };
    };
    const scaleDown = (key: string, candidates: number): object =>
      condition(
        `down ${key}`,
        candidates > 0 ? "CandidatesPresent" : "NoCandidates",
        candidates > 0 ? { candidates } : {},
      );
    const describeGroup = (group: GroupReport): object => ({
      name: group.name,
      health: condition(`health of ${group.name}`, group.unhealthy ? "Unhealthy" : "Healthy", {
        nodeCounts: group.counts,
        cloudProviderTarget: group.target,
        minSize: group.min,
        maxSize: group.max,
      }),
      scaleUp: condition(
        `up of ${group.name}`,
        group.backoff ? "Backoff" : group.isGrowing ? "InProgress" : "NoActivity",
        group.backoff && {
          backoffInfo: { errorCode: group.backoff.code, errorMessage: group.backoff.message },
        },
      ),
      scaleDown: scaleDown(`of ${group.name}`, group.candidates),
    });
    return {
      clusterWide: {
        health: condition("health", unhealthy ? "Unhealthy" : "Healthy", { nodeCounts: counts }),
        scaleUp: condition("up", groups.some(({ isGrowing }) => isGrowing) ? "InProgress" : "NoActivity"),
        scaleDown: scaleDown(
          "",
          groups.reduce((sum, { candidates }) => sum + candidates, 0),
        ),
      },
      nodeGroups: groups.map(describeGroup),
    };
  }
}
