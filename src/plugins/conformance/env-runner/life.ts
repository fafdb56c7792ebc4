import assert from "node:assert/strict";
import { sleep } from "../../../time/waiting.ts";
import type { Checks } from "../case.ts";
import { exitCodeOf, finish, readUntil, type Trial } from "./trial.ts";

const PATIENT_CHILD = `sh -c 'trap "echo child got TERM; exit" TERM; echo up; while :; do sleep 0.2; done' 2>/dev/null & wait`;
const SHELLS = 60;

export const lifeChecks: Checks<Trial> = {
  "finds nothing wrong with a working environment": async (trial) => {
    const findings = await (await trial.runner()).diagnose();
    assert.deepEqual(
      findings.filter(({ level }) => level === "error"),
      [],
    );
  },

  "holds an attempt back until it is started, also across a restart": async (trial) => {
    const held = await trial.create(["echo ran"]);
    await sleep(2000);
    assert.equal((await held.state()).phase, "waiting");
    const handle = await trial.restart(held);
    await handle.start();
    assert.equal((await finish(handle)).text, "ran\n");
  },

  "runs the work once, however often it is created and started": async (trial) => {
    const runner = await trial.runner();
    const spec = trial.spec(['echo "$KEY"; sleep 1'], {
      env: { KEY: { type: "secret", value: "ran", asFile: false } },
    });
    const [first, second] = [await runner.create(spec), await runner.create(spec)];
    assert.deepEqual(second.ref, first.ref);
    await Promise.all([first.start(), second.start()]);
    await first.wait();
    await second.start();
    assert.equal((await finish(second)).text, "ran\n");
    assert.equal((await runner.list()).length, 1);
  },

  "keeps secrets out of the ref": async (trial) => {
    const handle = await trial.create(["true"], {
      env: { KEY: { type: "secret", value: "hush-hush", asFile: false } },
    });
    assert.doesNotMatch(JSON.stringify(handle.ref), /hush-hush/);
  },

  "has the result of an attempt that ended while nobody was attached": async (trial) => {
    const handle = await trial.restart(await trial.start(["echo alone; exit 6"]));
    await handle.wait();
    const ran = await finish(await trial.restart(handle));
    assert.deepEqual([ran.text, exitCodeOf(ran)], ["alone\n", 6]);
  },

  "enforces a timeout by itself, and then runs the clean-up steps": async (trial) => {
    const scripts = [
      "sleep 8; echo too late",
      "echo next",
      { script: "echo clean", when: "always" } as const,
    ];
    const started = await trial.start(scripts, { timeoutMs: 1000 });
    await readUntil(started, "");
    const handle = await trial.restart(started);
    await sleep(9000);
    const ran = await finish(handle);
    assert.deepEqual([ran.outcome.type, ran.text], ["timedOut", "clean\n"]);
  },

  "enforces a timeout on a plain command": async (trial) => {
    const ran = await trial.run([], { work: { command: ["sleep", "600"] }, timeoutMs: 1000 });
    assert.equal(ran.outcome.type, "timedOut");
  },

  "sends SIGTERM to all of a step's processes on stop": async (trial) => {
    const first = await trial.start([PATIENT_CHILD, "echo next", { script: "echo clean", when: "always" }], {
      gracePeriodMs: 20_000,
    });
    await readUntil(first, "up");
    await first.stop();
    const handle = await trial.restart(first);
    await handle.stop();
    const ran = await finish(handle);
    assert.deepEqual([ran.outcome.type, ran.text], ["stopped", "up\nchild got TERM\nclean\n"]);
  },

  "signals a shell before the child that it waits for, so that its trap runs": async (trial) => {
    const shell = `sh -c 'trap "echo trapped; exit" TERM; sleep 600 & wait' &`;
    const handle = await trial.start([`${`${shell}\n`.repeat(SHELLS)}sleep 3; echo up; wait`], {
      gracePeriodMs: 20_000,
    });
    await readUntil(handle, "up");
    await handle.stop();
    assert.equal((await finish(handle)).text, `up\n${"trapped\n".repeat(SHELLS)}`);
  },

  "kills a step that ignores SIGTERM": async (trial) => {
    const handle = await trial.start(["trap '' TERM; echo up; sleep 600"]);
    await readUntil(handle, "up");
    await handle.stop();
    assert.equal((await finish(handle)).outcome.type, "stopped");
  },

  "does not call a stopped step a success, even if it exits 0": async (trial) => {
    const handle = await trial.start(["trap 'exit 0' TERM; echo up; sleep 600 & wait"]);
    await readUntil(handle, "up");
    await handle.stop();
    assert.equal((await handle.wait()).outcome.type, "stopped");
  },

  "never starts an attempt that was stopped first": async (trial) => {
    const handle = await trial.create(["echo ran"]);
    await handle.stop();
    await handle.start();
    const ran = await finish(handle);
    assert.deepEqual([ran.outcome.type, ran.text], ["stopped", ""]);
  },

  "treats a destroyed attempt as lost, and does not take a later one for it": async (trial) => {
    const spec = trial.spec(["echo ran"]);
    const first = await (await trial.runner()).create(spec);
    await first.destroy();
    await first.destroy();
    const stale = await trial.restart(first);
    assert.deepEqual(await (await trial.runner()).list(), []);
    const later = await (await trial.runner()).create(spec);
    await stale.start();
    assert.equal((await stale.wait()).outcome.type, "lost");
    await stale.destroy();
    assert.equal((await later.state()).phase, "waiting");
  },

  "lists its own installation's attempts and no others": async (trial) => {
    const neighbour = trial.neighbour();
    try {
      await neighbour.create(["true"], { id: "same-id" });
      assert.deepEqual(await (await trial.runner()).list(), []);
      const { ref } = await trial.create(["true"], { id: "same-id" });
      assert.deepEqual(await (await trial.runner()).list(), [{ id: "same-id", ref }]);
    } finally {
      await neighbour.close();
    }
  },
};
