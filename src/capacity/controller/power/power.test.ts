import { describe, expect, test } from "vitest";
import {
  apart,
  budget,
  GPU,
  HOST,
  node,
  pod,
  pods,
  spread,
  whyKept,
} from "../../../../test/support/capacity.ts";
import { VirtualRack } from "../../../../test/support/virtual-rack.ts";
import { nodeGroups } from "../../group-schema.ts";

const MINUTE = 60_000;
const UNLIKE = {
  hog: { cpu: 4, watts: [150, 250] },
  best: { cpu: 16, watts: [100, 300] },
  fair: { cpu: 8, watts: [100, 300] },
};
const many = (count, machine = {}) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`n${index}`, machine]));
const asleep = (...args) => new VirtualRack(...args).pass("5m");
const kept = (rack, name) => whyKept(rack.report.plan, name);
const unplaced = (rack) => rack.report.plan.unplaced.map(({ reason }) => reason).join();
const warnings = (rack) => rack.report.groups.flatMap((group) => group.warnings).join();

describe("which machines", () => {
  test("the most efficient start first and stop last, and those that are off are no ill health", () => {
    const rack = asleep({ ...UNLIKE, ...many(4, { cpu: 1 }) });
    expect([rack.on, rack.report.unhealthy, rack.report.counts.registered.total]).toEqual([[], undefined, 0]);
    for (const [count, on] of [
      [1, ["best"]],
      [6, ["best", "fair"]],
    ]) {
      rack.add(pods(`wave${count}`, count, 3)).pass("4m");
      expect([rack.on, rack.pending]).toEqual([on, []]);
    }
    // Only the wasteful one has work, which moves to the one that is empty.
    rack.pods = [pod("last", 1, { on: "fair" })];
    rack.pass("10m");
    expect([rack.on, rack.pods[0].spec.nodeName, rack.told("on")]).toEqual([
      ["best"],
      "best",
      ["best", "fair"],
    ]);
  });

  test.each([
    ["modelled", "hog"],
    ["estimated", "best"],
  ])("a curve that is %s and favours the hog starts %s", (quality, first) => {
    const rack = asleep(UNLIKE);
    rack.facts.curveOf = (name) => (name === "hog" ? { watts: [5, 10], quality, source: "" } : undefined);
    expect(rack.add(pod("web")).pass("1m").on).toEqual([first]);
  });

  test("only one that helps is started, by its Node's true size, labels, taints and devices", () => {
    const taints = [{ key: "gpu", effect: "NoSchedule" }];
    const rack = asleep({
      ...UNLIKE,
      small: { cpu: 2, watts: [1, 2] },
      gpu: { watts: [1, 2], node: { taints, allocatable: { [GPU]: 1 } } },
    });
    // Its device plugin stopped before it did.
    rack.nodes.get("gpu").status.allocatable[GPU] = 0;
    rack.add(pod("huge", 17)).pass("2m");
    expect(rack.on).toEqual([]);
    expect(unplaced(rack)).toMatch(/best \(too little cpu \(it needs 17, and a new node has 16 free/);
    rack.add(pod("wide", 12), pod("tiny", 1)).pass("4m");
    expect(rack.on).toEqual(["best"]);
    rack.add(pod("pinned", 1, { nodeSelector: { [HOST]: "hog" } }));
    rack.add(pod("train", 1, { gpus: 1, tolerations: [{ key: "gpu", operator: "Exists" }] })).pass("20m");
    expect([rack.told("on"), rack.pending]).toEqual([["best", "hog", "gpu"], ["huge"]]);
  });

  test("the plan's cost has each machine's mean draw", () => {
    const rack = new VirtualRack({ ...UNLIKE, small: { watts: [10, 20] } });
    rack.tick();
    expect(rack.report.plan.cost.watts).toEqual({ added: 0, removed: 615 });
    rack.pass("5m").add(pod("web")).tick();
    expect(rack.report.plan.cost.watts).toEqual({ added: 15, removed: 0 });
  });

  test("a Pod that must spread over hosts starts each host that it needs", () => {
    const rack = asleep(many(3)).add(pods("web", 2, 1, { affinity: apart("web", HOST) }));
    rack.add(pods("api", 3, 1, { topologySpreadConstraints: spread("api", HOST) })).tick();
    expect(
      rack.report.plan.scaleUp[0].nodes.map((one) => one.pods.filter((key) => key.includes("api")).length),
    ).toEqual([1, 1, 1]);
    expect(rack.report.plan.unplaced).toEqual([]);
  });

  test("machines are started before a cloud's group grows, and its nodes go first", () => {
    const rack = asleep({ own: {} });
    rack.pools.cloud = {
      name: "cloud",
      min: 0,
      max: 5,
      cpu: 4,
      bootMs: 30_000,
      target: 0,
      instances: [],
      taints: [],
    };
    rack.add(pods("web", 2, 3)).pass("4m");
    expect([rack.on, rack.sizes, rack.pending]).toEqual([["own"], { cloud: 1 }, []]);
    rack.pods = [pod("last", 1, { on: rack.pools.cloud.instances[0].id })];
    expect([rack.pass("5m").on, rack.sizes]).toEqual([["own"], { cloud: 0 }]);
  });

  test("a group's bounds hold, and headroom starts a machine once", () => {
    const rack = new VirtualRack(many(4));
    rack.facts.specs = nodeGroups.parse([{ name: "metal", min: 1, max: 3 }]);
    expect(rack.pass("5m").on).toHaveLength(1);
    rack.demand = [{ name: "spare", count: 2, requests: { cpu: 3 } }];
    expect(rack.pass("10m").told("on")).toHaveLength(1);
    expect(rack.add(pods("web", 4, 3)).pass("10m").on).toHaveLength(3);
    expect(unplaced(rack)).toMatch(/at its maximum of 3/);
  });

  test("one that someone else switched off, or cordoned, is left as it is", () => {
    const rack = new VirtualRack({
      pulled: {},
      repair: { node: { unschedulable: true } },
      opened: { bootMs: Infinity },
    });
    rack.press("pulled", "off");
    rack.pass("5m").press("opened", "on");
    rack.pass("1m").press("opened", "off");
    rack.add(pod("web")).pass("3m");
    expect([rack.on, rack.told("on")]).toEqual([["repair"], []]);
    expect(kept(rack, "repair")).toBe("someone has cordoned it");
    expect(unplaced(rack)).toMatch(
      /pulled \(someone else switched it off.* opened \(it is kept off until `ebbtide power on`/,
    );
  });
});

describe("limits", () => {
  test("minimum times and the daily limit outlast all that the process knew", () => {
    const rules = { minOnTime: 30 * MINUTE, minOffTime: 10 * MINUTE, maxStartsPerDay: 2 };
    const rack = new VirtualRack({ only: {} }, { rules });
    const reasons = new Set();
    for (let minute = 0; minute < 26 * 60; minute += minute < 180 || minute > 24 * 60 ? 1 : 60) {
      const isOn = rack.phaseOf("only") === undefined;
      rack.pods = isOn ? [] : [pod("web")];
      rack.now += minute >= 180 && minute <= 24 * 60 ? 59 * MINUTE : 0;
      rack.pass("1m");
      if (minute % 3 === 0) rack.restart("");
      reasons.add(kept(rack, "only"));
    }
    const times = rack.orders.map(({ at }) => at / MINUTE);
    expect(rack.orders.map(({ to }) => to).slice(0, 6)).toEqual(["soft", "on", "soft", "on", "soft", "on"]);
    for (const [index, time] of times.slice(1).entries())
      expect(time - times[index]).toBeGreaterThanOrEqual(index % 2 === 0 ? 10 : 30);
    expect(times[5] - times[1]).toBeGreaterThanOrEqual(24 * 60);
    // It was drained only for the stops that happened.
    expect(rack.done("mark").filter(({ to }) => to?.phase === "draining")).toHaveLength(
      rack.told("soft").length,
    );
    expect([...reasons].join()).toMatch(
      /on for less than its minimum of 30m.*off for less than.*had its 2 starts/,
    );
  });

  test("starts are staggered in each rack, and stay under its cap across groups", () => {
    const capped = { name: "a", maxWatts: 650 };
    const rack = asleep(
      { ...many(3, { rack: capped }), other: { group: "more", rack: capped }, free: { rack: { name: "b" } } },
      { rules: { startInterval: 30_000 } },
    );
    rack.add(pods("web", 5, 3));
    for (let pass = 0; pass < 30; pass++) rack.pass("10s").restart("");
    const starts = rack.orders.filter(({ to }) => to === "on");
    const [first, second, third, ...rest] = starts.filter(({ name }) => name !== "free").map(({ at }) => at);
    expect(Math.min(second - first, third - second)).toBeGreaterThanOrEqual(30_000);
    expect([rest, starts.find(({ name }) => name === "free").at]).toEqual([[], first]);
    expect(unplaced(rack)).toMatch(/the rack a could then draw 800 W, over its cap of 650 W/);
  });
});

describe("what is never switched off", () => {
  const UUID = "4c4c4544-0042-3510-8054-b7c04f4e3532";
  const SWAPPED = "44454c4c-4200-1035-8054-b7c04f4e3532";
  const volume = (spec) => ({
    kind: "PersistentVolume",
    metadata: { name: "data" },
    spec: { claimRef: { name: "data", namespace: "shop" }, ...spec },
  });
  const near = (key) => ({
    nodeAffinity: {
      required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: ["it"] }] }] },
    },
  });
  const own = (ownHost) => ({ ownHost: { names: [], addresses: [], ...ownHost } });
  const user = pod("db", 1, {
    on: "it",
    volumes: [{ name: "d", persistentVolumeClaim: { claimName: "data" } }],
  });

  test.each([
    [{ node: { labels: { "node-role.kubernetes.io/control-plane": "" } } }, [], {}, /control-plane/],
    [{ node: { labels: { "node.kubernetes.io/microk8s-controlplane": "" } } }, [], {}, /control-plane/],
    [{}, [pod("ebbtide-x", 1, { on: "it" })], own({ names: ["ebbtide-x"] }), /Ebbtide itself/],
    [{}, [], own({ names: ["IT.example.com"] }), /Ebbtide itself/],
    [{}, [volume({ local: {}, ...near(HOST) })], {}, /local volume data/],
    [{}, [volume({ csi: { driver: "lvm" }, ...near(HOST) })], {}, /local volume data/],
    [{}, [volume({ hostPath: {} }), user], {}, /local volume data/],
    [{ trouble: "its BMC cannot be read" }, [], {}, /cannot be read/],
    [{ systemUuid: UUID }, [], {}, /but its Node has 4c4c4544/],
    [{ uuid: undefined, systemUuid: UUID }, [], {}, /tells no UUID/],
    [
      { uuid: SWAPPED, systemUuid: "", isConfirmed: true },
      [{ ...node("busy"), status: { ...node("busy").status, nodeInfo: { systemUUID: UUID } } }],
      {},
      /UUID of the Node busy/,
    ],
  ])("case %# is not even drained", (machine, objects, facts, reason) => {
    const rack = Object.assign(new VirtualRack({ it: machine, other: {} }), { facts });
    rack.add(structuredClone(objects)).pass("5m");
    expect(kept(rack, "it")).toMatch(reason);
    expect([rack.on, rack.actions.filter((action) => action.node === "it")]).toEqual([["it"], []]);
  });

  test("a container knows its host by the kernel's boot id", () => {
    const rack = new VirtualRack({ it: {}, other: {} });
    rack.facts = own({ bootId: rack.nodes.get("it").status.nodeInfo.bootID });
    expect(rack.pass("5m").on).toEqual(["it"]);
  });

  test("but one goes whose UUID is confirmed or in another byte order, or whose volumes are allowed", () => {
    const rack = new VirtualRack({
      it: { rules: { allowLocalVolumes: true } },
      confirmed: { systemUuid: "", isConfirmed: true },
      swapped: { uuid: SWAPPED, systemUuid: UUID },
    });
    expect(rack.add(volume({ local: {}, ...near(HOST) })).pass("5m").on).toEqual([]);
  });

  test("a budget keeps a machine on", () => {
    const rack = new VirtualRack(UNLIKE).add(pod("web-1", 1, { on: "hog" }), budget("web", 0));
    expect(rack.pass("10m").on).toEqual(["hog"]);
  });
});

