import type { Updateable } from "kysely";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import type { Sql, Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { startFollowers } from "../queue/admission.ts";
import { type Limits, Occupancy } from "../queue/occupancy.ts";
import { columnsOf, type RunRecord } from "./records.ts";
import type { Run } from "./state.ts";

/** The owner's writes to one run. Each fails once the run has passed to someone else. */
export class HeldRun {
  readonly #store: Store;
  readonly #owner: string;
  #row: Pick<RunRecord, "id" | "revision" | "state" | "phase">;

  constructor(store: Store, record: RunRecord, owner: string) {
    this.#store = store;
    this.#row = record;
    this.#owner = owner;
  }

  /** Gives whether this save was the one that stored the run's result. */
  async save(run: Run, home: string | null): Promise<boolean> {
    const columns = columnsOf(run, "active");
    if (columns.state === this.#row.state) return false;
    const { id, revision, phase } = this.#row;
    const changes = {
      ...columns,
      home,
      revision: revision + 1,
      ...(columns.phase !== "active" && { secrets: null }),
      ...(columns.phase === "done" && { owner: null }),
    };
    const ends = phase === "active" && columns.phase !== "active";
    if (ends) {
      await this.#store.write(async (transaction) => {
        await this.#update(transaction, changes, revision);
        await transaction.deleteFrom("slots").where("run", "=", id).execute();
        await startFollowers(transaction, [run]);
      });
    } else await this.#update(this.#store.sql, changes, revision);
    this.#row = { id, ...changes };
    return ends;
  }

  async keepSecrets(sealed: string): Promise<void> {
    await this.#update(this.#store.sql, { secrets: sealed });
  }

  /** Moves the task's slot to the environment. It keeps a slot between attempts, or the queue would crowd out retries. */
  async takeSlot(task: string, environment: string, limits: Limits): Promise<EnvironmentError | undefined> {
    const slot = { run: this.#row.id, task, environment };
    if (
      await this.#store.sql
        .selectFrom("slots")
        .select("run")
        .where((where) => where.and(slot))
        .executeTakeFirst()
    )
      return undefined;
    return await this.#store.write(async (transaction) => {
      const fullness = (await Occupancy.read(transaction, limits)).fullness(environment);
      if (fullness !== undefined) return new EnvironmentError("busy", fullness);
      await this.#update(transaction, { owner: this.#owner });
      await transaction
        .insertInto("slots")
        .values(slot)
        .onConflict((conflict) => conflict.columns(["run", "task"]).doUpdateSet({ environment }))
        .execute();
      return undefined;
    });
  }

  /** Without a revision, it only asks that the run is still this owner's and has no result. */
  async #update(sql: Sql, changes: Updateable<Tables["runs"]>, revision?: number): Promise<void> {
    const expected = {
      id: this.#row.id,
      owner: this.#owner,
      ...(revision === undefined ? { phase: "active" as const } : { revision }),
    };
    const { numUpdatedRows } = await sql
      .updateTable("runs")
      .set(changes)
      .where((where) => where.and(expected))
      .executeTakeFirstOrThrow();
    if (numUpdatedRows === 0n) throw new Error("the run has changed hands");
  }
}
