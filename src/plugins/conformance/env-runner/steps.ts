import assert from "node:assert/strict";
import type { Checks } from "../case.ts";
import { exitCodeOf, finish, type Trial } from "./trial.ts";

const AWKWARD = `$$ $$$ $(HOME) $$(HOME) \${HOME} \`id\` 'single' "double" \\n \\ %s $& ї 日本語 🙂`;

export const stepChecks: Checks<Trial> = {
  "runs steps in order; they share files but not variables": async (trial) => {
    const ran = await trial.run([
      "echo one >file; export SHARED=1; cd /",
      "cat file; echo ${SHARED:-unset}; echo two >&2",
    ]);
    assert.equal(ran.text, "one\nunset\ntwo\n");
    assert.equal(exitCodeOf(ran), 0);
    assert.deepEqual(ran.marks, [
      { type: "stepStart", step: 0 },
      { type: "stepEnd", step: 0, exitCode: 0 },
      { type: "stepStart", step: 1 },
      { type: "stepEnd", step: 1, exitCode: 0 },
    ]);
  },

  "keeps the first failure's code, and honours when": async (trial) => {
    const ran = await trial.run([
      { script: "echo too early", when: "failure" },
      "(exit 7); echo after an error",
      "echo after a failure",
      { script: "echo failure; exit 9", when: "failure" },
      { script: "echo always", when: "always" },
    ]);
    assert.equal(ran.text, "failure\nalways\n");
    assert.deepEqual(ran.outcome, { type: "exited", exitCode: 7, step: 1 });
  },

  "does not take a step's own code for a timeout or a stop": async (trial) => {
    const codes = [124, 143];
    const results = await Promise.all(
      codes.map((code) => trial.run([`exit ${code}`], { timeoutMs: 60_000 })),
    );
    assert.deepEqual(results.map(exitCodeOf), codes);
  },

  "passes scripts and variables byte for byte": async (trial) => {
    const value = `${AWKWARD}\n second line `;
    const ran = await trial.run(
      [`cat <<'END'\n${AWKWARD}\nEND\nprintf '%s|' "$TEXT" "$SECRET" "$EMPTY"; cat "$FILE"`],
      {
        env: {
          TEXT: { type: "text", value },
          EMPTY: { type: "text", value: "" },
          SECRET: { type: "secret", value, asFile: false },
          FILE: { type: "secret", value, asFile: true },
        },
      },
    );
    assert.equal(ran.text, `${AWKWARD}\n${value}|${value}||${value}`);
  },

  "runs a script that is longer than one argument may be": async (trial) => {
    const body = `${"$ї$".repeat(30)}\n`.repeat(3000);
    assert.equal((await trial.run([`cat <<'END'\n${body}END`])).text, body);
  },

  "gives a step its own variables, shell and directory": async (trial) => {
    const ran = await trial.run(
      [
        { script: 'mkdir "a b"; echo $WHO', env: { WHO: { type: "secret", value: "step", asFile: false } } },
        { script: 'echo $WHO "${PWD##*/}"; env | grep -c =step$ || :', workingDirectory: "a b" },
        { script: 'BEGIN { print "awk" }', shell: ["awk", "-f", "{0}"] },
      ],
      { env: { WHO: { type: "text", value: "task" } } },
    );
    assert.equal(ran.text, "step\ntask a b\n0\nawk\n");
  },

  "runs a plain command with no shell in between": async (trial) => {
    const ran = await trial.run([], { work: { command: ["printf", "[%s]", AWKWARD, ""] } });
    assert.equal(ran.text, `[${AWKWARD}][]`);
    assert.equal(exitCodeOf(ran), 0);
    assert.equal(exitCodeOf(await trial.run([], { work: { command: ["sh", "-c", "exit 3"] } })), 3);
  },

  "takes any text as a name": async (trial) => {
    const names = { job: `Звіт / ${"long ".repeat(100)}`, run: "-", task: "日本語" };
    assert.equal((await trial.run(["echo ran"], { names })).text, "ran\n");
  },

  "ends with its last step, whatever that left running": async (trial) => {
    const ran = await trial.run(["sleep 600 & echo left"]);
    assert.equal(ran.text, "left\n");
    assert.equal(exitCodeOf(ran), 0);
  },

  "reports usage as a figure or as unknown, never as zero": async (trial) => {
    const handle = await trial.start(["i=0; while [ $i -lt 100000 ]; do i=$((i + 1)); done"]);
    await finish(handle);
    const { cpuSeconds, peakMemoryBytes } = await handle.metrics();
    assert.ok(
      cpuSeconds === undefined || (cpuSeconds > 0.01 && cpuSeconds < 60),
      `CPU time of ${cpuSeconds}`,
    );
    assert.ok(peakMemoryBytes === undefined || peakMemoryBytes > 10_000, `peak memory of ${peakMemoryBytes}`);
  },
};
