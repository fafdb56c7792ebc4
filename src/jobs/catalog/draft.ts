// Checks a job file as far as can be done without the other jobs.
import type { EnvBuilder, TaskNeeds } from "../../contracts/env-builder.ts";
import type { Scheduler } from "../../contracts/scheduler.ts";
import { digestOf } from "../../formats/digest.ts";
import { type Problem, under } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { validate } from "../../formats/validation.ts";
import { YamlDocument } from "../../formats/yaml-document.ts";
import type { EnvironmentSet } from "../environment-set.ts";
import { isRemote, OWN_FILES } from "../file/checkout.ts";
import { inFile } from "../file/defaults.ts";
import { type Job, readJob } from "../file/job.ts";
import { storedJobName } from "../file/names.ts";
import { hasExpression } from "../file/template.ts";
import { reviewSchedules } from "../file/trigger-checks.ts";
import { environmentsOf, reviewTask } from "./review.ts";

export interface JobFile {
  /** Goes into messages, and gives the job its default name. */
  file: string;
  content: string;
  /** The name that the job must have. */
  name?: string;
}

export interface Draft {
  job: string;
  definition: Job;
  source: string;
  digest: string;
  environments: string;
  needs: [environment: string, needs: TaskNeeds][];
  warnings: Problem[];
  /** Points at lines. It parses again, since thousands of parsed files would take too much memory. */
  document(): YamlDocument;
}

export async function draftJob(
  { file, content, name }: JobFile,
  environments: EnvironmentSet,
  scheduler: Scheduler,
): Promise<Draft> {
  const read = (): YamlDocument => new YamlDocument(content, file);
  const job = await readJob(read(), name);
  const { errors, warnings } = await reviewSchedules(job, scheduler, Date.now());
  errors.push(...under(["name"], (await validate(storedJobName, job.name)).problems ?? []));
  if (name !== undefined && name !== job.name)
    errors.push({
      path: ["name"],
      message: `the file names the job "${job.name}", but it was sent as "${name}"`,
    });

  const needs: Draft["needs"] = [];
  for (const task of job.tasks) {
    const { names, problems } = environmentsOf(task, environments);
    task.environment = [...new Set(task.environment ?? names)];
    errors.push(...problems);
    // One that an expression picks is judged when it is fetched.
    if (task.checkout && !hasExpression(task.checkout.repo) && !isRemote(task.checkout.repo))
      errors.push(...inFile(task, [{ path: ["checkout", "repo"], message: OWN_FILES }]));
    if (problems.length > 0) continue;
    try {
      const builders = new Map<string, EnvBuilder>();
      for (const environment of names) builders.set(environment, await environments.builder(environment));
      const review = await reviewTask({ job, task }, environments, builders);
      errors.push(...review.errors);
      warnings.push(...review.warnings);
      needs.push(...review.needs);
    } catch (error) {
      errors.push({
        path: [...task.path, "environment"],
        message: `the job could not be checked: ${errorText(error)}`,
      });
    }
  }
  if (errors.length > 0) throw read().error(errors);
  const used = [...new Set(needs.map(([environment]) => environment))].sort();
  return {
    job: job.name,
    definition: job,
    source: content,
    digest: digestOf(job),
    environments: used.join(","),
    needs,
    warnings,
    document: read,
  };
}
