import { EXIT_CANCELLED } from "../../jobs/run/status.ts";
import type { RunShape } from "../../server/http/shapes.ts";
import { type GlobalOptions, printJson, say } from "../terminal.ts";
import type { ApiClient } from "./api.ts";
import { followRun } from "./follow.ts";
import { printResult } from "./table.ts";

/** Prints a new run's id, or with `wait` its log, and then gives its exit code. */
export async function reportStarted(
  api: ApiClient,
  run: RunShape,
  options: GlobalOptions & { wait?: boolean },
): Promise<number> {
  const isWaiting = run.status === "queued" && run.reason !== "waiting for its turn";
  const because = isWaiting || run.status === "skipped" ? `: ${run.reason}` : "";
  if (options.wait || because) say(`ebbtide: run ${run.id} is ${run.status}${because}`);
  if (!options.wait) return printResult(run, run.id, options);
  process.once("SIGINT", () => {
    say(`\nebbtide: the run goes on; \`ebbtide cancel ${run.id}\` stops it`);
    process.exit(EXIT_CANCELLED);
  });
  const ended = await followRun(api, run, options.json ? process.stderr : process.stdout);
  say(`ebbtide: ${ended.job} ${ended.status}${ended.reason ? `: ${ended.reason}` : ""}`);
  if (options.json) printJson(ended);
  return ended.exitCode ?? EXIT_CANCELLED;
}
