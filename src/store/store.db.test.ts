import { readFileSync } from "node:fs";
import { sql } from "kysely";
import { describe, expect, test, vi } from "vitest";
import { DIALECT } from "../../test/support/postgres.ts";
import { newDatabase, newStore } from "../../test/support/store.ts";
import { takeDuty } from "./duty.ts";
import { holdsLease, Lease } from "./lease.ts";
import { migrate, versionOf } from "./migrate.ts";
import { pinSetting, readSetting, writeSetting } from "./settings.ts";

const steps = [
  () => ["create table notes (text text)", "insert into notes values ('kept')"],
  () => ["alter table notes add column at bigint"],
];
const schema = (...migrations) => ({ name: "notes", migrations });

describe("migrations", () => {
  test("are applied once, in order, and keep what is stored", async () => {
    const database = await (await newDatabase()).connect();
    await migrate(database, schema(steps[0]));
    await Promise.all([migrate(database, schema(...steps)), migrate(database, schema(...steps))]);
    expect((await sql`select * from notes`.execute(database.sql)).rows).toEqual([{ text: "kept", at: null }]);
  });

  test("leave nothing behind where one fails", async () => {
    const database = await (await newDatabase()).connect();
    await expect(
      migrate(
        database,
        schema(steps[0], () => ["nonsense"]),
      ),
    ).rejects.toThrow(/syntax/);
    expect(await versionOf(database, schema(...steps), database.sql)).toBe(0);
    await migrate(database, schema(...steps));
  });

  test("refuse a database from a newer release, untouched", async () => {
    const { connect, file } = await newDatabase();
    const newer = await connect();
    await migrate(newer, schema(...steps));
    await newer.sql.destroy();
    const before = file && readFileSync(file);
    const older = await connect();
    await expect(migrate(older, schema(steps[0]))).rejects.toThrow(/newer release.*format 2.*up to 1/);
    expect(await versionOf(older, schema(...steps), older.sql)).toBe(2);
    await older.sql.destroy();
    expect(file && readFileSync(file)).toEqual(before);
  });
});

describe("the store", () => {
  test("runs writes one at a time, and undoes one that throws", async () => {
    const store = await newStore();
    const count = (fails) =>
      store.write(async (transaction) => {
        await writeSetting(
          transaction,
          "count",
          String(Number((await readSetting(transaction, "count")) ?? 0) + 1),
        );
        if (fails) throw new Error("undone");
      });
    await Promise.allSettled(Array.from({ length: 20 }, (_, index) => count(index % 2)));
    expect(await readSetting(store.sql, "count")).toBe("10");
  });

  test.runIf(DIALECT === "sqlite")("waits for the disk again after a fleeting write", async () => {
    const store = await newStore();
    const level = async (connection) =>
      (await sql`pragma synchronous`.execute(connection)).rows[0].synchronous;
    for (const _twice of [1, 2])
      expect([await store.writeFleeting(level), await store.write(level)]).toEqual([1, 2]);
  });

  test("keeps the first value that is pinned", async () => {
    const { sql: database } = await newStore();
    const pinned = [];
    for (const offer of ["", "first", "second", ""])
      pinned.push(await pinSetting(database, "context", offer));
    expect(pinned).toEqual(["", "first", "first", "first"]);
  });
});

describe("a lease", () => {
  async function held(store, home) {
    const lease = new Lease(store, home);
    await lease.renew();
    return [lease, lease.term];
  }

  test("is ended by another server only once it has run out, and its holder then gets a new one", async () => {
    const store = await newStore();
    const [[lease, term], [other]] = [await held(store, "a"), await held(store, "b")];
    expect(await holdsLease(store.sql, term.owner)).toBe(true);
    await store.sql.updateTable("servers").set({ expires_at: 1 }).where("home", "=", "a").execute();
    await other.renew();
    expect(await holdsLease(store.sql, term.owner)).toBe(false);
    await lease.renew();
    expect([term.signal.aborted, lease.term.owner === term.owner]).toEqual([true, false]);
  });

  test("gives a duty to one server at a time, and to the next when it ends", async () => {
    const store = await newStore();
    const leases = [(await held(store, "a"))[0], (await held(store, "b"))[0]];
    const ask = () =>
      Promise.all(leases.map(async (lease) => (await takeDuty(store, lease, "scaling")) !== undefined));
    const first = await ask();
    expect([first.filter(Boolean), await ask()]).toEqual([[true], first]);
    await leases[first.indexOf(true)].release();
    expect(await ask()).toEqual(first.toReversed());
  });

  test("is ended at once by a successor in the same data directory", async () => {
    const store = await newStore();
    const [, term] = await held(store, "a");
    await held(store, "a");
    expect(await holdsLease(store.sql, term.owner)).toBe(false);
  });

  test("is known to be over after a freeze, before any timer has fired", async ({ onTestFinished }) => {
    const [, term] = await held(await newStore(), "a");
    term.check();
    vi.setSystemTime(Date.now() + 9500);
    onTestFinished(() => vi.useRealTimers());
    expect(() => term.check()).toThrow("run out");
  });
});
