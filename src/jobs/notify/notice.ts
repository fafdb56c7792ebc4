// What a notification says. It is stored as JSON and sent to webhooks, so its shape is a format.
import { timeOrNull } from "../../formats/time.ts";
import type { Cause, RunRecord } from "../run/records.ts";
import { type RunView, viewRun } from "../run/view.ts";
import type { Commit } from "./commit.ts";
import type { NotifyEvent } from "./settings.ts";

const MOST_FAILED_TASKS = 20;
const LONGEST_TEXT = 1000;

export interface RunSummary
  extends Pick<
    RunView,
    "id" | "status" | "reason" | "exitCode" | "params" | "scheduledAt" | "startedAt" | "endedAt"
  > {
  trigger: Cause["type"];
  failedTasks: { name: string; reason: string | null }[];
}

export interface Notice {
  event: NotifyEvent | "commitStatus" | "test";
  job: string;
  /** A firing that got no run has none. */
  run: RunSummary | null;
  commit: Commit | null;
  deadline: string | null;
}

/** A run's reasons were masked before they were stored, and nothing else in here comes from its steps. */
export function summaryOf({ run, cause }: RunRecord): RunSummary {
  const { id, status, reason, exitCode, params, scheduledAt, startedAt, endedAt, tasks } = viewRun(run);
  return {
    id,
    status,
    reason: reason && clip(reason, LONGEST_TEXT),
    exitCode,
    trigger: (JSON.parse(cause) as Cause).type,
    params: Object.fromEntries(
      Object.entries(params).map(([name, text]) => [name, clip(text, LONGEST_TEXT)]),
    ),
    scheduledAt,
    startedAt,
    endedAt,
    failedTasks: tasks
      .filter((task) => task.status === "failed")
      .slice(0, MOST_FAILED_TASKS)
      .map((task) => ({ name: task.name, reason: task.reason && clip(task.reason, LONGEST_TEXT) })),
  };
}

export function noticeWithoutRun(event: Notice["event"], job: string, deadline?: number): Notice {
  return { event, job, run: null, commit: null, deadline: timeOrNull(deadline) };
}

/** To at most so many UTF-16 units, and never through a character. */
export function clip(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).replace(/[\ud800-\udbff]$/, "")}…`;
}
