import { randomUUID } from "node:crypto";
import { expect, onTestFinished, test } from "vitest";
import { node, pod, settingsOf } from "../../../test/support/capacity.ts";
import { startFakeRedfish } from "../../../test/support/fake-redfish.ts";
import { Fleet } from "../../capacity/driver/fleet.ts";
import plugin from "../../plugins/metal/index.ts";
import { switchOff } from "./off.ts";
import { Starter, switchOn } from "./on.ts";
import { Operator } from "./operator.ts";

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
    off: (timeoutMs = 60_000) => switchOff(operator(), timeoutMs),
    on: () => switchOn(operator(), new Starter(surroundings), 60_000, 60_000),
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
