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
  /** The overlap key of each run that has not ended. */
  unfinished: Map<string, string | undefined>;
}

/** Reads and writes the accounts of many jobs in a few statements, since thousands can be due at once. */
export class Ledger {
  readonly #accounts = new Map<string, Account>();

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
        unfinished: new Map(),
      });

    const fired = await inBatches(
      requests.filter(({ firing }) => firing !== undefined),
      (batch) =>
        transaction
          .selectFrom("runs")
          .select(["job", "firing", "id"])
          .where("job", "in", [...new Set(batch.map(({ version }) => version.job))])
          .where("firing", "in", [...new Set(batch.map(({ firing }) => firing ?? ""))])
          .execute(),
    );
    for (const { job, firing, id } of fired) ledger.accountOf(job)?.firings.set(firing ?? "", id);
    for (const { job, id, claim } of await listUnfinished(transaction, names))
      ledger.accountOf(job)?.unfinished.set(id, (JSON.parse(claim) as Claim).overlapKey);
    return ledger;
  }

  /** A deleted job has none. */
  accountOf(job: string): Account | undefined {
    return this.#accounts.get(job);
  }

  async writeCounts(transaction: Sql): Promise<void> {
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
