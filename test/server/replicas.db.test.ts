import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { DIALECT, newDatabaseUrl } from "../support/postgres.ts";
import { relay } from "../support/relay.ts";
import { FAKE, gate, ownServer } from "../support/server.ts";

/** `shared` stands for a cluster: local processes that any of the servers can reach. */
async function pair(context, concurrency) {
  const files = {
    "shared.mjs": `import plugins from "${localPlugin()}"; export default plugins.map((plugin) => ({ ...plugin, usesOwnMachine: false }));`,
  };
  const config = {
    environments: { shared: { type: "./shared.mjs", directory: "attempts" }, fake: { type: FAKE } },
    concurrency,
  };
  const first = await ownServer(context, { config, files });
  return [
    first,
    () => ownServer(context, { cwd: first.cwd, data: "second", databaseUrl: first.databaseUrl }),
  ];
}

function localPlugin() {
  const dist = new URL("../../dist/", import.meta.url);
  return new URL(
    readdirSync(dist).find((name) => /^local-.*\.js$/.test(name)),
    dist,
  ).href;
}

describe.runIf(DIALECT === "postgres").concurrent("on one PostgreSQL", () => {
  test("two servers fire each time once, and keep a limit between them", async (context) => {
    const [first, startSecond] = await pair(context, { groups: { two: 2 } });
    const [second, { wait, open, mark, marks }] = [await startSecond(), gate()];
    await first.put("ticking", {
      environment: "fake",
      triggers: [{ every: "1s", missed: "all" }],
      end: { runs: 5 },
      ...steps("true"),
    });
    await first.put("limited", {
      environment: "shared",
      overlap: "allow",
      concurrency: { group: "two" },
      ...steps(`${mark("1")}; ${wait}; sleep 0.3; ${mark("-1")}`),
    });
    const serverOf = (index) => [first, second][index % 2];
    const ids = await Promise.all(
      Array.from({ length: 16 }, (_, index) => serverOf(index).startRun("limited")),
    );
    // On a busy machine two short runs might never meet.
    await eventually(() => expect(marks()).toEqual(["1", "1"]));
    open();
    for (const [index, id] of ids.entries()) await serverOf(index).reaches(id, "succeeded");
    let running = 0;
    expect(Math.max(...marks().map((change) => (running += Number(change))))).toBe(2);
    await eventually(async () =>
      expect(await second.runs("ticking")).toMatchObject(Array(5).fill({ status: "succeeded" })),
    );
    const times = (await second.runs("ticking")).map(({ scheduledAt }) => Date.parse(scheduledAt));
    expect(times).toEqual(times.map((_, index) => times[0] + index * 1000));
  });

  test("a frozen server's run is taken over, and it does no harm on waking", async (context) => {
    const [first, startSecond] = await pair(context);
    const [one, two] = [gate(), gate()];
    await first.put("job", {
      environment: "shared",
      ...steps(`${one.mark("began")}; echo 1; ${one.wait}; echo 2; ${two.wait}; echo 3`),
    });
    const id = await first.startRun("job");
    await first.logs(id, "1");
    const second = await startSecond();
    first.process.child.kill("SIGSTOP");
    one.open();
    await second.logs(id, "2");
    first.process.child.kill("SIGCONT");
    await eventually(() => first.ok("GET /readyz"));
    two.open();
    await first.reaches(id, "succeeded");
    expect([await first.log(id), one.marks()]).toEqual(["1\n2\n3\n", ["began"]]);
  });

  test("a local run waits for its own server, through which another can cancel it", async (context) => {
    const [first, startSecond] = await pair(context);
    await first.put("job", steps(`echo up; ${gate().wait}`));
    const id = await first.startRun("job");
    await first.logs(id, "up");
    await first.stop();
    const second = await startSecond();
    await second.put("probe", { environment: "fake", ...steps("true") });
    await second.finish("probe");
    await second.ok(`POST runs/${id}/cancel`);
    await second.reaches(id, "running", /stopping/);
    await first.start();
    expect(await second.reaches(id, "cancelled")).toMatchObject({
      tasks: [{ attempts: [{ outcome: "stopped" }] }],
    });
  });

  test("a lost database stops new work with a clear message, and all heals when it is back", async (context) => {
    const link = await relay(context, await newDatabaseUrl());
    const [server, { wait, open, mark, marks }] = [
      await ownServer(context, { databaseUrl: link.url }),
      gate(),
    ];
    await server.put("job", steps(`echo 1; ${wait}; echo 2; ${mark("ended")}`));
    const id = await server.startRun("job");
    await server.logs(id, "1");
    link.down();
    open();
    await eventually(async () =>
      expect([(await server.ask("GET /readyz")).status, marks()]).toEqual([503, ["ended"]]),
    );
    expect(await server.ask("POST jobs/job/runs")).toMatchObject({
      status: 503,
      body: { detail: expect.stringContaining("the database cannot be used") },
    });
    expect(await server.ok("GET /metrics")).toContain("ebbtide_ready 0");
    link.up();
    await eventually(() => server.ok("GET /readyz"));
    await server.reaches(id, "succeeded");
    expect([await server.log(id), (await server.runs("job")).length]).toEqual(["1\n2\n", 1]);
  });
});
