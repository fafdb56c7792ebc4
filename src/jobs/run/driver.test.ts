import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { folder } from "../../../test/support/cli.ts";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { LocalRunner } from "../../plugins/local/runner.ts";
import { readJob } from "../file/job.ts";
import { RunDriver } from "./driver.ts";
import { newTaskRun } from "./state.ts";
import { runStanding } from "./status.ts";
import { planTask } from "./task-plan.ts";

async function setUp() {
  const root = folder();
  const script = `echo $EBBTIDE_ATTEMPT | tee -a ${root}/starts; sleep 0.1; [ $EBBTIDE_ATTEMPT = 2 ]`;
  const job = await readJob(
    new YamlDocument(
      JSON.stringify({ retries: 1, backoff: { delay: "1ms" }, steps: [{ run: script }] }),
      "j.yaml",
    ),
  );
  const run = {
    id: "r",
    job: "j",
    params: {},
    scheduledAt: 0,
    createdAt: Date.now(),
    tasks: [newTaskRun(job.tasks[0], ["local"], { dueAt: 0 })],
  };
  const { plan } = await planTask(job, job.tasks[0], run);
  const log = { text: "", cursors: new Map() };
  const ports = {
    runner: async () => new LocalRunner({ root, installation: "test", passEnv: [] }),
    plan: async () => plan,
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

test.concurrent.for(Array.from({ length: 14 }, (_, index) => index + 1))(
  "a second driver finishes a run whose first died at its save number %i, and no attempt runs twice",
  async (fatal) => {
    const { run, ports, log, starts } = await setUp();
    let [stored, saves] = [JSON.stringify(run), 0];
    const save = async (next) => {
      if (++saves === fatal) throw new Error("died");
      stored = JSON.stringify(next);
    };
    await expect(new RunDriver(run, { ...ports, save }).drive()).rejects.toThrow("died");
    const finished = await new RunDriver(JSON.parse(stored), { ...ports, save }).drive();
    expect(runStanding(finished).status).toBe("succeeded");
    expect([starts(), log.text]).toEqual(["1\n2\n", "1\n2\n"]);
    expect(await (await ports.runner()).list()).toEqual([]);
  },
);
