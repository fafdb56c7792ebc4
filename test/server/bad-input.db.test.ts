import fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { steps } from "../support/cli.ts";
import { ownServer, startServer } from "../support/server.ts";

const server = await startServer();
afterAll(() => server.stop());
await server.put("job", {
  params: { memory: { default: "1Gi" } },
  resources: { memory: "${{ params.memory }}" },
  ...steps("true"),
});
const { id } = await server.finish("job");

const state = () =>
  Promise.all(
    ["jobs", "runs", "audit", "secrets", "tokens", "users"].map((path) => server.ok(`GET ${path}`)),
  );
const trigger = (settings) => ({ triggers: [settings], ...steps("true") });

test.for([
  ["PUT jobs/job", "steps:\n  - rnu: x", 400, /rnu: unknown key; did you mean "run"/],
  ["PUT jobs/job", "", 400, /the file is empty/],
  ["PUT jobs/job", Buffer.from("steps: [{run: caf\xe9}]", "latin1"), 400, /not valid UTF-8/],
  ["PUT jobs/job", { name: "other", ...steps("true") }, 400, /name: .* sent as "job"/],
  [`PUT jobs/${"x".repeat(201)}`, steps("true"), 400, /name: .*200 characters/],
  ["PUT jobs/job", steps(...Array(201).fill("true")), 400, /steps: .*200 steps/],
  ["PUT jobs/job", "#".repeat(2 ** 20 + 1), 413, /body: larger than the limit of 1 MiB/],
  [
    "PUT jobs/job",
    trigger({ cron: "0 0 * * *", timezone: "Europe/Kiyv" }),
    400,
    /triggers\[0\].cron: there is no time zone/,
  ],
  [
    "PUT jobs/job",
    trigger({ cron: "0 0 * * *", every: "1h" }),
    400,
    /triggers\[0\].every: this trigger is already `cron`/,
  ],
  [
    "PUT jobs/job",
    trigger({ at: "2027-02-30T00:00:00Z" }),
    400,
    /triggers\[0\].at: .*not a time that exists/,
  ],
  [
    "PUT jobs/job",
    trigger({ webhook: { secret: "S", filter: "brnch == 'x'" } }),
    400,
    /filter: brnch is not known; did you mean "branch"/,
  ],
  [
    "PUT jobs/job",
    { params: { who: {} }, ...trigger({ every: "1h" }) },
    400,
    /triggers\[0\]: the parameter who has no default/,
  ],
  ["POST jobs/job/runs", "{", 400, /body: this is not JSON/],
  ["POST jobs/job/runs", "[]", 400, /body: expected a mapping/],
  ["POST jobs/job/runs", { param: {} }, 400, /param: unknown key; did you mean "params"/],
  ["POST jobs/job/runs", { params: { memory: [] } }, 400, /params.memory: expected text/],
  ["POST jobs/job/runs", { params: { memory: "lots" } }, 400, /resources.memory: "lots" is not a size/],
  ["POST jobs/job/runs", { params: { memory: "x".repeat(70_000) } }, 400, /params.memory: .*64 KiB/],
  ["POST jobs/job/runs", { priority: 101 }, 400, /priority: write a whole number from -100 to 100/],
  ["POST jobs/job/backfill", { from: "2024-01-02", to: "2024-01-01" }, 400, /to: this is before/],
  ["POST jobs/job/runs?dryRun=true", {}, 400, /dryRun: this route takes nothing/],
  ["POST jobs/jbo/runs", {}, 404, /did you mean "job"/],
  ["PUT jobs/a*", steps("true"), 400, /name: .*cannot hold a \*/],
  ["GET runs?limit=0", undefined, 400, /limit: write a whole number from 1/],
  ["GET runs?status=faild", undefined, 400, /status: .*did you mean "failed"/],
  ["GET runs?job=%00", undefined, 400, /job: text cannot hold NUL/],
  ["GET runs/%E0%A4", undefined, 400, /not a valid url/],
  ["GET runs/nothing", undefined, 404, /there is no run "nothing"/],
  [`GET runs/${id}/logs?page=x`, undefined, 400, /page: /],
  ["GET logs/search?text=a&page=x", undefined, 400, /page: /],
  ["GET logs/search", undefined, 400, /text: this key is required/],
  ["PUT secrets/KEY", { jobs: ["*"] }, 400, /value: a new secret needs a value/],
  ["PUT secrets/KEY", { value: "x", jobs: ["*-prod"] }, 400, /jobs\[0\]: a \* can only stand at the end/],
  ["POST tokens", { name: "t", role: "root" }, 400, /role: /],
  [
    "POST tokens",
    { name: "t", role: "viewer", environments: ["locl"] },
    400,
    /environments: .*did you mean "local"/,
  ],
  ["PUT users/ada", { role: "viewer", password: "short" }, 400, /password: use at least 8/],
  ["GET nothing", undefined, 404, /there is no route/],
])("%# is refused, names its field and changes nothing", async ([line, body, status, detail]) => {
  const before = await state();
  const answer = await server.ask(line, body);
  expect(answer).toMatchObject({
    status,
    body: { type: "about:blank", status, detail: expect.stringMatching(detail) },
  });
  expect(answer.headers.get("content-type")).toContain("application/problem+json");
  expect(await state()).toEqual(before);
});

test("no route fails on odd values in any of its fields", async () => {
  const { paths } = await server.ok("GET openapi.json");
  const odd = fc.oneof(
    fc.jsonValue({ maxDepth: 1 }),
    fc.constantFrom("\0", "\ud800", "__proto__", "9".repeat(30), "0000-01-01", "9999-12-31", "job", "*"),
  );
  for (const [path, methods] of Object.entries(paths)) {
    for (const [method, { parameters = [], requestBody }] of Object.entries(methods).filter(
      ([name]) => name !== "delete",
    )) {
      const some = (names) =>
        fc.record(Object.fromEntries(names.map((name) => [name, odd])), { requiredKeys: [] });
      const fields = Object.keys(requestBody?.content["application/json"].schema.properties ?? {});
      const queries = some(
        parameters.filter((parameter) => parameter.in === "query").map(({ name }) => name),
      );
      const url = path.replace("{name}", "job").replace("{id}", id).replace("{version}", "1");
      const check = fc.asyncProperty(queries, some(fields), async (query, body) => {
        const search = new URLSearchParams(
          Object.entries(query).map(([name, value]) => [
            name,
            typeof value === "string" ? value : JSON.stringify(value),
          ]),
        );
        expect(
          (await server.ask(`${method.toUpperCase()} ${url}?${search}`, method === "get" ? undefined : body))
            .status,
        ).toBeLessThan(500);
      });
      await fc.assert(check, { numRuns: 15 });
    }
  }
});

test("the rate is limited for each caller, but not for probes", async (context) => {
  const own = await ownServer(context, { config: { server: { requestsPerMinute: 3 } } });
  const token = await own.token({ role: "viewer" });
  const statuses = [];
  for (const line of ["GET jobs", "GET jobs", "GET jobs", "GET jobs", "GET /healthz"])
    statuses.push((await own.ask(line, undefined, { token })).status);
  expect([...statuses, (await own.ask("GET jobs")).status]).toEqual([200, 200, 200, 429, 200, 200]);
});
