import fc from "fast-check";
import { expect, test } from "vitest";
import { newPlace } from "../../../test/support/plugin-store.ts";
import { itemsOf, lengthOf, matches, pagesOf } from "../conformance/log/contents.ts";
import { entriesOf, keyOf, NOON } from "../conformance/log/sample-logs.ts";
import plugin from "./index.ts";

const text = (most) => fc.string({ unit: fc.constantFrom("a", "B", "c", "\n", "\r"), maxLength: most });
const item = fc.oneof(
  { weight: 6, arbitrary: text(12) },
  // Just short of a lead, a tail and a chunk, so that what follows is cut at every point.
  { weight: 2, arbitrary: fc.constantFrom(2040, 8185, 65_530).map((length) => ".".repeat(length)) },
  { weight: 1, arbitrary: fc.constant({ type: "gap", reason: "lost" }) },
  { weight: 1, arbitrary: fc.constant("next step") },
);
const append = fc.record({
  items: fc.array(item, { maxLength: 5 }),
  hasCursor: fc.boolean(),
  later: fc.constantFrom(0, 0, 0, 70_000),
});
const scenario = fc.record({
  calls: fc.array(fc.oneof({ weight: 5, arbitrary: append }, fc.constant("resume")), {
    maxLength: 14,
    size: "max",
  }),
  finish: fc.boolean(),
  needles: fc.array(fc.string({ unit: fc.constantFrom("A", "b", "c", "."), maxLength: 4 }), { minLength: 3 }),
  from: fc.double({ min: 0, max: 1, noNaN: true }),
  limit: fc.integer({ min: 1, max: 6 }),
});

/** The log as one text, with `|` for an entry that is not output. */
const flat = (items) => items.map((item) => (typeof item === "string" ? item : "|")).join("");
const linesOf = (items) =>
  flat(items)
    .replace(/(?<=^|[\n|])\|/g, "")
    .split(/[\n|]/);

function nextStepEntry(items) {
  const count = items.filter((item) => item.step !== undefined).length;
  const step = Math.floor(count / 2);
  return count % 2 === 0 ? { type: "stepStart", step } : { type: "stepEnd", step, exitCode: 0 };
}

/** Makes the calls, and gives what should be shown. */
async function play(instances, key, { calls, finish }) {
  let [log] = instances;
  let [all, shown, cursor, at] = [[], [], undefined, NOON];
  await log.resume(key);
  for (const [index, call] of calls.entries()) {
    if (call === "resume") {
      log = instances[index % 2];
      expect(await log.resume(key)).toBe(cursor);
      all = [...shown];
      continue;
    }
    const first = all.length;
    for (const item of call.items) all.push(item === "next step" ? nextStepEntry(all) : item);
    if (call.hasCursor) [shown, cursor] = [[...all], String(index)];
    at += call.later;
    await log.append(key, { entries: entriesOf(all.slice(first)), ...(call.hasCursor && { cursor }) }, at);
  }
  expect(await log.outputBytes(key.run)).toBe(flat(all).replaceAll("|", "").length);
  if (finish) await log.finish(key);
  return finish ? all : shown;
}

async function checkReading(log, key, shown, share) {
  const whole = flat(shown);
  const from = Math.floor(whole.length * share);
  const read = async (options) => itemsOf((await pagesOf(log, key, options)).flatMap((page) => page.entries));
  expect(await read()).toEqual(itemsOf(entriesOf(shown)));
  expect(flat(await read({ from }))).toBe(whole.slice(from));
  let offset = from;
  for (const page of await pagesOf(log, key, { from })) {
    expect(page.offset).toBe(offset);
    expect(page.line).toBe(linesOf([whole.slice(0, offset), whole[offset] === "|" ? "|" : ""]).length);
    offset += lengthOf(page.entries);
  }
  const [start, end] = shown.flatMap((item, index) => (item.step === 0 ? [index] : []));
  const step = start === undefined ? [] : shown.slice(start, end && end + 1);
  expect(await read({ step: 0 })).toEqual(itemsOf(entriesOf(step)));
}

async function checkSearch(log, shown, needle, limit) {
  const lines = linesOf(shown);
  if (lines.at(-1) === "") lines.pop();
  const holds = (line) => line.toLowerCase().includes(needle.toLowerCase());
  const found = await matches(log, needle, { limit });
  expect(found.map(({ line }) => line)).toEqual(
    lines.flatMap((line, n) => (holds(line) ? [n + 1] : [])).reverse(),
  );
  for (const { line, text } of found) {
    const expected = lines[line - 1];
    expect(expected.length <= 2048 ? text === expected : holds(text) && expected.includes(text)).toBe(true);
  }
}

test("any calls leave what a list of entries would", async () => {
  const { open } = await newPlace(plugin);
  const instances = [await open(), await open()];
  const [log] = instances;
  const key = keyOf("model");
  const property = fc.asyncProperty(scenario, async (given) => {
    await log.remove(key.run);
    expect(await log.storedBytes()).toBe(0);
    const shown = await play(instances, key, given);
    await checkReading(log, key, shown, given.from);
    for (const needle of given.needles.slice(0, 4)) await checkSearch(log, shown, needle, given.limit);
  });
  await fc.assert(property, { numRuns: Number(process.env.EBBTIDE_TEST_RUNS ?? 60) });
});
