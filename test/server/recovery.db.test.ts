import { readdirSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { eventually, numbers, steps } from "../support/cli.ts";
import { gate, ownServer } from "../support/server.ts";

describe.concurrent("a restart", () => {
  test.for(["SIGTERM", "SIGKILL"])(
    "after %s finds the job still running, and a client that waits misses nothing",
    async (signal, context) => {
      const [server, first, second] = [await ownServer(context), gate(), gate()];
      await server.put(
        "job",
        steps(
          `echo before; ${first.wait}; echo meanwhile; ${first.mark("printed")}; ${second.wait}`,
          "echo after; exit 4",
        ),
      );
      const client = server.launchCli(["start", "job", "--wait"]);
      await client.sees(/before/);
      expect((await server.stop(signal)).code).toBe(signal === "SIGTERM" ? 0 : null);
      first.open();
      await eventually(() => expect(first.marks()).toEqual(["printed"]));
      await server.start();
      await client.sees(/meanwhile/);
      second.open();
      expect(await client.done).toMatchObject({ code: 4, stdout: "before\nmeanwhile\nafter\n" });
      expect((await server.runs("job"))[0].tasks[0].attempts).toMatchObject([
        { steps: [{ exitCode: 0 }, { exitCode: 4 }] },
      ]);
    },
  );

  test("does not count its own absence as a job's time", async (context) => {
    const [server, { wait, open }] = [await ownServer(context), gate()];
    await server.put("job", steps(`echo up; ${wait}`));
    const id = await server.startRun("job");
    await server.logs(id, "up");
    await server.stop();
    open();
    await sleep(4000);
    const backAt = new Date().toISOString();
    await server.start();
    expect((await server.reaches(id, "succeeded")).endedAt < backAt).toBe(true);
  });

  test("carries out a cancel that came just before it", async (context) => {
    const server = await ownServer(context);
    await server.put("job", steps(`echo up; ${gate().wait}`));
    const id = await server.startRun("job");
    await server.logs(id, "up");
    await server.ok(`POST runs/${id}/cancel`);
    await server.restart("SIGKILL");
    expect(await server.reaches(id, "cancelled")).toMatchObject({ exitCode: 130 });
  });

  test("is refused beside a server that has the same data directory or address", async (context) => {
    const server = await ownServer(context);
    expect(await server.launch().done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("a server is using it"),
    });
    expect(await server.launch(["--data", "other"]).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("it is in use; choose another address"),
    });
  });
});

// It starts nine servers in turn, so it does not share the cores with those of the tests above.
test("a restart after kill -9 at any instant loses and doubles no firing, run or line, and leaves nothing behind", async (context) => {
  const [server, { mark, marks }] = [await ownServer(context), gate()];
  const work = steps(`${mark("$EBBTIDE_RUN_ID")}; for part in 1 2 3 4; do seq 3000; sleep 0.1; done`, "true");
  await server.put("ticking", {
    triggers: [{ every: "1s", missed: "all" }],
    overlap: "allow",
    end: { runs: 12 },
    ...work,
  });
  await server.put("following", {
    triggers: [{ after: { job: "ticking" } }],
    ...steps(mark("$EBBTIDE_RUN_ID")),
  });
  for (const pauseMs of fc.sample(fc.integer({ min: 0, max: 700 }), 8)) {
    await sleep(pauseMs);
    await server.restart("SIGKILL");
  }
  await eventually(async () =>
    expect(await server.runs("following")).toMatchObject(Array(12).fill({ status: "succeeded" })),
  );
  const [runs, followers] = [await server.runs("ticking"), await server.runs("following")];
  const times = runs.map(({ scheduledAt }) => Date.parse(scheduledAt));
  expect(times).toEqual(times.map((_, index) => times[0] + index * 1000));
  expect(marks().sort()).toEqual([...runs, ...followers].map(({ id }) => String(id)).sort());
  for (const { id, tasks } of runs) {
    expect(tasks[0].attempts).toMatchObject([
      { status: "succeeded", steps: [{ exitCode: 0 }, { exitCode: 0 }] },
    ]);
    expect((await server.log(id)) === numbers(3000).repeat(4)).toBe(true);
  }
  await eventually(() =>
    expect(readdirSync(join(server.cwd, "data/plugins/environments/local"))).toEqual([]),
  );
});
