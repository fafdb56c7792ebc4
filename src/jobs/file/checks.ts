// The rules of a job file that span several keys, which its schema cannot state.
import { type Path, type Problem, under } from "../../formats/input-error.ts";
import { amountsOf, readAmounts } from "./amounts.ts";
import { ExpressionCheck } from "./expression-check.ts";
import { FREE_TEXT_IN_IMAGE, freeTextStaysInTag } from "./image.ts";
import type { Job } from "./job.ts";
import { type Param, paramReader } from "./params.ts";
import type { TaskSettings } from "./schema.ts";
import { namesInScope } from "./scope.ts";
import { checkSizes } from "./sizes.ts";
import { hasExpression } from "./template.ts";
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
  const check = new ExpressionCheck(namesInScope(params));
  const { problems } = check;
  check.condition(["if"], task.if);
  for (const [index, step] of (task.steps ?? []).entries()) check.condition(["steps", index, "if"], step.if);
  for (const { path, typed } of amountsOf(task)) check.template(path, typed);
  for (const { path, value } of variablesOf(task)) if (typeof value === "string") check.template(path, value);
  if (
    !freeTextStaysInTag(check.template(["image"], task.image), params, (part) =>
      typeof part === "string" ? part : "x",
    )
  ) {
    problems.push({ path: ["image"], message: FREE_TEXT_IN_IMAGE });
  }
  for (const [index, word] of (task.command ?? []).entries()) {
    // Inside a longer argument, as that of `sh -c`, a value could become code.
    if (check.template(["command", index], word).length > 1 || (index === 0 && hasExpression(word))) {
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
