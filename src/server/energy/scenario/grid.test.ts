import { expect, test } from "vitest";
import { newStore } from "../../../../test/support/store.ts";
import { Grid } from "./grid.ts";

const START = Date.UTC(2027, 0, 4);
const row = (kind, name, [from, to], cores, replicas) => ({
  kind,
  environment: "lab",
  name,
  at: START + from * 1000,
  span_ms: (to - from) * 1000,
  covered_ms: 0,
  cores,
  replicas,
});

test("a gap is no dip, and a service with no Pods uses nothing", async () => {
  const { sql } = await newStore();
  const rows = [
    row("node", "gone", [0, 30], 2),
    row("node", "here", [0, 180], 4),
    row("service", "web", [0, 30], 3, 2),
    row("service", "web", [30, 60], null, 2),
    row("service", "web", [60, 120], null, null),
    row("service", "web", [120, 180], null, 2),
    row("service", "web", [180, 240], null, null),
  ];
  for (const one of rows) await sql.insertInto("power_history").values(one).execute();
  const grid = new Grid({ from: START, to: START + 240_000 }, 60_000);
  const { cores, names } = await grid.nodes(sql, "lab");
  expect([cores, names]).toEqual([
    [6, 4, 4],
    ["gone", "here"],
  ]);
  expect(await grid.service(sql, { environment: "lab", name: "web" }, cores)).toEqual([3, 0]);
});
