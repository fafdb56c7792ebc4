import assert from "node:assert/strict";
import type { Checks } from "../case.ts";
import { exitCodeOf, type Trial } from "./trial.ts";

const MAX_BYTES = 3072;
const asked = { outputs: { maxBytes: MAX_BYTES } };

export const namedOutputChecks: Checks<Trial> = {
  "hands back what the steps append to EBBTIDE_OUTPUT, whole up to the limit": async (trial) => {
    const [first, last] = [`a=$$ $(HOME) "ї" 日本語\n`, "b=no newline "];
    const room = MAX_BYTES - Buffer.byteLength(first + last);
    const full = await trial.start(
      [`cat >>"$EBBTIDE_OUTPUT" <<'END'\n${first}END`, `printf '%${room}s${last}' '' >>"$EBBTIDE_OUTPUT"`],
      asked,
    );
    const past = await trial.run([`printf '%9000s' '' >>"$EBBTIDE_OUTPUT"`], asked);
    assert.equal(exitCodeOf(past), 0);
    assert.ok((past.outputs?.length ?? 0) > MAX_BYTES, "outputs past the limit must not look whole");
    assert.equal((await (await trial.restart(full)).wait()).outputs, `${first}${" ".repeat(room)}${last}`);
  },
};
