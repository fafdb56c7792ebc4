import type { Value } from "./expression.ts";
import type { Param } from "./params.ts";

/** What is fixed for a run before any of its tasks begins. */
export interface RunFacts {
  id: string;
  job: string;
  /** The firing's nominal time, in epoch milliseconds. */
  scheduledAt: number;
  params: Record<string, string>;
}

/** All that expressions can read. */
export function scopeOf(run: RunFacts, params: Record<string, Param>): Map<string, Value> {
  const values = Object.entries(params).map(([name, { type }]): [string, Value] => [
    `params.${name}`,
    { text: run.params[name] ?? "", isNumber: type === "number" || type === "integer" },
  ]);
  return new Map([
    ...values,
    ["run.id", { text: run.id }],
    ["run.job", { text: run.job }],
    ["run.scheduledAt", { text: formatScheduledAt(run) }],
  ]);
}

export function namesInScope(params: Record<string, Param>): string[] {
  return [...scopeOf({ id: "", job: "", scheduledAt: 0, params: {} }, params).keys()];
}

export function formatScheduledAt({ scheduledAt }: RunFacts): string {
  return new Date(scheduledAt).toISOString().replace(/\.\d+Z$/, "Z");
}
