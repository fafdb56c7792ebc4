// Keeps the timetable of the jobs' Pods up to date for the autoscalers, and decides how long held runs wait.
import { setImmediate as nextTurn } from "node:timers/promises";
import type { Report } from "../capacity/controller/report.ts";
import type { Snapshot } from "../capacity/snapshot/snapshot.ts";
import type { ExpectedDemand } from "../contracts/demand.ts";
import { groupBy, remember } from "../formats/maps.ts";
import { changeHolds, type Hold, readHolds } from "../jobs/queue/holds.ts";
import type { Store } from "../store/store.ts";
import { FreeRoom } from "./free-room.ts";
import { handOver } from "./handover.ts";
import { demandOfJobs } from "./job-demand.ts";
import type { KnownRun, KnownWork } from "./known-work.ts";
import { type Stay, timetableOf } from "./timetable.ts";
import { clusterOf, type Prospects, Windows } from "./windows.ts";

/** A server that cannot see a cluster's nodes leaves a new hold so long to one that can. */
const DEFERENCE_MS = 5000;
const CHOICES_PER_TURN = 50;

/** A cluster whose autoscaler acts. */
export interface Sight {
  /** Absent while another server is in charge of it, or none. */
  view?: { report: Report; snapshot: Snapshot };
  /** What is expected there apart from jobs. */
  otherDemand(): ExpectedDemand[];
}

export interface Surroundings extends Prospects {
  store: Store;
  work: Pick<KnownWork, "read" | "isBehind">;
  installation: string;
  hasAutoscalers: boolean;
  sightOf(cluster: string): Sight | undefined;
  onRelease(): void;
  onError: (error: unknown) => void;
}

export class LookAhead {
  readonly #in: Surroundings;
  /** They stay as they are while the database is away. */
  #stays = new Map<string | undefined, Stay[]>();
  #firstSeen = new Map<string, number>();

  constructor(surroundings: Surroundings) {
    this.#in = surroundings;
  }

  demandOn(cluster: string, { pods }: Snapshot, except?: Pick<Set<string>, "has">): ExpectedDemand[] {
    const stays = this.#stays.get(cluster)?.filter(({ run = "" }) => !except?.has(run)) ?? [];
    if (stays.length === 0) return [];
    const { installation } = this.#in;
    const { coming, present } = handOver(stays, pods.values(), { installation, now: Date.now() });
    return demandOfJobs(coming, present);
  }

  /** True where another pass should follow at once. */
  async pass(): Promise<boolean> {
    const { store, work, hasAutoscalers, onError } = this.#in;
    if (!hasAutoscalers && (await readHolds(store.sql)).size === 0) return false;
    const now = Date.now();
    const runs = await work.read(now, !hasAutoscalers);
    // After the runs, or a new one would seem to have no hold.
    const holds = await readHolds(store.sql);
    const windows = new Windows(this.#in, now, onError);
    if (hasAutoscalers) {
      const timed = await this.#timed(runs, holds, windows);
      this.#stays = groupBy(timetableOf(timed, now), ({ cluster }) => cluster);
    }
    const { changed, ended } = await this.#review(runs, holds, windows);
    if (changed.length + ended.length === 0) return work.isBehind;
    await store.write((transaction) => changeHolds(transaction, changed, ended));
    this.#in.onRelease();
    return work.isBehind || ended.length > 0;
  }

  /** Each at the time for which a node should be ready, if none is on by then. */
  async #timed(runs: KnownRun[], holds: Map<string, Hold>, windows: Windows): Promise<KnownRun[]> {
    const timed: KnownRun[] = [];
    for (const [index, run] of runs.entries()) {
      const hold = holds.get(run.id ?? "");
      if (hold?.waits_for === null && hold.ends_at > run.at) continue;
      if (run.id !== undefined || !run.window) {
        timed.push(hold ? { ...run, at: hold.ends_at } : run);
        continue;
      }
      if (index % CHOICES_PER_TURN === 0) await nextTurn();
      const sight = this.#sightFor(run);
      // An autoscaler's first pass must not find a reason to start a node that its second would not.
      const wait = await windows.waitOf(run, { wakeMs: sight && (leadOf(sight) ?? 0) });
      timed.push({ ...run, at: wait?.until ?? run.at });
    }
    return timed;
  }

  async #review(
    runs: KnownRun[],
    holds: Map<string, Hold>,
    windows: Windows,
  ): Promise<{ changed: Hold[]; ended: string[] }> {
    const now = Date.now();
    const changed: Hold[] = [];
    const ended = [...holds.values()].filter(({ ends_at }) => ends_at <= now).map(({ run }) => run);
    const rooms = new Map<string, FreeRoom>();
    this.#firstSeen = new Map([...holds.keys()].map((run) => [run, this.#firstSeen.get(run) ?? now]));
    for (const [index, run] of runs.entries()) {
      const hold = holds.get(run.id ?? "");
      if (!hold || hold.ends_at <= now || !run.window) continue;
      if (index % CHOICES_PER_TURN === 0) await nextTurn();
      const isWaiting = hold.waits_for !== null;
      const sight = this.#sightFor(run);
      const isNew = now - (this.#firstSeen.get(hold.run) ?? now) < DEFERENCE_MS;
      if (sight && !sight.view && (isWaiting || isNew)) continue;

      let wait = await windows.waitOf(run, { isWaiting, wakeMs: leadOf(sight) });
      if (sight?.view && (!wait || wait.for === "node")) {
        const { report, snapshot } = sight.view;
        const cluster = clusterOf(run) ?? "";
        const room = remember(rooms, cluster, () => {
          const demand = [...sight.otherDemand(), ...this.demandOn(cluster, snapshot, holds)];
          const due = demand.filter(({ from = now }) => from <= now + (leadOf(sight) ?? 0));
          return new FreeRoom(report, snapshot, due);
        });
        const first = run.tasks.filter((task) => task.cluster === cluster && task.afterMs === 0);
        if (room.take(first.flatMap(({ pod }) => pod ?? []))) wait = undefined;
      }
      if (!wait) ended.push(hold.run);
      else if (wait.until !== hold.ends_at || wait.for !== hold.waits_for)
        changed.push({ ...hold, ends_at: wait.until, waits_for: wait.for });
    }
    return { changed, ended };
  }

  #sightFor(run: KnownRun): Sight | undefined {
    const cluster = clusterOf(run);
    return cluster === undefined ? undefined : this.#in.sightOf(cluster);
  }
}

function leadOf(sight: Sight | undefined): number | undefined {
  const groups = sight?.view?.report.groups ?? [];
  return groups.length > 0 ? Math.max(...groups.map(({ leadMs }) => leadMs)) : undefined;
}
