import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function cancel([id = ""]: string[], options: GlobalOptions): Promise<number> {
  const run = await new ApiClient().call<RunShape>("POST", route`/runs/${id}/cancel`);
  const words =
    run.endedAt === null
      ? "is stopping"
      : run.status === "cancelled"
        ? "is cancelled"
        : `has ended already: ${run.status}`;
  return printResult(run, `run ${id} ${words}`, options);
}
