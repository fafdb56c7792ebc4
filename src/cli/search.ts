import type * as z from "zod";
import { readPositiveDuration } from "../formats/fields.ts";
import { formatTime } from "../formats/time.ts";
import type { match } from "../server/http/routes/logs.ts";
import { ApiClient } from "./client/api.ts";
import { type Columns, printList, shortTime } from "./client/table.ts";
import { countUpTo, readFlag } from "./flags.ts";
import type { GlobalOptions } from "./terminal.ts";

type Match = z.output<typeof match>;

interface Options extends GlobalOptions {
  job?: string[];
  since?: string;
  from?: string;
  to?: string;
  limit: string;
}

const COLUMNS: Columns<Match> = {
  TIME: ({ at }) => shortTime(at),
  JOB: ({ job }) => job,
  RUN: ({ run }) => run,
  LINE: ({ line }) => line,
  TEXT: ({ text, service }) => (service === undefined ? text : `service ${service}: ${text}`),
};

export default async function search(
  [text]: string[],
  { job, since, from, to, limit, json }: Options,
): Promise<number> {
  const start =
    since === undefined ? from : formatTime(Date.now() - readFlag("--since", since, readPositiveDuration));
  const page = await new ApiClient().list<Match>(
    "/logs/search",
    { text, job, from: start, to },
    readFlag("--limit", limit, countUpTo(100_000)),
  );
  return printList(page, COLUMNS, "no line holds this text", { json });
}
