import { parse } from "csv-parse/sync";
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { startFakeRedfish } from "../support/fake-redfish.ts";
import { startServer } from "../support/server.ts";

let server, good, bad;
beforeAll(async () => {
  [good, bad] = [await startFakeRedfish({ watts: 360 }), await startFakeRedfish({ watts: 160_000 })];
  const meter = ({ options }) => ({
    type: "redfish",
    every: "200ms",
    ...options,
    password: { secret: "BMC" },
  });
  const energy = { clusters: {}, window: "1s", price: 0.25, carbon: 400, currency: "EUR" };
  server = await startServer({
    config: { meters: { n1: meter(good), n2: meter(bad) }, energy },
    env: { BMC: good.password },
  });
}, 60_000);
afterAll(() => Promise.all([server.stop("SIGKILL"), good.stop(), bad.stop()]));

const nodeHistory = async () =>
  (await server.ok("GET energy/history?name=n1&limit=1000")).items.filter(({ watts }) => watts !== null);

test("a run has Wh, cost and CO2 as soon as it ends, and its job's name stays text in a spreadsheet", async () => {
  await server.put("=sum", steps("i=0; while [ $i -lt 30000 ]; do i=$((i+1)); done"));
  const { id, energy, tasks } = await server.finish("=sum");
  const wh = (tasks[0].attempts[0].usage.cpuSeconds * 3.46) / 3600;
  expect(wh).toBeGreaterThan(0);
  expect(energy).toMatchObject({
    wh: expect.closeTo(wh, 9),
    cost: expect.closeTo(wh / 4000, 12),
    gco2: expect.closeTo(wh * 0.4, 9),
    quality: "estimated",
  });
  await eventually(async () => expect((await server.ok("GET energy?job==sum")).total.wh).toBeCloseTo(wh, 9));
  expect((await server.ok(`GET runs/${id}`)).energy).toEqual({ ...energy, final: true });
  const [run, table, csv] = await Promise.all(
    [["runs", id], ["energy"], ["energy", "--by", "job", "--csv"]].map((args) => server.cli(args)),
  );
  expect(run.stdout).toMatch(/^energy +[\d.]+ Wh, estimated; .* EUR; gCO2 [\d.]+$/m);
  expect(table.stdout).toMatch(/^=sum +- .* estimated$/m);
  expect(parse(csv.stdout, { columns: true })[0]).toMatchObject({ job: "'=sum", quality: "estimated" });
});

test("readings are stored, exported and exposed, and a gap says why", async () => {
  await eventually(async () => expect((await nodeHistory()).length).toBeGreaterThan(1));
  const [meters, exported, doctor] = await Promise.all(
    [["energy", "meters"], ["energy", "export", "meter"], ["doctor"]].map((args) => server.cli(args)),
  );
  expect(meters.stdout).toMatch(/^n1 +node n1 +360 /m);
  expect(meters.stdout).toMatch(/^n2 +node n2 +unknown .* rejected: 160000 W/m);
  expect(doctor.stdout).toMatch(
    /the meter n1\n +ok +node n1: 360 W\nthe meter n2\n +warning +node n2: rejected/,
  );
  const rows = parse(exported.stdout, { columns: true });
  expect(rows).toContainEqual(
    expect.objectContaining({ name: "n1", watts: "360", wh: "0.1", quality: "measured", gap: "" }),
  );
  expect(rows).toContainEqual(
    expect.objectContaining({ name: "n2", watts: "", gap: expect.stringContaining("rejected") }),
  );
  const metrics = await server.ok("GET /metrics");
  expect(metrics).toContain('ebbtide_meter_watts{meter="n1",kind="node",subject="n1"} 360');
  expect(metrics).not.toContain('ebbtide_meter_watts{meter="n2"');
  expect(metrics).toMatch(/ebbtide_meter_readings_total\{meter="n2",result="rejected"\} [1-9]/);
});

test.each([
  ["GET energy?by=nodes", 'did you mean "node"'],
  ["GET energy?timezone=Mars", "not a time zone"],
  ["GET energy?from=2030-01-02&to=2030-01-01", "must be before"],
  ["GET energy/history?page=1", "the `next` of the page before"],
  ["GET energy/services/web", 'no service "web"'],
  ["GET energy/scenario", "follows no cluster"],
  ["GET energy/scenario?from=2020-01-01", "up to 35 days"],
  ["POST energy/import", "name a Prometheus", { from: "2020-01-01", to: "2020-01-02" }],
  ["POST energy/import", "up to 7 days", { from: "2020-01-01", to: "2021-01-01" }],
])("%s is refused: %s", async (line, words, body) => {
  const answer = await server.ask(line, body);
  expect([400, 404]).toContain(answer.status);
  expect(answer.body.detail).toContain(words);
});

test("reports are not for rights that have a limit", async () => {
  const token = await server.token({ role: "admin", jobs: ["mine"] });
  for (const path of ["", "/history", "/nodes", "/status"])
    expect((await server.ask(`GET energy${path}`, undefined, { token })).status).toBe(403);
});

test("across a restart, the report and the history agree", async () => {
  await server.restart();
  const before = (await nodeHistory()).length;
  await eventually(async () => {
    const [rows, { total }] = [await nodeHistory(), await server.ok("GET energy?node=n1")];
    expect(rows.length).toBeGreaterThan(before);
    expect(total.wh).toBeCloseTo(rows.length * 0.1, 6);
  });
});
