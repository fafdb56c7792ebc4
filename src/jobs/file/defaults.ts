// How the settings at the top of a file reach its tasks.
import { type Path } from "../../formats/input-error.ts";
import { isMapping } from "../../formats/validation.ts";
import type { Task } from "./job.ts";

/** How many levels of a setting are merged key by key. Any other is replaced whole. */
const MERGED_LEVELS: Record<string, number> = { env: 1, backoff: 1, resources: 2, platform: Infinity };

/** `written` tells what the task says itself from what its schema has filled in. */
export function inherit<Settings extends object>(
  defaults: object,
  own: Settings,
  written: unknown,
): { settings: Settings; inherited: Path[] } {
  const inherited: Path[] = [];
  const merge = (above: object, below: object, typed: unknown, path: string[]): object => {
    const merged = new Map<string, unknown>(Object.entries(below));
    for (const [key, value] of Object.entries(above) as [string, unknown][]) {
      const [here, mine] = [[...path, key], merged.get(key)];
      if (!isMapping(typed) || !Object.hasOwn(typed, key)) {
        merged.set(key, value);
        inherited.push(here);
      } else if (here.length <= (MERGED_LEVELS[path[0] ?? key] ?? 0) && isMapping(value) && isMapping(mine))
        merged.set(key, merge(value, mine, typed[key], here));
    }
    return Object.fromEntries(merged);
  };
  return { settings: merge(defaults, own, written, []) as Settings, inherited };
}

/** Moves problems with a task's settings to where those are written: in the task, or at the top of the file. */
export function inFile<P extends { path: Path }>(
  { path, inherited = [] }: Task,
  problems: readonly P[],
): P[] {
  return problems.map((problem) =>
    inherited.some((start) => start.every((key, index) => key === problem.path[index]))
      ? problem
      : { ...problem, path: [...path, ...problem.path] },
  );
}
