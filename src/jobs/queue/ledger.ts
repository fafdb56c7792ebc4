import { inBatches, type Sql } from "../../store/store.ts";
import { listUnfinished } from "../run/records.ts";
import type { RunRequest } from "./new-run.ts";
import type { Claim } from "./occupancy.ts";

/** What admission has to know of one job. */
export interface Account {
  ended: string | null;
  runCount: number;
  /** Runs counted since it was read. */
  added: number;
  /** The runs of the firings that were asked about. */
  firings: Map<string, string>;
  unfinished: number;
  /** The overlap key of each of those that a new run may yield to, or replace. */
  rivals: Map<string, string | undefined>;
}

/** Reads and writes the accounts of many jobs in a few statements, since thousands can be due at once. */
export class Ledger {
  readonly #accounts = new Map<string, Account>();
  /** Runs that did not do their work, and so give their time up to a backfill. */
  readonly #holes: string[] = [];

  static async read(transaction: Sql, requests: RunRequest[]): Promise<Ledger> {
    const ledger = new Ledger();
    const names = new Set(requests.map(({ version }) => version.job));
    const jobs = await inBatches(names, (batch) =>
      transaction
        .selectFrom("jobs")
        .select(["name", "ended", "run_count"])
        .where("name", "in", batch)
        .where("deleted_at", "is", null)
        .execute(),
    );
    for (const { name, ended, run_count } of jobs)
      ledger.#accounts.set(name, {
        ended,
        runCount: run_count,
        added: 0,
        firings: new Map(),
        unfinished: 0,
        rivals: new Map(),
      });

    const fired = await inBatches(
      requests.filter(({ firing }) => firing !== undefined),
      (batch) =>
        transaction
          .selectFrom("runs")
          .select(["job", "firing", "id", "status"])
          .where("job", "in", [...new Set(batch.map(({ version }) => version.job))])
          .where("firing", "in", [...new Set(batch.map(({ firing }) => firing ?? ""))])
          .execute(),
    );
    const isBackfill = requests.every(({ cause }) => cause.type === "backfill");
    for (const { job, firing, id, status } of fired) {
      if (isBackfill && (status === "skipped" || status === "cancelled")) ledger.#holes.push(id);
      else ledger.accountOf(job)?.firings.set(firing ?? "", id);
    }
    for (const { job, id, claim } of await listUnfinished(transaction, names))
      ledger.add(job, id, JSON.parse(claim) as Claim);
    return ledger;
  }

  /** A deleted job has none. */
  accountOf(job: string): Account | undefined {
    return this.#accounts.get(job);
  }

  add(job: string, id: string, { overlapKey, isBackfill }: Claim): void {
    const account = this.accountOf(job);
    if (account) account.unfinished++;
    if (!isBackfill) account?.rivals.set(id, overlapKey);
  }

  /** Before the new runs are inserted. */
  async write(transaction: Sql): Promise<void> {
    await inBatches(this.#holes, (batch) =>
      transaction.updateTable("runs").set({ firing: null }).where("id", "in", batch).execute(),
    );
    const accounts = [...this.#accounts].filter(([, { added }]) => added > 0);
    for (const count of new Set(accounts.map(([, { added }]) => added))) {
      const names = accounts.filter(([, { added }]) => added === count).map(([name]) => name);
      await inBatches(names, (batch) =>
        transaction
          .updateTable("jobs")
          .set((row) => ({ run_count: row("run_count", "+", count) }))
          .where("name", "in", batch)
          .execute(),
      );
    }
  }
}
