import { expect, test } from "vitest";
import { apiProxy } from "../support/api-proxy.ts";
import { kubeconfigFor } from "./support/accounts.ts";
import { SHORT_LEASE } from "./support/autoscale.ts";
import { fakeCloud } from "./support/cloud.ts";
import {
  addPod,
  hasEvent,
  marksOn,
  NODES,
  names,
  nodeOf,
  PODS,
  patch,
  soon,
  UNMARKED,
} from "./support/objects.ts";

const DRAINING = { phase: "draining", tainted: true, cordoned: true };

test("after kill -9 a successor finishes one drain, undoes two, and keeps a person's cordon", async (context) => {
  const cloud = await fakeCloud();
  const [roomy, finished, undone, persons] = await cloud.addGroup("main", 4);
  await addPod("anchor", "100m", { nodeName: roomy });
  for (const nodeName of [finished, undone, persons])
    await addPod(`on-${nodeName}`, "100m", { nodeName, evictable: true });
  await patch(`${NODES}/${persons}`, { spec: { unschedulable: true } });
  const evictions = new Set();
  const { environment } = await apiProxy(
    context,
    ({ request }) => request.url.endsWith("/eviction") && evictions.add(request.url),
  );
  const flags = [...SHORT_LEASE, "--max-drain-parallelism=3"];
  const first = cloud.autoscale(flags, { kubeconfig: kubeconfigFor(environment.server) });
  await soon(() => expect(evictions.size).toBe(3));
  await first.stop("SIGKILL");
  for (const node of [finished, undone, persons]) expect(await marksOn(node)).toEqual(DRAINING);

  const annotations = { "cluster-autoscaler.kubernetes.io/safe-to-evict": "false" };
  for (const node of [undone, persons]) await patch(`${PODS}/on-${node}`, { metadata: { annotations } });
  cloud.autoscale(flags);
  await soon(async () => {
    expect(await names(NODES)).toEqual([roomy, undone, persons]);
    expect(await marksOn(undone)).toEqual(UNMARKED);
    expect(await marksOn(persons)).toEqual({ ...UNMARKED, cordoned: true });
  });
  expect(await names(PODS)).toEqual(["anchor", `on-${undone}`, `on-${persons}`]);
  expect(cloud.desired("main")).toBe(3);
});

test("after kill -9 with a termination under way, the capacity is lowered only once", async () => {
  const cloud = await fakeCloud();
  const [busy] = await cloud.addGroup("main", 2);
  await addPod("anchor", "100m", { nodeName: busy });
  const first = cloud.autoscale(SHORT_LEASE);
  cloud.aws.next("TerminateInstanceInAutoScalingGroup", () => first.stop("SIGKILL"));
  await first.done;
  await cloud.autoscale(SHORT_LEASE).passes(3);
  expect(await names(NODES)).toEqual([busy]);
  expect(cloud.desired("main")).toBe(1);
  expect(cloud.aws.account.scaledIn).toEqual([]);
});

test("a Pod that lands on an empty node just after the taint calls the removal off", async () => {
  const cloud = await fakeCloud();
  const [nodeName] = await cloud.addGroup("main", 1);
  cloud.autoscale(["--node-delete-delay-after-taint=1m"]);
  await soon(async () => expect(await marksOn(nodeName)).toEqual(DRAINING));
  await addPod("late", "100m", { nodeName, evictable: true });
  await hasEvent("ScaleDownFailed", /called off/);
  await soon(async () => expect(await marksOn(nodeName)).toEqual(UNMARKED));
  expect(await nodeOf("late")).toBe(nodeName);
  expect(cloud.nodes("main")).toEqual([nodeName]);
});

test("so does one that the watch has not shown yet", async (context) => {
  const cloud = await fakeCloud();
  const [nodeName] = await cloud.addGroup("main", 1);
  const { environment } = await apiProxy(context, ({ request, response, forward }) => {
    if (request.url.includes("spec.nodeName"))
      void addPod("late", "100m", { nodeName })
        .catch(() => {})
        .then(() => forward());
    else if (/\/pods\?.*watch=true/.test(request.url)) response.writeHead(200).flushHeaders();
    else return false;
    return true;
  });
  const autoscaler = cloud.autoscale([], { kubeconfig: kubeconfigFor(environment.server) });
  await autoscaler.says(/late has landed on/);
  await autoscaler.passes(2);
  expect(cloud.aws.count("TerminateInstanceInAutoScalingGroup")).toBe(0);
});
