import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../../../test/support/cli.ts";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { LocalRunner } from "../../plugins/local/runner.ts";
import { readJob } from "../file/job.ts";
import { beginRun } from "./beginning.ts";
import { RunDriver } from "./driver.ts";
import { Planner } from "./planner.ts";
import { runStanding } from "./status.ts";

async function setUp() {
  const root = folder();
  const script = `echo $EBBTIDE_ATTEMPT | tee -a ${root}/starts; sleep 0.1; [ $EBBTIDE_ATTEMPT = 2 ]`;
  const definition = {
    environment: "local",
    retries: 1,
    backoff: { delay: "1ms" },
    steps: [{ run: script }],
  };
  const job = await readJob(new YamlDocument(JSON.stringify(definition), "j.yaml"));
  const run = beginRun(job, { id: "r", job: "j", params: {}, scheduledAt: 0, createdAt: Date.now() });
  const log = { text: "", cursors: new Map() };
  const ports = {
    runner: async () => new LocalRunner({ root, installation: "test", passEnv: [] }),
    planner: new Planner(job),
    awaitRoom: async () => {},
    template: async () => null,
    notify: () => {},
    persistenceMs: Infinity,
    patienceMs: 0,
    log: {
      append: async ({ attempt }, { entries, cursor }) => {
        log.text += entries.map(({ data }) => data ?? "").join("");
        log.cursors.set(attempt, cursor);
      },
      resume: async ({ attempt }) => log.cursors.get(attempt),
      finish: async () => {},
    },
  };
  return { run, ports, log, starts: () => readFileSync(join(root, "starts"), "utf8") };
}

// By what is saved, and not by the number of the save: a short attempt may or may not be seen running by itself.
const MILESTONES = {
  "is created": () => true,
  "is placed": ({ placed }) => placed,
  begins: ({ startedAt }) => startedAt,
  "begins its step": ({ steps }) => steps[0],
  "ends its step": ({ steps }) => steps[0]?.endedAt,
  ends: ({ end }) => end,
  "is removed": ({ removed }) => removed,
};

test.concurrent.for([1, 2].flatMap((number) => Object.keys(MILESTONES).map((name) => [number, name])))(
  "a second driver finishes a run whose first died saving that attempt %i %s, and no attempt runs twice",
  async ([number, milestone]) => {
    const { run, ports, log, starts } = await setUp();
    let stored = JSON.stringify(run);
    const save = async (next) => {
      const attempt = next.tasks[0].attempts[number - 1];
      if (attempt && MILESTONES[milestone](attempt)) throw new Error("died");
      stored = JSON.stringify(next);
    };
    await expect(new RunDriver(run, { ...ports, save }).drive()).rejects.toThrow("died");
    const finished = await new RunDriver(JSON.parse(stored), { ...ports, save: async () => {} }).drive();
    expect(runStanding(finished).status).toBe("succeeded");
    expect([starts(), log.text]).toEqual(["1\n2\n", "1\n2\n"]);
    expect(await (await ports.runner()).list()).toEqual([]);
  },
);
