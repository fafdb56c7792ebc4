import { statSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { newPlace } from "../../../../test/support/plugin-store.ts";
import { linesFound, matches } from "../../conformance/log/contents.ts";
import { KEY, keyOf, NOON, numberedLines, show, store } from "../../conformance/log/sample-logs.ts";
import plugin from "../index.ts";
import { openStore } from "../store/store.ts";
import { search } from "./search.ts";
import { fold } from "./signature.ts";

const CHUNK = 65_536;
const FILLING = numberedLines(13_000);
const patiently = (check) => vi.waitFor(check, { timeout: 30_000, interval: 20 });

async function indexedStore() {
  const place = await newPlace(plugin);
  const count = async (what) => (await place.ask(`select count(*) as n from ${what}`))[0].n;
  const segments = (n) => patiently(async () => expect(await count("log_segments")).toBe(n));
  return { ...place, log: await place.open(), count, segments };
}

/** Logs of a megabyte each, restored out of order, whose first line names them. */
async function fill(instances, logs) {
  for (let index = 0; index < logs; index++) {
    const n = (index * 7) % logs;
    const log = instances[index % instances.length];
    await store(log, keyOf(`${n}`, `job-${n % 3}`), [`Помилка "Marker" ${n}%\n${FILLING}`], NOON + n * 1000);
  }
}

const runsFound = async (log, text, query) =>
  (await matches(log, text, query)).map(({ run }) => Number(run.slice(4)));

test("folds A to Z and no other byte", () => {
  const bytes = Buffer.from(Array.from({ length: 259 }, (_, n) => n % 256));
  expect(fold(bytes).toString("latin1")).toBe(
    bytes.toString("latin1").replace(/[A-Z]/g, (c) => c.toLowerCase()),
  );
});

test("finds the same in the index that two instances built as outside it", async () => {
  const { log, open, segments } = await indexedStore();
  await fill([log, await open()], 20);
  await log.search({ text: "anything", limit: 1 });
  await segments(4);
  const all = Array.from({ length: 20 }, (_, n) => 19 - n);
  for (const text of ['"mARKER"', "милк", "mar", "line 12345 "])
    expect(await runsFound(log, text, { limit: 7 })).toEqual(all);
  expect(await runsFound(log, "marker", { jobs: ["job-1"], from: NOON + 4000, to: NOON + 16_000 })).toEqual([
    13, 10, 7, 4,
  ]);
  // With the index, one answer covers everything; text too short for it takes several.
  expect(await log.search({ text: 'marker" 0%', limit: 5 })).toEqual({
    items: [expect.objectContaining({ line: 1 })],
  });
  expect(await log.search({ text: "0%", limit: 5 })).toHaveProperty("next");
  expect(await runsFound(log, "0%")).toEqual([10, 0]);
});

test("finds text across the edge of indexed chunks, also text longer than a lead", async () => {
  const { log, segments } = await indexedStore();
  const long = FILLING.slice(0, 6000).replaceAll("\n", "+");
  const padding = (bytes) => `${"\n".repeat(99)}${".".repeat(bytes - 99)}`;
  const text = `${padding(CHUNK - 3)}needle${padding(CHUNK - 5003)}${long}\n`;
  await store(log, KEY, [text, FILLING.repeat(5)]);
  await segments(1);
  for (const [needle, line] of [
    ["needle", 100],
    [long, 199],
    [`.${long.slice(0, 5001)}`, 199],
  ])
    expect(await matches(log, needle)).toEqual([
      expect.objectContaining({ line, text: expect.stringContaining(needle) }),
    ]);
  expect(await matches(log, `!${long}`)).toEqual([]);
});

test("indexes many small logs together", async () => {
  const { log, segments } = await indexedStore();
  await Promise.all(
    Array.from({ length: 2500 }, (_, n) => store(log, keyOf(`${n}`), [`small <${n}>\n`], NOON + n)),
  );
  await segments(1);
  for (const n of [0, 1234, 2499]) expect(await runsFound(log, `<${n}>`)).toEqual([n]);
  expect(await runsFound(log, "small", { limit: 1000 })).toHaveLength(2500);
});

test("forgets chunks that were indexed before they were shown", async () => {
  const { log, segments } = await indexedStore();
  await log.resume(KEY);
  await show(log, KEY, ["kept\n"]);
  await log.append(KEY, { entries: [{ type: "output", data: Buffer.from(FILLING.repeat(5)) }] });
  await segments(1);
  expect(await matches(log, "line 7 ")).toEqual([]);
  await log.resume(KEY);
  await show(log, KEY, ["written instead\n"]);
  await segments(0);
  expect(await linesFound(log, "t")).toEqual(["2:written instead", "1:kept"]);
});

test("removal hides nothing else from a search meanwhile, and leaves nothing behind", async () => {
  const { log, open, count, segments, file, url } = await indexedStore();
  await fill([log], 15);
  await segments(3);
  const reader = await open();
  const kept = [12, 8, 4, 0];
  let removing = true;
  const searching = (async () => {
    while (removing) expect((await runsFound(reader, "marker")).filter((n) => n % 4 === 0)).toEqual(kept);
  })();
  for (let n = 0; n < 15; n++) if (n % 4 !== 0) await log.remove(`run-${n}`);
  removing = false;
  await searching;
  expect(await runsFound(log, "marker")).toEqual(kept);
  await Promise.all(kept.map((n, index) => [log, reader][index % 2].remove(`run-${n}`)));
  for (const table of ["heads", "chunks", "bodies", "segments", "segment_jobs", "bands"])
    expect(await count(`log_${table}`)).toBe(0);
  expect(await log.storedBytes()).toBe(0);
  expect(url ? 0 : statSync(file).size).toBeLessThan(500_000);
});

test.each([1, 2, 3, 4])("a segment that dissolves after a search's query %i hides nothing", async (turn) => {
  const { log, segments, context } = await indexedStore();
  await fill([log], 5);
  await segments(1);
  const database = await openStore(context);
  onTestFinished(() => database.sql.destroy());
  let queries = 0;
  const interrupted = database.sql.withPlugin({
    transformQuery: ({ node }) => node,
    transformResult: async ({ result }) => {
      if (++queries === turn) for (const n of [1, 2, 3]) await log.remove(`run-${n}`);
      return result;
    },
  });
  const { items } = await search({ ...database, sql: interrupted }, { text: "marker", limit: 9 });
  await segments(0);
  expect(items.map(({ run }) => run)).toEqual(["run-4", "run-0"]);
});
