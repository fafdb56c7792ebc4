import type { JobShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function resume([name = ""]: string[], options: GlobalOptions): Promise<number> {
  const job = await new ApiClient().call<JobShape>("POST", route`/jobs/${name}/resume`);
  return printResult(job, `${name} is active`, options);
}
