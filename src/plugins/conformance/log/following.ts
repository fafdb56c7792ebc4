import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import type { Log, LogReading } from "../../../contracts/log.ts";
import type { LogEntry } from "../../../contracts/log-entry.ts";
import type { StorageChecks } from "../instances.ts";
import { contents, itemsOf, lengthOf } from "./contents.ts";
import { hold, type Item, KEY, show } from "./sample-logs.ts";

// Only so that a follower that is never woken fails its case instead of hanging it.
const PATIENCE_MS = 30_000;
// Lets a follower get as far as waiting. No check depends on its having done so.
const SETTLING_MS = 30;

/** Follows `KEY` in the background. */
class Follower {
  readonly #entries: LogEntry[] = [];
  readonly #ended: Promise<unknown>;
  #hasEnded = false;

  constructor(log: Log, options: LogReading = {}) {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    const follow = async (): Promise<void> => {
      for await (const page of log.read(KEY, { ...options, follow: true, signal }))
        this.#entries.push(...page.entries);
      signal.throwIfAborted();
    };
    this.#ended = follow().finally(() => {
      this.#hasEnded = true;
    });
    this.#ended.catch(() => undefined);
  }

  /** What it has, once that is at least so long. */
  async reaches(length: number): Promise<Item[]> {
    while (lengthOf(this.#entries) < length && !this.#hasEnded) await delay(5);
    return itemsOf(this.#entries);
  }

  async ends(): Promise<Item[]> {
    await this.#ended;
    return itemsOf(this.#entries);
  }
}

async function followsLive(writer: Log, reader: Log): Promise<void> {
  const follower = new Follower(reader);
  await delay(SETTLING_MS);
  await writer.resume(KEY);
  await show(writer, KEY, ["one\ntw"]);
  assert.deepEqual(await follower.reaches(6), ["one\ntw"]);
  await hold(writer, KEY, ["forgotten\n"]);
  await delay(SETTLING_MS);
  await writer.resume(KEY);
  await show(writer, KEY, ["o\n"]);
  assert.deepEqual(await follower.reaches(8), ["one\ntwo\n"]);
  await hold(writer, KEY, ["rest"]);
  await writer.finish(KEY);
  assert.deepEqual(await follower.ends(), ["one\ntwo\nrest"]);
}

export const followingChecks: StorageChecks<Log> = {
  "follows a log from before it exists until it is finished": (log) => followsLive(log, log),
  "follows what another instance writes": async (log, instances) => followsLive(log, await instances.open()),
  "finish ends the followers of a log to which nothing was appended": async (log) => {
    const followers = [new Follower(log), new Follower(log, { step: 1 })];
    await delay(SETTLING_MS);
    await log.finish(KEY);
    for (const follower of followers) assert.deepEqual(await follower.ends(), []);
  },
  "follows from an offset": async (log) => {
    await log.resume(KEY);
    await show(log, KEY, ["one\n"]);
    const [within, atEnd] = [new Follower(log, { from: 2 }), new Follower(log, { from: 4 })];
    await within.reaches(2);
    await show(log, KEY, ["two\n"]);
    await log.finish(KEY);
    assert.deepEqual([await within.ends(), await atEnd.ends()], [["e\ntwo\n"], ["two\n"]]);
  },
  "follows a step that has not started yet": async (log) => {
    const step = (n: number): Item[] => [
      { type: "stepStart", step: n },
      `in step ${n}\n`,
      { type: "stepEnd", step: n, exitCode: 0 },
    ];
    const follower = new Follower(log, { step: 1 });
    await log.resume(KEY);
    for (const item of [0, 1, 2].flatMap(step)) await show(log, KEY, [item]);
    await log.finish(KEY);
    assert.deepEqual(await follower.ends(), step(1));
  },
  "followers miss and repeat nothing of a log that grows quickly": async (log) => {
    const lines = Array.from({ length: 100 }, (_, n) => `${n} ${"x".repeat(n * 20)}\n`);
    const followers: Follower[] = [];
    await log.resume(KEY);
    for (const [index, line] of lines.entries()) {
      if (index % 25 === 0) followers.push(new Follower(log));
      await show(log, KEY, [line]);
    }
    await log.finish(KEY);
    for (const follower of followers) assert.ok((await follower.ends())[0] === lines.join(""));
  },
  "the signal stops a follower that is waiting": async (log) => {
    const stop = new AbortController();
    const stopped = Promise.allSettled([contents(log, KEY, { follow: true, signal: stop.signal })]);
    await delay(SETTLING_MS);
    stop.abort();
    assert.notEqual(await Promise.race([stopped, delay(PATIENCE_MS, "waiting", { ref: false })]), "waiting");
  },
};
