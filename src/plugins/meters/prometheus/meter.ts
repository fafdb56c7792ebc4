import { type PrometheusClient, selector, type TimeRange } from "../../../clients/prometheus/client.ts";
import type { Meter, MeterReading } from "../../../contracts/meter.ts";
import { readingOf } from "../values.ts";
import type { Options } from "./options.ts";

// Keeps the answer for 1,000 nodes within the client's limit.
const STEPS_AT_ONCE = 1000;

type Labels = Record<string, string>;
type Past = MeterReading & { at: number };

export class PrometheusMeter implements Meter {
  readonly #prometheus: PrometheusClient;
  readonly #options: Options;

  constructor(prometheus: PrometheusClient, options: Options) {
    this.#prometheus = prometheus;
    this.#options = options;
  }

  async read(signal: AbortSignal): Promise<MeterReading[]> {
    const samples = await this.#prometheus.instant(this.#options.query, { signal });
    if (samples.length === 0) throw new Error("the query gives nothing, or only NaN");
    return [...this.#byNode(samples)].map(([node, group]) => {
      const [only, another] = group;
      if (!only || another) throw this.#ambiguity(node, group);
      return this.#reading(node, only.value);
    });
  }

  async history({ from, to, stepMs }: TimeRange, signal: AbortSignal): Promise<Past[]> {
    const readings: Past[] = [];
    let ambiguity: Error | undefined;
    for (let start = from; start < to; start += STEPS_AT_ONCE * stepMs) {
      const range = { from: start, to: Math.min(to, start + STEPS_AT_ONCE * stepMs) - 1, stepMs };
      const series = await this.#prometheus.series(this.#options.query, range, signal);
      for (const [node, group] of this.#byNode(series)) {
        // An exporter that was replaced has two series, which may overlap for some minutes. That is only a gap.
        const values = new Map<number, number | undefined>();
        for (const [at, value] of group.flatMap(({ points }) => points))
          values.set(at, values.has(at) ? undefined : value);
        for (const [at, value] of values) {
          if (value === undefined) ambiguity ??= this.#ambiguity(node, group);
          else readings.push({ at, ...this.#reading(node, value) });
        }
      }
    }
    if (ambiguity && readings.length === 0) throw ambiguity;
    return readings.sort((a, b) => a.at - b.at);
  }

  async close(): Promise<void> {
    await this.#prometheus.close();
  }

  /** Without `nodeLabel`, all are under "". With it, those that name no node are left out. */
  #byNode<T extends { labels: Labels }>(series: T[]): Map<string, T[]> {
    const { nodeLabel, nodePattern } = this.#options;
    const groups = new Map<string, T[]>();
    for (const one of series) {
      const node = nodeLabel ? this.#nodeIn(one.labels[nodeLabel] ?? "") : "";
      const group = groups.get(node) ?? [];
      group.push(one);
      if (node || !nodeLabel) groups.set(node, group);
    }
    if (groups.size > 0 || !series[0]) return groups;
    const fitting = nodePattern ? " that matches `nodePattern`" : "";
    throw new Error(
      `no series has a label ${nodeLabel}${fitting}; the first is ${selector(series[0].labels)}`,
    );
  }

  #nodeIn(label: string): string {
    const { nodePattern, nodeReplacement } = this.#options;
    // No node's name holds a colon, and `instance` mostly ends in a port.
    const value = label.replace(/^([^:]*):\d+$/, "$1");
    if (!nodePattern) return value;
    const match = nodePattern.exec(value) ?? nodePattern.exec(label);
    if (!match) return "";
    return nodeReplacement ? match.input.replace(nodePattern, nodeReplacement) : (match[1] ?? match[0]);
  }

  #reading(node: string, value: number): MeterReading {
    return { ...(node && { node }), ...readingOf(value * this.#options.scale, this.#options.counter) };
  }

  #ambiguity(node: string, group: { labels: Labels }[]): Error {
    const { nodeLabel } = this.#options;
    const examples = group.slice(0, 2).map(({ labels }) => selector(labels));
    const remedy = nodeLabel
      ? `narrow it, or add them up with sum by (${nodeLabel}) (...)`
      : "narrow it, add them up with sum(...), or set `nodeLabel` to the label that names the node";
    return new Error(
      `the query gives ${group.length} series${node && ` for ${node}`}, such as ${examples.join(" and ")}; ${remedy}`,
    );
  }
}
