// The Pods of jobs. Each uses all that it requests, and is never evicted.
import type { FavouredNode } from "../../contracts/demand.ts";
import { remember } from "../../formats/maps.ts";
import { type RunSpec, TICK_MS } from "../scenario/scenario.ts";
import type { Cluster } from "./cluster.ts";
import { type PodKind, runKind, type VirtualPod } from "./pod.ts";

export interface Wait {
  run: RunSpec;
  /** From the creation of its Pod until that had a node. */
  forNodeMs: number;
  hasNode: boolean;
}

export class Runs {
  readonly #cluster: Cluster;
  readonly #kinds = new Map<string, PodKind>();
  readonly #active = new Map<VirtualPod, RunSpec>();
  readonly #ended: Wait[] = [];

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  /** Of all that have been launched. One that has no node yet has waited until now. */
  get waits(): Wait[] {
    return [...this.#ended, ...[...this.#active].map(([pod, run]) => this.#waitOf(pod, run))];
  }

  /** Those that have a node, and since when. */
  get placed(): { run: RunSpec; at: number }[] {
    return [...this.#active].flatMap(([{ host, readyAt }, run]) =>
      host ? { run, at: readyAt - run.startTime } : [],
    );
  }

  launch(run: RunSpec, favoured?: readonly FavouredNode[]): void {
    const kind = remember(this.#kinds, `${run.job} ${run.cpu}`, () => runKind(run.job, run));
    this.#active.set(this.#cluster.create(kind, favoured), run);
  }

  reap(): void {
    for (const [pod, run] of this.#active) {
      if (this.#cluster.now < pod.readyAt + run.durationMs) continue;
      this.#ended.push(this.#waitOf(pod, run));
      this.#active.delete(pod);
      this.#cluster.delete(pod.seen.key);
    }
  }

  /** Gives the mean of the cores in use over this tick. */
  work(): number {
    const { now } = this.#cluster;
    let total = 0;
    for (const [{ host, readyAt }, { cpu, durationMs }] of this.#active) {
      const busyMs = Math.min(now + TICK_MS, readyAt + durationMs) - Math.max(now, readyAt);
      if (!host || busyMs <= 0) continue;
      host.cores += (cpu * busyMs) / TICK_MS;
      total += (cpu * busyMs) / TICK_MS;
    }
    return total;
  }

  #waitOf({ readyAt, seen, host }: VirtualPod, run: RunSpec): Wait {
    const until = Math.min(readyAt - run.startTime, this.#cluster.now);
    return { run, forNodeMs: until - (seen.createdAt ?? 0), hasNode: host !== undefined };
  }
}
