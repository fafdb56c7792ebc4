import { createHmac } from "node:crypto";
import { afterAll, describe, expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { gate, startServer } from "../support/server.ts";

const server = await startServer();
afterAll(() => server.stop());
await server.ok("PUT secrets/HOOK", { value: "shared-secret", jobs: ["hook-*"] });

const printing = (...names) => ({
  env: Object.fromEntries(names.map((name) => [name, `\${{ params.${name} }}`])),
  ...steps(`echo ${names.map((name) => `"$${name}"`).join(" ")}`),
});

function github(
  job,
  payload,
  { secret = "shared-secret", event = "push", delivery = crypto.randomUUID(), form } = {},
) {
  const body = form
    ? new URLSearchParams({ payload: JSON.stringify(payload) }).toString()
    : JSON.stringify(payload, undefined, 1);
  const headers = {
    "content-type": form ? "application/x-www-form-urlencoded" : "application/json",
    "x-github-event": event,
    "x-github-delivery": delivery,
    "x-hub-signature-256": `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`,
  };
  return server.ask(`POST hooks/${job}`, body, { token: null, headers });
}

describe.concurrent("by hand", () => {
  test("parameters are checked, and arrive as typed", async () => {
    await server.put("typed", {
      params: { n: { type: "integer" }, v: { default: "x" } },
      ...printing("n", "v"),
    });
    expect(await server.ask("POST jobs/typed/runs", { params: { n: "many", w: 1 } })).toMatchObject({
      status: 400,
      body: { errors: [{ field: "params.w" }, { field: "params.n" }] },
    });
    expect(await server.runs("typed")).toEqual([]);
    const { id } = await server.ok("POST jobs/typed/runs", '{"params":{"n":12345678901234567890,"v":3.10}}');
    await server.logs(id, "12345678901234567890 3.10\n");
  });

  test("an Idempotency-Key starts one run, however many send it at once", async () => {
    await server.put("once", { params: { v: { default: "x" } }, ...steps("true") });
    const send = (params) =>
      server.ask("POST jobs/once/runs", { params }, { headers: { "idempotency-key": "k" } });
    const answers = await Promise.all([1, 2, 3, 4].map(() => send()));
    const [run, ...others] = await server.runs("once");
    expect([others, answers.map(({ status, body }) => [status, body.id])]).toEqual([
      [],
      Array(4).fill([201, run.id]),
    ]);
    expect((await send({ v: "y" })).status).toBe(409);
  });

  test("start --wait follows the log, through a retry, and exits with the run's code", async () => {
    await server.put("failing", {
      retries: 1,
      backoff: { delay: "10ms" },
      ...steps("printf 'a\\r\\377'", "echo $EBBTIDE_ATTEMPT; exit 7"),
    });
    expect(await server.cli(["start", "failing", "--wait"])).toMatchObject({
      code: 7,
      stdout: "a\r\uFFFD\n1\na\r\uFFFD\n2\n",
      stderr: expect.stringContaining("attempt 2"),
    });
  });

  test("a false `if` skips the run", async () => {
    await server.put("unwanted", { if: "${{ false }}", ...steps("exit 1") });
    expect(await server.cli(["start", "unwanted", "--wait"])).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringContaining("skipped"),
    });
  });
});

describe.concurrent("by time", () => {
  test("a backfill is not replaced by other runs, and does a cancelled time again", async () => {
    await server.put("yearly", { triggers: [{ cron: "@yearly" }], overlap: "replace", ...gate().job });
    const backfill = async () =>
      (await server.ok("POST jobs/yearly/backfill", { from: "2020-01-01", to: "2021-01-01" })).items;
    const [first, second] = await backfill();
    await server.reaches(await server.startRun("yearly"), "queued", /waiting for run/);
    await server.reaches(first.run, "running");
    await server.ok(`POST runs/${second.run}/cancel`);
    expect(await backfill()).toMatchObject([{ isNew: false }, { isNew: true }]);
  });

  test("`at` fires once, with its nominal time", async () => {
    const at = new Date(Math.ceil(Date.now() / 1000) * 1000 + 3000).toISOString();
    await server.put("single", { triggers: [{ at }], ...steps("echo $EBBTIDE_SCHEDULED_AT") });
    await eventually(async () =>
      expect(await server.runs("single")).toMatchObject([
        { status: "succeeded", scheduledAt: at, trigger: { type: "at" } },
      ]),
    );
    expect(await server.ok("GET jobs/single")).toMatchObject({ nextAt: null });
  });

  test("a backfill fills the holes of a range in order, and passes its times down a chain", async () => {
    await server.put("daily", {
      triggers: [{ cron: "30 2 * * *", timezone: "Europe/Berlin" }],
      overlap: "skip",
      ...steps("true"),
    });
    await server.put("chained", {
      triggers: [{ after: { job: "daily" } }],
      overlap: "skip",
      ...steps("sleep 0.3"),
    });
    const backfill = async (from, to, ...flags) =>
      JSON.parse(
        (await server.cli(["backfill", "daily", "--from", from, "--to", to, "--json", ...flags])).stdout,
      ).items.map(({ isNew }) => isNew);
    expect(await backfill("2024-03-30", "2024-03-31")).toEqual([true, true]);
    expect(await backfill("2024-03-31", "2024-04-02", "--dry-run")).toEqual([false, true, true]);
    expect(await backfill("2024-03-31", "2024-04-01")).toEqual([false, true]);
    const times = ["2024-03-30T01:30", "2024-03-31T01:00", "2024-04-01T00:30"].map((time) => ({
      status: "succeeded",
      scheduledAt: `${time}:00.000Z`,
    }));
    await eventually(async () => expect(await server.runs("chained")).toMatchObject(times));
    expect(
      await server.ask("POST jobs/daily/backfill", { from: "2001-01-01", to: "2024-01-01" }),
    ).toMatchObject({ status: 400, body: { detail: expect.stringContaining("limit of 1000") } });
  });
});

