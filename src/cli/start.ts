import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { reportStarted } from "./client/started.ts";
import { readParamFlags } from "./flags.ts";
import type { GlobalOptions } from "./terminal.ts";

interface Options extends GlobalOptions {
  param?: string[];
  priority?: string;
  idempotencyKey?: string;
  wait?: boolean;
}

export default async function start([job = ""]: string[], options: Options): Promise<number> {
  const api = new ApiClient();
  const body = { params: Object.fromEntries(readParamFlags(options.param)), priority: options.priority };
  const headers = { "idempotency-key": options.idempotencyKey && encodeURI(options.idempotencyKey) };
  return await reportStarted(
    api,
    await api.call<RunShape>("POST", route`/jobs/${job}/runs`, { body, headers }),
    options,
  );
}
