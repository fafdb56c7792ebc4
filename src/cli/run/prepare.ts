import type { Json } from "../../contracts/json.ts";
import { InputError, type Problem } from "../../formats/input-error.ts";
import type { YamlDocument } from "../../formats/yaml-document.ts";
import type { Job } from "../../jobs/file/job.ts";
import { newRunId } from "../../jobs/run/id.ts";
import type { RunPorts } from "../../jobs/run/ports.ts";
import { newTaskRun, type Run } from "../../jobs/run/state.ts";
import { planTask, type SecretSource, type TaskPlan } from "../../jobs/run/task-plan.ts";
import { environmentsOf, reviewTask } from "../../jobs/catalog/review.ts";
import type { Workbench } from "../workbench.ts";

interface Request {
  document: YamlDocument;
  job: Job;
  params: Record<string, string>;
  environment: string | undefined;
}

interface Prepared {
  run: Run;
  warnings: Problem[];
  stepNames: string[];
  ports: Pick<RunPorts, "plan" | "template">;
  removeTemplates(): Promise<void>;
}

/** Finds every mistake that can be found before anything starts. */
export async function prepareRun(request: Request, { host, environments }: Workbench): Promise<Prepared> {
  const { document, job, params, environment } = request;
  await environments.checkAll();
  const unknown = environment === undefined ? undefined : environments.unknown(environment);
  if (unknown) throw new InputError(`--environment: ${unknown}`);

  const secretOf: SecretSource = async (name) => {
    const value = await (await host.config()).secret(name);
    return value === undefined
      ? { missing: `the secret ${name} has no value; set the environment variable ${name}` }
      : { value };
  };
  const now = Date.now();
  const run: Run = { id: newRunId(now), job: job.name, params, scheduledAt: now, createdAt: now, tasks: [] };
  const warnings: Problem[] = [];
  const plans = new Map<string, TaskPlan>();
  const templates: { task: string; environment: string; template: Json }[] = [];

  for (const task of job.tasks) {
    const { names, problems } =
      environment === undefined ? environmentsOf(task, environments) : { names: [environment], problems: [] };
    if (problems.length > 0) throw document.error(problems);
    const builders = new Map(
      await Promise.all(names.map(async (name) => [name, await environments.builder(name)] as const)),
    );
    const review = await reviewTask({ job, task }, environments, builders);
    const planned = await planTask(job, task, run, secretOf);
    const errors = [...review.errors, ...("problems" in planned ? planned.problems : [])];
    if (errors.length > 0) throw document.error(errors);
    run.tasks.push(newTaskRun(task, names, "skipped" in planned ? planned : { dueAt: now }));
    if (!("plan" in planned)) continue;
    warnings.push(...review.warnings);
    plans.set(task.name, planned.plan);
    for (const [name, needs] of review.needs) {
      templates.push({
        task: task.name,
        environment: name,
        template: await (await environments.builder(name)).prepare(needs),
      });
    }
  }

  return {
    run,
    warnings,
    stepNames: [...plans.values()].flatMap(({ work }) =>
      "steps" in work ? work.steps.map(({ name }) => name) : [],
    ),
    ports: {
      plan: async (task) => required(plans.get(task)),
      template: async (task, name) =>
        required(templates.find((made) => made.task === task && made.environment === name)).template,
    },
    removeTemplates: async () => {
      for (const made of templates)
        await (await environments.builder(made.environment)).remove?.(made.template);
    },
  };
}

function required<T>(value: T | undefined): T {
  if (value === undefined) throw new Error("the run asked for a task that was not prepared");
  return value;
}
