import { expect, test } from "vitest";
import { booksOf, METER, MINUTE, nodeObject, podObject, START } from "../../test/support/energy.ts";
import { newStore } from "../../test/support/store.ts";
import { applyRetention } from "../jobs/history/retention.ts";
import { columnsOf } from "../jobs/run/records.ts";
import { RunEnergy } from "./run-energy.ts";

// A core in use draws 36 W, so a second of CPU time is 0.01 Wh; its part of the idle draw is half of that.
const CONFIG = {
  meters: { n1: METER },
  energy: { price: 0.5, carbon: 200, currency: "EUR", curves: [{ watts: [180, 540] }] },
};
const near = (value) => expect.closeTo(value, 2);

async function open(pods = []) {
  const store = await newStore();
  const world = await booksOf(store, CONFIG, { nodes: [nodeObject("n1")], pods });
  const energy = new RunEnergy(store.sql, world.estate);
  return {
    store,
    report: world.report,
    close: (until = world.books.next) => energy.close(store, until),
    minute: (used, cores) =>
      world.minute({ watts: { n1: 180 + 36 * used }, cores: { n1: used, ...cores } }, ({ from }) =>
        energy.endedSince(from),
      ),
    of: async (run) => (await energy.of([run])).get(run.id),
    /** Times are seconds from the start. */
    async save({ from, to, cpuSeconds, environment = "kubernetes", node = "n1" }) {
      const result = { outcome: { type: "exited", exitCode: 0 }, node };
      const end = to && { at: START + to * 1000, result, usage: { cpuSeconds } };
      const attempt = {
        id: "r1-1-1",
        number: 1,
        placed: { environment },
        startedAt: START + from * 1000,
        steps: [],
        end,
        removed: true,
      };
      const run = {
        id: "r1",
        job: "build",
        createdAt: START,
        tasks: [{ name: "main", attempts: [attempt] }],
      };
      const fixed = {
        id: "r1",
        job: "build",
        version: 1,
        environments: environment,
        cause: "{}",
        priority: 0,
        claim: "{}",
        created_at: START,
        log_removed: 1,
        revision: 0,
      };
      await store.sql.deleteFrom("runs").execute();
      await store.sql
        .insertInto("runs")
        .values({ ...fixed, ...columnsOf(run, "active") })
        .execute();
      return run;
    },
  };
}

test("a run too short for any sampler gets an estimate at once, and then its share of the meter", async () => {
  const world = await open();
  const run = await world.save({ from: 58, to: 62, cpuSeconds: 12 });
  expect(await world.of(run)).toMatchObject({ wh: near(0.18), quality: "estimated", final: false });
  for (const _ of [1, 2]) await world.minute(0.1);
  await world.close();
  await world.close();
  const figures = {
    activeWh: near(0.12),
    idleWh: near(0.06),
    cost: expect.closeTo(0.00009, 6),
    gco2: near(0.036),
    quality: "measured",
  };
  expect(await world.of(run)).toMatchObject({ ...figures, currency: "EUR", final: true });
  const { items, total } = await world.report(["job"]);
  expect(items[0]).toMatchObject({ job: "build", ...figures });
  expect(total.wh).toBeCloseTo(183.6 / 30);
});

test("a long run is counted as it goes, and its own CPU time settles the rest", async () => {
  const annotations = { "ebbtide/installation": "here", "ebbtide/job": "build", "ebbtide/attempt": "r1-1-1" };
  const world = await open([podObject("build", "n1", { cpu: 5, annotations })]);
  const running = await world.save({ from: 0 });
  expect(await world.of(running)).toBeUndefined();
  await world.minute(2, { build: 2 });
  expect(await world.of(running)).toMatchObject({ activeWh: near(1.2), idleWh: near(1.5), final: false });
  const run = await world.save({ from: 0, to: 90, cpuSeconds: 180 });
  await world.minute(1);
  await world.close();
  expect(await world.of(run)).toMatchObject({
    activeWh: near(1.8),
    idleWh: near(2.25),
    quality: "measured",
    final: true,
  });
  expect((await world.report(["namespace"])).items[0]).toMatchObject({ namespace: "shop", wh: near(4.05) });
});

test("a run keeps its energy through an outage of CPU use, and takes none from its neighbour", async () => {
  const annotations = { "ebbtide/installation": "here", "ebbtide/job": "build", "ebbtide/attempt": "r1-1-1" };
  const world = await open([podObject("build", "n1", { annotations }), podObject("web", "n1")]);
  for (let minute = 0; minute < 9; minute++) await world.minute(5, { n1: undefined });
  const run = await world.save({ from: 0, to: 600, cpuSeconds: 2400 });
  const { clusters } = await world.minute(5, { web: 1 });
  expect(clusters[0].shares.find(({ of }) => of.name === "web").activeWatts).toBeCloseTo(36);
  await world.close();
  expect(await world.of(run)).toMatchObject({ activeWh: near(24), quality: "estimated", final: true });
  expect((await world.report(["job"])).total.wh).toBeCloseTo(60);
});

test("a run that its followed node has no figure for is not in reports, where an import would count it again", async () => {
  const world = await open();
  const run = await world.save({ from: -600, to: -300, cpuSeconds: 100 });
  await world.close();
  expect(await world.of(run)).toMatchObject({ activeWh: near(1), final: true });
  expect((await world.report(["job"], { from: 0 })).items).toEqual([]);
});

test("a run on a machine that is not followed is estimated by the hour, and its figures go with it", async () => {
  const world = await open();
  const run = await world.save({ from: 1800, to: 9000, cpuSeconds: 7200, environment: "nomad", node: "far" });
  const to = START + 180 * MINUTE;
  await world.close(to);
  expect(await world.of(run)).toMatchObject({ wh: near(2 * 3.46), quality: "estimated", final: true });
  expect((await world.report(["hour"], { to })).items.map(({ wh }) => wh)).toEqual(
    [1.73, 3.46, 1.73].map(near),
  );

  await applyRetention(
    world.store.sql,
    { metric: { remove: () => {} } },
    { runs: -Infinity },
    new AbortController().signal,
  );
  expect(await world.store.sql.selectFrom("attempt_energy").selectAll().execute()).toEqual([]);
  expect((await world.report(["job"], { to })).total.wh).toBeCloseTo(2 * 3.46);
});

test("a run whose use nobody knows has no figure, rather than zero", async () => {
  const world = await open();
  const run = await world.save({ from: 0, to: 30, environment: "nomad", node: "far" });
  await world.close(START + MINUTE);
  expect(await world.of(run)).toBeUndefined();
});
