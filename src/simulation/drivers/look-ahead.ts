// Tells the autoscaler of scheduled runs before their time, and holds runs in their window. Arrivals come unannounced.
import type { Report } from "../../capacity/controller/report.ts";
import type { ExpectedDemand, Footprint } from "../../contracts/demand.ts";
import { FreeRoom } from "../../coordination/free-room.ts";
import { demandOfJobs } from "../../coordination/job-demand.ts";
import { chooseWait, type Leeway, type Wait } from "../../coordination/start-time.ts";
import { HORIZON_MS, type Stay } from "../../coordination/timetable.ts";
import type { Cluster } from "../cluster/cluster.ts";
import type { Runs } from "../cluster/runs.ts";
import { type RunSpec, type Scenario, TICK_MS } from "../scenario/scenario.ts";

const REVIEW_MS = 60_000;

interface Plan {
  run: RunSpec;
  wait: Wait | undefined;
  isWaiting: boolean;
}

export class LookAheadDriver {
  readonly #cluster: Cluster;
  readonly #runs: Runs;
  readonly #scheduled: RunSpec[];
  readonly #rates: Leeway["rates"];
  /** Of those within the horizon that have no Pod yet. */
  readonly #plans = new Set<Plan>();
  #next = 0;

  constructor(scenario: Scenario, cluster: Cluster, runs: Runs) {
    const { start, price, carbon } = scenario;
    const tickOf = (time: number): number => Math.floor((time - start) / TICK_MS);
    [this.#cluster, this.#runs] = [cluster, runs];
    this.#scheduled = scenario.runs.filter(isScheduled);
    this.#rates = [
      { aim: "cheapest", at: (time) => price[tickOf(time)] },
      { aim: "cleanest", at: (time) => carbon[tickOf(time)] },
    ];
  }

  get demand(): ExpectedDemand[] {
    return this.#demandOf([...this.#plans]);
  }

  /** Launches the scheduled runs whose time has come. */
  tick(report: Report | undefined, otherDemand: () => ExpectedDemand[]): void {
    const { now, snapshot } = this.#cluster;
    const wakeMs = report?.groups[0]?.leadMs ?? 0;
    for (let run; (run = this.#scheduled[this.#next]) && run.dueAt <= now + HORIZON_MS; this.#next++)
      this.#plans.add({ run, wait: this.#waitOf(run, { wakeMs }), isWaiting: false });

    let room: FreeRoom | undefined;
    const promised = (): ExpectedDemand[] =>
      [...otherDemand(), ...this.#demandOf([...this.#plans].filter((one) => one.run.dueAt > now))].filter(
        ({ from = now }) => from <= now + wakeMs,
      );
    const takeRoom = (run: RunSpec): boolean => {
      if (!report) return false;
      room ??= new FreeRoom(report, snapshot, promised());
      return room.take([footprintOf(run)]);
    };
    for (const plan of this.#plans) {
      const { run, isWaiting } = plan;
      if (run.dueAt > now) break;
      if (timeFor(plan) > now && (!isWaiting || now % REVIEW_MS < TICK_MS)) {
        const wait = this.#waitOf(run, { wakeMs, isWaiting });
        Object.assign(plan, {
          wait: wait?.for === "node" && takeRoom(run) ? undefined : wait,
          isWaiting: true,
        });
      }
      if (timeFor(plan) > now) continue;
      this.#plans.delete(plan);
      this.#runs.launch(run, report?.favoured);
    }
  }

  #waitOf(
    { dueAt, windowMs = 0, durationMs }: RunSpec,
    state: Pick<Leeway, "wakeMs" | "isWaiting">,
  ): Wait | undefined {
    const now = Math.max(dueAt, this.#cluster.now);
    return chooseWait({ now, latest: dueAt + windowMs, durationMs, rates: this.#rates, ...state });
  }

  #demandOf(plans: readonly Plan[]): ExpectedDemand[] {
    const coming = plans
      .map((plan) => stayOf(plan.run, timeFor(plan)))
      .filter(({ from }) => from <= this.#cluster.now + HORIZON_MS)
      .sort((a, b) => a.from - b.from);
    if (coming.length === 0) return [];
    // How long an arrival will take is not known.
    const present = this.#runs.placed.flatMap(({ run, at }) => (isScheduled(run) ? stayOf(run, at) : []));
    return demandOfJobs(coming, present);
  }
}

export function isScheduled({ windowMs }: RunSpec): boolean {
  return windowMs !== undefined;
}

function timeFor({ run, wait }: Plan): number {
  return wait?.until ?? run.dueAt;
}

function footprintOf({ cpu, memory }: RunSpec): Footprint {
  return { requests: { cpu, memory } };
}

function stayOf(run: RunSpec, from: number): Stay {
  const { job, startTime, durationMs } = run;
  return {
    job,
    run: undefined,
    task: job,
    pod: footprintOf(run),
    from,
    until: from + startTime + durationMs,
  };
}
