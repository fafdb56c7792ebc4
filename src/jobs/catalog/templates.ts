import type { Selectable } from "kysely";
import type { TaskNeeds } from "../../contracts/env-builder.ts";
import type { Json } from "../../contracts/json.ts";
import { formatPath, InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { inBatches, type Sql, type Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { EnvironmentSet } from "../environment-set.ts";
import type { Task } from "../file/job.ts";
import { UNFINISHED } from "../run/status.ts";
import { reviewTask } from "./review.ts";
import type { JobVersion } from "./versions.ts";

export type TemplateRow = Selectable<Tables["templates"]>;

const LOOK_AT_ALL_MS = 60_000;
const MOST_DOUBTFUL = 2000;
const KEY = ["job", "digest", "task", "environment", "options_digest"] as const;

/** What the environments' builders have prepared for each definition, for as long as a run may need it. */
export class Templates {
  readonly #store: Store;
  readonly #environments: EnvironmentSet;
  readonly #doubtful = new Set<string>();
  #lookAtAllAt = 0;

  constructor(store: Store, environments: EnvironmentSet) {
    this.#store = store;
    this.#environments = environments;
  }

  /** A builder's failure is an `InputError`. */
  async prepare(digest: string, environment: string, needs: TaskNeeds): Promise<TemplateRow> {
    try {
      const template = await (await this.#environments.builder(environment)).prepare(needs);
      return {
        job: needs.job,
        digest,
        task: needs.task,
        environment,
        options_digest: this.#environments.optionsDigest(environment),
        template: JSON.stringify(template ?? null),
        removing: 0,
      };
    } catch (error) {
      throw new InputError([
        {
          field: "environment",
          message: `${environment} could not prepare ${needs.job}: ${errorText(error)}`,
        },
      ]);
    }
  }

  async keep(rows: TemplateRow[]): Promise<void> {
    await inBatches(rows, (batch) =>
      this.#store.sql
        .insertInto("templates")
        .values(batch)
        .onConflict((conflict) => conflict.doNothing())
        .execute(),
    );
  }

  /** Once an environment's configuration has changed, the task is checked again: a right may have been taken away. */
  async get({ definition: job, digest }: JobVersion, task: Task, environment: string): Promise<Json> {
    const unknown = this.#environments.unknown(environment);
    if (unknown) throw new InputError(unknown);
    const key = {
      job: job.name,
      digest,
      task: task.name,
      environment,
      options_digest: this.#environments.optionsDigest(environment),
    };
    const stored = await this.#store.sql
      .selectFrom("templates")
      .select("template")
      .where((where) => where.and({ ...key, removing: 0 }))
      .executeTakeFirst();
    if (stored) return JSON.parse(stored.template) as Json;

    const review = await this.#environments
      .builder(environment)
      .then((builder) => reviewTask({ job, task }, this.#environments, new Map([[environment, builder]])))
      .catch((error: unknown) => {
        throw new InputError(errorText(error));
      });
    const needs = review.needs.get(environment);
    if (!needs || review.errors.length > 0)
      throw new InputError(review.errors.map(({ path, message }) => ({ field: formatPath(path), message })));
    const row = await this.prepare(digest, environment, needs);
    await this.keep([row]);
    return JSON.parse(row.template) as Json;
  }

  /** Has the next `removeUnused` look at this job. Now and then it looks at all. */
  reconsider(job: string): void {
    this.#doubtful.add(job);
  }

  /** Removes those of replaced, ended and deleted jobs. One that fails is tried again next time. */
  async removeUnused(onError: (error: unknown) => void): Promise<void> {
    const isAll = Date.now() >= this.#lookAtAllAt || this.#doubtful.size > MOST_DOUBTFUL;
    const jobs = isAll ? undefined : [...this.#doubtful];
    if (jobs?.length === 0) return;
    if (isAll) this.#lookAtAllAt = Date.now() + LOOK_AT_ALL_MS;
    this.#doubtful.clear();
    const unused = await this.#store.write((transaction) => markUnused(transaction, jobs));
    await Promise.all(
      [...new Set(unused.map(({ environment }) => environment))].map(async (environment) => {
        for (const row of unused.filter((other) => other.environment === environment))
          await this.#remove(row).catch(onError);
      }),
    );
  }

  async #remove({ template, removing: _removing, ...key }: TemplateRow): Promise<void> {
    const { sql } = this.#store;
    const builder = this.#environments.unknown(key.environment)
      ? undefined
      : await this.#environments.builder(key.environment);
    if (builder?.remove) {
      // A builder may give two versions the same thing, which then goes with the last of them.
      const inUse = { environment: key.environment, template, removing: 0 } as const;
      const twin = await sql
        .selectFrom("templates")
        .select("job")
        .where((where) => where.and(inUse))
        .executeTakeFirst();
      if (!twin) await builder.remove(JSON.parse(template) as Json);
    }
    await sql
      .deleteFrom("templates")
      .where((where) => where.and(key))
      .execute();
  }
}

async function markUnused(transaction: Sql, jobs: string[] | undefined): Promise<TemplateRow[]> {
  await transaction
    .updateTable("templates")
    .set({ removing: 1 })
    .$if(jobs !== undefined, (update) => update.where("job", "in", jobs ?? []))
    .where((eb) => {
      const versions = eb
        .selectFrom("job_versions as v")
        .select("v.job")
        .whereRef("v.job", "=", "templates.job")
        .whereRef("v.digest", "=", "templates.digest");
      const current = versions
        .innerJoin("jobs", (join) => join.onRef("name", "=", "v.job").onRef("jobs.version", "=", "v.version"))
        .where("ended", "is", null)
        .where("deleted_at", "is", null);
      const running = versions
        .innerJoin("runs", (join) =>
          join.onRef("runs.job", "=", "v.job").onRef("runs.version", "=", "v.version"),
        )
        .where("status", "in", UNFINISHED);
      return eb.and([eb.not(eb.exists(current)), eb.not(eb.exists(running))]);
    })
    .execute();
  return await transaction
    .selectFrom("templates")
    .select([...KEY, "template", "removing"])
    .$if(jobs !== undefined, (select) => select.where("job", "in", jobs ?? []))
    .where("removing", "=", 1)
    .execute();
}
