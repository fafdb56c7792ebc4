import { InputError } from "../../formats/input-error.ts";
import type { JobVersion } from "../catalog/versions.ts";
import type { Value } from "../file/expression.ts";
import { triggersOf } from "../file/triggers.ts";
import type { RunRequest } from "../queue/new-run.ts";
import type { Run } from "../run/state.ts";
import { runStanding } from "../run/status.ts";
import { paramsOf } from "./values.ts";

/** The run, if any, that the end of `upstream` starts. It keeps the nominal time, so a backfill goes down a chain. */
export function requestsAfter(version: JobVersion, upstream: Run): RunRequest[] {
  const { status } = runStanding(upstream);
  const trigger = triggersOf(version.definition, "after").find(
    (after) => after.job === upstream.job && after.status.some((wanted) => wanted === status),
  );
  if (!trigger) return [];
  const scope = new Map<string, Value>([
    ["upstream.id", { text: upstream.id }],
    ["upstream.status", { text: status }],
    ...Object.entries(upstream.params).map(([name, text]): [string, Value] => [
      `upstream.params.${name}`,
      { text },
    ]),
  ]);
  const request = {
    version,
    scheduledAt: upstream.scheduledAt,
    isBackfill: upstream.isBackfill,
    cause: { type: "after", by: upstream.id },
    firing: `after ${upstream.id}`,
  } as const;
  try {
    return [{ ...request, params: paramsOf(version.definition, trigger, scope) }];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    // Nobody is there to be told, so the history has to show it.
    return [{ ...request, params: {}, skipped: error.message }];
  }
}
