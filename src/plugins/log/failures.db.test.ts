import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readFileSync, statSync } from "node:fs";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test, vi } from "vitest";
import { newPlace } from "../../../test/support/plugin-store.ts";
import { DIALECT, query } from "../../../test/support/postgres.ts";
import { contents, linesFound, pagesOf } from "../conformance/log/contents.ts";
import { hold, KEY, keyOf, NOON, numberedLines, show, store } from "../conformance/log/sample-logs.ts";
import plugin from "./index.ts";
import { Checkpoints } from "./store/checkpoints.ts";

const batchOf = (n) => `batch ${n} ${String(n * 7919).repeat([1, 300, 30_000][n % 3])}\n`;
const batchesUpTo = (last) => Array.from({ length: last + 1 }, (_, n) => batchOf(n)).join("");

/** Appends numbered batches for ever, every other one with a cursor, and prints each cursor once it is stored. */
function startWriter(context, limit = "unlimited") {
  const program = `
    const { default: plugin } = await import(${JSON.stringify(new URL("index.ts", import.meta.url))});
    const log = await plugin.create({}, ${JSON.stringify(context)});
    const key = ${JSON.stringify(KEY)};
    for (let n = Number((await log.resume(key)) ?? -1) + 1; ; n++) {
      const entries = [{ type: "output", data: Buffer.from((${batchOf})(n)) }];
      try {
        await log.append(key, n % 2 ? { entries, cursor: String(n) } : { entries });
      } catch (error) {
        console.log(error.message);
        break;
      }
      if (n % 2) console.log(n);
    }`;
  const node = [process.execPath, "--import", "tsx", "--input-type=module", "--eval", program];
  const child = spawn("sh", ["-c", `ulimit -f ${limit} && exec "$@"`, "sh", ...node], {
    stdio: ["ignore", "pipe", "inherit"],
  });
  onTestFinished(() => void child.kill("SIGKILL"));
  return { child, closed: once(child, "close"), lines: createInterface(child.stdout) };
}

test("a writer that is killed again and again repeats and loses nothing, as another process sees it", async () => {
  const { context, open } = await newPlace(plugin);
  const log = await open();
  const followed = contents(log, KEY, { follow: true });
  let stored = -1;
  for (const cursors of [3, 40, 17]) {
    const { child, closed, lines } = startWriter(context);
    let seen = 0;
    for await (const line of lines) {
      stored = Number(line);
      if (++seen === cursors) setTimeout(() => child.kill("SIGKILL"), cursors % 7);
    }
    await closed;
  }
  const last = Number(await log.resume(KEY));
  await log.finish(KEY);
  expect(last).toBeGreaterThanOrEqual(Math.max(stored, 119));
  expect((await followed)[0] === batchesUpTo(last)).toBe(true);
  expect(await linesFound(log, "batch 30 ")).toEqual([`31:${batchOf(30).trim()}`]);
});

test.runIf(DIALECT === "sqlite")(
  "a file that cannot grow makes append reject, and harms nothing",
  async () => {
    const { context, open, ask } = await newPlace(plugin);
    const { closed, lines } = startWriter(context, "1000");
    const printed = [];
    for await (const line of lines) printed.push(line);
    expect(await closed).toEqual([0, null]);
    expect(printed.at(-1)).toMatch(/disk/);
    const log = await open();
    expect(await log.resume(KEY)).toBe(printed.at(-2));
    await show(log, KEY, ["healed\n"]);
    expect((await contents(log, KEY))[0] === `${batchesUpTo(Number(printed.at(-2)))}healed\n`).toBe(true);
    expect(await ask("pragma integrity_check")).toEqual([{ integrity_check: "ok" }]);
  },
);

test.runIf(DIALECT === "postgres")(
  "calls reject while the database is lost, and work once it is back",
  async () => {
    const { open, url } = await newPlace(plugin);
    const name = new URL(url).pathname.slice(1);
    const admin = (text) => query(process.env.EBBTIDE_TEST_POSTGRES, text);
    const log = await open();
    await log.resume(KEY);
    await show(log, KEY, ["before\n"]);
    const following = contents(log, KEY, { follow: true }).catch((error) => error);
    await admin(`alter database ${name} allow_connections false`);
    await admin(`select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = '${name}'`);
    expect(await following).toBeInstanceOf(Error);
    for (const call of [
      () => show(log, KEY, ["lost\n"]),
      () => log.finish(KEY),
      () => log.search({ text: "before", limit: 1 }),
      () => log.remove(KEY.run),
    ])
      await expect(call()).rejects.toThrow(/connection/i);
    await admin(`alter database ${name} allow_connections true`);
    expect(await log.resume(KEY)).toBe("shown");
    await show(log, KEY, ["after\n"]);
    expect(await contents(log, KEY)).toEqual(["before\nafter\n"]);
  },
);

test.runIf(DIALECT === "sqlite")("the journal stays small while a large log is stored whole", async () => {
  const { file, open } = await newPlace(plugin);
  const log = await open();
  const parts = Array.from({ length: 100 }, () => `${randomBytes(150_000).toString("base64")}\n`);
  await log.resume(KEY);
  for (const part of parts) await log.append(KEY, { entries: [{ type: "output", data: Buffer.from(part) }] });
  // SQLite's own checkpoints would let it pass 8 MB.
  expect(statSync(`${file}-wal`).size).toBeLessThan(7e6);
  await log.finish(KEY);
  const [text] = await contents(await open(), KEY);
  expect(text === parts.join("")).toBe(true);
});

