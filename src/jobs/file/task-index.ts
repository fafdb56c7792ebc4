import { remember } from "../../formats/maps.ts";
import type { Job, Task } from "./job.ts";

const indexes = new WeakMap<readonly Task[], Map<string, Task>>();

/** A search for each task would make a large graph quadratic. */
export function taskNamed({ tasks }: Job, name: string): Task | undefined {
  return remember(indexes, tasks, () => new Map(tasks.map((task) => [task.name, task]))).get(name);
}
