import { formatPath, InputError } from "../../formats/input-error.ts";
import type { Job } from "../file/job.ts";
import { scopeOf } from "../file/scope.ts";
import { render } from "../file/template.ts";
import { inputsOf, sourcesOfArtifacts } from "../files/inputs.ts";
import { definitionOf, type Run, type TaskRun } from "./state.ts";
import { planTask, type SecretSource, skipReasonOf, type TaskPlan } from "./task-plan.ts";
import { factsOf } from "./upstream.ts";

const LONGEST_QUESTION = 2000;

/** Says what a job's definition makes of a task whose turn has come. */
export class Planner {
  readonly #job: Job;
  readonly #secretOf: SecretSource;
  readonly #hasArtifacts: boolean;

  constructor(job: Job, secretOf: SecretSource) {
    this.#job = job;
    this.#secretOf = secretOf;
    this.#hasArtifacts = job.tasks.some(({ artifacts }) => artifacts?.length);
  }

  skipReason(run: Run, task: TaskRun): string | undefined {
    return skipReasonOf(this.#job, definitionOf(this.#job, task), factsOf(run, task));
  }

  /** What its approvers are asked. */
  question(run: Run, task: TaskRun): string | undefined {
    const { message } = definitionOf(this.#job, task).approval ?? {};
    const scope = scopeOf(factsOf(run, task), this.#job.params);
    return message && render(message, scope).slice(0, LONGEST_QUESTION).toWellFormed();
  }

  /** What is wrong with the run itself is an `InputError`. */
  async plan(run: Run, task: TaskRun): Promise<TaskPlan> {
    const definition = definitionOf(this.#job, task);
    const planned = await planTask(this.#job, definition, factsOf(run, task), this.#secretOf);
    if ("plan" in planned) {
      const { plan } = planned;
      const inputs = this.#hasArtifacts ? inputsOf(run, sourcesOfArtifacts(this.#job, definition)) : [];
      return inputs.length === 0
        ? plan
        : { ...plan, files: { caches: [], artifacts: [], ...plan.files, inputs } };
    }
    if ("skipped" in planned) throw new InputError(planned.skipped);
    throw new InputError(planned.problems.map(({ path, message }) => ({ field: formatPath(path), message })));
  }
}
