import assert from "node:assert/strict";
import type { Log } from "../../../contracts/log.ts";
import type { StorageChecks } from "../instances.ts";
import { contents, itemsOf, lengthOf, pagesOf } from "./contents.ts";
import { type Item, KEY, keyOf, numberedLines, piecesOf, show, store } from "./sample-logs.ts";

const MEBIBYTE = 1024 * 1024;

const STEPS: Item[] = [
  "a\nb",
  { type: "stepStart", step: 0 },
  "c\n",
  { type: "stepEnd", step: 0, exitCode: 3 },
  { type: "hold", hold: "after" },
  { type: "stepStart", step: 2 },
  "d",
  { type: "warning", message: 'a "warning"\n\0ї' },
  { type: "gap", reason: "rotated" },
  "\ne",
];
// For each offset in STEPS.
const LINE_AT = [1, 1, 2, 3, 3, 3, 4, 4, 4, 4, 5, 5, 5, 6];
const STEP_AT = [null, null, null, null, 0, 0, 0, null, null, 2, 2, 2, 2, 2];

export const readingChecks: StorageChecks<Log> = {
  "an unknown log is empty": async (log) => {
    assert.deepEqual(await contents(log, KEY), []);
    assert.deepEqual(await contents(log, KEY, { from: 5, step: 1 }), []);
  },
  "gives every kind of entry back, in order": async (log) => {
    await store(log, KEY, STEPS);
    assert.deepEqual(await contents(log, KEY), STEPS);
  },
  "gives any bytes back unchanged": async (log) => {
    const every = Buffer.from(Array.from({ length: 256 }, (_, byte) => byte));
    const data = Buffer.concat([every, Buffer.from("ї😀\r\n 1%\r 2%\r".repeat(50)), every.subarray(0, 0xd1)]);
    await store(log, KEY, ["", ...piecesOf(data, 101)]);
    assert.deepEqual(await contents(log, KEY), [data.toString("latin1")]);
  },
  "reads from any offset, and says its line and step": async (log) => {
    await log.resume(KEY);
    for (const item of STEPS) await show(log, KEY, [item]);
    const units = STEPS.flatMap((item): Item[] => (typeof item === "string" ? item.split("") : [item]));
    for (const from of units.keys()) {
      const pages = await pagesOf(log, KEY, { from });
      let offset = from;
      for (const page of pages) {
        assert.deepEqual([page.offset, page.step ?? null], [offset, STEP_AT[offset]]);
        if (page.entries.some(({ type }) => type === "output")) assert.equal(page.line, LINE_AT[offset]);
        offset += lengthOf(page.entries);
      }
      assert.equal(offset, units.length);
    }
    assert.deepEqual(await contents(log, KEY, { from: 5 }), ["\n", ...STEPS.slice(3)]);
    for (const from of [units.length, units.length + 10])
      assert.deepEqual(await contents(log, KEY, { from }), []);
  },
  "numbers the offsets and lines of a long log": async (log) => {
    const text = numberedLines(10_000);
    await store(log, KEY, [{ type: "stepStart", step: 0 }, ...piecesOf(Buffer.from(text), 99_991)]);
    for (const from of [1, 65_536, 400_001]) {
      const pages = await pagesOf(log, KEY, { from });
      let offset = from;
      for (const page of pages) {
        const line = text.slice(0, offset - 1).split("\n").length;
        assert.deepEqual([page.offset, page.line, page.step], [offset, line, 0]);
        offset += lengthOf(page.entries);
      }
      assert.ok(itemsOf(pages.flatMap(({ entries }) => entries))[0] === text.slice(from - 1));
    }
  },
  "reads one step, with its start and its end": async (log) => {
    await store(log, KEY, STEPS);
    assert.deepEqual(await contents(log, KEY, { step: 0 }), STEPS.slice(1, 4));
    assert.deepEqual(await contents(log, KEY, { step: 1 }), []);
    assert.deepEqual(await contents(log, KEY, { step: 2 }), STEPS.slice(5));
    assert.deepEqual(await contents(log, KEY, { step: 0, from: 5 }), ["\n", STEPS[3]]);
    assert.deepEqual(await contents(log, KEY, { step: 0, from: 7 }), []);
    const [page] = await pagesOf(log, KEY, { step: 2, from: 1 });
    assert.deepEqual([page?.offset, page?.step], [8, undefined]);
  },
  "gives one very long line in several pages": async (log) => {
    const data = Buffer.alloc(16 * MEBIBYTE, "0123456789\r");
    await store(log, KEY, piecesOf(data, MEBIBYTE / 4));
    const pages = await pagesOf(log, KEY);
    for (const { entries, line } of pages) assert.ok(line === 1 && lengthOf(entries) <= data.length / 4);
    const parts = pages.flatMap(({ entries }) =>
      entries.flatMap((e) => (e.type === "output" ? [e.data] : [])),
    );
    assert.ok(Buffer.concat(parts).equals(data));
  },
  "readers that stall hold up no writer and no other reader": async (log) => {
    const text = numberedLines(5000);
    await log.resume(KEY);
    await show(log, KEY, [text]);
    const stalled = Array.from({ length: 30 }, () => log.read(KEY, { follow: true })[Symbol.asyncIterator]());
    try {
      await Promise.all(stalled.map((reader) => reader.next()));
      await show(log, KEY, ["more\n"]);
      await store(log, keyOf("other"), ["other\n"]);
      await log.remove(keyOf("other").run);
      assert.ok((await contents(log, KEY))[0] === `${text}more\n`);
    } finally {
      for (const reader of stalled) await reader.return?.();
    }
  },
};
