import { expect, test } from "vitest";
import { newPlace } from "../../../test/support/plugin-store.ts";
import { metricCases } from "../conformance/metric.ts";
import plugin from "./index.ts";

const newStore = async () => (await newPlace(plugin)).open;

test.for(metricCases({ newStore }))("$name", ({ run }) => run());

test("aggregates more records than one statement reads, most of which ended together", async () => {
  const metric = await (await newStore())();
  const record = (n) => ({ job: "job", run: `r${n % 7}`, task: "main", attempt: `a${n}`, usage: {} });
  for (let n = 1; n <= 2100; n++)
    await metric.record({ ...record(n), endedAt: n < 50 ? n : 50, durationMs: n });
  expect(await metric.aggregate({ job: "job", from: 1 })).toEqual({
    durationMs: { count: 2100, p50: 1050, p95: 1995, max: 2100 },
  });
});

test("refuses a newer format", async () => {
  const { open, ask } = await newPlace(plugin);
  await open();
  await ask("update schema_versions set version = 99");
  await expect(open()).rejects.toThrow(/newer release.*metric format 99/);
});
