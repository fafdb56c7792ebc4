import pLimit from "p-limit";
import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import type { Sample, UsageSource } from "./usage.ts";

const AT_ONCE = 32;
const ANSWER_MS = 5000;
const LINE =
  /^(?:node|pod)_(cpu_usage_seconds_total|memory_working_set_bytes)(?:\{namespace="([^"]*)",pod="([^"]*)"\})? (\S+) (\d+)$/gm;

interface Reading {
  at: number;
  cpuSeconds?: number;
  memoryBytes?: number;
}

/** Reads the kubelets' own counters through the API server, as Metrics Server would. */
export class Kubelets implements UsageSource {
  readonly name = "the kubelets";
  readonly #client: KubernetesClient;
  #last = new Map<string, Map<string, Reading>>();

  constructor(client: KubernetesClient) {
    this.#client = client;
  }

  async sample(nodes: string[], signal: AbortSignal): Promise<Sample[]> {
    const limit = pLimit(AT_ONCE);
    this.#last = new Map([...this.#last].filter(([node]) => nodes.includes(node)));
    const answers = await Promise.allSettled(
      nodes.map((node) => limit(() => this.#sampleNode(node, signal))),
    );
    if (answers[0]?.status === "rejected" && answers.every(({ status }) => status === "rejected"))
      throw answers[0].reason;
    return answers.flatMap((answer) => (answer.status === "fulfilled" ? answer.value : []));
  }

  async #sampleNode(node: string, signal: AbortSignal): Promise<Sample[]> {
    const path = `/api/v1/nodes/${encodeURIComponent(node)}/proxy/metrics/resource`;
    const readings = new Map<string, Reading>();
    const text = await this.#client.readText(path, { signal, timeoutMs: ANSWER_MS });
    for (const [, what, namespace, pod, value, at] of text.matchAll(LINE)) {
      const of = pod === undefined ? node : `${namespace}/${pod}`;
      const field = what === "cpu_usage_seconds_total" ? "cpuSeconds" : "memoryBytes";
      readings.set(of, { at: Number(at), ...readings.get(of), [field]: Number(value) });
    }
    const before = this.#last.get(node);
    this.#last.set(node, readings);
    return [...readings].flatMap(([of, { at, cpuSeconds = NaN, memoryBytes }]) => {
      const last = before?.get(of);
      if (!last || at <= last.at) return [];
      const cores = (cpuSeconds - (last.cpuSeconds ?? NaN)) / ((at - last.at) / 1000);
      // The counter begins again after a reboot.
      return { of, from: last.at, to: at, cores: cores >= 0 ? cores : undefined, memoryBytes };
    });
  }
}
