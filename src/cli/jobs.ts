import type * as z from "zod";
import { formatDuration } from "../formats/duration.ts";
import { formatBytes } from "../formats/quantity.ts";
import type { taskUsage } from "../server/http/routes/usage.ts";
import type { JobShape } from "../server/http/shapes.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { type Columns, formatRows, formatTable, printList, printResult, shortTime } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

type TaskUsage = z.output<typeof taskUsage>;

const COLUMNS: Columns<JobShape> = {
  JOB: ({ name }) => name,
  STATE: ({ state }) => state,
  ENVIRONMENT: ({ environments }) => environments.join(","),
  TRIGGERS: ({ triggers }) => triggers.map(({ description }) => description).join("; "),
  NEXT: ({ nextAt }) => shortTime(nextAt),
  "LAST RUN": ({ lastRun }) => lastRun?.status,
};

export default async function jobs([name]: string[], options: GlobalOptions): Promise<number> {
  const api = new ApiClient();
  if (name === undefined)
    return printList(
      await api.list<JobShape>("/jobs"),
      COLUMNS,
      "there are no jobs; add some with `ebbtide apply DIR`",
      options,
    );
  const job = await api.call<JobShape>("GET", route`/jobs/${name}`);
  const { items: usage } = await api.call<Page<TaskUsage>>("GET", route`/jobs/${name}/usage`);
  return printResult(
    { ...job, usage },
    [describe(job), ...usage.flatMap(describeUsage)].join("\n\n"),
    options,
  );
}

function describe(job: JobShape): string {
  return formatRows([
    ["job", job.name],
    ...(job.description ? [["description", job.description]] : []),
    ["state", [job.state, job.reason].filter(Boolean).join(": ")],
    ["version", `${job.version}, by ${job.updatedBy} at ${shortTime(job.updatedAt)}`],
    ["environment", job.environments.join(", ")],
    ...Object.entries(job.params).map(([name, param]) => [
      "parameter",
      `${name} (${param.choices?.join(" | ") ?? param.type}, ${param.default === undefined ? "required" : `default ${JSON.stringify(param.default)}`})`,
    ]),
    ...job.triggers.map(({ description, nextAt, lastMissed }) => [
      "trigger",
      [
        description,
        nextAt && `next at ${shortTime(nextAt)}`,
        lastMissed && `missed from ${shortTime(lastMissed.from)} until ${shortTime(lastMissed.until)}`,
      ]
        .filter(Boolean)
        .join("; "),
    ]),
    ["last run", job.lastRun && `${job.lastRun.id} ${job.lastRun.status}`],
  ]);
}

function describeUsage(usage: TaskUsage): string[] {
  const figures = [
    ["duration", usage.durationMs, formatDuration],
    ["CPU time", usage.cpuSeconds, (seconds: number) => formatDuration(seconds * 1000)],
    ["cores", usage.cores, (cores: number) => cores.toFixed(2)],
    ["peak memory", usage.peakMemoryBytes, formatBytes],
  ] as const;
  type Figure = (typeof figures)[number];
  const column =
    (rank: "p50" | "p95" | "max") =>
    ([, known, format]: Figure): string =>
      known ? format(known[rank]) : "unknown";
  const columns: Columns<Figure> = {
    "LAST 30 DAYS": ([what]) => what,
    ATTEMPTS: ([, known]) => known?.count ?? 0,
    MEDIAN: column("p50"),
    P95: column("p95"),
    MAX: column("max"),
  };
  return figures.some(([, known]) => known)
    ? [formatTable([...figures], columns), ...usage.hints.map((hint) => `hint: ${hint}`)]
    : [];
}
