// Usage as a Prometheus that scrapes the kubelets has it.
import { type PrometheusClient, selector, type TimeRange } from "../../clients/prometheus/client.ts";
import { remember } from "../../formats/maps.ts";
import type { Sample, UsageSource } from "./usage.ts";

/** A rate needs two scrapes, and Prometheus scrapes once a minute by default. */
const LEAST_RATE_MS = 120_000;
const STEP_MS = 15_000;

export interface PlacedSample extends Sample {
  node: string;
}

export class Cadvisor implements UsageSource {
  readonly name = "Prometheus";
  readonly #prometheus: PrometheusClient;
  readonly #labels: Record<string, string>;
  readonly #nodeLabel: string;
  #readUntil = 0;

  constructor(prometheus: PrometheusClient, labels: Record<string, string>, nodeLabel: string) {
    this.#prometheus = prometheus;
    this.#labels = labels;
    this.#nodeLabel = nodeLabel;
  }

  async sample(nodes: string[], signal: AbortSignal): Promise<Sample[]> {
    const to = Math.floor((Date.now() - LEAST_RATE_MS / 2) / STEP_MS) * STEP_MS;
    const from = Math.max(this.#readUntil > to ? 0 : this.#readUntil, to - 4 * STEP_MS);
    if (from >= to) return [];
    const samples = await this.between({ from, to, stepMs: STEP_MS }, signal);
    this.#readUntil = to;
    if (nodes.length > 0 && !samples.some(({ node }) => nodes.includes(node)))
      throw new Error(
        `it has no container_cpu_usage_seconds_total with a node's name in the label ${this.#nodeLabel}; have it scrape the kubelets, or set energy.nodeLabel`,
      );
    return samples;
  }

  /** One sample for each step, in order of time. */
  async between({ from, to, stepMs }: TimeRange, signal: AbortSignal): Promise<PlacedSample[]> {
    const [node, rateMs] = [this.#nodeLabel, Math.max(LEAST_RATE_MS, stepMs)];
    const among = (matchers: string): string => selector(this.#labels).replace("{", () => `{${matchers},`);
    const containers = among('container!="",container!="POD",pod!=""');
    const rate = (of: string): string => `rate(container_cpu_usage_seconds_total${of}[${rateMs / 1000}s])`;
    // `max`, not `sum`: a container that is scraped through two endpoints has two series.
    const ofPods = (each: string): string =>
      `sum by (${node}, namespace, pod) (max by (${node}, namespace, pod, container) (${each}))`;
    const queries = [
      // Some installations drop the root cgroup's series.
      [
        "cores",
        `max by (${node}) (${rate(among('id="/"'))}) or sum by (${node}) (${ofPods(rate(containers))})`,
      ],
      ["cores", ofPods(rate(containers))],
      [
        "memoryBytes",
        ofPods(`avg_over_time(container_memory_working_set_bytes${containers}[${rateMs / 1000}s])`),
      ],
    ] as const;
    // A rate looks back, so it is asked for late enough to be centred on its step.
    const shift = (stepMs + rateMs) / 2;
    const range = { from: from + shift, to: to - stepMs + shift, stepMs };
    const samples = new Map<string, PlacedSample>();
    for (const [field, query] of queries) {
      for (const { labels, points } of await this.#prometheus.series(query, range, signal)) {
        const name = labels[node] ?? "";
        const of = labels.pod ? `${labels.namespace}/${labels.pod}` : name;
        for (const [at, value] of points) {
          const span = { from: at - shift, to: at - shift + stepMs };
          remember(samples, `${of} ${name} ${at}`, () => ({ ...span, of, node: name }))[field] = value;
        }
      }
    }
    return [...samples.values()].sort((a, b) => a.from - b.from);
  }
}
