import { LRUCache } from "lru-cache";
import { corePath, type KubernetesClient } from "../../clients/kubernetes/client.ts";
import { sleep } from "../../time/waiting.ts";
import type { Note } from "../controller/observation.ts";
import type { Settings } from "../settings.ts";
import type { Snapshot } from "../snapshot/snapshot.ts";

const REPEAT_AFTER_MS = 15 * 60_000;
const PAUSE_MS = 50;
const MOST_WAITING = 1000;
const LONGEST_MESSAGE = 1000;
const WARNINGS: Note["event"][] = [
  "FailedToScaleUpGroup",
  "ScaleUpTimedOut",
  "ScaleDownFailed",
  "ClusterUnhealthy",
];

/** Writes events slowly and once each, so that a burst of Pods does not become a burst on the API server. */
export class Events {
  readonly #client: KubernetesClient;
  readonly #settings: Settings;
  readonly #onError: (error: unknown) => void;
  readonly #recent = new LRUCache<string, true>({ max: 20_000, ttl: REPEAT_AFTER_MS });
  readonly #waiting: { metadata: { namespace: string } }[] = [];
  #isWriting = false;

  constructor(client: KubernetesClient, settings: Settings, onError: (error: unknown) => void) {
    this.#client = client;
    this.#settings = settings;
    this.#onError = onError;
  }

  add({ event, message, pod, node, tally }: Note, snapshot: Snapshot, signal: AbortSignal): void {
    const uid = pod === undefined ? snapshot.nodes.get(node ?? "")?.uid : snapshot.pods.get(pod)?.uid;
    const key = `${event} ${uid} ${message}`;
    if ((!tally && this.#recent.has(key)) || (pod !== undefined && this.#waiting.length >= MOST_WAITING))
      return;
    this.#recent.set(key, true);
    const [podNamespace, podName] = pod?.split("/") ?? [];
    const { namespace: home, statusConfigMapName } = this.#settings;
    const involvedObject = podName
      ? { kind: "Pod", namespace: podNamespace, name: podName }
      : node
        ? { kind: "Node", name: node }
        : { kind: "ConfigMap", namespace: home, name: statusConfigMapName };
    const now = new Date().toISOString();
    const body = {
      metadata: {
        namespace: involvedObject.namespace ?? "default",
        generateName: `${involvedObject.name.slice(0, 50)}-`,
      },
      involvedObject: { apiVersion: "v1", ...involvedObject, uid },
      reason: event,
      message: message.slice(0, LONGEST_MESSAGE),
      type: WARNINGS.includes(event) ? "Warning" : "Normal",
      source: { component: "cluster-autoscaler" },
      firstTimestamp: now,
      lastTimestamp: now,
      count: 1,
    };
    if (pod === undefined) this.#waiting.unshift(body);
    else this.#waiting.push(body);
    if (!this.#isWriting) void this.#write(signal);
  }

  async #write(signal: AbortSignal): Promise<void> {
    this.#isWriting = true;
    for (let body = this.#waiting.shift(); body && !signal.aborted; body = this.#waiting.shift()) {
      await this.#client
        .request("POST", corePath(body.metadata.namespace, "events"), { body, signal })
        .catch((error: unknown) => {
          if (!signal.aborted) this.#onError(error);
        });
      await sleep(PAUSE_MS);
    }
    this.#isWriting = false;
  }
}
