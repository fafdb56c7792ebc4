import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { parse } from "yaml";
import * as z from "zod";
import { newStore } from "../../../test/support/store.ts";
import { Learned } from "../history/learned.ts";
import { energySections } from "../settings/sections.ts";
import { LoadFeed } from "./load-feed.ts";
import { rosterOf } from "./roster.ts";
import { Signals } from "./signals.ts";
import { scalerKeys } from "./spec.ts";

const [STEP, DAY] = [300_000, 86_400_000];

test("the resource's definition has the keys, choices and limits of the spec", () => {
  const crd = parse(readFileSync(new URL("../../../deploy/energyscaler-crd.yaml", import.meta.url), "utf8"));
  const outline = ({ properties, items, enum: choices, type, maximum, maxItems }) => ({
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([key, one]) => [key, outline(one)])),
    items: items && outline(items),
    choices,
    maxItems,
    number: type === "integer" ? maximum : type === "number",
  });
  expect(outline(crd.spec.versions[0].schema.openAPIV3Schema.properties.spec)).toEqual(
    outline(z.toJSONSchema(z.object(scalerKeys), { unrepresentable: "any" })),
  );
});

test("a broken resource says why, and only one scaler acts on a workload", () => {
  const { web } = energySections.services.parse({ web: { namespace: "shop", load: "q" } });
  const resource = (name, spec, creationTimestamp = "2") => ({
    metadata: { namespace: "shop", name, creationTimestamp },
    spec,
  });
  const onWeb = { mode: "act", target: { name: "web" } };
  const roster = rosterOf(
    [{ ...web, name: "web" }],
    [
      resource("a-younger", onWeb),
      resource("older", onWeb, "1"),
      resource("b", { mode: "act", load: "q", cooldown: "soon" }),
      resource("c", { forecast: "http://127.0.0.1/watts", wattsPerReplica: 1 }),
      resource("d", { forecast: "unnamed", wattsPerReplica: 1 }),
      resource("e", { load: "q", target: { name: "../../other/deployments/web" } }),
      resource("f", { load: "q", target: { namespace: "other" } }),
      resource("g", { load: "q", minReplicas: 5, maxReplicas: 2 }),
      resource("h", undefined),
    ],
    { forecasts: [], hasPrometheus: true },
  );
  expect(roster.map(({ fault, spec }) => fault?.message ?? `${spec.mode} ${spec.load}`)).toEqual(
    [
      /observe q/,
      /act q/,
      /shop\/older scales the Deployment shop\/web already/,
      /spec.cooldown: "soon" is not a duration/,
      /not a URL/,
      /no admin has named "unnamed"/,
      /in the same namespace/,
      /spec.target.namespace: unknown key/,
      /above `maxReplicas`/,
      /give `load`/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
  expect(roster.filter(({ keepsFloor }) => keepsFloor).map(({ name }) => name)).toEqual(["shop/b"]);
});

test("the past is replayed, from the stored history where Prometheus has forgotten it, and an outage loses nothing", async () => {
  const now = 100 * DAY;
  let isDown = true;
  const series = async (_query, { from, to, stepMs }) => {
    if (isDown) throw Object.assign(new Error("refused"), { kind: "unreachable" });
    const times = Array.from({ length: (to - from) / stepMs + 1 }, (_, index) => from + index * stepMs);
    return [{ points: times.filter((at) => at > now - DAY / 2).map((at) => [at, 40]) }];
  };
  const hours = Array.from({ length: 48 }, (_, hour) => ({
    at: now - (hour + 1) * 3_600_000,
    span_ms: 3_600_000,
    load: 40,
  }));
  const stored = async ({ from, to }) => hours.filter(({ at }) => at >= from && at < to);
  const [alone, helped] = [undefined, stored].map(
    (own) => new LoadFeed({ prometheus: { series }, query: "q", stepMs: STEP, stored: own }, now),
  );
  const { signal } = new AbortController();
  await helped.catchUp(now, signal);
  expect(helped.lagAt(now)).toBe("its history cannot be read: refused");
  isDown = false;
  for (const feed of [alone, helped]) await feed.catchUp(now, signal);
  expect(alone.forecaster.standing).toMatchObject({ ready: false, readyAt: now + DAY / 2 });
  expect([helped.lagAt(now), helped.forecaster.standing.ready]).toEqual([undefined, true]);
  expect(helped.forecaster.forecast(now).value).toBeCloseTo(40);
});

test("a model gives watts from its first window, and sizes only once it has enough of them", async () => {
  const { web } = energySections.services.parse({ web: { load: "q" } });
  const [scaler] = rosterOf([{ ...web, name: "web" }], [], {});
  const model = {
    lines: { coresByLoad: [0, 0.5] },
    curve: { idleWatts: 10, perCore: { active: 3, idle: 0 } },
  };
  const estate = { serviceModels: { get: () => ({ model }), refresh: async () => {} } };
  const prometheus = { instant: async () => [{ value: 40 }], series: async () => [] };
  const signals = new Signals({ estate, prometheus, sql: (await newStore()).sql, stepMs: STEP });
  const read = (spec = web) => signals.read({ ...scaler, spec }, 0, new AbortController().signal);
  expect(await read()).toMatchObject({
    outlook: { present: { load: 40, watts: 70 } },
    coresByLoad: undefined,
  });
  expect((await read({ ...web, rules: [{ aboveWatts: 50, replicas: 3 }] })).outlook.present).toEqual({
    load: 40,
  });
  model.trees = { model: { features: [] } };
  prometheus.instant = async () => [];
  expect(await read()).toMatchObject({ outlook: { doubt: { reason: "NoData" } }, coresByLoad: [0, 0.5] });
  model.load = { query: "q / 60", since: 0 };
  expect((await read()).coresByLoad).toBeUndefined();
});

test.each([
  ["q", 0, true],
  ["q", 0.5, false],
  ["q * 60", 0, false],
])("history stored for %s from %d days ago makes q ready: %s", async (query, days, ready) => {
  const { web } = energySections.services.parse({ web: { load: "q" } });
  const [scaler] = rosterOf([{ ...web, name: "web" }], [], {});
  const store = await newStore();
  const now = Date.now() - (Date.now() % STEP);
  const row = { kind: "service", environment: "k", name: "web", span_ms: 2 * DAY, load: 40, quality: 0 };
  await store.sql
    .insertInto("power_history")
    .values({ ...row, at: now - 2 * DAY, covered_ms: 2 * DAY })
    .execute();
  const load = { query, since: days && now - days * DAY };
  await new Learned("service").save(store, "k", "web", { lines: {}, load });
  const prometheus = { instant: async () => [{ value: 40 }], series: async () => [] };
  const estate = { serviceModels: new Learned("service") };
  const signals = new Signals({ environment: "k", estate, prometheus, sql: store.sql, stepMs: STEP });
  const { signal } = new AbortController();
  await expect
    .poll(async () => (await signals.read(scaler, 0, signal)).score?.ready, { timeout: 30_000 })
    .toBe(ready);
});
