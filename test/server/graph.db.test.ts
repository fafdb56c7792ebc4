import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, folder, steps } from "../support/cli.ts";
import { eventsOf, FAKE, gate, ownServer, startServer } from "../support/server.ts";

const statusesOf = ({ tasks }) => tasks.map(({ status }) => status).join(" ");
const setOutput = (name, value) => `echo "${name}=${value}" >> "$EBBTIDE_OUTPUT"`;
const fake = { type: FAKE };

let server;
beforeAll(async () => {
  const config = {
    environments: { eu: fake, us: fake, narrow: { type: "local" } },
    concurrency: { environments: { narrow: 1 } },
  };
  server = await startServer({ config });
});
afterAll(() => server.stop("SIGKILL"));

test.concurrent("a graph spans environments, has a log for each task, and a rerun keeps what succeeded", async () => {
  const { wait, open, mark, marks } = gate();
  const mended = join(folder(), "mended");
  await server.put("pipeline", {
    tasks: {
      build: {
        outputs: "id",
        ...steps(`${mark("build")}; printf built; ${setOutput("id", "$EBBTIDE_RUN_ID")}`),
      },
      copy: {
        needs: "build",
        matrix: { to: ["eu", "us"] },
        environment: "${{ matrix.to }}",
        ...steps("true"),
      },
      test: {
        needs: "build",
        matrix: { n: [1, 2] },
        env: { N: "${{ matrix.n }}" },
        ...steps(`echo testing; ${wait}; [ $N = 1 ] || [ -e ${mended} ]`),
      },
      ship: { needs: ["test", "copy"], env: { ID: "${{ tasks.build.outputs.id }}" }, ...steps("echo $ID") },
    },
  });
  const id = await server.startRun("pipeline");
  const following = server.fetch(`GET runs/${id}/logs?task=test`, undefined, {
    headers: { accept: "text/event-stream" },
  });
  await Promise.all([1, 2].map((n) => server.logs(id, `[test (${n})] testing\n`)));
  expect(await server.log(id, "?task=build")).toBe("built\n");
  expect((await server.reaches(id, "running")).tasks.at(-1).reason).toMatch(/^waiting for test/);
  expect((await server.ask(`GET runs/${id}/logs?task=tst`)).body.detail).toMatch(/did you mean "test"/);
  open();
  const first = await server.reaches(id, "failed", /^test \(2\): step .* exited with code 1/);
  expect(statusesOf(first)).toBe("succeeded succeeded succeeded succeeded failed skipped");
  expect(first.tasks.slice(1, 3).map(({ attempts }) => attempts[0].environment)).toEqual(["eu", "us"]);
  const lines = eventsOf(await (await following).text()).filter(({ event }) => !event);
  expect(lines.map(({ data }) => data).toSorted()).toEqual(["[test (1)] testing", "[test (2)] testing"]);

  writeFileSync(mended, "");
  const again = await server.cli(["rerun", id, "--failed", "--wait"]);
  expect(again).toMatchObject({ code: 0, stdout: `[test (2)] testing\n[ship] ${id}\n` });
  expect(marks()).toEqual(["build"]);
  const second = (await server.runs("pipeline"))[1];
  expect(second.tasks[0]).toMatchObject({ keptFrom: id, outputs: { id }, attempts: [] });
  expect((await server.ask(`POST runs/${second.id}/rerun`, { failed: true })).body.detail).toMatch(
    /nothing failed/,
  );
});

