// Which jobs a right, or a secret, extends to.
import { type Expression, sql, type SqlBool } from "kysely";
import type { Sql } from "../store/store.ts";
import { storedName } from "./file/names.ts";

export const jobPattern = storedName.refine(
  (pattern) => !pattern.slice(0, -1).includes("*"),
  "a * can only stand at the end",
);

/** A list that is absent sets no limit. */
export interface Reach {
  /** Names, or beginnings of names with a `*`. */
  jobs?: string[];
  environments?: string[];
}

export function matchesJob(patterns: string[], job: string): boolean {
  return patterns.some((pattern) =>
    pattern.endsWith("*") ? job.startsWith(pattern.slice(0, -1)) : pattern === job,
  );
}

/** `environments` are as stored, and all of them must be within reach. */
export function reaches(reach: Reach, { job, environments }: { job: string; environments: string }): boolean {
  return (
    matchesJob(reach.jobs ?? ["*"], job) &&
    environments.split(",").every((name) => reach.environments?.includes(name) ?? true)
  );
}

/** `reaches` in SQL, for a query that has the columns `job` and `environments`. */
export async function reachFilter(
  database: Sql,
  { jobs, environments }: Reach,
): Promise<{ condition: Expression<SqlBool> }> {
  const anyOf = (conditions: Expression<unknown>[]): Expression<SqlBool> =>
    sql`(${sql.join([sql`1 = 0`, ...conditions], sql` or `)})`;
  const conditions: Expression<unknown>[] = [sql`1 = 1`];
  if (jobs) conditions.push(anyOf(jobs.map(patternCondition)));
  if (environments) {
    const sets = await database.selectFrom("job_versions").select("environments").distinct().execute();
    const allowed = sets.filter((set) => reaches({ environments }, { job: "", ...set }));
    conditions.push(anyOf(allowed.map((set) => sql`environments = ${set.environments}`)));
  }
  return { condition: sql`${sql.join(conditions, sql` and `)}` };
}

function patternCondition(pattern: string): Expression<unknown> {
  if (!pattern.endsWith("*")) return sql`job = ${pattern}`;
  // Not LIKE, which ignores case in SQLite.
  const start = pattern.slice(0, -1);
  return sql`(job >= ${start} and job <= ${`${start}\u{10FFFF}`})`;
}