test.concurrent("`after` fires for the statuses that it names, unless its job is paused", async () => {
  await server.put("up", {
    params: { code: {} },
    env: { CODE: "${{ params.code }}" },
    ...steps("exit $CODE"),
  });
  const after = {
    after: { job: "up", status: "failed" },
    params: { why: "${{ upstream.status }} ${{ upstream.params.code }}" },
  };
  await server.put("down", { triggers: [after], params: { why: {} }, ...printing("why") });
  await server.finish("up", { code: 0 });
  const { id } = await server.finish("up", { code: 3 }, "failed");
  await server.cli(["pause", "down"]);
  await server.finish("up", { code: 4 }, "failed");
  expect(await server.runs("down")).toMatchObject([
    { params: { why: "failed 3" }, trigger: { type: "after", by: id } },
  ]);
  expect((await server.ok("GET audit?subject=down")).items[0]).toMatchObject({
    action: "trigger.miss",
    detail: expect.stringContaining("paused"),
  });
});

describe.concurrent("a webhook", () => {
  const job = {
    triggers: [
      {
        webhook: { secret: "HOOK", events: ["push"], filter: "${{ branch == 'main' }}" },
        params: { title: "${{ payload.commits.0.title }}" },
      },
    ],
    params: { title: {} },
    ...printing("title"),
  };
  const push = { object_kind: "push", ref: "refs/heads/main", commits: [{ title: "$(exit 9) ї & `x`" }] };

  test.for([false, true])(
    "from GitHub maps its payload, and a redelivery starts nothing (as a form: %s)",
    async (form) => {
      await server.put(`hook-${form}`, job);
      const first = await github(`hook-${form}`, push, { delivery: "d1", form });
      expect(first.status).toBe(201);
      expect(await github(`hook-${form}`, push, { delivery: "d1", form })).toMatchObject({
        status: 200,
        body: { run: first.body.run },
      });
      await server.logs(first.body.run, "$(exit 9) ї & `x`\n");
      expect((await github(`hook-${form}`, push, { delivery: "d2", form })).status).toBe(201);
    },
  );

  test("from GitLab is checked by its token", async () => {
    await server.put("hook-gitlab", job);
    const send = async (token, more) =>
      (
        await server.ask("POST hooks/hook-gitlab", push, {
          token: null,
          headers: { "x-gitlab-token": token, ...more },
        })
      ).status;
    const [retry, event] = [{ "idempotency-key": "1" }, { "x-gitlab-event-uuid": "2" }];
    const statuses = [];
    for (const more of [retry, retry, event, event, {}, {}]) statuses.push(await send("shared-secret", more));
    expect([await send("wrong"), ...statuses]).toEqual([401, 201, 200, 201, 200, 201, 201]);
  });

  test("starts nothing unless it is authentic, granted and wanted", async () => {
    await server.put("hook-picky", job);
    expect((await server.put("ungranted", job)).warnings).toMatchObject([
      { field: "triggers[0].webhook.secret" },
    ]);
    const refused = [
      github("hook-picky", push, { secret: "wrong" }),
      github("ungranted", push),
      github("unknown", push),
      server.ask("POST hooks/hook-picky", push),
    ];
    for (const answer of await Promise.all(refused)) expect(answer.status).toBe(401);
    expect((await github("hook-picky", { ...push, ref: "refs/tags/main" })).body.reason).toContain(
      "is false",
    );
    expect((await github("hook-picky", push, { event: "issues" })).body.reason).toContain("not one of: push");
    expect((await github("hook-picky", {}, { event: "ping" })).status).toBe(200);
    await server.ok("POST jobs/hook-picky/pause");
    expect((await github("hook-picky", push)).body.reason).toBe("the job is paused");
    expect(await server.runs("hook-picky")).toEqual([]);
  });
});
