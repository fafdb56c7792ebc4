import type { AttemptSpec, Env, EnvValue, Service, Step } from "../../contracts/attempt.ts";
import type { TaskNeeds } from "../../contracts/env-builder.ts";
import { type Path, type Problem } from "../../formats/input-error.ts";
import { amountsOf, readAmounts } from "../file/amounts.ts";
import { inFile } from "../file/defaults.ts";
import { evaluate, isTrue } from "../file/expression.ts";
import { fileSettingOf } from "../file/file-checks.ts";
import { FREE_TEXT_IN_IMAGE, freeTextStaysInTag, imagesOf } from "../file/image.ts";
import type { Job, Task } from "../file/job.ts";
import type { EnvSettings, StepSettings } from "../file/schema.ts";
import { formatScheduledAt, type RunFacts, scopeOf, type TaskFacts } from "../file/scope.ts";
import { checkSizes } from "../file/sizes.ts";
import {
  namesIn,
  parseCondition,
  parseTemplate,
  render,
  renderPart,
  type Template,
} from "../file/template.ts";
import { variablesOf } from "../file/variables.ts";
import { type FilePlan, planFiles } from "../files/plan.ts";
import { MAX_OUTPUT_BYTES } from "./outputs.ts";

/** What all attempts of a task share. It holds the secrets' values, so it is never stored. */
export type TaskPlan = Omit<AttemptSpec, "id" | "template"> & { files?: FilePlan };

export type Planned = { plan: TaskPlan } | { skipped: string } | { problems: Problem[] };

/** Gives a secret's value, or says how to provide it. */
export type SecretSource = (name: string) => Promise<{ value: string } | { missing: string }>;

/** Puts a run's parameters and secrets into a task. Before its turn, what it reads from other tasks is not judged. */
export async function planTask(
  job: Job,
  task: Task,
  run: TaskFacts,
  secretOf: SecretSource,
): Promise<Planned> {
  const scope = scopeOf(run, job.params);
  const skipped = skipReasonOf(job, task, run);
  if (skipped !== undefined) return { skipped };
  const wanted = stepsOf(job, task, run);

  const { amounts, problems } = readAmounts(task, (typed) =>
    isKnown(parseTemplate(typed), run) ? render(typed, scope) : undefined,
  );
  const sized: { path: Path; text: string }[] = [];
  const renderAt = (path: Path, typed: string): string => {
    const text = render(typed, scope);
    sized.push({ path, text });
    return text;
  };
  const resolveValue = async (path: Path, setting: EnvSettings[string]): Promise<EnvValue> => {
    if (typeof setting === "string") return { type: "text", value: renderAt(path, setting) };
    const asFile = setting.as === "file";
    if ("clusterSecret" in setting)
      return { type: "clusterSecret", name: setting.clusterSecret, key: setting.key, asFile };
    const found = await secretOf(setting.secret);
    if ("missing" in found) problems.push({ path, message: found.missing });
    else if (!asFile) sized.push({ path, text: found.value });
    return { type: "secret", value: "value" in found ? found.value : "", asFile };
  };
  const resolveEnv = async (prefix: Path, settings: EnvSettings): Promise<Env> => {
    const env: Env = {};
    for (const [name, setting] of Object.entries(settings))
      env[name] = await resolveValue([...prefix, "env", name], setting);
    return env;
  };

  const env = { ...(await resolveEnv([], task.env)), ...runVariables(run) };
  const steps: Step[] = [];
  for (const [index, step] of wanted)
    steps.push(toStep(task, step, await resolveEnv(["steps", index], step.env)));
  const command = task.command?.map((word, index) => renderAt(["command", index], word));
  for (const { path, typed } of imagesOf(task)) {
    if (!freeTextStaysInTag(parseTemplate(typed), job.params, (part) => renderPart(part, scope)))
      problems.push({ path, message: `${FREE_TEXT_IN_IMAGE}, and its value cannot hold a /` });
  }
  const services: Service[] = [];
  for (const [name, { resources, ...service }] of Object.entries(task.services ?? {})) {
    const { limits, ...reserved } = resources;
    services.push({
      ...service,
      name,
      image: render(service.image, scope),
      env: await resolveEnv(["services", name], service.env),
      resources: { ...reserved, cpuLimit: limits.cpu, memoryLimit: limits.memory },
    });
  }
  const planned = await planFiles(task, {
    // What an earlier task will say is judged when it has.
    render: (typed) => (isKnown(parseTemplate(typed), run) ? render(typed, scope) : "later"),
    secret: async (path, name) => {
      const found = await secretOf(name);
      if ("missing" in found) problems.push({ path, message: found.missing });
      return "value" in found ? found.value : "";
    },
  });
  problems.push(...planned.problems);
  problems.push(
    ...checkSizes(
      steps.map(({ script }) => script),
      sized,
    ),
  );
  if (problems.length > 0) return { problems: inFile(task, problems) };

  const { timeoutMs, ...resources } = amounts;
  const plan: TaskPlan = {
    names: { job: job.name, run: run.id, task: run.task ?? task.name },
    image: task.image === undefined ? undefined : render(task.image, scope),
    resources,
    env,
    work: command ? { command } : { steps },
    workingDirectory: task.workingDirectory,
    timeoutMs,
    gracePeriodMs: task.gracePeriod,
    startTimeoutMs: task.startTimeout,
    ...(services.length > 0 && { services }),
    ...(fileSettingOf(task) !== undefined && { files: planned.files }),
    ...(task.outputs && { outputs: { maxBytes: MAX_OUTPUT_BYTES } }),
  };
  return { plan };
}

