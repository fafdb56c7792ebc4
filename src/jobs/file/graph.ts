// The shape that `needs` gives a job's tasks.
import { type Problem, under } from "../../formats/input-error.ts";
import { formatBytes } from "../../formats/quantity.ts";
import { suggest } from "../../formats/suggestion.ts";
import { MOST_TASKS } from "./graph-schema.ts";
import type { Task } from "./job.ts";
import { checkMatrix, nameCombinations } from "./matrix.ts";

const MOST_LINKS = 50_000;
const MOST_UNKNOWN = 50;
const MAX_EXPANDED_BYTES = 16 * 2 ** 20;

/** Puts each task after those that it needs, and otherwise keeps the file's order. */
export function arrange(tasks: Task[]): { tasks: Task[] } | { problems: Problem[] } {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  for (const check of [checkNames, checkSize]) {
    const problems = check(byName);
    if (problems.length > 0) return { problems };
  }
  const placed = new Set<Task>();
  const trail = new Set<Task>();
  const visit = (task: Task): Problem | undefined => {
    if (placed.has(task)) return undefined;
    trail.add(task);
    for (const [index, name] of (task.needs ?? []).entries()) {
      const needed = byName.get(name);
      const problem = needed && (trail.has(needed) ? cycleAt(task, index, [...trail]) : visit(needed));
      if (problem) return problem;
    }
    trail.delete(task);
    placed.add(task);
    return undefined;
  };
  for (const task of tasks) {
    const problem = visit(task);
    if (problem) return { problems: [problem] };
  }
  return { tasks: [...placed] };
}

/** Whether `task` waits for the one of that name, itself or through others. */
export function comesAfter(tasks: ReadonlyMap<string, Task>, task: Task, name: string): boolean {
  // Grows while it is walked.
  const reached = new Set(task.needs);
  for (const each of reached) {
    if (reached.has(name)) return true;
    for (const next of tasks.get(each)?.needs ?? []) reached.add(next);
  }
  return false;
}

function cycleAt(task: Task, index: number, trail: Task[]): Problem {
  const names = trail.map(({ name }) => name);
  const circle = [task.name, ...names.slice(names.indexOf(task.needs?.[index] ?? ""))];
  const shown = circle.length > 12 ? [...circle.slice(0, 6), "…", ...circle.slice(-5)] : circle;
  return {
    path: [...task.path, "needs", index],
    message: `this makes a cycle, so none of these could start: ${shown.join(" needs ")}`,
  };
}

function checkNames(tasks: ReadonlyMap<string, Task>): Problem[] {
  const problems: Problem[] = [];
  for (const { path, needs = [], when, matrix } of tasks.values()) {
    for (const [index, name] of needs.entries()) {
      if (tasks.has(name) || problems.length >= MOST_UNKNOWN) continue;
      const message = `there is no task ${JSON.stringify(name.slice(0, 100))}; ${suggest(name, [...tasks.keys()])}`;
      problems.push({ path: [...path, "needs", index], message });
    }
    if (when === "failure" && needs.length === 0)
      problems.push({
        path: [...path, "when"],
        message: "it would never run; list in `needs` what may fail",
      });
    if (matrix) problems.push(...under([...path, "matrix"], checkMatrix(matrix)));
  }
  return problems;
}

function checkSize(tasks: ReadonlyMap<string, Task>): Problem[] {
  const names = new Set<string>();
  let [links, bytes] = [0, 0];
  for (const task of tasks.values()) {
    const refuse = (message: string): Problem[] => [{ path: task.path, message, atKey: true }];
    const combinations = nameCombinations(task.name, task.matrix);
    for (const { name } of combinations) {
      if (names.has(name) || (task.matrix && tasks.has(name)))
        return refuse(`two tasks would be called "${name}"; rename one`);
      names.add(name);
    }
    links += combinations.length * (task.needs?.length ?? 0);
    bytes += JSON.stringify([task, combinations]).length;
    bytes += combinations.length * JSON.stringify([task.approval, task.outputs, task.environment]).length;
    const past = "with this task, and each matrix multiplied out, the job is past the limit of";
    if (names.size > MOST_TASKS) return refuse(`${past} ${MOST_TASKS} tasks`);
    if (links > MOST_LINKS) return refuse(`${past} ${MOST_LINKS} entries in \`needs\``);
    if (bytes > MAX_EXPANDED_BYTES)
      return refuse(`${past} ${formatBytes(MAX_EXPANDED_BYTES)}; each task has a copy of the defaults`);
  }
  return [];
}
