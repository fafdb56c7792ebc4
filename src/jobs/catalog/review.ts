// Checks a task against the environments that it may run in.
import type { EnvBuilder, Remark, TaskNeeds } from "../../contracts/env-builder.ts";
import type { RunnerFeature } from "../../contracts/env-runner.ts";
import { type Problem, under } from "../../formats/input-error.ts";
import { suggest } from "../../formats/suggestion.ts";
import { validate } from "../../formats/validation.ts";
import { inFile } from "../file/defaults.ts";
import { fileSettingOf } from "../file/file-checks.ts";
import { hasWork, type Job, type Task } from "../file/job.ts";
import { combinationsOf, environmentsFor } from "../file/matrix.ts";
import { hasExpression } from "../file/template.ts";
import { sourcesOfArtifacts } from "../files/inputs.ts";
import { needsOf } from "../run/task-plan.ts";
import type { EnvironmentSet } from "../environment-set.ts";

export interface Review {
  errors: Problem[];
  warnings: Problem[];
  /** What the task asks of each environment that was checked. */
  needs: Map<string, TaskNeeds>;
}

/** Where a task runs, unless the user says otherwise. */
export function environmentsOf(
  task: Task,
  environments: EnvironmentSet,
): { names: string[]; problems: Problem[] } {
  if (!hasWork(task)) return { names: [], problems: [] };
  const combinations = combinationsOf(task.matrix);
  const choices = (task.environment ?? [environments.defaultName]).map((written) => [
    ...new Set(combinations.flatMap((values) => environmentsFor([written], values))),
  ]);
  const problems = choices.flatMap((some, index) =>
    some.flatMap((name): Problem[] => {
      const message = environments.unknown(name);
      return message ? [{ path: ["environment", index], message }] : [];
    }),
  );
  const names = [...new Set(choices.flat())];
  if (
    !task.environment &&
    task.image !== undefined &&
    environments.typeOf(environments.defaultName) === "local"
  ) {
    const remedy =
      "name one, such as kubernetes, with `environment` or --environment; or name local, which ignores the image";
    problems.push({ path: ["image"], message: `this job has an image but no environment; ${remedy}` });
  }
  return { names, problems: inFile(task, problems) };
}

export async function reviewTask(
  { job, task }: { job: Job; task: Task },
  environments: EnvironmentSet,
  builders: ReadonlyMap<string, EnvBuilder>,
): Promise<Review> {
  const { settings, problems } = await readPlatformSettings(task, environments);
  const needs = new Map<string, TaskNeeds>();
  const remarks = remarksOnCheckout(job, task);
  for (const [name, builder] of problems.length === 0 ? builders : []) {
    const asked = needsOf(job, task, settings.get((await environments.builderPlugin(name)).name));
    needs.set(name, asked);
    remarks.push(...missingFeatures(job, task, name, await environments.featuresOf(name)));
    for (const remark of await builder.check(asked)) {
      remarks.push(builders.size > 1 ? { ...remark, message: `in ${name}, ${remark.message}` } : remark);
    }
  }
  return {
    errors: inFile(task, [...problems, ...remarks.filter(({ severity }) => severity === "error")]),
    warnings: inFile(
      task,
      remarks.filter(({ severity }) => severity === "warning"),
    ),
    needs,
  };
}

function missingFeatures(job: Job, task: Task, environment: string, features: RunnerFeature[]): Remark[] {
  const remarks: Remark[] = [];
  const refuse = (key: string, message: string): unknown =>
    remarks.push({ severity: "error", path: [key], message: `${environment} cannot ${message}` });
  if (Object.keys(task.services ?? {}).length > 0 && !features.includes("services"))
    refuse("services", "run services; use an environment that can, such as docker or kubernetes");
  if (features.includes("files")) return remarks;
  const setting = fileSettingOf(task);
  if (setting !== undefined) refuse(setting, "move files; use an environment that can");
  else if (sourcesOfArtifacts(job, task).length > 0)
    refuse("needs", "move files, and this would bring artifacts; write `artifactsFrom: []`");
  return remarks;
}

function remarksOnCheckout({ commitStatus }: Job, { checkout }: Task): Remark[] {
  if (commitStatus === undefined || !checkout || hasExpression(checkout.ref ?? "")) return [];
  const message =
    "`commitStatus` reports on the webhook's commit, which this may not be; pass that to `ref` in a parameter";
  return [{ severity: "warning", path: ["checkout"], message }];
}

/** All types' settings are checked, so that a mistake for the cluster already shows in a trial on `local`. */
async function readPlatformSettings(
  task: Task,
  environments: EnvironmentSet,
): Promise<{ settings: Map<string, unknown>; problems: Problem[] }> {
  const settings = new Map<string, unknown>();
  const problems: Problem[] = [];
  const written = Object.entries(task.platform);
  const plugins =
    written.length === 0
      ? []
      : await Promise.all(environments.names.map((name) => environments.builderPlugin(name)));
  const schemas = new Map(
    plugins.flatMap(({ name, jobSettings }) => (jobSettings ? [[name, jobSettings] as const] : [])),
  );
  for (const [type, value] of written) {
    const schema = schemas.get(type);
    const result = schema
      ? await validate(schema, value ?? {})
      : {
          problems: [
            { path: [], atKey: true, message: `unknown key; ${suggest(type, [...schemas.keys()])}` },
          ],
        };
    if (result.problems) problems.push(...under(["platform", type], result.problems));
    else settings.set(type, result.value);
  }
  return { settings, problems };
}