test.concurrent("only its approvers decide an approval, once, and the audit trail has it", async () => {
  const approval = {
    approvers: ["token:lead", "token:ada"],
    allowStarter: false,
    message: "Ship ${{ run.job }}?",
  };
  const ship = { needs: "review", environment: "eu", ...steps("true") };
  await server.put("gated", { overlap: "allow", tasks: { review: { approval }, ship } });
  const [lead, ada, other, viewer] = await Promise.all(
    [["lead"], ["ada"], ["other"], ["lead", "viewer"]].map(([name, role = "operator"]) =>
      server.token({ name, role }),
    ),
  );
  const start = async () => (await server.ok("POST jobs/gated/runs", {}, { token: ada })).id;
  const ids = [await start(), await start(), await start()];
  for (const id of ids)
    await server.reaches(id, "waiting", /^review: waiting for approval until .*: Ship gated\?$/);
  const [approved, rejected, cancelled] = ids;
  const ask = async (id, verb, token, body = {}) => {
    const answer = await server.ask(`POST runs/${id}/${verb}`, body, { token });
    return `${answer.status} ${answer.body.detail ?? answer.body.status}`;
  };
  expect(await ask(approved, "approve", viewer)).toMatch(/^403/);
  expect(await ask(approved, "approve", other)).toMatch(/^403 review is decided by token:lead or token:ada/);
  expect(await ask(approved, "approve", ada)).toMatch(/^403 you started this run/);
  expect(
    await server.cli(["approve", approved, "-m", "looks good", "--wait"], { token: lead }),
  ).toMatchObject({
    code: 0,
    stdout: "[ship] faked\n",
  });
  expect(await ask(rejected, "reject", ada, { task: "review", comment: "not today" })).toBe("200 failed");
  expect(await ask(rejected, "approve", lead)).toMatch(/^409 .*was rejected by token:ada/);
  expect(statusesOf(await server.reaches(rejected, "failed", /rejected by token:ada: not today/))).toBe(
    "failed skipped",
  );
  await server.ok(`POST runs/${cancelled}/cancel`);
  expect(await ask(cancelled, "approve", lead)).toMatch(/^409 .*cancelled/);
  await server.reaches(cancelled, "cancelled");

  await server.put("gated", { tasks: { ship: { ...ship, needs: [], approval: { expires: "50ms" } } } });
  expect(await server.finish("gated", {}, "failed")).toMatchObject({
    exitCode: 124,
    reason: "nobody approved it within 50ms",
  });
  const trail = (await server.ok("GET audit?subject=gated")).items.map(
    ({ actor, action, detail }) => `${actor} ${action} ${detail}`,
  );
  expect(trail.filter((line) => /approve|reject|expire/.test(line))).toEqual([
    expect.stringMatching(/^ebbtide run.expire/),
    `token:ada run.reject run ${rejected}, task review: not today`,
    `token:lead run.approve run ${approved}, task review: looks good`,
  ]);
});

test.concurrent("tasks wait for room without using up their startTimeout, and runs take turns", async () => {
  const { wait, open, mark, marks } = gate();
  const work = (name) => steps(`${mark(name)}; ${wait}; ${mark("done")}`);
  await server.put("wide", {
    environment: "narrow",
    tasks: { part: { matrix: { n: [1, 2, 3, 4] }, ...work("wide") } },
  });
  await server.put("small", { environment: "narrow", ...work("small") });
  const wide = await server.startRun("wide");
  await eventually(() => expect(marks()).toEqual(["wide"]));
  const small = await server.startRun("small");
  const { tasks } = await server.ok(`GET runs/${wide}`);
  expect(tasks.map(({ attempts }) => attempts.length)).toEqual([1, 0, 0, 0]);
  open();
  await Promise.all([wide, small].map((id) => server.reaches(id, "succeeded")));
  expect(marks().join(" ")).toMatch(/^((wide|small) done ){4}wide done$/);
});

test.concurrent("a server that is killed in mid-graph, and while it waits for approval, runs each task once", async (context) => {
  const own = await ownServer(context);
  const { wait, open, mark, marks } = gate();
  await own.ok("PUT secrets/A", { value: "first-secret", jobs: ["job"] });
  await own.put("job", {
    tasks: {
      part: {
        matrix: { n: [1, 2, 3], maxParallel: 2 },
        env: { N: "${{ matrix.n }}", A: { secret: "A" } },
        outputs: "n",
        ...steps(`${mark("$N")}; ${wait}; echo $A; ${setOutput("n", "$N")}`),
      },
      join: {
        needs: "part",
        approval: true,
        env: { ALL: "${{ tasks.part.outputs.n }}" },
        ...steps("echo $ALL"),
      },
    },
  });
  const id = await own.startRun("job");
  await eventually(() => expect(marks()).toHaveLength(2));
  await own.stop("SIGKILL");
  open();
  await own.start();
  await own.reaches(id, "waiting");
  await own.ok(`POST runs/${id}/approve`);
  await own.restart("SIGKILL");
  await own.reaches(id, "succeeded");
  expect(marks().toSorted()).toEqual(["1", "2", "3"]);
  expect((await own.log(id)).trimEnd().split("\n").toSorted()).toEqual([
    '[join] ["1","2","3"]',
    ...[1, 2, 3].map((n) => `[part (${n})] ***`),
  ]);
});
