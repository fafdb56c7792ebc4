import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { reportStarted } from "./client/started.ts";
import { printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

interface Options extends GlobalOptions {
  reject?: boolean;
  comment?: string;
  wait?: boolean;
}

export default async function approve([id = "", task]: string[], options: Options): Promise<number> {
  const api = new ApiClient();
  const path = options.reject ? route`/runs/${id}/reject` : route`/runs/${id}/approve`;
  const run = await api.call<RunShape>("POST", path, { body: { task, comment: options.comment } });
  if (options.wait) return await reportStarted(api, run, options);
  const verdict = options.reject ? "rejected" : "approved";
  return printResult(run, `${verdict}; run ${id} is ${run.status}`, options);
}
