import { Bell, sleepUntil } from "../../time/waiting.ts";
import { AttemptWorker } from "./attempt-worker.ts";
import { type Activity, activitiesOf, advance, isStopping, type RunEvent } from "./machine.ts";
import type { RunPorts } from "./ports.ts";
import type { Run } from "./state.ts";

/** Carries out what the state machine wants of one run, and feeds back what happens. */
export class RunDriver {
  readonly #ports: RunPorts;
  readonly #events: RunEvent[] = [];
  readonly #changed = new Bell();
  readonly #saved = new Bell();
  readonly #active = new Map<string, AbortController>();
  readonly #workers = new Map<string, AttemptWorker>();
  readonly #placing: Promise<void>[] = [];
  #run: Run;
  #failure: { error: unknown } | undefined;

  constructor(run: Run, ports: RunPorts) {
    this.#run = run;
    this.#ports = ports;
  }

  get run(): Run {
    return this.#run;
  }

  cancel(reason: string): void {
    this.#emit({ type: "cancel", reason });
  }

  /** Resolves when the run has ended and left nothing behind. Aborting lets go of it, and its work goes on. */
  async drive(signal?: AbortSignal): Promise<Run> {
    try {
      for (;;) {
        for (let event; (event = this.#events[0]); this.#events.shift()) {
          signal?.throwIfAborted();
          const next = advance(this.#run, event, Date.now());
          await this.#ports.save(next, event);
          this.#run = next;
        }
        this.#saved.ring();
        signal?.throwIfAborted();
        if (this.#failure) throw this.#failure.error;
        this.#reconcile(activitiesOf(this.#run));
        if (this.#active.size === 0) break;
        if (this.#events.length === 0) await this.#changed.wait(signal);
      }
      // A create that was in flight at a cancel must have landed before anyone can sweep up after it.
      await Promise.race([Promise.all(this.#placing), new Bell().wait(signal)]);
      return this.#run;
    } finally {
      this.#reconcile([]);
    }
  }

  #emit(event: RunEvent): void {
    this.#events.push(event);
    this.#changed.ring();
  }

  #reconcile(activities: Activity[]): void {
    const wanted = new Map(activities.map((activity) => [keyOf(activity), activity]));
    for (const [key, controller] of this.#active) {
      if (wanted.has(key)) continue;
      controller.abort();
      this.#active.delete(key);
    }
    for (const [key, activity] of wanted) {
      if (this.#active.has(key)) continue;
      const controller = new AbortController();
      this.#active.set(key, controller);
      const work = this.#perform(activity, controller.signal).catch((error: unknown) => {
        if (controller.signal.aborted) return;
        this.#failure ??= { error };
        this.#changed.ring();
      });
      if (activity.type === "place") this.#placing.push(work);
    }
  }

  async #perform(activity: Activity, signal: AbortSignal): Promise<void> {
    if ("at" in activity) await sleepUntil(activity.at, signal);
    if (activity.type === "awaitTurn") return this.#emit({ type: "due", task: activity.task.name });
    const { task, attempt } = activity;
    const worker =
      this.#workers.get(attempt.id) ??
      new AttemptWorker({
        ports: this.#ports,
        task,
        key: { job: this.#run.job, run: this.#run.id, attempt: attempt.id },
        emit: (event) => this.#emit({ ...event, attempt: attempt.id }),
        saved: async (signal) => {
          while (this.#events.length > 0) await this.#saved.wait(signal);
        },
        current: () => {
          const now =
            this.#run.tasks.flatMap(({ attempts }) => attempts).find(({ id }) => id === attempt.id) ??
            attempt;
          return { attempt: now, stopping: isStopping(this.#run, now) };
        },
      });
    this.#workers.set(attempt.id, worker);
    await worker[activity.type](signal);
  }
}

function keyOf(activity: Activity): string {
  const subject =
    "attempt" in activity ? activity.attempt.id : `${activity.task.attempts.length} ${activity.task.name}`;
  return `${activity.type} ${subject}`;
}
