import { Writable } from "node:stream";
import { pipeline } from "node:stream/promises";
import { errorCode } from "../formats/thrown.ts";
import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { followRun } from "./client/follow.ts";
import { type GlobalOptions, printJson } from "./terminal.ts";

interface Options extends GlobalOptions {
  follow?: boolean;
  task?: string;
  service?: string;
  step?: string;
  attempt?: string;
}

export default async function logs(
  [id = ""]: string[],
  { follow, task, service, step, attempt, json }: Options,
): Promise<number> {
  const api = new ApiClient();
  const query = { task, service, step, attempt };
  process.stdout.on("error", (error) => process.exit(errorCode(error) === "EPIPE" ? 0 : 1));
  if (follow) {
    // A wrong address should fail at once, and only a later loss be waited out.
    const run = await api.call<RunShape>("GET", route`/runs/${id}`);
    await followRun(
      api,
      run,
      json ? new Writable({ write: (_chunk, _encoding, done) => done() }) : process.stdout,
      query,
    );
  }
  if (json) printJson(await api.list(route`/runs/${id}/logs/lines`, query));
  else if (!follow)
    await pipeline(await api.open("GET", route`/runs/${id}/logs`, { query }), process.stdout, { end: false });
  return 0;
}
