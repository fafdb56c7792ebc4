import assert from "node:assert/strict";
import { sleep } from "../../../time/waiting.ts";
import type { Checks } from "../case.ts";
import { exitCodeOf, finish, read, type Trial } from "./trial.ts";

export const holdChecks: Checks<Trial> = {
  "holds before and after the steps until it is released": async (trial) => {
    const handle = await trial.start(["echo ran; exit 3"], {
      holds: { before: 120_000, after: 120_000 },
      timeoutMs: 1000,
    });
    let cursor: string | undefined;
    for (const [hold, text] of [
      ["before", ""],
      ["after", "ran\n"],
    ] as const) {
      const part = await read(handle.logs({ cursor }), ({ marks }) =>
        marks.some(({ type }) => type === "hold"),
      );
      assert.deepEqual([part.text, part.marks.at(-1)], [text, { type: "hold", hold }]);
      cursor = part.cursor;
      // Longer than the timeout, towards which a hold does not count.
      await sleep(2000);
      assert.equal((await handle.state()).phase, "running");
      await handle.release(hold);
    }
    assert.equal(exitCodeOf(await finish(handle, cursor)), 3);
  },

  "runs no step when the first hold runs out": async (trial) => {
    const ran = await trial.run(["echo ran"], { holds: { before: 1000 } });
    assert.deepEqual([ran.outcome.type, ran.text], ["startFailed", ""]);
  },

  "keeps the result when the last hold runs out": async (trial) => {
    assert.equal(exitCodeOf(await trial.run(["true"], { holds: { after: 1000 } })), 0);
  },
};
