import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { ebbtide, eventually, folder, ROOT } from "../support/cli.ts";
import { lab, readKubeconfig } from "../support/cluster.ts";
import { startFakeRedfish } from "../support/fake-redfish.ts";
import { startIpmiSim } from "../support/ipmi-sim.ts";
import { autoscale } from "./support/autoscale.ts";
import {
  addNode,
  addPod,
  addSet,
  api,
  BUDGETS,
  create,
  endFirst,
  list,
  PODS,
  remove,
  SETS,
  isPlaced,
  marksOn,
  NODES,
  patch,
  readiness,
  readStatus,
  soon,
  UNMARKED,
} from "./support/objects.ts";

const SCRIPT = join(ROOT, "examples/command-provider/machines.sh");

test("a program switches a machine off and on again, and its Node stays", async () => {
  const power = folder({ "rack-1": "" });
  const programs = Object.fromEntries(["list", "start", "stop"].map((verb) => [verb, [SCRIPT, verb]]));
  const config = {
    providers: { metal: { type: "command", ...programs, env: { POWER_DIR: power } } },
    nodeGroups: [{ name: "rack", template: { allocatable: { cpu: 2, memory: "8Gi" } } }],
  };
  const { metadata } = await addNode("rack-1");
  const report = (isReady) => patch(`${NODES}/rack-1/status`, { status: readiness(isReady) });
  const autoscaler = autoscale([], { files: { "ebbtide.yaml": config } });
  await soon(async () => expect(await marksOn("rack-1")).toMatchObject({ phase: "removed", cordoned: true }));
  expect(existsSync(join(power, "rack-1"))).toBe(false);
  await report(false);
  await soon(async () =>
    expect((await readStatus()).clusterWide.health.nodeCounts.registered).toMatchObject({
      total: 0,
      unready: { total: 0 },
    }),
  );

  // Machines take turns, so only work for the whole rack is sure to need this one.
  for (const name of ["one", "two", "three"]) await addPod(name, "1500m");
  await soon(() => expect(readdirSync(power)).toEqual(["rack-1", "rack-2", "rack-3"]));
  await autoscaler.passes(2);
  expect(await marksOn("rack-1")).toMatchObject({ cordoned: true });
  await Promise.all([report(true), addNode("rack-2"), addNode("rack-3")]);
  for (const name of ["one", "two", "three"]) await isPlaced(name);
  expect(await marksOn("rack-1")).toEqual(UNMARKED);
  expect((await api.find(`${NODES}/rack-1`)).metadata.uid).toBe(metadata.uid);
  expect(autoscaler.complaints()).toEqual([]);
});

const HOOK = `#!/bin/bash
cd "$(dirname "$0")"
[[ $1 == get ]] && exec echo "power:$(<power)"
echo "$2 $3" >>switched
# What it starts must not hold the simulator's socket.
for fd in {3..20}; do eval "exec $fd>&-"; done
[[ $2$3 != power1 ]] || echo 1 >power
if [[ $2$3 == power1 ]]; then
  "$EBBTIDE_TEST_LAB" node-up real 1 1Gi
else
  "$EBBTIDE_TEST_LAB" node-down real
  echo 0 >power
fi </dev/null &>>log &
`;

