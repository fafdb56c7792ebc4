import assert from "node:assert/strict";
import type { Checks } from "../case.ts";
import { exitCodeOf, finish, read, readUntil, type Trial } from "./trial.ts";

const numbers = (count: number): string =>
  Array.from({ length: count }, (_, index) => `${index + 1}\n`).join("");

export const outputChecks: Checks<Trial> = {
  "keeps a huge line, invalid UTF-8, progress bars and a missing final newline": async (trial) => {
    const ran = await trial.run([
      String.raw`head -c 1000000 /dev/zero | tr '\0' x; printf '\n\377\376\000\n1%%\r2%%\rno newline'`,
      "printf next",
    ]);
    const expected = Buffer.from(`${"x".repeat(1_000_000)}\n\xff\xfe\0\n1%\r2%\rno newlinenext`, "latin1");
    assert.ok(
      ran.bytes.equals(expected),
      `got ${ran.bytes.length} bytes that end in ${JSON.stringify(ran.text.slice(-40))}`,
    );
    assert.equal(ran.marks.length, 4);
  },

  "keeps the end of a burst that is followed at once by the exit": async (trial) => {
    const ran = await trial.run(["seq 200000"]);
    assert.ok(ran.text === numbers(200_000), `the output ends in ${JSON.stringify(ran.text.slice(-20))}`);
  },

  "treats what looks like a step boundary as output": async (trial) => {
    // The step uses all that it can find out about the process that runs it.
    const forge = String.raw`token=$(tr '\0' '\n' </proc/$PPID/cmdline | sed -n "s/.*_token='\([0-9a-f]*\)'.*/\1/p")
      for mark in 'end 0 0' 'start 1' finish; do printf '\036ebbtide:%s: %s\n' "$token" "$mark"; done; exit 5`;
    const ran = await trial.run([forge, "echo second"]);
    assert.match(ran.text, /^.ebbtide:\w*: end 0 0\n.ebbtide:\w*: start 1\n.ebbtide:\w*: finish\n$/);
    assert.deepEqual(ran.marks, [
      { type: "stepStart", step: 0 },
      { type: "stepEnd", step: 0, exitCode: 5 },
    ]);
    assert.equal(exitCodeOf(ran), 5);
  },

  "gives the whole log again after the end, and nothing after its last cursor": async (trial) => {
    const handle = await trial.start(["echo same; echo same"]);
    await handle.wait();
    const { text, cursor } = await read(handle.logs());
    assert.equal(text, "same\nsame\n");
    assert.equal((await read(handle.logs())).text, text);
    assert.equal((await read(handle.logs({ cursor }))).text, "");
  },

  "carries on after a restart, with no line lost or repeated": async (trial) => {
    const first = await trial.start([
      "seq 5000; echo same; echo same; sleep 2; echo same",
      "seq 5000; exit 4",
    ]);
    const head = await readUntil(first, "same\n");
    const tail = await finish(await trial.restart(first), head.cursor);
    assert.ok(
      head.text + tail.text === `${numbers(5000)}same\nsame\nsame\n${numbers(5000)}`,
      "the parts do not add up",
    );
    assert.deepEqual(
      [...head.marks, ...tail.marks].map(({ type }) => type),
      ["stepStart", "stepEnd", "stepStart", "stepEnd"],
    );
    assert.equal(exitCodeOf(tail), 4);
  },

  "lets go of the log and of the wait when they are aborted": async (trial) => {
    const handle = await trial.start(["echo up; sleep 600"]);
    const { cursor } = await readUntil(handle, "up");
    await assert.rejects(read(handle.logs({ cursor, signal: AbortSignal.timeout(300) })));
    await assert.rejects(handle.wait({ signal: AbortSignal.timeout(300) }));
    assert.equal((await handle.state()).phase, "running");
  },
};
