import type { JobShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function pause([name = ""]: string[], options: GlobalOptions): Promise<number> {
  const job = await new ApiClient().call<JobShape>("POST", route`/jobs/${name}/pause`);
  return printResult(job, `${name} is paused; its runs go on, and it can still be started by hand`, options);
}
