import type { Scope, Value } from "./expression.ts";
import type { Param } from "./params.ts";

/** What is fixed for a run before any of its tasks begins. */
export interface RunFacts {
  id: string;
  job: string;
  /** The firing's nominal time, in epoch milliseconds. */
  scheduledAt: number;
  params: Record<string, string>;
}

/** What one task of a run has besides. */
export interface TaskFacts extends RunFacts {
  /** As the run calls it. */
  task?: string;
  matrix?: Record<string, string>;
  /** Reads `tasks.*`. Absent as long as the tasks before it have not ended. */
  upstream?: (reference: TaskReference) => string | undefined;
}

/** Without `output`, it reads the task's status. */
export interface TaskReference {
  task: string;
  output?: string;
}

export function parseTaskReference(name: string): TaskReference | undefined {
  const [, task, output] = /^tasks\.([\w-]+)\.(?:status|outputs\.([\w-]+))$/.exec(name) ?? [];
  return task === undefined ? undefined : { task, output };
}

/** All that expressions can read. */
export function scopeOf(facts: TaskFacts, params: Record<string, Param>): Scope {
  const fixed = fixedValues(facts, params);
  return {
    get: (name) => {
      const reference = parseTaskReference(name);
      return reference ? { text: facts.upstream?.(reference) ?? "" } : fixed.get(name);
    },
  };
}

function fixedValues(facts: TaskFacts, params: Record<string, Param>): Map<string, Value> {
  const values = Object.entries(params).map(([name, { type }]): [string, Value] => [
    `params.${name}`,
    { text: facts.params[name] ?? "", isNumber: type === "number" || type === "integer" },
  ]);
  return new Map([
    ...values,
    ...matrixScope(facts.matrix ?? {}),
    ["run.id", { text: facts.id }],
    ["run.job", { text: facts.job }],
    ["run.scheduledAt", { text: formatScheduledAt(facts) }],
  ]);
}

export function matrixScope(values: Record<string, string>): Map<string, Value> {
  return new Map(Object.entries(values).map(([key, text]) => [`matrix.${key}`, { text }]));
}

export function namesInScope(params: Record<string, Param>): string[] {
  return [...fixedValues({ id: "", job: "", scheduledAt: 0, params: {} }, params).keys()];
}

export function formatScheduledAt({ scheduledAt }: RunFacts): string {
  return new Date(scheduledAt).toISOString().replace(/\.\d+Z$/, "Z");
}
