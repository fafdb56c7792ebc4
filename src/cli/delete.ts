import { ApiClient, route } from "./client/api.ts";
import { printResult } from "./client/table.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function deleteJob(
  [name = ""]: string[],
  options: GlobalOptions & { force?: boolean },
): Promise<number> {
  await new ApiClient().call("DELETE", route`/jobs/${name}`, { query: { force: options.force } });
  return printResult({ name, deleted: true }, `${name} is deleted; its history stays`, options);
}
