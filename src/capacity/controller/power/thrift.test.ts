import { describe, expect, test } from "vitest";
import { pod, pods, whyKept } from "../../../../test/support/capacity.ts";
import { VirtualRack } from "../../../../test/support/virtual-rack.ts";

const [HOG, BEST] = [
  { cpu: 8, watts: [200, 400] },
  { cpu: 8, watts: [50, 150] },
];
const GUESSED = { ...BEST, isGeneric: true };

describe("a busy machine", () => {
  test.each([
    [BEST, {}, ["other"]],
    [BEST, { saveWatts: false }, ["hog"]],
    [BEST, { scaleDownUtilizationThreshold: 0 }, ["hog"]],
    [{ cpu: 8, watts: [10, 540] }, {}, ["hog"]],
  ])("beside %j, with %j, leaves %j on", (other, settings, on) => {
    const rack = new VirtualRack({ hog: HOG, other }, settings).add(pods("web", 7, 1, { on: "hog" }));
    expect([rack.pass("6m").on, rack.pending]).toEqual([on, []]);
  });

  test("is not emptied onto one whose draw is unknown, as if that were nothing", () => {
    const rack = new VirtualRack({ hog: { cpu: 8, watts: [10, 400] }, other: GUESSED });
    rack.add(pods("web", 7, 1, { on: "hog" }), pod("bare", 0.1, { on: "other", owner: "" }));
    expect(rack.pass("3m").done("evict")).toEqual([]);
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
    ["rests on a generic curve", GUESSED, {}],
  ])("is not made where it %s", (_, best, settings) => {
    const rack = busyHog(best, settings).pass("5m");
    expect([rack.told("on"), rack.done("evict")]).toEqual([[], []]);
  });

  test("is not made while the old machine holds room for what is expected", () => {
    const rack = busyHog(BEST);
    rack.demand = [{ name: "nightly", count: 1, requests: { cpu: 1 }, until: rack.now + 300_000 }];
    expect([rack.pass("4m").cordoned, rack.told("on")]).toEqual([["best"], []]);
    expect(rack.pass("4m").told("on")).toEqual(["best"]);
  });

  test("is not called off while the new machine's Node is still being marked", () => {
    const rack = busyHog(BEST);
    const isStart = ({ to }) => to?.phase === "starting";
    let slow;
    rack.interfere = (action) => (isStart(action) && (slow = action) ? { kind: "stale" } : undefined);
    rack.until(() => slow);
    rack.facts = { underway: [slow], outcomes: [] };
    rack.tick();
    rack.facts = {};
    rack.carryOut(slow);
    rack.interfere = () => undefined;
    expect([rack.pass("5m").on, rack.said("ScaleDownFailed")]).toEqual([["best"], []]);
  });

  test("gives the old machine back where the new one never boots, across a restart", () => {
    const rack = busyHog({ ...BEST, bootMs: Infinity }, { maxNodeProvisionTime: "3m" });
    rack.until(() => rack.told("on").length > 0);
    rack.restart();
    expect(rack.pass("1m").phaseOf("hog")).toBe("replacing");
    expect([rack.pass("12m").phaseOf("hog"), rack.done("evict")]).toEqual([undefined, []]);
    expect(rack.told("on")).toEqual(["best"]);
  });

  test("waits for a machine that is starting and has no Node yet", () => {
    const fresh = { node: null, bootMs: 600_000, template: { resources: { cpu: 8, memory: 2 ** 35 } } };
    const rack = new VirtualRack({ hog: HOG, a: { ...BEST, ...fresh }, b: { ...BEST, ...fresh } });
    rack.add(pods("web", 6, 1, { on: "hog" }), pod("large", 7));
    expect(rack.pass("5m").told("on")).toHaveLength(1);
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

test("a StatefulSet's next Pod is evicted only when the last one has been made again", () => {
  const status = { conditions: [{ type: "Ready", status: "True" }] };
  const rack = new VirtualRack({ hog: HOG, best: BEST });
  rack.add(pods("db", 3, 0.1, { on: "hog", owner: "StatefulSet", status }));
  const carryOut = rack.carryOut.bind(rack);
  rack.carryOut = (action) => {
    if (action.type !== "evict") return carryOut(action);
    const { metadata } = rack.pods.find((one) => one.metadata.uid === action.uid);
    metadata.deletionTimestamp = new Date(rack.now + 120_000).toISOString();
    return undefined;
  };
  rack.until(() => rack.done("evict").length > 0);
  expect(rack.pass("40s").done("evict")).toHaveLength(1);
});

test("a drain is called off when a Pod that tolerates its taint keeps coming back", () => {
  const rack = new VirtualRack({ hog: HOG, best: BEST }).add(pod("web", 1, { on: "hog" }));
  rack.until(() => rack.done("evict").length > 0);
  rack.pods[0].spec.nodeName = "hog";
  rack.tick();
  expect([rack.done("evict").length, rack.phaseOf("hog")]).toEqual([1, undefined]);
  expect(rack.said("ScaleDownFailed")).toEqual([expect.stringContaining("has landed on it")]);
});
