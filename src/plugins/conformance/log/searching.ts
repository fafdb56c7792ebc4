import assert from "node:assert/strict";
import type { Log, LogSearch } from "../../../contracts/log.ts";
import type { StorageChecks } from "../instances.ts";
import { linesFound, matches, pagesOf } from "./contents.ts";
import { KEY, keyOf, MINUTE, NOON, numberedLines, piecesOf, show, store } from "./sample-logs.ts";

const HOUR = 60 * MINUTE;

export const searchingChecks: StorageChecks<Log> = {
  "finds text anywhere in a line, once for each line, as soon as it is shown": async (log) => {
    await log.resume(KEY);
    await show(log, KEY, ["none\nan error, another error\n\nterrors"], NOON);
    const at = (await pagesOf(log, KEY))[0]?.at;
    assert.deepEqual(await matches(log, "error"), [
      { ...KEY, line: 4, text: "terrors", at },
      { ...KEY, line: 2, text: "an error, another error", at },
    ]);
    assert.deepEqual(await linesFound(log, ","), ["2:an error, another error"]);
    assert.deepEqual(await linesFound(log, "rs"), ["4:terrors"]);
    assert.deepEqual(await matches(log, "absent"), []);
  },
  "ignores the case of A to Z, and finds other scripts": async (log) => {
    await store(log, KEY, ["Zebra CASE\n", "помилка 錯誤 😀\n", "@[\n"]);
    assert.deepEqual(await linesFound(log, "zEBRA case"), ["1:Zebra CASE"]);
    for (const text of ["милк", "錯", "😀"])
      assert.deepEqual(await linesFound(log, text), ["2:помилка 錯誤 😀"]);
    assert.deepEqual(await matches(log, "`{"), []);
  },
  "takes text as text, not as a pattern": async (log) => {
    const texts = [
      "a%c",
      "a_c",
      "a*c",
      "a.c",
      'a"c',
      "a'c",
      "a\\c",
      "a\0c",
      "a?c",
      "[a]",
      "a OR c",
      "(a",
      "^a$",
    ];
    await store(log, KEY, [`${texts.join("\n")}\nabc\nac\na c\n`]);
    for (const [index, text] of texts.entries())
      assert.deepEqual(await linesFound(log, text), [`${index + 1}:${text}`]);
  },
  "finds a line that spans appends, but no text that spans lines": async (log) => {
    const [first, second] = piecesOf(Buffer.from("їжак"), 5);
    assert.ok(first && second);
    const gap = { type: "gap", reason: "rotated" } as const;
    await store(log, KEY, ["need", "le ", first, second, " needle\nup", gap, "down\n", gap, "left\nright"]);
    for (const text of ["needle", "le їжак n"])
      assert.deepEqual(await linesFound(log, text), ["1:needle їжак needle"]);
    assert.deepEqual(await linesFound(log, "down"), ["3:down"]);
    assert.deepEqual(await linesFound(log, "right"), ["5:right"]);
    for (const text of ["updown", "leftright", "left\nright"]) assert.deepEqual(await matches(log, text), []);
  },
  "finds a line that took minutes to write": async (log) => {
    await log.resume(KEY);
    for (const [n, text] of ["wait", "ing", " and waiting", "\n"].entries())
      await show(log, KEY, [text], NOON + n * 5 * MINUTE);
    for (const text of ["waiting", "waiting and"])
      assert.deepEqual(await linesFound(log, text), ["1:waiting and waiting"]);
  },
  "finds text among bytes that are not UTF-8": async (log) => {
    await store(log, KEY, [{ type: "output", data: Buffer.from("\xff\xc3 found \xe2\x82\n", "latin1") }]);
    const [match, ...more] = await matches(log, "found");
    assert.ok(match?.text.includes(" found ") && more.length === 0);
  },
  "finds every line of a long log, whole and under the number that read gives it": async (log) => {
    const text = numberedLines(4000);
    await store(log, KEY, piecesOf(Buffer.from(text), 50_021));
    const lines = text.trimEnd().split("\n");
    const numbered = lines.map((line, index) => `${index + 1}:${line}`);
    assert.deepEqual(await linesFound(log, "line ", { limit: 333 }), numbered.toReversed());
    for (const { line } of await pagesOf(log, KEY))
      assert.deepEqual(await linesFound(log, lines[line - 1] ?? ""), [numbered[line - 1]]);
  },
  "gives of a very long line a part around the match, once": async (log) => {
    const filling = "x".repeat(1_000_000);
    await store(
      log,
      KEY,
      piecesOf(Buffer.from(`first\n${filling}needle${filling}needle${filling}\n`), 250_000),
    );
    for (const text of ["xneedlex", "xxx"]) {
      const found = (await matches(log, text)).map((match) => [
        match.line,
        match.text.includes(text),
        match.text.length < filling.length,
      ]);
      assert.deepEqual(found, [[2, true, true]]);
    }
  },
  "gives the newest first, whatever the order of a restore, in pages of any size": async (log, instances) => {
    for (const hour of [2, 0, 3, 1]) await store(log, keyOf(`${hour}`), ["hit\nhit\n"], NOON + hour * HOUR);
    const expected = [3, 2, 1, 0].flatMap((hour) => [`run-${hour}:2`, `run-${hour}:1`]);
    const restarted = await instances.restart();
    for (const limit of [1, 3, 8, 100]) {
      const found = (await matches(restarted, "hit", { limit })).map(({ run, line }) => `${run}:${line}`);
      assert.deepEqual(found, expected);
    }
  },
  "goes on from a page while logs are written, and on another instance": async (log, instances) => {
    await log.resume(KEY);
    await show(log, KEY, ["hit\n".repeat(4)]);
    const lines: number[] = [];
    const readers = [log, await instances.open()];
    let query: LogSearch | undefined = { text: "hit", limit: 1 };
    for (let turn = 0; query; turn++) {
      const answer: Awaited<ReturnType<Log["search"]>> = await (readers[turn % 2] ?? log).search(query);
      lines.push(...answer.items.map(({ line }) => line));
      if (lines.length > 0) await show(log, KEY, ["hit\n"]);
      if (lines.length > 1) await log.finish(KEY);
      query = answer.next === undefined ? undefined : { ...query, page: answer.next };
    }
    assert.deepEqual(lines, [4, 3, 2, 1]);
  },
  "searches by job, and by time with `from` included and `to` not": async (log) => {
    for (const [n, job] of ["a", "b", "c"].entries())
      await store(log, keyOf(job, job), ["hit\n"], NOON + n * HOUR);
    const jobs = async (query: Partial<LogSearch>): Promise<string> =>
      (await matches(log, "hit", query)).map(({ job }) => job).join("");
    const at = (await pagesOf(log, keyOf("b", "b")))[0]?.at ?? Number.NaN;
    assert.equal(await jobs({ jobs: ["a", "c", "unknown"] }), "ca");
    assert.equal(await jobs({ jobs: [] }), "");
    assert.equal(await jobs({ from: at }), "cb");
    assert.equal(await jobs({ from: at + 1 }), "c");
    assert.equal(await jobs({ to: at }), "a");
    assert.equal(await jobs({ jobs: ["b", "c"], from: at, to: at + 1 }), "b");
  },
  "refuses a page that it did not give": async (log) => {
    await store(log, KEY, ["hit\nhit\n"]);
    for (const page of ["nonsense", "{}", "-1", "'; --", "\0"])
      await assert.rejects(async () => await log.search({ text: "hit", limit: 1, page }), RangeError);
  },
};
