import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { node, pod, settingsOf } from "../../../test/support/capacity.ts";
import { folder } from "../../../test/support/cli.ts";
import { startFakeRedfish } from "../../../test/support/fake-redfish.ts";
import { Fleet } from "../../capacity/driver/fleet.ts";
import { checkPowerOff } from "../../capacity/driver/power-check.ts";
import plugin from "../../plugins/metal/index.ts";
import { switchOff } from "./off.ts";
import { Starter, switchOn } from "./on.ts";
import { Operator } from "./operator.ts";
import { withMachines } from "./setup.ts";

/** One machine, and the objects of a cluster that only stores its Node. `onDrain` runs once that is marked. */
async function bench({ onDrain, rules, unschedulable, ...behaviour } = {}) {
  const bmc = await startFakeRedfish(behaviour);
  const machines = [{ name: "it", bmc: bmc.options, ...rules }];
  const provider = await plugin.create(plugin.options.parse({ machines, pollInterval: "1ms" }), {});
  onTestFinished(() => Promise.all([provider.close(), bmc.stop()]));
  const lists = { nodes: [node("it", { unschedulable })], pods: [], persistentvolumes: [] };
  const { status } = lists.nodes[0];
  status.nodeInfo = { systemUUID: bmc.uuid, bootID: "first" };
  bmc.onPower = (power) => power === "On" && (status.nodeInfo.bootID = "second");
  const stopping = new AbortController();
  const it = { bmc, lists, status, stopping };
  const client = {
    find: async () => lists.nodes[0],
    request: async (method, path, { body }) => {
      lists.hasBeenChecked ||= path.endsWith("volumes") && lists.nodes[0].spec.unschedulable;
      if (method === "GET") return { items: lists[path.split("/").at(-1)] ?? [], metadata: {} };
      lists.nodes[0] = body;
      if (body.metadata.annotations["ebbtide/drain"]?.includes("manual")) onDrain?.(it);
      return body;
    },
  };
  const surroundings = {
    fleet: new Fleet(new Map([["metal", provider]]), []),
    settings: settingsOf({ nodeDeleteDelayAfterTaint: "1ms" }),
    ownHost: { names: [], addresses: [] },
    signal: stopping.signal,
  };
  const operator = () => new Operator("it", client, surroundings);
  return {
    ...it,
    client,
    off: (timeoutMs = 60_000) => switchOff(operator(), timeoutMs),
    on: () => switchOn(operator(), new Starter(surroundings), 60_000, 60_000),
    mark: (phase) => {
      const mark = { phase, since: Date.now(), empty: true, cordoned: true, boot: "/first" };
      lists.nodes[0].metadata.annotations = { "ebbtide/drain": JSON.stringify(mark) };
      lists.nodes[0].spec.unschedulable = true;
    },
    isCordoned: () => lists.nodes[0].spec.unschedulable ?? false,
  };
}

test.each([
  [
    "its Node gets another UUID",
    ({ status }) => (status.nodeInfo.systemUUID = randomUUID()),
    /but its Node has/,
  ],
  ["another BMC takes its address", ({ bmc }) => (bmc.uuid = randomUUID()), /its BMC has the UUID/],
  ["its BMC dies", ({ bmc }) => (bmc.mode = "dead"), /cannot be read/],
  [
    "it gets a local volume",
    ({ lists }) => {
      const required = { nodeSelectorTerms: [{ matchExpressions: [{ key: "pool", operator: "Exists" }] }] };
      const spec = { local: {}, claimRef: { name: "data" }, nodeAffinity: { required } };
      lists.persistentvolumes.push({ metadata: { name: "data" }, spec });
    },
    /local volume data/,
  ],
  ["someone uncordons it", ({ lists }) => (lists.nodes[0].spec.unschedulable = false), /back to work/],
  [
    "the command is interrupted",
    ({ stopping }) => stopping.abort(new Error("interrupted")),
    /interrupted|abort/,
  ],
])("a machine stays on, and in service, if during its drain %s", async (_, onDrain, reason) => {
  const it = await bench({ onDrain });
  await expect(it.off()).rejects.toThrow(reason);
  expect([it.bmc.resets, it.isCordoned(), it.lists.nodes[0].spec.taints]).toEqual([[], false, []]);
});

