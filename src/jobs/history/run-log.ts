// Reads the logs of all of a run's attempts as one.
import type { Log, LogKey, LogPage } from "../../contracts/log.ts";
import { InputError } from "../../formats/input-error.ts";
import type { Sql } from "../../store/store.ts";
import { Backoff, sleep } from "../../time/waiting.ts";
import { type RunRecord, readRun } from "../run/records.ts";
import type { Attempt } from "../run/state.ts";

const WATCH_MS = 1000;

export interface LogWindow {
  /** A position that an earlier reading gave. */
  after?: string;
  /** Both count from 1. */
  attempt?: number;
  step?: number;
  follow?: boolean;
  signal: AbortSignal;
}

export interface RunLogPage extends LogPage {
  task: string;
  attempt: Attempt;
  /** The position of an offset in this attempt's log. */
  positionAt(offset: number): string;
}

function offsetAfter({ entries, offset }: LogPage): number {
  return entries.reduce((sum, entry) => sum + (entry.type === "output" ? entry.data.length : 1), offset);
}

export function parsePosition(position = "0-0"): [index: number, offset: number] {
  const [, index, offset] = /^(\d{1,6})-(\d{1,15})$/.exec(position) ?? [];
  if (index === undefined)
    throw new InputError([{ field: "page", message: "this is not a position that the log gave" }]);
  return [Number(index), Number(offset)];
}

/** With `follow`, it ends when the run has its result. */
export async function* readRunLog(
  sql: Sql,
  log: Log,
  id: string,
  window: LogWindow,
): AsyncGenerator<RunLogPage> {
  const { follow = false, signal } = window;
  const step = window.step === undefined ? undefined : window.step - 1;
  const pauses = new Backoff(20, 500);
  for (let [index, from] = parsePosition(window.after); ; ) {
    const record = await readRun(sql, id);
    const { task, attempt } = attemptsOf(record)[index] ?? {};
    if (attempt && task !== undefined) {
      const own = index;
      const isWanted = attempt.placed !== undefined && (window.attempt ?? attempt.number) === attempt.number;
      const key = { job: record.job, run: id, attempt: attempt.id };
      const pages = !isWanted
        ? []
        : follow && !attempt.end
          ? followAttempt(sql, log, key, { from, step, signal })
          : log.read(key, { from, step, signal });
      for await (const page of pages) {
        from = offsetAfter(page);
        pauses.reset();
        // A step is saved, with its name, before its start is in the log.
        const isNews = !attempt.end && page.entries.some(({ type }) => type === "stepStart");
        const fresh = isNews ? attemptsOf(await readRun(sql, id))[own] : undefined;
        yield { ...page, task, attempt, ...fresh, positionAt: (offset) => `${own}-${offset}` };
      }
      if (attempt.end) {
        const reason = record.log_removed ? "the log was removed by retention" : attempt.end.logProblem;
        const ending = {
          offset: from,
          line: 0,
          at: attempt.end.at,
          task,
          attempt,
          positionAt: () => `${own + 1}-0`,
        };
        if (isWanted && reason !== undefined) yield { ...ending, entries: [{ type: "gap", reason }] };
        [index, from] = [index + 1, 0];
        continue;
      }
    }
    if (!follow || record.ended_at !== null) return;
    await sleep(pauses.next(), signal);
  }
}

function attemptsOf({ run }: RunRecord): { task: string; attempt: Attempt }[] {
  return run.tasks.flatMap(({ name, attempts }) => attempts.map((attempt) => ({ task: name, attempt })));
}

/** Stops once the attempt has ended, since a log that could not be stored is never finished. */
async function* followAttempt(
  sql: Sql,
  log: Log,
  key: LogKey,
  reading: { from: number; step?: number; signal: AbortSignal },
): AsyncGenerator<LogPage> {
  const ended = new AbortController();
  const look = async (): Promise<void> => {
    if (
      attemptsOf(await readRun(sql, key.run)).some(({ attempt }) => attempt.id === key.attempt && attempt.end)
    )
      ended.abort();
  };
  const watch = setInterval(() => void look().catch(() => undefined), WATCH_MS);
  try {
    yield* log.read(key, {
      ...reading,
      follow: true,
      signal: AbortSignal.any([reading.signal, ended.signal]),
    });
  } catch (error) {
    if (!ended.signal.aborted) throw error;
  } finally {
    clearInterval(watch);
  }
}
