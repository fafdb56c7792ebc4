import { type PrometheusClient, selector, type TimeRange } from "../../clients/prometheus/client.ts";
import type { Finding } from "../../contracts/env-runner.ts";
import type { Usage } from "../../contracts/usage.ts";
import { errorText } from "../../formats/thrown.ts";
import { MOST_SAMPLES, SampleSeries } from "../usage/sample-series.ts";
import { CONTAINER } from "./names.ts";
import { epochMs, type PodView } from "./pod-view.ts";
import type { UsageSource, UsageTrace } from "./usage-source.ts";

const MEMORY = "container_memory_working_set_bytes";
const CPU = "container_cpu_usage_seconds_total";
const SHORTEST_STEP_MS = 5000;

/** Reads an attempt's series after the fact, so it has no hole where Ebbtide was down. */
export class PrometheusUsage implements UsageSource {
  readonly #prometheus: PrometheusClient;
  readonly #labels: Record<string, string>;

  constructor(prometheus: PrometheusClient, labels: Record<string, string>) {
    this.#prometheus = prometheus;
    this.#labels = labels;
  }

  trace({ namespace, name }: { namespace: string; name: string }): UsageTrace {
    const labels = selector({ ...this.#labels, namespace, pod: name, container: CONTAINER });
    return {
      complete: (totals, pod) =>
        this.#complete(totals, labels, rangeOf(pod)).catch((error: unknown) => ({
          ...totals,
          problem: `Prometheus gave no usage: ${errorText(error)}`,
        })),
    };
  }

  async diagnose(): Promise<Finding> {
    const now = Date.now();
    try {
      const found = await this.#prometheus.range(`count(${MEMORY}${selector(this.#labels)})`, {
        from: now,
        to: now,
        stepMs: 1000,
      });
      if (found.size > 0) return { level: "ok", message: "Prometheus has container usage" };
      return {
        level: "warning",
        message: `Prometheus has no ${MEMORY}`,
        remedy: "have it scrape the kubelets' /metrics/cadvisor",
      };
    } catch (error) {
      return {
        level: "warning",
        message: `Prometheus gives no usage: ${errorText(error)}`,
        remedy: "check prometheus.url",
      };
    }
  }

  async close(): Promise<void> {
    await this.#prometheus.close();
  }

  async #complete(totals: Usage, labels: string, range: TimeRange | undefined): Promise<Usage> {
    if (!range) return totals;
    // `max`, not `sum`: a container that is scraped through two endpoints has two series.
    const [memory, cores] = await Promise.all([
      this.#prometheus.range(`max(${MEMORY}${labels})`, range),
      this.#prometheus.range(`max(irate(${CPU}${labels}[5m]))`, range),
    ]);
    const series = new SampleSeries();
    for (const at of [...new Set([...memory.keys(), ...cores.keys()])].sort((a, b) => a - b)) {
      series.add({ at, cores: cores.get(at), memoryBytes: memory.get(at) });
    }
    return series.complete(totals, "prometheus");
  }
}

function rangeOf(pod: PodView | undefined): TimeRange | undefined {
  const { running, terminated } = pod?.job?.state ?? {};
  const [from, to] = [
    epochMs((running ?? terminated)?.startedAt),
    epochMs(terminated?.finishedAt) || Date.now(),
  ];
  if (!(from > 0 && to > from)) return undefined;
  const stepMs = Math.max(SHORTEST_STEP_MS, Math.ceil((to - from) / (MOST_SAMPLES - 1) / 1000) * 1000);
  // Counted back from the end, which is when a short attempt is most likely to have been scraped.
  return { from: from + ((to - from) % stepMs), to, stepMs };
}
