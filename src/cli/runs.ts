import { formatDuration } from "../formats/duration.ts";
import { InputError } from "../formats/input-error.ts";
import { formatBytes } from "../formats/quantity.ts";
import { suggest } from "../formats/suggestion.ts";
import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { describeEnergy } from "./energy/words.ts";
import { type Columns, formatRows, formatTable, printList, printResult, shortTime } from "./client/table.ts";
import { countUpTo, readFlag } from "./flags.ts";
import type { GlobalOptions } from "./terminal.ts";

type Task = RunShape["tasks"][number];
type Attempt = Task["attempts"][number];

interface Options extends GlobalOptions {
  job?: string;
  status?: string;
  limit: string;
}

const COLUMNS: Columns<RunShape> = {
  RUN: ({ id }) => id,
  JOB: ({ job }) => job,
  STATUS: ({ status }) => status,
  TRIGGER: ({ trigger }) => trigger.type,
  SCHEDULED: ({ scheduledAt }) => shortTime(scheduledAt),
  TOOK: durationOf,
  REASON: ({ reason }) => reason,
};

const TASK_COLUMNS: Columns<Task> = {
  TASK: ({ name }) => name,
  STATUS: ({ status }) => status,
  ENVIRONMENT: ({ attempts }) => attempts.at(-1)?.environment,
  ATTEMPTS: ({ attempts }) => attempts.length,
  TOOK: ({ attempts }) =>
    durationOf({ startedAt: attempts[0]?.startedAt ?? null, endedAt: attempts.at(-1)?.endedAt ?? null }),
  REASON: ({ reason }) => reason,
};

const ATTEMPT_COLUMNS: Columns<Attempt> = {
  ATTEMPT: ({ number }) => number,
  STATUS: ({ status }) => status,
  ENVIRONMENT: ({ environment }) => environment,
  NODE: ({ node }) => node,
  TOOK: durationOf,
  "CPU TIME": ({ usage }) =>
    usage.cpuSeconds === null ? "unknown" : formatDuration(usage.cpuSeconds * 1000),
  "PEAK MEMORY": ({ usage }) =>
    usage.peakMemoryBytes === null ? "unknown" : formatBytes(usage.peakMemoryBytes),
  REASON: ({ reason }) => reason,
};

const STEP_COLUMNS: Columns<Attempt["steps"][number]> = {
  STEP: ({ number }) => number,
  "EXIT CODE": ({ exitCode }) => exitCode,
  TOOK: durationOf,
  NAME: ({ name }) => name,
};

export default async function runs([id, task]: string[], options: Options): Promise<number> {
  const api = new ApiClient();
  if (id === undefined) {
    const page = await api.list<RunShape>(
      "/runs",
      { job: options.job, status: options.status },
      readFlag("--limit", options.limit, countUpTo(100_000)),
    );
    return printList(page, COLUMNS, "there are no such runs", options);
  }
  const run = await api.call<RunShape>("GET", route`/runs/${id}`);
  const tasks = run.tasks.filter(
    ({ name, matrix }) => task === undefined || task === name || task === matrix?.task,
  );
  if (task !== undefined && tasks.length === 0)
    throw new InputError(
      `run ${id} has no task "${task}"; ${suggest(
        task,
        run.tasks.map(({ name }) => name),
      )}`,
    );
  return printResult({ ...run, tasks }, describe(run, tasks), options);
}

/** Attempts and steps are shown for a single task. */
function describe(run: RunShape, tasks: Task[]): string {
  const attempts = tasks.length === 1 ? tasks.flatMap((task) => task.attempts) : [];
  const isGraph = run.tasks.length > 1;
  const steps = attempts.at(-1)?.steps ?? [];
  const facts = formatRows([
    ["run", run.id],
    ["job", `${run.job}, version ${run.version}`],
    ["status", [run.status, run.reason].filter(Boolean).join(": ")],
    ["trigger", [run.trigger.type, run.trigger.by].filter(Boolean).join(", ")],
    ["scheduled", shortTime(run.scheduledAt)],
    ...(run.energy ? [["energy", describeEnergy(run.energy)]] : []),
    ...Object.entries(run.params).map(([name, value]) => ["parameter", `${name}=${value}`]),
    ...run.checkouts.map(({ repo, ref, commit }) => ["checkout", `${repo} at ${ref}: ${commit}`]),
    ...tasks.flatMap((task) =>
      factsOf(task).map(([kind, text]) => [kind, isGraph ? `[${task.name}] ${text}` : text]),
    ),
    ...run.notifications
      .filter(({ status }) => status !== "superseded")
      .map(({ event, destination, status, problem }) => [
        "notification",
        `${event} to ${destination}: ${status}${problem ? `: ${problem}` : ""}`,
      ]),
  ]);
  return [
    facts,
    isGraph && formatTable(tasks, TASK_COLUMNS),
    attempts.length > 0 && formatTable(attempts, ATTEMPT_COLUMNS),
    steps.length > 0 && formatTable(steps, STEP_COLUMNS),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function factsOf({ approval, outputs, attempts }: Task): [kind: string, text: string][] {
  const { verdict, by, comment } = approval?.decision ?? {};
  const { artifacts, caches = [] } = attempts.at(-1) ?? {};
  const decision = verdict === "expired" ? verdict : `${verdict} by ${by}${comment ? `: ${comment}` : ""}`;
  return [
    ...(verdict ? [decision] : []).map((text): [string, string] => ["approval", text]),
    ...Object.entries(outputs).map(([name, value]): [string, string] => ["output", `${name}=${value}`]),
    ...caches.map((status): [string, string] => ["cache", status]),
    ...(artifacts ? [formatBytes(artifacts.bytes)] : []).map((size): [string, string] => ["artifacts", size]),
    ...attempts.flatMap(({ warnings }) => warnings.map((warning): [string, string] => ["warning", warning])),
  ];
}

function durationOf({
  startedAt,
  endedAt,
}: {
  startedAt: string | null;
  endedAt: string | null;
}): string | undefined {
  return startedAt === null || endedAt === null
    ? undefined
    : formatDuration(Date.parse(endedAt) - Date.parse(startedAt));
}
