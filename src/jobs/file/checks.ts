// The rules of a job file that span several keys, which its schema cannot state.
import { type Path, type Problem, under } from "../../formats/input-error.ts";
import { amountsOf, readAmounts } from "./amounts.ts";
import { inFile } from "./defaults.ts";
import { ExpressionCheck } from "./expression-check.ts";
import { checkFileSettings } from "./file-checks.ts";
import { FREE_TEXT_IN_IMAGE, freeTextStaysInTag, imagesOf } from "./image.ts";
import type { Job, Task } from "./job.ts";
import { type Param, paramReader } from "./params.ts";
import { namesInScope } from "./scope.ts";
import { checkServices } from "./services.ts";
import { checkSizes } from "./sizes.ts";
import { checkArtifactsFrom, checkCombinations, judgeTaskReference } from "./task-checks.ts";
import { hasExpression, namesIn } from "./template.ts";
import { variablesOf } from "./variables.ts";

// Any other `${{` is the script's own, as when it writes a workflow file for another system.
const OUR_EXPRESSION = /\$\{\{[\s!(]*(params|matrix|run|tasks)\./;
const WRITES_OUTPUT = />\s*"?\$(EBBTIDE_OUTPUT\b|\{EBBTIDE_OUTPUT\})/;

export function checkJob({ params, tasks, if: condition }: Job): Problem[] {
  const byName = new Map(tasks.map((task) => [task.name, task]));
  const ofTheRun = new ExpressionCheck(namesInScope(params));
  ofTheRun.condition(["if"], condition);
  if (tasks.every((task) => task.approval && !task.steps && !task.command))
    ofTheRun.problems.push({ path: ["tasks"], message: "give at least one task `steps`" });
  return [
    ...ofTheRun.problems,
    ...Object.entries(params).flatMap(([name, param]) => under(["params", name], checkParam(param))),
    ...tasks.flatMap((task) => {
      const problems = [
        ...checkWork(task),
        ...checkExpressions(task, params, byName),
        ...checkArtifactsFrom(byName, task),
      ];
      return inFile(task, problems.length > 0 ? problems : checkCombinations(task));
    }),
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

function checkWork(task: Task): Problem[] {
  const { steps, command } = task;
  if (task.outputs && !steps) return [{ path: ["outputs"], message: "only `steps` can set outputs" }];
  if (!steps && !command && task.approval) return [];
  if (!steps && !command)
    return [{ path: ["steps"], message: "this key is required, unless there is a `command`" }];
  if (steps && command)
    return [{ path: ["command"], message: "write `steps` or `command`, not both", atKey: true }];
  if (command?.[0]?.trim() === "") return [{ path: ["command", 0], message: "name a program" }];
  if (command && task.shell && !task.inherited?.some(([key]) => key === "shell"))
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
    if (!task.outputs && !task.env.EBBTIDE_OUTPUT && WRITES_OUTPUT.test(run))
      problems.push({
        path: ["steps", index, "run"],
        message: "only a task with `outputs` has $EBBTIDE_OUTPUT; list there the names that it sets",
      });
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

function checkExpressions(
  task: Task,
  params: Record<string, Param>,
  tasks: ReadonlyMap<string, Task>,
): Problem[] {
  const matrix = Object.keys(task.matrix?.axes ?? {}).map((key) => `matrix.${key}`);
  const check = new ExpressionCheck([...namesInScope(params), ...matrix], judgeTaskReference(tasks, task));
  const { problems } = check;
  check.condition(["if"], task.if);
  check.template(["approval", "message"], task.approval?.message);
  if (!task.steps && !task.command) return problems;
  for (const [index, step] of (task.steps ?? []).entries()) check.condition(["steps", index, "if"], step.if);
  for (const { path, typed } of amountsOf(task)) check.template(path, typed);
  for (const { path, value } of variablesOf(task)) if (typeof value === "string") check.template(path, value);
  for (const { path, typed } of imagesOf(task)) {
    const textOf = (part: unknown): string => (typeof part === "string" ? part : "x");
    if (!freeTextStaysInTag(check.template(path, typed), params, textOf))
      problems.push({ path, message: FREE_TEXT_IN_IMAGE });
  }
  const ofFiles = checkFileSettings(task, params, check);
  problems.push(...ofFiles, ...checkServices(task));
  for (const [index, word] of (task.command ?? []).entries()) {
    // Inside a longer argument, as that of `sh -c`, a value could become code.
    if (check.template(["command", index], word).length > 1 || (index === 0 && hasExpression(word))) {
      problems.push({
        path: ["command", index],
        message: "an expression must be a whole argument, and not the program",
      });
    }
  }
  for (const [index, name] of (task.environment ?? []).entries()) {
    const path = ["environment", index];
    if (namesIn(check.template(path, name)).some((read) => !read.startsWith("matrix.")))
      problems.push({ path, message: "an expression cannot pick the environment, except from `matrix`" });
  }
  return problems;
}
