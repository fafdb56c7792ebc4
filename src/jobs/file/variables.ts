import type { Path } from "../../formats/input-error.ts";
import type { EnvSettings, TaskSettings } from "./schema.ts";

/** The variables of a task, its steps and its services, each with its path from the task. */
export function variablesOf(task: TaskSettings): { path: Path; value: EnvSettings[string] }[] {
  const under = (prefix: Path, env: EnvSettings): ReturnType<typeof variablesOf> =>
    Object.entries(env).map(([name, value]) => ({ path: [...prefix, "env", name], value }));
  return [
    ...under([], task.env),
    ...(task.steps ?? []).flatMap((step, index) => under(["steps", index], step.env)),
    ...Object.entries(task.services ?? {}).flatMap(([name, { env }]) => under(["services", name], env)),
  ];
}
