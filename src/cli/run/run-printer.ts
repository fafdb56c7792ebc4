import type { LogKey } from "../../contracts/log.ts";
import type { LogBatch } from "../../contracts/log-entry.ts";
import type { Job } from "../../jobs/file/job.ts";
import { isServiceLog, positionOf, serviceLogId } from "../../jobs/run/id.ts";
import { definitionOf, newlyEnded, type Run, type TaskChange } from "../../jobs/run/state.ts";
import { attemptStanding } from "../../jobs/run/status.ts";
import { stepsOf } from "../../jobs/run/task-plan.ts";
import { factsOf } from "../../jobs/run/upstream.ts";
import type { LogPrinter } from "./log-printer.ts";
import { ServiceTails } from "./service-logs.ts";

const NEWLINE = 10;
// A line is held until it is whole, so that tasks do not mix. A longer one is broken.
const LONGEST_LINE = 2 ** 20;

/** Prints a run's logs in place of storing them: the steps' output to one stream, and all else to stderr. */
export class RunPrinter {
  readonly #printer: LogPrinter;
  readonly #run: () => Run;
  readonly #job: Job;
  readonly #services = new ServiceTails();
  readonly #unfinished = new Map<string, Buffer>();

  constructor(printer: LogPrinter, job: Job, run: () => Run) {
    this.#printer = printer;
    this.#run = run;
    this.#job = job;
  }

  async append(key: LogKey, { entries }: LogBatch): Promise<void> {
    if (isServiceLog(key.attempt)) return this.#services.append(key.attempt, { entries });
    const task = this.#run().tasks[positionOf(key.attempt)];
    const note = (text: string): void => this.#printer.note(`${this.#labelOf(key)}${text}`);
    for (const entry of entries) {
      if (entry.type === "output") await this.#write(key, entry.data);
      else if (entry.type === "stepEnd" || entry.type === "gap") await this.finish(key);
      if (entry.type === "warning") note(`warning: ${entry.message}`);
      if (entry.type === "gap") note(`gap in the log: ${entry.reason}`);
      if (entry.type !== "stepStart" || !task) continue;
      const count = stepsOf(this.#job, definitionOf(this.#job, task), factsOf(this.#run(), task)).length;
      const step = task.attempts.at(-1)?.steps.find(({ index }) => index === entry.step);
      if (count > 1) note(`step ${entry.step + 1}/${count}: ${step?.name}`);
    }
  }

  /** A service's last words often say why its attempt has failed. */
  showServices(change: TaskChange): void {
    const { name, services = [] } = change.task;
    for (const attempt of newlyEnded(change)) {
      for (const service of services) {
        const lines = this.#services.take(serviceLogId(attempt.id, service));
        if (attemptStanding(attempt).status !== "failed") continue;
        for (const line of lines)
          this.#printer.note(`${labelOf(this.#run(), name)}service ${service}: ${line}`);
      }
    }
  }

  async resume(): Promise<undefined> {
    return undefined;
  }

  /** Keeps one step's last line apart from the next step's first. */
  async finish(key: LogKey): Promise<void> {
    if (isServiceLog(key.attempt)) return;
    if (this.#unfinished.has(key.attempt)) await this.#write(key, Uint8Array.of(NEWLINE));
    await this.#printer.finish();
  }

  async #write(key: LogKey, chunk: Uint8Array): Promise<void> {
    const label = this.#labelOf(key);
    if (label === "") return await this.#printer.write(chunk);
    const data = Buffer.concat([this.#unfinished.get(key.attempt) ?? Buffer.alloc(0), chunk]);
    const [prefix, pieces] = [Buffer.from(label), [] as Uint8Array[]];
    let at = 0;
    for (let end; (end = data.indexOf(NEWLINE, at) + 1) > 0; at = end)
      pieces.push(prefix, data.subarray(at, end));
    const rest = data.subarray(at);
    this.#unfinished.delete(key.attempt);
    if (rest.length > LONGEST_LINE) pieces.push(prefix, rest, Uint8Array.of(NEWLINE));
    else if (rest.length > 0) this.#unfinished.set(key.attempt, rest);
    await this.#printer.write(Buffer.concat(pieces));
  }

  #labelOf({ attempt }: LogKey): string {
    const run = this.#run();
    return labelOf(run, run.tasks[positionOf(attempt)]?.name ?? "");
  }
}

/** What stands before a task's lines. */
export function labelOf({ tasks }: Run, task: string): string {
  return tasks.length > 1 ? `[${task}] ` : "";
}
