import { describe, expect, test } from "vitest";
import { pod, pods, whyKept } from "../../../../test/support/capacity.ts";
import { VirtualRack } from "../../../../test/support/virtual-rack.ts";

const [HOG, BEST] = [
  { cpu: 8, watts: [200, 400] },
  { cpu: 8, watts: [50, 150] },
];

describe("a busy machine", () => {
  test.each([
    [BEST, {}, ["other"]],
    [BEST, { saveWatts: false }, ["hog"]],
    [{ cpu: 8, watts: [10, 540] }, {}, ["hog"]],
  ])("beside %j, with %j, leaves %j on", (other, settings, on) => {
    const rack = new VirtualRack({ hog: HOG, other }, settings).add(pods("web", 7, 1, { on: "hog" }));
    expect([rack.pass("6m").on, rack.pending]).toEqual([on, []]);
  });
});

describe("a swap", () => {
  const busyHog = (best, settings) => {
    const rack = new VirtualRack({ hog: HOG, best }, { bootTime: "2m", ...settings });
    rack.add(pods("web", 6, 1, { on: "hog" }));
    rack.settings.saveWatts = false;
    rack.until(() => rack.on.length === 1);
    rack.settings.saveWatts = true;
    return rack;
  };

  test("starts the efficient machine first, and then settles", () => {
    const rack = busyHog(BEST);
    rack.until(() => rack.done("evict").length > 0);
    expect(rack.phaseOf("best")).toBeUndefined();
    expect([rack.pass("10m").on, rack.told("on"), rack.pending]).toEqual([["best"], ["best"], []]);
    expect(rack.done("mark").map(({ reason }) => reason)).toContain(
      "best can do its work at about 203 W less, which repays the boot in 2m",
    );
  });

  test.each([
    ["saves little", { cpu: 8, watts: [190, 380] }, {}],
    ["repays its boot too late", BEST, { replacePayback: "30s" }],
    ["takes a last start", BEST, { rules: { maxStartsPerDay: 1 } }],
    ["has too little room", { cpu: 4, watts: [10, 20] }, {}],
  ])("is not made where it %s", (_, best, settings) => {
    const rack = busyHog(best, settings).pass("5m");
    expect([rack.told("on"), rack.done("evict")]).toEqual([[], []]);
  });
});

test("the fewer starts a machine has left, the longer it waits for more work", () => {
  const rack = new VirtualRack({ only: { bootMs: 10_000 } }, { rules: { maxStartsPerDay: 3 } });
  const minutes = [0, 1, 2].map(() => {
    const seconds = rack.until(() => rack.phaseOf("only") !== undefined);
    rack.until(() => rack.phaseOf("only") === "off");
    rack.add(pod("work")).until(() => rack.pending.length === 0);
    rack.end("work");
    return Math.round(seconds / 60);
  });
  expect(minutes).toEqual([1, 2, 6]);
  expect(whyKept(rack.pass("1m").report.plan, "only")).toContain("its 3 starts");
});

test.each([
  [0.1, 2],
  [1, 6],
])("with maxEvictedShare %d, a drain takes %i of 20 ready Pods at once", (maxEvictedShare, atOnce) => {
  const all = [...pods("web", 6, 0.1, { on: "hog" }), ...pods("more", 14, 0.1, { on: "best", app: "web" })];
  for (const one of all) one.status = { conditions: [{ type: "Ready", status: "True" }] };
  const rack = new VirtualRack({ hog: HOG, best: BEST }, { maxEvictedShare }).add(all);
  rack.until(() => rack.done("evict").length > 0);
  // Their successors never become ready.
  expect(rack.pass("30s").done("evict")).toHaveLength(atOnce);
  expect(rack.pass("5m").on).toEqual(["best"]);
});
