import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, folder } from "../../../test/support/cli.ts";
import { finish, readUntil, Trial } from "../conformance/env-runner/trial.ts";
import { envBuilderCases, envRunnerCases } from "../conformance/index.ts";
import plugins from "./index.ts";

const [builder, runner] = plugins;
const stateDirectory = folder();
const open = (plugin, installation) =>
  plugin.create({ passEnv: [] }, { installation, stateDirectory, baseDirectory: "." });
const subject = {
  open: (installation) => open(runner, installation),
  template: null,
  outputs: true,
  files: true,
};

function isAlive(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

describe.concurrent("conformance", () => {
  test.for(envBuilderCases({ open: () => open(builder, "test") }))("envBuilder $name", ({ run }) => run());
  test.for(envRunnerCases(subject))("envRunner $name", ({ run }) => run());
});

describe.runIf(process.platform === "linux").concurrent("processes", () => {
  const tree = `sleep 600 & echo $!; setsid sleep 600 & echo $!; (env -i sleep 600 & echo $!); (setsid sleep 600 & echo $!); echo up; wait`;

  test.for(["stop", "destroy"])("%s ends the whole tree, daemons too", async (verb) => {
    const trial = new Trial(subject);
    const handle = await trial.start([tree]);
    const pids = (await readUntil(handle, "up")).text.match(/\d+/g);
    expect(pids.map(isAlive)).toEqual([true, true, true, true]);
    await handle[verb]();
    await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
    await trial.close();
  });

  test("an attempt whose script is killed is lost, and its leftovers go with it", async () => {
    const trial = new Trial(subject);
    const handle = await trial.start(["echo $$ up; sleep 600"]);
    const step = Number.parseInt((await readUntil(handle, "up")).text);
    process.kill(Number(readFileSync(join(handle.ref.directory, "pid"), "utf8")), "SIGKILL");
    const ran = await finish(handle);
    expect(ran.outcome).toEqual({ type: "lost", neverStarted: false });
    expect(ran.marks.at(-1).type).toBe("gap");
    await trial.close();
    await eventually(() => expect(isAlive(step)).toBe(false));
  });

  test("an attempt whose folder is gone is lost", async () => {
    const handle = await new Trial(subject).create(["true"]);
    rmSync(handle.ref.directory, { recursive: true });
    expect((await handle.wait()).outcome.type).toBe("lost");
  });

  test("a longer job's memory is sampled", async () => {
    const trial = new Trial(subject);
    const handle = await trial.start([
      `"${process.execPath}" -e 'const b = Buffer.alloc(2e8, 1); setTimeout(() => b, 2500)'`,
    ]);
    await finish(handle);
    const usage = await handle.metrics();
    expect(usage).toMatchObject({ peakIsSampled: true, series: { source: "proc" } });
    expect(usage.peakMemoryBytes).toBeGreaterThan(2e8);
    expect(usage.peakMemoryBytes).toBeLessThan(4e8);
    await trial.close();
  });
});
