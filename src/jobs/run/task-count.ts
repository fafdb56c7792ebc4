import type { TaskChange, TaskRun } from "./state.ts";

/** How many of a run's tasks pass a test. Asking them all at each save would make a graph's cost quadratic. */
export class TaskCount {
  readonly #test: (task: TaskRun) => boolean;
  readonly #positions = new Set<number>();

  constructor(tasks: TaskRun[], test: (task: TaskRun) => boolean) {
    this.#test = test;
    this.after(tasks.map((task, position) => ({ task, position })));
  }

  after(changes: Omit<TaskChange, "was">[]): number {
    for (const { task, position } of changes) {
      if (this.#test(task)) this.#positions.add(position);
      else this.#positions.delete(position);
    }
    return this.#positions.size;
  }
}
