// History has no sizes, so the nodes, Pods and HPAs of a scenario are those of today.
import type { V1Node, V1Pod } from "@kubernetes/client-node";
import { LIVE_PODS } from "../../../capacity/driver/view.ts";
import { requestsOf } from "../../../capacity/snapshot/pod-requests.ts";
import type { PodObject } from "../../../capacity/snapshot/pod-schema.ts";
import { type Resources, resourcesOf } from "../../../capacity/snapshot/resources.ts";
import { listObjects } from "../../../clients/kubernetes/watch.ts";
import type { ClusterSetup } from "../../../energy/cluster/cluster.ts";
import { type Machine, type PodFacts, readNode, readPod } from "../../../energy/cluster/objects.ts";
import { type LiveHpa, listHpas } from "../../../energy/scaler/objects.ts";
import { errorText } from "../../../formats/thrown.ts";

export interface Present {
  nodes: (Machine & { room: Resources })[];
  /** Without those of jobs, and those that each node has for itself. */
  pods: (PodFacts & { requests: Resources })[];
  hpas: LiveHpa[];
}

export async function readPresent(setup: ClusterSetup, notes: string[]): Promise<Present> {
  const now = Date.now();
  const client = await setup.connect();
  try {
    const nodes = await listObjects(client, "/api/v1/nodes", {}, undefined, (node: V1Node) => ({
      ...readNode(node, now),
      room: resourcesOf(node.status?.allocatable),
    }));
    const pods = await listObjects(
      client,
      "/api/v1/pods",
      { fieldSelector: LIVE_PODS },
      undefined,
      (pod: V1Pod) => {
        const facts = readPod(pod, setup, now);
        const isResident = pod.metadata?.ownerReferences?.some(
          ({ kind }) => kind === "DaemonSet" || kind === "Node",
        );
        return facts?.part === "service" && !isResident
          ? [{ ...facts, requests: requestsOf(pod as PodObject) }]
          : [];
      },
    );
    const hpas = await listHpas(client, `${setup.installation}/${setup.environment}`).catch(
      (error: unknown) => {
        notes.push(`the HPAs cannot be read, so each service keeps its replicas: ${errorText(error)}`);
        return [];
      },
    );
    return { nodes: nodes.items.filter(({ allocatable }) => allocatable > 0), pods: pods.items.flat(), hpas };
  } finally {
    await client.close();
  }
}
