import { formatDuration } from "../formats/duration.ts";
import { formatBytes } from "../formats/quantity.ts";
import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { describeEnergy } from "./energy/words.ts";
import { type Columns, formatRows, formatTable, printList, printResult, shortTime } from "./client/table.ts";
import { countUpTo, readFlag } from "./flags.ts";
import type { GlobalOptions } from "./terminal.ts";

type Attempt = RunShape["tasks"][number]["attempts"][number];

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

export default async function runs([id]: string[], options: Options): Promise<number> {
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
  return printResult(run, describe(run), options);
}

function describe(run: RunShape): string {
  const attempts = run.tasks.flatMap((task) => task.attempts);
  const steps = attempts.at(-1)?.steps ?? [];
  const facts = formatRows([
    ["run", run.id],
    ["job", `${run.job}, version ${run.version}`],
    ["status", [run.status, run.reason].filter(Boolean).join(": ")],
    ["trigger", [run.trigger.type, run.trigger.by].filter(Boolean).join(", ")],
    ["scheduled", shortTime(run.scheduledAt)],
    ...(run.energy ? [["energy", describeEnergy(run.energy)]] : []),
    ...Object.entries(run.params).map(([name, value]) => ["parameter", `${name}=${value}`]),
    ...attempts.flatMap(({ warnings }) => warnings.map((warning) => ["warning", warning])),
  ]);
  return [
    facts,
    attempts.length > 0 && formatTable(attempts, ATTEMPT_COLUMNS),
    steps.length > 0 && formatTable(steps, STEP_COLUMNS),
  ]
    .filter(Boolean)
    .join("\n\n");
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
