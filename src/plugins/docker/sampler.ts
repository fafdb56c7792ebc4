import type { Engine } from "../../clients/docker/engine.ts";
import type { Usage } from "../../contracts/usage.ts";
import { SampleSeries } from "../usage/sample-series.ts";

const [SOONEST_MS, LATEST_MS] = [1000, 10_000];

interface Stats {
  cpu_stats?: { cpu_usage?: { total_usage?: number } };
  /** The last two are of cgroup v1 and v2. */
  memory_stats?: {
    usage?: number;
    max_usage?: number;
    stats?: { total_inactive_file?: number; inactive_file?: number };
  };
}

/** Samples a running container, often at first and then less so. */
export class Sampler {
  readonly #engine: Engine;
  readonly #series = new SampleSeries();
  #before: { at: number; cpuNs: number } | undefined;
  #pauseMs = SOONEST_MS;
  #dueAt: number | undefined;

  constructor(engine: Engine) {
    this.#engine = engine;
  }

  /** Gives when to call again. A sample that fails is only missing. */
  sampleIfDue(container: string, signal: AbortSignal): number {
    if (Date.now() >= (this.#dueAt ??= Date.now() + SOONEST_MS)) {
      this.#dueAt = Date.now() + this.#pauseMs;
      this.#pauseMs = Math.min(this.#pauseMs * 1.5, LATEST_MS);
      this.#sample(container, signal).catch(() => undefined);
    }
    return this.#dueAt;
  }

  complete(totals: Usage): Usage {
    return this.#series.complete(totals, "docker");
  }

  async #sample(container: string, signal: AbortSignal): Promise<void> {
    const query = { stream: false, "one-shot": true };
    const { cpu_stats, memory_stats: memory } = await this.#engine.ask<Stats>(
      "GET",
      `/containers/${container}/stats`,
      { query, signal },
    );
    const [at, cpuNs, before] = [Date.now(), cpu_stats?.cpu_usage?.total_usage, this.#before];
    // A container that has just ended reports zeros.
    if (!cpuNs || at <= (before?.at ?? 0)) return;
    this.#before = { at, cpuNs };
    const reclaimable = memory?.stats?.total_inactive_file ?? memory?.stats?.inactive_file ?? 0;
    const memoryBytes = memory?.usage ? Math.max(0, memory.usage - reclaimable) : undefined;
    const cores = before && Math.max(0, cpuNs - before.cpuNs) / 1e6 / (at - before.at);
    this.#series.add({ at, cores, memoryBytes }, memory?.max_usage || memoryBytes);
  }
}
