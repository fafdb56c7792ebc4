import assert from "node:assert/strict";
import type { Log } from "../../../contracts/log.ts";
import type { StorageChecks } from "../instances.ts";
import { contents, linesFound, matches, pagesOf } from "./contents.ts";
import { entriesOf, hold, KEY, keyOf, MINUTE, NOON, numberedLines, show, store } from "./sample-logs.ts";

export const writingChecks: StorageChecks<Log> = {
  "resume gives the last cursor, also after a restart": async (log, instances) => {
    const cursor = '{"at":"ї\0\n"}';
    assert.equal(await log.resume(KEY), undefined);
    await show(log, KEY, ["one\n"]);
    await log.append(KEY, { entries: entriesOf(["two\n"]), cursor });
    const restarted = await instances.restart();
    assert.deepEqual(await contents(restarted, KEY), ["one\ntwo\n"]);
    assert.equal(await restarted.resume(KEY), cursor);
    assert.equal(await restarted.resume(KEY), cursor);
    await show(restarted, KEY, ["three\n"]);
    assert.deepEqual(await contents(restarted, KEY), ["one\ntwo\nthree\n"]);
  },
  "shows nothing after the last cursor, until the next one": async (log) => {
    await log.resume(KEY);
    await show(log, KEY, ["shown\n"]);
    await hold(log, KEY, ["held\n"]);
    assert.deepEqual(await contents(log, KEY), ["shown\n"]);
    assert.deepEqual(await matches(log, "held"), []);
    await log.append(KEY, { entries: [], cursor: "alone" });
    assert.deepEqual(await contents(log, KEY), ["shown\nheld\n"]);
    assert.deepEqual(await linesFound(log, "held"), ["2:held"]);
    assert.equal(await log.resume(KEY), "alone");
  },
  "resume forgets what came after the last cursor, however much": async (log) => {
    for (const lines of [1, 5000]) {
      const key = keyOf(String(lines));
      await log.resume(key);
      await show(log, key, ["first\nsec"]);
      await hold(log, key, [{ type: "stepStart", step: 0 }, numberedLines(lines)]);
      assert.equal(await log.resume(key), "shown");
      assert.equal(await log.outputBytes(key.run), 9);
      await show(log, key, [`ond of ${lines}.\n`]);
      await log.finish(key);
      assert.deepEqual(await contents(log, key), [`first\nsecond of ${lines}.\n`]);
      assert.deepEqual(await contents(log, key, { step: 0 }), []);
      assert.deepEqual(await linesFound(log, `second of ${lines}.`), [`2:second of ${lines}.`]);
    }
    assert.deepEqual(await matches(log, "line 1"), []);
  },
  "resume forgets everything where there was no cursor": async (log) => {
    await log.resume(KEY);
    await hold(log, KEY, ["lost\n"]);
    assert.equal(await log.resume(KEY), undefined);
    await log.finish(KEY);
    assert.deepEqual(await contents(log, KEY), []);
  },
  "after resume, another instance's append rejects and stores nothing": async (frozen, instances) => {
    const successor = await instances.open();
    const other = keyOf("other");
    for (const key of [KEY, other]) await frozen.resume(key);
    await show(frozen, KEY, ["one\n"]);
    await successor.resume(KEY);
    await Promise.all([assert.rejects(show(frozen, KEY, ["twice\n"])), show(frozen, other, ["its own\n"])]);
    await show(successor, KEY, ["two\n"]);
    await assert.rejects(hold(frozen, KEY, ["twice\n"]));
    await frozen.resume(KEY);
    await assert.rejects(show(successor, KEY, ["twice\n"]));
    await show(frozen, KEY, ["three\n"]);
    assert.deepEqual(await contents(successor, KEY), ["one\ntwo\nthree\n"]);
    assert.deepEqual(await contents(successor, other), ["its own\n"]);
  },
  "an append that races another instance's resume is in its cursor, or rejects": async (log, instances) => {
    const successor = await instances.open();
    for (let round = 0; round < 10; round++) {
      const key = keyOf(String(round));
      await log.resume(key);
      const appending = show(log, key, [numberedLines(round * 50 + 1)]);
      const [appended, cursor] = await Promise.all([Promise.allSettled([appending]), successor.resume(key)]);
      assert.equal(cursor !== undefined, appended[0].status === "fulfilled");
      assert.equal((await contents(successor, key)).length, cursor === undefined ? 0 : 1);
    }
  },
  "finish shows the rest, also after a restart": async (log, instances) => {
    await log.resume(KEY);
    await hold(log, KEY, ["the rest"]);
    await (await instances.restart()).finish(KEY);
    const restarted = await instances.restart();
    assert.deepEqual(await contents(restarted, KEY, { follow: true }), ["the rest"]);
    assert.deepEqual(await linesFound(restarted, "rest"), ["1:the rest"]);
  },
  "a finished log stays as it is": async (log) => {
    await log.resume(KEY);
    await show(log, KEY, ["one\n"]);
    await hold(log, KEY, ["two\n"]);
    await log.finish(KEY);
    await show(log, KEY, ["late\n"]);
    await log.resume(KEY);
    await show(log, KEY, ["later\n"]);
    await log.finish(KEY);
    assert.deepEqual(await contents(log, KEY, { follow: true }), ["one\ntwo\n"]);
    assert.equal(await log.outputBytes(KEY.run), 8);
  },
  "keeps apart many logs that are written at once": async (log) => {
    const names = Array.from({ length: 100 }, (_, index) => String(index));
    await Promise.all(names.map((name) => store(log, keyOf(name), [name, " and ", name])));
    for (const name of names) assert.deepEqual(await contents(log, keyOf(name)), [`${name} and ${name}`]);
  },
  "a page's time is when it was appended, or up to a minute before": async (log) => {
    const began = Date.now();
    await store(log, keyOf("now"), ["now\n"]);
    const [page] = await pagesOf(log, keyOf("now"));
    assert.ok(page && page.at >= began - MINUTE && page.at <= Date.now());
    await log.resume(KEY);
    const timeOf = (offset: number): number => NOON + offset * 25_000;
    for (let offset = 0; offset < 10; offset++) await show(log, KEY, ["x"], timeOf(offset));
    await log.finish(KEY);
    for (let from = 0; from < 10; from++) {
      const early = timeOf(from) - ((await pagesOf(log, KEY, { from }))[0]?.at ?? Number.NaN);
      assert.ok(early >= 0 && early <= MINUTE, `the page at ${from} is ${early} ms early`);
    }
  },
  "counts the output of all of a run's attempts, shown or not": async (log) => {
    const second = { ...KEY, attempt: "second" };
    await store(log, KEY, ["ї\n", { type: "warning", message: "is not output" }]);
    await store(log, keyOf("other"), ["other\n"]);
    await log.resume(second);
    await hold(log, second, ["held"]);
    assert.equal(await log.outputBytes(KEY.run), 7);
    assert.equal(await log.outputBytes("unknown"), 0);
  },
  "removes all of a run's logs for good, and their room is given up at once": async (log, instances) => {
    const second = { ...KEY, attempt: "second" };
    await store(log, keyOf("kept"), ["line 1 is kept\n"]);
    const before = await log.storedBytes();
    await store(log, KEY, [numberedLines(5000)]);
    await log.resume(second);
    await show(log, second, ["line 1 is not finished\n"]);
    const grown = (await log.storedBytes()) - before;
    assert.ok(grown > 50_000, "storedBytes did not grow");
    await log.remove(KEY.run);
    assert.ok((await log.storedBytes()) - before < grown / 2, "storedBytes did not fall");
    for (const run of [KEY.run, "unknown"]) await log.remove(run);
    const restarted = await instances.restart();
    for (const key of [KEY, second]) assert.deepEqual(await contents(restarted, key), []);
    assert.equal(await restarted.outputBytes(KEY.run), 0);
    assert.deepEqual(await linesFound(restarted, "line 1 "), ["1:line 1 is kept"]);
  },
};