test("a BMC starts and stops a real kubelet as Pods come and go, and by hand", async () => {
  await promisify(execFile)(join(ROOT, "lab/with-peers.sh"), ["--install"]);
  const machine = folder({ "hook.sh": HOOK, power: "0", switched: "" });
  const switched = () => readFileSync(join(machine, "switched"), "utf8").split("\n").filter(Boolean);
  const [real, other] = await Promise.all([startIpmiSim({ hook: join(machine, "hook.sh") }), startIpmiSim()]);
  endFirst(() => Promise.allSettled([real.stop(), other.stop(), lab("node-down", "real")]));
  const template = { allocatable: { cpu: 1, memory: "1Gi" } };
  const machines = [
    // The lab's nodes have no firmware to tell a UUID.
    { name: "real", bmc: real.options, uuid: real.guid, template },
    { name: "other", bmc: other.options },
  ];
  const metal = { machines, minOnTime: "0s", minOffTime: "0s", startInterval: "0s", pollInterval: "1s" };
  const cwd = folder({
    "ebbtide.yaml": {
      providers: { metal },
      autoscalers: { kubernetes: { nodeDeleteDelayAfterTaint: "200ms" } },
    },
    kubeconfig: readKubeconfig().config,
  });
  const run = (...args) => ebbtide(args, { cwd, env: { KUBECONFIG: join(cwd, "kubeconfig") } });
  const identify = (systemUUID) => patch(`${NODES}/other/status`, { status: { nodeInfo: { systemUUID } } });
  const isIn = (phase) => soon(async () => expect(await marksOn("real")).toMatchObject({ phase }));
  const isRunning = () =>
    eventually(async () => expect((await list(PODS)).map(({ status }) => status.phase)).toEqual(["Running"]));
  await addNode("other", { cpu: "100m" });
  await identify(randomUUID());

  const autoscaler = autoscale([], { cwd });
  await addPod("first", "500m");
  await isRunning();
  await remove(`${PODS}/first`);
  await isIn("off");
  expect(switched()).toEqual(["power 1", "shutdown 1"]);

  const [doctor, refused] = await Promise.all([run("doctor"), run("power", "off", "other")]);
  for (const { code, stdout } of [doctor, refused])
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/other: .*its BMC has the UUID .*, but its Node has/),
    ]);
  expect([other.switched(), await marksOn("other")]).toEqual([[], UNMARKED]);
  await identify(other.guid);
  await soon(() => expect(other.switched()).toEqual(["shutdown 1"]));

  // Its Node has looked Ready all along.
  await addSet("web", 1, "500m");
  await isRunning();
  expect(await marksOn("real")).toEqual(UNMARKED);

  await create(BUDGETS, {
    metadata: { name: "web" },
    spec: { minAvailable: 1, selector: { matchLabels: { app: "web" } } },
  });
  const blocked = await run("power", "off", "real", "--timeout=1s");
  expect([blocked.code, blocked.stdout]).toEqual([
    1,
    expect.stringMatching(/not drained within 1s.*disruption budget/),
  ]);
  expect(await marksOn("real")).toEqual(UNMARKED);
  await remove(BUDGETS);
  expect((await run("power", "off", "real")).stdout).toBe("real: it is off\n");
  await autoscaler.says(/real \(it is kept off until/);
  expect(switched()).toHaveLength(4);

  await remove(SETS);
  await autoscaler.stop();
  const started = await run("power", "on", "real", "--for=2h", "--json");
  expect(JSON.parse(started.stdout).items).toEqual([
    { node: "real", ok: true, message: "it is ready, and it is kept on for 2h" },
  ]);
  const [status, plan] = await Promise.all([run("power", "status", "real", "--json"), run("plan")]);
  expect(JSON.parse(status.stdout).items).toMatchObject([
    { power: "on", state: "ready", identity: "confirmed", starts: 2 },
  ]);
  expect(plan.stdout).toMatch(/real: it is kept on until/);
  expect(await marksOn("real")).toEqual(UNMARKED);
});

test("a busy, wasteful machine is swapped for an efficient one, which is ready before a Pod moves", async () => {
  const [hog, best] = await Promise.all([startFakeRedfish(), startFakeRedfish({ power: "Off" })]);
  endFirst(() => Promise.all([hog.stop(), best.stop()]));
  const template = { allocatable: { cpu: 2, memory: "8Gi" } };
  const machines = [
    { name: "hog", bmc: hog.options, uuid: hog.uuid, watts: [200, 400] },
    { name: "best", bmc: best.options, uuid: best.uuid, watts: [50, 150], template },
  ];
  const metal = { machines, minOnTime: "0s", startInterval: "0s", pollInterval: "1s" };
  const hosts = async () => (await list(PODS)).map(({ spec }) => spec.nodeName);
  await addNode("hog", { cpu: "2" });
  await addSet("web", 1, "1500m");
  await soon(async () => expect(await hosts()).toEqual(["hog"]));

  const autoscaler = autoscale(["--save-watts"], { files: { "ebbtide.yaml": { providers: { metal } } } });
  await soon(() => expect(best.resets).toEqual(["On"]));
  await autoscaler.passes(2);
  expect([await hosts(), await marksOn("hog")]).toMatchObject([["hog"], { phase: "replacing" }]);
  await addNode("best", { cpu: "2" });
  await soon(() => expect(hog.resets).toEqual(["GracefulShutdown"]));
  expect([await hosts(), best.resets]).toEqual([["best"], ["On"]]);
});
