import { formatPath, InputError } from "../../formats/input-error.ts";
import type { Job, Task } from "../file/job.ts";
import type { Vault } from "../secrets/vault.ts";
import type { RunRecord } from "./records.ts";
import { planTask, type SecretSource, type TaskPlan } from "./task-plan.ts";

/** Plans the tasks of a stored run, with the secrets' values that the run began with. */
export class Planner {
  readonly #record: RunRecord;
  readonly #job: Job;
  readonly #vault: Vault;
  readonly #keep: (sealed: string) => Promise<void>;
  readonly #plans = new Map<string, TaskPlan>();
  #values: Map<string, string> | undefined;

  constructor(record: RunRecord, job: Job, vault: Vault, keep: (sealed: string) => Promise<void>) {
    this.#record = record;
    this.#job = job;
    this.#vault = vault;
    this.#keep = keep;
  }

  task(name: string): Task {
    const task = this.#job.tasks.find((other) => other.name === name);
    if (!task) throw new InputError(`the job has no task ${name}`);
    return task;
  }

  /** What is wrong with the run itself is an `InputError`. */
  async plan(name: string): Promise<TaskPlan> {
    const known = this.#plans.get(name);
    if (known) return known;
    const { id, secrets, run } = this.#record;
    const { keyring } = this.#vault;
    const place = `secrets of run ${id}`;
    const values = (this.#values ??= new Map(
      JSON.parse(secrets === null ? "[]" : keyring.open(secrets, place)) as [string, string][],
    ));
    const fresh = new Map<string, string>();
    const secretOf: SecretSource = async (secret) => {
      const value = values.get(secret);
      const found = value === undefined ? await this.#vault.sourceFor(this.#record)(secret) : { value };
      if (value === undefined && "value" in found) fresh.set(secret, found.value);
      return found;
    };
    const planned = await planTask(this.#job, this.task(name), run, secretOf);
    if ("skipped" in planned) throw new InputError(planned.skipped);
    if ("problems" in planned)
      throw new InputError(
        planned.problems.map(({ path, message }) => ({ field: formatPath(path), message })),
      );
    if (fresh.size > 0) await this.#keep(keyring.seal(JSON.stringify([...values, ...fresh]), place));
    for (const [secret, value] of fresh) values.set(secret, value);
    this.#plans.set(name, planned.plan);
    return planned.plan;
  }
}
