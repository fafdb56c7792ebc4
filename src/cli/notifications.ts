import type { NotificationShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { type Columns, printList, printResult, shortTime } from "./client/table.ts";
import { countUpTo, readFlag } from "./flags.ts";
import type { GlobalOptions } from "./terminal.ts";

interface Options extends GlobalOptions {
  job?: string;
  run?: string;
  destination?: string;
  status?: string;
  limit: string;
}

const COLUMNS: Columns<NotificationShape> = {
  ID: ({ id }) => id,
  TIME: ({ createdAt }) => shortTime(createdAt),
  JOB: ({ job }) => job,
  RUN: ({ run }) => run,
  EVENT: ({ event }) => event,
  TO: ({ destination }) => destination,
  STATUS: ({ status }) => status,
  TRIES: ({ tries }) => tries,
  PROBLEM: ({ problem }) => problem,
};

export async function list(_operands: string[], options: Options): Promise<number> {
  const { job, run, destination, status, limit } = options;
  const page = await new ApiClient().list<NotificationShape>(
    "/notifications",
    { job, run, destination, status },
    readFlag("--limit", limit, countUpTo(100_000)),
  );
  return printList(page, COLUMNS, "there are no such notifications", options);
}

export async function retry([id = ""]: string[], options: GlobalOptions): Promise<number> {
  const retried = await new ApiClient().call<NotificationShape>("POST", route`/notifications/${id}/retry`);
  return printResult(retried, `it will be sent to ${retried.destination} again`, options);
}
