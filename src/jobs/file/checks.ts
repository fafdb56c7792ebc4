// The rules of a job file that span several keys, which its schema cannot state.
import { type Path, type Problem, under } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { amountsOf, readAmounts } from "./amounts.ts";
import { ExpressionError, referencesOf } from "./expression.ts";
import { FREE_TEXT_IN_IMAGE, freeTextStaysInTag } from "./image.ts";
import type { Job } from "./job.ts";
import { type Param, paramReader } from "./params.ts";
import type { TaskSettings } from "./schema.ts";
import { namesInScope } from "./scope.ts";
import { checkSizes } from "./sizes.ts";
import { hasExpression, parseCondition, parseTemplate, type Template } from "./template.ts";
import { variablesOf } from "./variables.ts";

// Any other `${{` is the script's own, as when it writes a workflow file for another system.
const OUR_EXPRESSION = /\$\{\{[\s!(]*(params|matrix|run|tasks)\./;

export function checkJob({ params, tasks }: Job): Problem[] {
  return [
    ...Object.entries(params).flatMap(([name, param]) => under(["params", name], checkParam(param))),
    ...tasks.flatMap((task) => under(task.path, [...checkWork(task), ...checkExpressions(task, params)])),
  ];
}

function checkParam(param: Param): Problem[] {
  const check = (
    path: Path,
    typed: string | undefined,
    rules: Pick<Param, "type" | "choices">,
  ): Problem[] => {
    const message = typed === undefined ? undefined : paramReader(rules)(typed).error;
    return message === undefined ? [] : [{ path, message }];
  };
  const choices = (param.choices ?? []).flatMap((choice, index) =>
    check(["choices", index], choice, { type: param.type }),
  );
  return [...choices, ...check(["default"], param.default, param)];
}

function checkWork(task: TaskSettings): Problem[] {
  const { steps, command } = task;
  if (!steps && !command)
    return [{ path: ["steps"], message: "this key is required, unless there is a `command`" }];
  if (steps && command)
    return [{ path: ["command"], message: "write `steps` or `command`, not both", atKey: true }];
  if (command?.[0]?.trim() === "") return [{ path: ["command", 0], message: "name a program" }];
  if (command && task.shell)
    return [{ path: ["shell"], message: "a `command` runs with no shell; remove this" }];

  const problems = readAmounts(task, (typed) => (hasExpression(typed) ? undefined : typed)).problems;
  const refuse = (path: Path, settings: unknown, message: string): void => {
    if (OUR_EXPRESSION.test([settings].flat().join(" "))) problems.push({ path, message });
  };
  for (const [path, holder] of [
    [[], task],
    ...(steps ?? []).map((step, index) => [["steps", index], step] as const),
  ] as const) {
    refuse([...path, "shell"], holder.shell, "an expression cannot pick the shell");
    refuse(
      [...path, "workingDirectory"],
      holder.workingDirectory,
      "expressions do not work here; use env and cd",
    );
  }
  for (const [index, { run }] of (steps ?? []).entries()) {
    const remedy = 'put it in env, as `NAME: ${{ params.name }}`, and write "$NAME" here';
    refuse(["steps", index, "run"], run, `a value is never spliced into a script; ${remedy}`);
  }
  const texts = variablesOf(task).flatMap(({ path, value }) =>
    typeof value === "string" ? [{ path, text: value }] : [],
  );
  const words = (command ?? []).map((text, index) => ({ path: ["command", index], text }));
  return [
    ...problems,
    ...checkSizes(
      (steps ?? []).map(({ run }) => run),
      [...texts, ...words],
    ),
  ];
}

function checkExpressions(task: TaskSettings, params: Record<string, Param>): Problem[] {
  const known = namesInScope(params);
  const problems: Problem[] = [];
  const check = (
    path: Path,
    text: string | undefined,
    parse: (text: string) => Template = parseTemplate,
  ): Template => {
    try {
      const template = text === undefined ? [] : parse(text);
      const names = template.flatMap((part) => (typeof part === "string" ? [] : referencesOf(part)));
      const unknown = names.find((name) => !known.includes(name));
      if (unknown !== undefined) problems.push({ path, message: describeUnknown(unknown, known) });
      return template;
    } catch (error) {
      if (!(error instanceof ExpressionError)) throw error;
      problems.push({ path, message: error.message });
      return [];
    }
  };
  const condition = (text: string): Template => [parseCondition(text)];

  check(["if"], task.if, condition);
  for (const [index, step] of (task.steps ?? []).entries()) check(["steps", index, "if"], step.if, condition);
  for (const { path, typed } of amountsOf(task)) check(path, typed);
  for (const { path, value } of variablesOf(task)) if (typeof value === "string") check(path, value);
  if (
    !freeTextStaysInTag(check(["image"], task.image), params, (part) =>
      typeof part === "string" ? part : "x",
    )
  ) {
    problems.push({ path: ["image"], message: FREE_TEXT_IN_IMAGE });
  }
  for (const [index, word] of (task.command ?? []).entries()) {
    // Inside a longer argument, as that of `sh -c`, a value could become code.
    if (check(["command", index], word).length > 1 || (index === 0 && hasExpression(word))) {
      problems.push({
        path: ["command", index],
        message: "an expression must be a whole argument, and not the program",
      });
    }
  }
  if (task.environment?.some(hasExpression)) {
    problems.push({ path: ["environment"], message: "an expression cannot pick the environment" });
  }
  return problems;
}

function describeUnknown(name: string, known: string[]): string {
  if (name.startsWith("secrets."))
    return `expressions cannot read secrets; write {secret: ${name.slice(8)}} in env`;
  return `${name} is not known; ${suggest(name, known)}`;
}
