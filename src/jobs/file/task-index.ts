import type { Job, Task } from "./job.ts";

const indexes = new WeakMap<readonly Task[], Map<string, Task>>();

/** A search for each task would make a large graph quadratic. */
export function taskNamed({ tasks }: Job, name: string): Task | undefined {
  let index = indexes.get(tasks);
  if (!index) indexes.set(tasks, (index = new Map(tasks.map((task) => [task.name, task]))));
  return index.get(name);
}