test("a failure within a write stores none of it", async () => {
  const { open, ask } = await newPlace(plugin);
  const log = await open();
  await log.resume(KEY);
  await ask("alter table log_bodies rename to elsewhere");
  await expect(show(log, KEY, [numberedLines(2000)])).rejects.toThrow(/log_bodies/);
  await ask("alter table elsewhere rename to log_bodies");
  expect([await log.resume(KEY), await log.outputBytes(KEY.run)]).toEqual([undefined, 0]);
});

test("a missing chunk is reported, not skipped", async () => {
  const { open, ask } = await newPlace(plugin);
  const log = await open();
  await store(log, KEY, [numberedLines(3000)]);
  await ask("delete from log_chunks where start = 65536");
  await expect(contents(log, KEY)).rejects.toThrow("damaged at offset 65536");
});

test("a reader carries on when resume takes back the chunk that it was about to read", async () => {
  const log = await (await newPlace(plugin)).open();
  const text = numberedLines(8000);
  await log.resume(KEY);
  await show(log, KEY, [text, "x"]);
  await show(log, KEY, ["y"]);
  await hold(log, KEY, [text]);
  let bytes = 0;
  for await (const { entries } of log.read(KEY)) {
    if (bytes === 0) await log.resume(KEY);
    bytes += entries[0].data.length;
  }
  expect(bytes).toBe(text.length + 2);
});

test("removal ends a follower, and closing rejects one", async () => {
  const log = await (await newPlace(plugin)).open();
  await log.resume(KEY);
  await show(log, KEY, ["one\n"]);
  const removed = log.read(KEY, { follow: true });
  await removed.next();
  await log.remove(KEY.run);
  expect(await removed.next()).toEqual({ done: true });
  await expect(show(log, KEY, ["two\n"])).rejects.toThrow("removed, or never resumed");
  await log.resume(keyOf("other"));
  await show(log, keyOf("other"), ["one\n"]);
  const closed = log.read(keyOf("other"), { follow: true });
  await closed.next();
  const waiting = closed.next().catch((error) => error);
  await log.close();
  expect(await waiting).toBeInstanceOf(Error);
});

test("a slow log takes a chunk a minute, and a clock that steps back starts another", async () => {
  const log = await (await newPlace(plugin)).open();
  vi.useFakeTimers({ toFake: ["Date"] });
  onTestFinished(() => void vi.useRealTimers());
  await log.resume(KEY);
  for (const second of [0, 30, 59, 60, 100, 200, 150]) {
    vi.setSystemTime(NOON + second * 1000);
    await show(log, KEY, ["x\n"]);
  }
  const pages = (await pagesOf(log, KEY)).map(({ line, at }) => `${line}@${(at - NOON) / 1000}`);
  expect(pages).toEqual(["1@0", "4@60", "6@200", "7@150"]);
});

test("a newer format is refused untouched", async () => {
  const { open, ask, file, url } = await newPlace(plugin);
  await (await open()).close();
  await ask("update schema_versions set version = 99");
  const bytes = () => url ?? readFileSync(file).toString("hex");
  const before = bytes();
  await expect(open()).rejects.toThrow(/newer release.*log format 99/);
  expect(bytes() === before).toBe(true);
});

// On a busy server a turn can take a second. With PostgreSQL, the turns of an idle one say nothing.
test.runIf(DIALECT === "sqlite").for([
  { lagMs: 0, groups: 32 },
  { lagMs: 40_000, groups: 4 },
])(
  "2,048 slow logs that lag by $lagMs ms are stored in $groups groups of two turns each",
  async ({ lagMs, groups }) => {
    // Waiting for another thread takes any number of turns.
    const checkpoint = vi.spyOn(Checkpoints.prototype, "runIfDue").mockResolvedValue();
    onTestFinished(() => checkpoint.mockRestore());
    const log = await (await newPlace(plugin)).open();
    const keys = Array.from({ length: 2048 }, (_, index) => keyOf(`${index}`));
    const entries = [{ type: "output", data: Buffer.from("a line\n".repeat(80)) }];
    const appendAll = (at) =>
      Promise.all(keys.map((key) => log.append(key, { entries, cursor: `${at}` }, at)));
    await Promise.all(keys.map((key) => log.resume(key)));
    await appendAll(NOON);

    vi.useFakeTimers({ toFake: ["performance"] });
    onTestFinished(() => vi.useRealTimers());
    let turns = 0;
    let next = setImmediate(function count() {
      turns++;
      next = setImmediate(count);
    });
    // After a minute, each tail becomes a chunk.
    const appending = appendAll(NOON + 60_000);
    vi.advanceTimersByTime(lagMs);
    await appending.finally(() => clearImmediate(next));
    expect(turns).toBe(2 * groups);
    expect(await log.resume(keys.at(-1))).toBe(`${NOON + 60_000}`);
  },
);