describe("faults", () => {
  test("an ignored shutdown puts the node back to work, leaves it for a person, or is forced if allowed", () => {
    const stopMs = Infinity;
    const rack = asleep({
      deaf: { stopMs },
      hung: { stopMs, hangs: true },
      forced: { stopMs, rules: { forceOff: true } },
    });
    rack.restart("");
    expect([rack.pass("5m").on, rack.cordoned]).toEqual([
      Object.keys(rack.machines),
      Object.keys(rack.machines),
    ]);
    rack.pass("20m");
    expect([rack.on, rack.cordoned, rack.told("force")]).toEqual([
      ["deaf", "hung"],
      ["hung", "forced"],
      ["forced"],
    ]);
    expect(rack.told("soft")).toHaveLength(3);
    expect(rack.said("ScaleDownFailed")).toEqual([
      "the drain is called off: it did not shut down within 10m",
    ]);
    expect(kept(rack, "deaf")).toMatch(/^it is kept on until 2027-01-06T09:1/);
    expect(warnings(rack)).toBe("hung: it is still on 10m after it was told to shut down");
  });

  test.each([undefined, "fixed"])(
    "a Ready from before the shutdown lifts no cordon, and a restart only resumes (boot id: %s)",
    (bootId) => {
      const rack = new VirtualRack({ only: { stopMs: 0, bootId } });
      rack.until(() => rack.phaseOf("only") === "off");
      rack.add(pod("web"));
      expect(rack.nodes.get("only").status.conditions[0].status).toBe("True");
      const seconds = rack.until(() => {
        rack.restart("");
        return rack.cordoned.length === 0;
      });
      expect(seconds).toBeGreaterThanOrEqual(120);
      expect([rack.pass("10s").pending, rack.told("on"), rack.taintsOf("only")]).toEqual([[], ["only"], []]);
    },
  );

  test("machines that refuse, never boot or cannot be reached are passed over", () => {
    const watts = [1, 2];
    const rack = asleep({
      refuser: { watts },
      brick: { watts, bootMs: Infinity },
      mute: { watts },
      good: {},
    });
    rack.machines.refuser.refuses = { kind: "rejected", message: "no" };
    rack.machines.mute.trouble = "its BMC cannot be read";
    rack.add(pod("web", 3)).pass("20m");
    expect([rack.pending, rack.told("on"), rack.on]).toEqual([[], ["brick", "good"], ["brick", "good"]]);
    expect(rack.said("FailedToScaleUpGroup")).toContain("it did not start: no");
    expect(JSON.parse(rack.nodes.get("refuser").metadata.annotations["ebbtide/power"]).starts).toEqual([]);
    expect(warnings(rack)).toMatch(/^brick: it is on, but did not become a ready node within 15m,mute: /);
  });

  test("a refused shutdown calls the drain off", () => {
    const rack = asleep({ only: { refuses: { kind: "rejected", message: "another UUID" } } });
    expect([rack.cordoned, rack.said("ScaleDownFailed")]).toEqual([
      [],
      ["the drain is called off: another UUID"],
    ]);
  });

  test("a refusal after a restart lifts no cordon, since the order may have gone out before", () => {
    const rack = new VirtualRack({ only: { stopMs: 2 * MINUTE } });
    rack.until(() => rack.orders.length > 0);
    rack.restart();
    rack.machines.only.refuses = { kind: "rejected", message: "its BMC cannot be read" };
    expect(rack.add(pod("web")).pass("1m").pending).toEqual(["web"]);
    rack.machines.only.refuses = undefined;
    expect([rack.pass("6m").pending, rack.told("on")]).toEqual([[], ["only"]]);
  });

  test.each([
    ["is ready", 0, 0],
    ["is still in its firmware", 60 * MINUTE, Infinity],
  ])("one that a person started while no autoscaler ran, and that %s, stays on", (_, awayMs, bootMs) => {
    const rack = new VirtualRack({ only: { bootMs } });
    rack.until(() => rack.orders.length > 0);
    rack.press("only", "off");
    rack.press("only", "on");
    rack.machines.only.unreadyAt = undefined;
    rack.now += awayMs;
    rack.restart();
    expect([rack.pass("40s").told("soft"), rack.on, rack.cordoned]).toEqual([["only"], ["only"], []]);
  });

  test("a start that a stopped autoscaler never sent is sent by the next, and counts once", () => {
    const rack = asleep({ only: {} }).add(pod("web"));
    rack.until(() => rack.phaseOf("only") === "starting");
    rack.now += 20 * MINUTE;
    rack.restart();
    expect([rack.pass("4m").pending, rack.said("FailedToScaleUpGroup")]).toEqual([[], []]);
    expect(JSON.parse(rack.nodes.get("only").metadata.annotations["ebbtide/power"]).starts).toHaveLength(1);
  });

  test("one with no Node that refused the start is not shut down, for someone else has started it", () => {
    const template = { resources: { cpu: 4, memory: 2 ** 34 } };
    const rack = new VirtualRack({ only: { node: null, template, isConfirmed: true } }).add(pod("web"));
    rack.interfere = ({ to }) => {
      if (to !== "on") return undefined;
      rack.press("only", "on");
      return { kind: "rejected", message: "it is on already" };
    };
    expect([rack.pass("4m").told("soft"), rack.pending]).toEqual([[], []]);
  });

  test("one with no Node starts only with a template, and if it never joins is stopped only if confirmed", () => {
    const template = { resources: { cpu: 4, memory: 2 ** 34 } };
    const lost = { node: null, template, bootMs: Infinity, watts: [1, 2] };
    const rack = asleep({
      bare: { node: null },
      sure: { ...lost, isConfirmed: true },
      unsure: lost,
      good: { node: null, template },
    });
    rack.add(pod("web", 3)).pass("20m").restart();
    rack.pass("20m");
    expect([rack.pending, rack.told("on"), rack.told("soft")]).toEqual([
      [],
      ["sure", "unsure", "good"],
      ["sure"],
    ]);
  });

  test("a drain by hand is left alone, and undone once it is abandoned", () => {
    const rack = new VirtualRack({ only: {} }).add(pod("web", 1, { on: "only" }));
    const to = { phase: "manual", since: rack.now, until: rack.now + 10 * MINUTE, empty: false };
    rack.carryOut({ type: "mark", node: "only", to, record: { hold: { power: "off", reason: "" } } });
    expect(rack.pass("9m").actions).toEqual([]);
    expect([rack.pass("2m").cordoned, rack.orders]).toEqual([[], []]);
    expect(rack.nodes.get("only").metadata.annotations).toEqual({ "ebbtide/power": '{"starts":[]}' });
  });
});