/** Why the task does not run at all, if so. */
export function skipReasonOf(job: Job, task: Task, facts: TaskFacts): string | undefined {
  const failing = [job.if, task.if].find((condition) => !mayHold(job, condition, facts));
  if (failing !== undefined) return `${failing.trim()} is false`;
  const hasNoStep = task.steps?.every((step) => !mayHold(job, step.if, facts));
  return hasNoStep ? "the `if` of every step is false" : undefined;
}

/** Those that `if` leaves in, each with its index in the file. */
export function stepsOf(job: Job, task: Task, facts: TaskFacts): [index: number, step: StepSettings][] {
  return [...(task.steps ?? []).entries()].filter(([, step]) => mayHold(job, step.if, facts));
}

function mayHold({ params }: Job, condition: string | undefined, facts: TaskFacts): boolean {
  if (condition === undefined) return true;
  const expression = parseCondition(condition);
  return !isKnown([expression], facts) || isTrue(evaluate(expression, scopeOf(facts, params)));
}

function isKnown(template: Template, { upstream }: TaskFacts): boolean {
  return upstream !== undefined || !namesIn(template).some((name) => name.startsWith("tasks."));
}

/** `settings` is the task's `platform.<name>`, checked by the schema of the environment's builder. */
export function needsOf(job: Job, task: Task, settings: unknown): TaskNeeds {
  return {
    job: job.name,
    task: task.name,
    image: task.image,
    resources: amountsOf(task).flatMap(({ name }) => (name === "timeoutMs" ? [] : [name])),
    clusterSecrets: variablesOf(task).flatMap(({ path, value }) =>
      typeof value === "object" && "clusterSecret" in value
        ? [{ name: value.clusterSecret, path: [...path] }]
        : [],
    ),
    settings,
  };
}

export function secretValuesOf({ env, work, services = [], files }: TaskPlan): string[] {
  const values = [{ env }, ...("steps" in work ? work.steps : []), ...services]
    .flatMap((holder) => Object.values(holder.env ?? {}))
    .flatMap((value) => (value.type === "secret" ? [value.value] : []));
  return [...values, ...[files?.checkout?.token, files?.checkout?.sshKey].flatMap((value) => value ?? [])];
}

function runVariables(run: RunFacts): Env {
  return {
    EBBTIDE_JOB: { type: "text", value: run.job },
    EBBTIDE_RUN_ID: { type: "text", value: run.id },
    EBBTIDE_SCHEDULED_AT: { type: "text", value: formatScheduledAt(run) },
  };
}

function toStep(task: Task, step: StepSettings, env: Env): Step {
  const shell = step.shell ?? task.shell;
  const firstLine = step.run.trim().split("\n", 1).join("");
  return {
    name: step.name ?? (firstLine.length > 60 ? `${firstLine.slice(0, 59).toWellFormed()}…` : firstLine),
    script: step.run,
    when: step.when,
    shell: typeof shell === "string" ? shell.trim().split(/\s+/) : shell,
    env,
    workingDirectory: step.workingDirectory,
  };
}
