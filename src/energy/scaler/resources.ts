// The EnergyScaler custom resource.
import type { KubernetesObject } from "@kubernetes/client-node";
import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { statusOf } from "../../clients/kubernetes/errors.ts";
import { listObjects } from "../../clients/kubernetes/watch.ts";
import { digestOf } from "../../formats/digest.ts";
import { formatTime } from "../../formats/time.ts";
import type { Remark } from "./controller.ts";

export const GROUP = "energy.ebbtide";
const RESOURCE_API = `/apis/${GROUP}/v1alpha1`;
const CLASS_LABEL = "ebbtide/class";

export interface Condition extends Remark {
  type: "Ready" | "Forecasting" | "Acting";
  status: "True" | "False";
}

export interface Status {
  recommendedReplicas?: number;
  currentReplicas?: number;
  conditions: Condition[];
}

export interface Resource extends KubernetesObject {
  spec?: Record<string, unknown>;
  status?: { conditions?: (Condition & { lastTransitionTime?: string })[] };
}

/** A cluster without the definition has none. */
export async function listResources(
  client: KubernetesClient,
  className: string | undefined,
  signal?: AbortSignal,
): Promise<Resource[]> {
  const labelSelector = className ? `${CLASS_LABEL}=${className}` : `!${CLASS_LABEL}`;
  try {
    return (await listObjects<Resource>(client, `${RESOURCE_API}/energyscalers`, { labelSelector }, signal))
      .items;
  } catch (error) {
    if (statusOf(error) === 404) return [];
    // Rights are checked before existence, but anyone may ask what exists.
    if (statusOf(error) === 403 && !(await isDefined(client))) return [];
    throw error;
  }
}

export async function isDefined(client: KubernetesClient): Promise<boolean> {
  return await client.readText(RESOURCE_API, {}).then(
    () => true,
    (error: unknown) => statusOf(error) !== 404,
  );
}

/** `undefined` where the resource says all this already. */
export function withStatus(resource: Resource, status: Status, now: number): Resource | undefined {
  const conditions = status.conditions.map((condition) => ({
    ...condition,
    message: condition.message.slice(0, 2000),
    lastTransitionTime:
      resource.status?.conditions?.find(
        (old) => old.type === condition.type && old.status === condition.status,
      )?.lastTransitionTime ?? formatTime(now - (now % 1000)),
  }));
  const next = { ...status, conditions, observedGeneration: resource.metadata?.generation };
  return digestOf(next) === digestOf(resource.status ?? {}) ? undefined : { ...resource, status: next };
}

export async function writeStatus(client: KubernetesClient, body: Resource): Promise<void> {
  const { namespace, name } = body.metadata ?? {};
  await client.request("PUT", `${RESOURCE_API}/namespaces/${namespace}/energyscalers/${name}/status`, {
    body,
  });
}
