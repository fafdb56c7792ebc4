import type { Updateable } from "kysely";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { inBatches, type Sql, type Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { startFollowers } from "../queue/admission.ts";
import { type Limits, Occupancy } from "../queue/occupancy.ts";
import type { SlotLine } from "../queue/slot-line.ts";
import { outlineOf } from "./outline.ts";
import { type RunRecord, summaryOf } from "./records.ts";
import { changesOf, isOpen, type Run, type TaskChange, type TaskRun } from "./state.ts";
import { isBusy } from "./status.ts";
import { TaskCount } from "./task-count.ts";

/** The owner's writes to one run. Each fails once the run has passed to someone else. */
export class HeldRun {
  readonly #store: Store;
  readonly #owner: string;
  /** The environment of each task that has a slot. */
  readonly #slots: Map<string, string>;
  /** Those whose slot has come since the last save. Such a task may have ended while it was being stored. */
  #granted: string[];
  readonly #busy: TaskCount;
  #row: Pick<RunRecord, "id" | "revision" | "status" | "phase" | "isSpread">;

  static async load(store: Store, record: RunRecord, owner: string): Promise<HeldRun> {
    const slots = await store.sql.selectFrom("slots").selectAll().where("run", "=", record.id).execute();
    return new HeldRun(
      store,
      record,
      owner,
      new Map(slots.map(({ task, environment }) => [task, environment])),
    );
  }

  private constructor(store: Store, record: RunRecord, owner: string, slots: Map<string, string>) {
    this.#store = store;
    this.#row = record;
    this.#owner = owner;
    this.#slots = slots;
    this.#granted = [...slots.keys()];
    this.#busy = new TaskCount(record.run.tasks, isBusy);
  }

  /** Says whether this save was the one that stored the run's result, and whether it made room for others. */
  async save(
    run: Run,
    changes: TaskChange[],
    home: string | null,
  ): Promise<{ ends: boolean; frees: boolean }> {
    const { id, revision, status, phase, isSpread: wasSpread } = this.#row;
    const goesOn = this.#busy.after(changes) > 0 && status === "running" && run.tasks.length > 1;
    const summary = goesOn ? { status, phase, ended_at: null } : summaryOf(run, "active");
    const isSpread = run.tasks.length > 1 && summary.phase !== "done";
    const ends = phase === "active" && summary.phase !== "active";
    const { positions } = outlineOf(run);
    const granted = this.#granted.map((name) => run.tasks[positions.get(name) ?? -1]);
    const freed = [...new Set([...granted, ...changes.map(({ task }) => task)])].flatMap((task) =>
      task && this.#slots.has(task.name) && !isOpen(task) ? task.name : [],
    );
    const columns = {
      ...summary,
      state: JSON.stringify(isSpread ? { ...run, tasks: undefined } : run),
      home,
      revision: revision + 1,
      ...(summary.phase !== "active" && { secrets: null }),
      ...(summary.phase === "done" && { owner: null }),
    };
    const write = async (sql: Sql): Promise<void> => {
      await this.#update(sql, columns, revision);
      if (isSpread) await this.#writeTasks(sql, wasSpread ? changes : changesOf({ ...run, tasks: [] }, run));
      else if (wasSpread) await sql.deleteFrom("run_tasks").where("run", "=", id).execute();
      const slots = sql.deleteFrom("slots").where("run", "=", id);
      if (ends) await slots.execute();
      else await inBatches(freed, (batch) => slots.where("task", "in", batch).execute());
      if (!ends) return;
      if (run.tasks.some(({ approval }) => approval))
        await sql.deleteFrom("decisions").where("run", "=", id).execute();
      await startFollowers(sql, [run]);
    };
    if (ends) await this.#store.write(write);
    else if (run.tasks.length > 1) await this.#store.sql.transaction().execute(write);
    else await write(this.#store.sql);
    this.#row = { id, isSpread, ...columns };
    for (const task of freed) this.#slots.delete(task);
    this.#granted = this.#granted.slice(granted.length);
    return { ends, frees: freed.length > 0 };
  }

  async awaitSlot({ name, environments }: TaskRun, line: SlotLine, signal: AbortSignal): Promise<void> {
    if (this.#slots.has(name)) return;
    const onGranted = (environment: string): void => this.#grant(name, environment);
    await line.wait({ run: this.#row.id, owner: this.#owner, task: name, environments, onGranted }, signal);
  }

  async keepSecrets(sealed: string): Promise<void> {
    await this.#update(this.#store.sql, { secrets: sealed });
  }

  /** Moves the task's slot to the environment. It keeps a slot between attempts, or the queue would crowd out retries. */
  async takeSlot(task: string, environment: string, limits: Limits): Promise<EnvironmentError | undefined> {
    if (this.#slots.get(task) === environment) return undefined;
    const slot = { run: this.#row.id, task, environment };
    return await this.#store.write(async (transaction) => {
      const fullness = (await Occupancy.read(transaction, limits, [])).fullness(environment);
      if (fullness !== undefined) return new EnvironmentError("busy", fullness);
      await this.#update(transaction, { owner: this.#owner });
      await transaction
        .insertInto("slots")
        .values(slot)
        .onConflict((conflict) => conflict.columns(["run", "task"]).doUpdateSet({ environment }))
        .execute();
      this.#grant(task, environment);
      return undefined;
    });
  }

  #grant(task: string, environment: string): void {
    this.#slots.set(task, environment);
    this.#granted.push(task);
  }

  async #writeTasks(sql: Sql, changes: TaskChange[]): Promise<void> {
    const { id: run, revision } = this.#row;
    const rows = changes.map(({ position, task }) => ({
      run,
      place: position,
      revision: revision + 1,
      state: JSON.stringify(task),
    }));
    await inBatches(rows, (batch) =>
      sql
        .insertInto("run_tasks")
        .values(batch)
        .onConflict((conflict) =>
          conflict.columns(["run", "place"]).doUpdateSet((row) => ({
            revision: row.ref("excluded.revision"),
            state: row.ref("excluded.state"),
          })),
        )
        .execute(),
    );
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
