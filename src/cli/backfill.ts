import type * as z from "zod";
import type { backfilled } from "../server/http/routes/runs.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { type Columns, printList, shortTime } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

type Item = z.output<typeof backfilled>;

interface Options extends GlobalOptions {
  from: string;
  to: string;
  again?: boolean;
  dryRun?: boolean;
}

export default async function backfill(
  [job = ""]: string[],
  { from, to, again, dryRun, json }: Options,
): Promise<number> {
  const page = await new ApiClient().call<Page<Item>>("POST", route`/jobs/${job}/backfill`, {
    body: { from, to, again, dryRun },
  });
  const columns: Columns<Item> = {
    SCHEDULED: ({ scheduledAt }) => shortTime(scheduledAt),
    RUN: ({ run }) => run,
    RESULT: ({ isNew }) =>
      isNew ? (dryRun ? "would be queued" : "queued") : "has a run; --again starts another",
  };
  return printList(page, columns, "the job's schedules have no time in this range", { json });
}
