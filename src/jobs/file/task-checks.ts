// The rules for what a task reads from other tasks, and from its matrix.
import type { Problem } from "../../formats/input-error.ts";
import { remember } from "../../formats/maps.ts";
import { suggest } from "../../formats/suggestion.ts";
import { readAmounts } from "./amounts.ts";
import { comesAfter } from "./graph.ts";
import type { Task } from "./job.ts";
import { combinationsOf } from "./matrix.ts";
import { matrixScope, parseTaskReference } from "./scope.ts";
import { namesIn, parseTemplate, render } from "./template.ts";

/** Gives a function that says what is wrong with a name under `tasks`, when `reader` reads it. */
export function judgeTaskReference(
  tasks: ReadonlyMap<string, Task>,
  reader: Task,
): (name: string) => string | undefined {
  const isBefore = new Map<string, boolean>();
  return (name) => {
    const { task, output } = parseTaskReference(name) ?? {};
    if (task === undefined)
      return `${name} is not known; write tasks.NAME.outputs.OUTPUT or tasks.NAME.status`;
    const source = tasks.get(task);
    if (!source) return `there is no task "${task}"; ${suggest(task, [...tasks.keys()])}`;
    if (!remember(isBefore, task, () => comesAfter(tasks, reader, task)))
      return `${reader.name} does not wait for ${task}, so it cannot read it; add that to its \`needs\``;
    if (output === undefined || source.outputs?.includes(output)) return undefined;
    return `${task} has no "${output}" among its \`outputs\`; ${suggest(output, source.outputs ?? [])}`;
  };
}

/** The amounts that follow from the matrix alone. */
export function checkCombinations(task: Task): Problem[] {
  for (const values of task.matrix && (task.steps ?? task.command) ? combinationsOf(task.matrix) : []) {
    const { problems } = readAmounts(task, (typed) =>
      namesIn(parseTemplate(typed)).every((name) => name.startsWith("matrix."))
        ? render(typed, matrixScope(values))
        : undefined,
    );
    if (problems.length > 0) return problems;
  }
  return [];
}

export function checkArtifactsFrom(tasks: ReadonlyMap<string, Task>, task: Task): Problem[] {
  const whyNot = (name: string): string | undefined => {
    const source = tasks.get(name);
    if (task.command) return "moving files takes a shell; write `steps` in place of `command`";
    if (!source)
      return `there is no task ${JSON.stringify(name.slice(0, 100))}; ${suggest(name, [...tasks.keys()])}`;
    if (!comesAfter(tasks, task, name))
      return `${task.name} does not wait for ${name}; add that to its \`needs\``;
    return source.steps && source.artifacts?.length ? undefined : `${name} has no \`artifacts\``;
  };
  for (const [index, name] of (task.artifactsFrom ?? []).entries()) {
    const message = whyNot(name);
    if (message !== undefined) return [{ path: ["artifactsFrom", index], message }];
  }
  return [];
}
