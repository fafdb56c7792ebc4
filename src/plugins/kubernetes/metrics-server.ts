import type { PodMetricsList } from "@kubernetes/client-node";
import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import type { Finding } from "../../contracts/env-runner.ts";
import { parseQuantity } from "../../formats/quantity.ts";
import { errorText } from "../../formats/thrown.ts";
import { SampleSeries } from "../usage/sample-series.ts";
import { CONTAINER } from "./names.ts";
import type { UsageSource, UsageTrace } from "./usage-source.ts";

// It refreshes every 15 s at best. Asking three times as often misses none of its readings.
const POLL_MS = 5000;

/** Metrics Server keeps no history, so it is polled: once for all Pods of a namespace. */
export class MetricsServer implements UsageSource {
  readonly #client: KubernetesClient;
  readonly #labelSelector: string;
  readonly #polls = new Map<string, { at: number; answer: Promise<PodMetricsList> }>();

  constructor(client: KubernetesClient, labelSelector: string) {
    this.#client = client;
    this.#labelSelector = labelSelector;
  }

  trace({ namespace, name }: { namespace: string; name: string }): UsageTrace {
    const series = new SampleSeries();
    let [latestAt, problem, taken] = [
      0,
      undefined as string | undefined,
      undefined as Promise<PodMetricsList> | undefined,
    ];
    const take = ({ items }: PodMetricsList): void => {
      problem = undefined;
      const reading = items.find(({ metadata }) => metadata.name === name);
      const usage = reading?.containers.find((container) => container.name === CONTAINER)?.usage;
      if (!reading || !usage || Date.parse(reading.timestamp) <= latestAt) return;
      latestAt = Date.parse(reading.timestamp);
      series.add({ at: latestAt, cores: parseQuantity(usage.cpu), memoryBytes: parseQuantity(usage.memory) });
    };
    return {
      sampleIfDue: () => {
        const answer = this.#poll(namespace);
        if (answer === taken) return;
        (taken = answer).then(take).catch((error: unknown) => {
          problem = `Metrics Server gave no usage: ${errorText(error)}`;
        });
      },
      complete: async (totals) => ({ ...series.complete(totals, "metrics-server"), problem }),
    };
  }

  async diagnose(namespace: string): Promise<Finding> {
    return await this.#poll(namespace).then(
      (): Finding => ({ level: "ok", message: "Metrics Server answers" }),
      (error: unknown): Finding => ({
        level: "warning",
        message: `Metrics Server gives no usage: ${errorText(error)}`,
        remedy: "install it, and grant list on pods.metrics.k8s.io",
      }),
    );
  }

  #poll(namespace: string): Promise<PodMetricsList> {
    const last = this.#polls.get(namespace);
    if (last && Date.now() - last.at < POLL_MS) return last.answer;
    const path = `/apis/metrics.k8s.io/v1beta1/namespaces/${encodeURIComponent(namespace)}/pods`;
    const answer = this.#client.request<PodMetricsList>("GET", path, {
      query: { labelSelector: this.#labelSelector },
    });
    this.#polls.set(namespace, { at: Date.now(), answer });
    return answer;
  }
}