test("a Pod that may not be evicted refuses the drain, and a job is waited for", async () => {
  const it = await bench();
  it.lists.pods = [pod("bare", 1, { on: "it", owner: null })];
  await expect(it.off()).rejects.toThrow("shop/bare has no controller to replace it; move it first");
  it.lists.pods = [pod("job", 1, { on: "it", owner: null, restartPolicy: "Never" })];
  await expect(it.off(1)).rejects.toThrow(/not drained within 1ms: shop\/job/);
  expect([it.bmc.resets, it.isCordoned()]).toEqual([[], false]);
});

test("the last look refuses a Pod that is within its grace period", async () => {
  const it = await bench();
  it.lists.pods = [pod("late", 1, { on: "it" })];
  it.lists.pods[0].metadata.deletionTimestamp = new Date(Date.now() + 60_000).toISOString();
  expect(await checkPowerOff(it.client, { name: "it" })).toBe("shop/late has landed on it");
});

test("an ignored shutdown is reported, and forced only where that is allowed", async () => {
  const [soft, forced] = await Promise.all(
    [false, true].map((forceOff) =>
      bench({ shutdownMs: Infinity, rules: { shutdownTime: "1ms", forceOff } }),
    ),
  );
  await expect(soft.off()).rejects.toThrow("it is back in service: it did not shut down within 1ms");
  expect(await forced.off()).toBe("it is off");
  expect([soft.bmc.resets, soft.isCordoned()]).toEqual([["GracefulShutdown"], false]);
  expect([forced.bmc.resets, forced.isCordoned()]).toEqual([["GracefulShutdown", "ForceOff"], true]);
});

test.each([false, true])("off and on again leaves a person's cordon as it was: %s", async (unschedulable) => {
  const it = await bench({ unschedulable });
  await it.off();
  expect(await it.on()).toMatch(/^it is ready/);
  expect([it.bmc.resets, it.isCordoned()]).toEqual([["GracefulShutdown", "On"], unschedulable]);
});

test("a node that boots anew during its drain stays cordoned while it shuts down", async () => {
  const it = await bench({ shutdownMs: 200, onDrain: ({ status }) => (status.nodeInfo.bootID = "new") });
  expect([await it.off(), it.isCordoned()]).toEqual(["it is off", true]);
});

test("`power on` lifts no cordon while another command's shutdown is on its way", async () => {
  const it = await bench({ shutdownMs: 200 });
  const cordons = [];
  let started;
  // Its BMC is asked for the UUID only after the last look at the cluster.
  it.bmc.edit = () => {
    if (it.lists.hasBeenChecked) started ??= it.on();
    if (it.bmc.resets.length === 1) cordons.push(it.isCordoned());
  };
  it.bmc.delayMs = 30;
  await it.off().catch(() => undefined);
  await expect(started).resolves.toMatch(/^it is ready/);
  expect([it.bmc.resets, new Set(cordons)]).toEqual([["GracefulShutdown", "On"], new Set([true])]);
});

test("`power off` adds no order to an autoscaler's, and takes no machine that is being started for off", async () => {
  const [stopping, starting] = await Promise.all([bench(), bench({ power: "Off" })]);
  starting.mark("starting");
  await expect(starting.off()).rejects.toThrow(/being started/);
  stopping.mark("removing");
  setTimeout(() => (stopping.bmc.power = "Off"), 300);
  expect([await stopping.off(), stopping.bmc.resets]).toEqual(["it is off", []]);
});

test("a machine starts whatever is wrong with the rest of the configuration", async () => {
  const bmc = await startFakeRedfish({ power: "Off" });
  onTestFinished(() => bmc.stop());
  const cwd = folder({
    "ebbtide.yaml": {
      providers: {
        metal: { machines: [{ name: "it", bmc: bmc.options }] },
        missing: { type: "./missing.mjs" },
        down: { type: "./down.mjs" },
      },
      environments: { kubernetes: { kubeconfig: "lost" }, other: { type: "./missing.mjs" } },
      meters: "a mistake",
    },
    "down.mjs": `export default { kind: "provider", name: "down", create: () => ({ groups: async () => { throw new Error("down"); } }) };`,
  });
  await withMachines(["it"], { config: join(cwd, "ebbtide.yaml") }, (found) =>
    new Starter(found).start("it"),
  );
  expect(bmc.resets).toEqual(["On"]);
});
