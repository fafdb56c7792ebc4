import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, route } from "./client/api.ts";
import { reportStarted } from "./client/started.ts";
import type { GlobalOptions } from "./terminal.ts";

export default async function rerun(
  [id = ""]: string[],
  options: GlobalOptions & { latest?: boolean; failed?: boolean; wait?: boolean },
): Promise<number> {
  const api = new ApiClient();
  return await reportStarted(
    api,
    await api.call<RunShape>("POST", route`/runs/${id}/rerun`, {
      body: { latest: options.latest, failed: options.failed },
    }),
    options,
  );
}
