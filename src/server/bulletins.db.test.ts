import { expect, test } from "vitest";
import { DIALECT } from "../../test/support/postgres.ts";
import { newStore } from "../../test/support/store.ts";
import { Bulletins } from "./bulletins.ts";

test("the slowest boot that was seen, and the favoured nodes, reach every server", async () => {
  const store = await newStore();
  const spec = { environment: "prod", mode: "act" };
  const favoured = [{ name: "n1", weight: 100 }];
  const report = { favoured, groups: [{ bootMs: 40_000 }, {}, { bootMs: 600_000 }] };
  const leader = new Bulletins(store, [{ spec, autoscaler: { report } }]);
  const former = { report: { favoured: [], groups: [] }, idle: { standby: true } };
  const standby = new Bulletins(store, [{ spec, autoscaler: former }]);
  for (const bulletins of [leader, standby]) await bulletins.exchange();
  for (const bulletins of DIALECT === "postgres" ? [leader, standby] : [leader])
    expect(bulletins.of("prod")).toEqual({ favoured, bootMs: 600_000 });
});
