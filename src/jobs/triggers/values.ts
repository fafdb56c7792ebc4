import type { Job } from "../file/job.ts";
import type { Value } from "../file/expression.ts";
import { resolveParams } from "../file/params.ts";
import { render } from "../file/template.ts";
import type { Trigger } from "../file/triggers.ts";

/** The parameters of a run that the trigger starts. Throws an `InputError` where a value does not fit. */
export function paramsOf(
  job: Job,
  trigger: Trigger,
  scope: ReadonlyMap<string, Value> = new Map(),
): Record<string, string> {
  return resolveParams(
    job.params,
    new Map(Object.entries(trigger.params).map(([name, typed]) => [name, render(typed, scope)])),
  );
}
