// The shape of a run's graph. It never changes, so it is worked out once and handed from each state to the next.
import { remember } from "../../formats/maps.ts";
import { originOf, type Run, type TaskRun } from "./state.ts";

/** One task of the job: in the run, one task or all combinations of a matrix. */
export interface Origin {
  name: string;
  positions: number[];
  needs: Origin[];
  followers: Origin[];
}

interface Outline {
  origins: Map<string, Origin>;
  positions: Map<string, number>;
}

const outlines = new WeakMap<TaskRun[], Outline>();

export function outlineOf({ tasks }: Run): Outline {
  return remember(outlines, tasks, () => trace(tasks));
}

function trace(tasks: TaskRun[]): Outline {
  const origins = new Map<string, Origin>();
  for (const [position, task] of tasks.entries()) {
    const name = originOf(task);
    remember(origins, name, () => {
      const needs = (task.needs ?? []).flatMap((need) => origins.get(need) ?? []);
      const origin = { name, positions: [], needs, followers: [] };
      for (const { followers } of needs) followers.push(origin);
      return origin;
    }).positions.push(position);
  }
  return { origins, positions: new Map(tasks.map(({ name }, position) => [name, position])) };
}

/** A copy whose tasks may be replaced by later states of themselves. */
export function copyOf(run: Run): Run {
  const tasks = run.tasks.slice();
  outlines.set(tasks, outlineOf(run));
  return { ...run, tasks };
}
