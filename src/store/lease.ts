import { randomUUID } from "node:crypto";
import { sql } from "kysely";
import type { Sql, Store } from "./store.ts";

const LEASE_MS = 10_000;
// The holder stops this much before anyone else may begin.
const MARGIN_MS = 1000;

/** One unbroken stretch of holding the lease. */
export interface Term {
  owner: string;
  /** Aborts once another server may have taken over. */
  signal: AbortSignal;
  /** Throws if it is over. Timers fire late in a process that was frozen, so ask before acting outside. */
  check(): void;
}

/** A server's hold on all the runs that it owns. One row is renewed, however many runs there are. */
export class Lease {
  readonly home: string;
  readonly #store: Store;
  #id: string | undefined;
  #held: { term: Term; end: AbortController } | undefined;
  #until = { wall: 0, steady: 0 };
  #timer: NodeJS.Timeout | undefined;

  /** The caller has locked `home`, which proves that whoever had it before is dead. */
  constructor(store: Store, home: string) {
    this.#store = store;
    this.home = home;
  }

  get term(): Term | undefined {
    if (Date.now() >= this.#until.wall || performance.now() >= this.#until.steady) this.#endTerm();
    return this.#held?.term;
  }

  /** Also frees the runs of servers whose lease has run out. */
  async renew(): Promise<void> {
    // Both clocks, since one can be set back and the other stands still while a machine is suspended.
    const until = {
      wall: Date.now() + LEASE_MS - MARGIN_MS,
      steady: performance.now() + LEASE_MS - MARGIN_MS,
    };
    const owner = await this.#store.writeFleeting((transaction) => this.#extend(transaction));
    if (this.term?.owner !== owner) this.#beginTerm(owner);
    this.#id = owner;
    this.#until = until;
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#endTerm(), until.steady - performance.now()).unref();
  }

  /** Lets another server take over at once. */
  async release(): Promise<void> {
    this.#endTerm();
    await this.#store.write((transaction) => this.#free(transaction, [this.#id ?? ""]));
  }

  async #extend(transaction: Sql): Promise<string> {
    const expiresAt = sql<number>`${this.#store.now} + ${sql.lit(LEASE_MS)}`;
    const renewed = await transaction
      .updateTable("servers")
      .set({ expires_at: expiresAt })
      .where("id", "=", this.#id ?? "")
      .returning("id")
      .executeTakeFirst();
    const dead = await transaction
      .selectFrom("servers")
      .select("id")
      .where((where) =>
        where.or([
          where("expires_at", "<", this.#store.now),
          ...(this.#id ? [] : [where("home", "=", this.home)]),
        ]),
      )
      .execute();
    if (dead.length > 0)
      await this.#free(
        transaction,
        dead.map(({ id }) => id),
      );
    if (renewed) return renewed.id;
    const id = randomUUID();
    await transaction.insertInto("servers").values({ id, home: this.home, expires_at: expiresAt }).execute();
    return id;
  }

  async #free(transaction: Sql, ids: string[]): Promise<void> {
    await transaction.deleteFrom("servers").where("id", "in", ids).execute();
    await transaction
      .updateTable("runs")
      .set({ owner: null, orphaned_at: Date.now() })
      .where("phase", "in", ["active", "cleaning"])
      .where("owner", "in", ids)
      .execute();
  }

  #beginTerm(owner: string): void {
    this.#endTerm();
    const end = new AbortController();
    const term: Term = {
      owner,
      signal: end.signal,
      check: () => {
        if (this.term !== term) end.signal.throwIfAborted();
      },
    };
    this.#held = { term, end };
  }

  #endTerm(): void {
    this.#held?.end.abort(new Error("this server's lease has run out"));
    this.#held = undefined;
  }
}

/** Within a `write`, this stays true until the commit. */
export async function holdsLease(transaction: Sql, owner: string): Promise<boolean> {
  return (
    (await transaction.selectFrom("servers").select("id").where("id", "=", owner).executeTakeFirst()) !==
    undefined
  );
}
