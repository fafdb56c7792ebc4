import { expect, test } from "vitest";
import { pods } from "../../test/support/capacity.ts";
import { snapshotOf } from "../capacity/snapshot/file.ts";
import { demandOfScalers } from "./forecast-demand.ts";

const web = {
  name: "web",
  acts: true,
  coming: { requests: { cpu: 1 }, present: 2, steps: [{ at: 0, replicas: 5 }] },
  pods: { namespace: "shop", labels: { app: "web" } },
};

test.for([
  ["the Pods of others", web, pods("api", 4), [3]],
  ["Pods that its scaler has not seen yet", web, pods("web", 4), [1]],
  ["all of its Pods", web, pods("web", 5), []],
  ["a scaler that only recommends", { ...web, acts: false }, [], []],
])("forecast replicas, with %s", ([, standing, objects, counts]) => {
  const demand = demandOfScalers([standing], snapshotOf(objects).pods.values());
  expect(demand.map(({ count }) => count)).toEqual(counts);
});
