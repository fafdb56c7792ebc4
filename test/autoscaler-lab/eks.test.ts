// A user of cluster-autoscaler on EKS changes only the image: moto, real kubelets and the stock rights.
import { afterAll, beforeAll, expect, test } from "vitest";
import { eventually, launchJob } from "../support/cli.ts";
import { IMAGE, KUBECONFIG, lab } from "../support/cluster.ts";
import { startMoto } from "../support/moto.ts";
import { accountWith, STOCK_RIGHTS } from "./support/accounts.ts";
import { autoscale, IN_CHARGE, supervise } from "./support/autoscale.ts";
import { followInstances, ON_AWS, TAGS } from "./support/cloud.ts";
import {
  addPod,
  addSet,
  api,
  BUDGETS,
  create,
  events,
  hasEvent,
  LEASE,
  list,
  marksOn,
  NODES,
  names,
  PODS,
  readStatus,
  remove,
  SETS,
  soon,
  UNMARKED,
} from "./support/objects.ts";

const COMMAND_LINE = [
  "--v=4",
  "--stderrthreshold=info",
  ...ON_AWS,
  "--skip-nodes-with-local-storage=false",
  "--expander=least-waste",
  "--balance-similar-node-groups",
  "--skip-nodes-with-system-pods=false",
];

let moto;
let kubeconfig;
beforeAll(async () => {
  [moto, kubeconfig] = await Promise.all([startMoto(), accountWith("cluster-autoscaler", STOCK_RIGHTS)]);
});
afterAll(() => moto?.stop());

/** An empty group of m5.large, whose nodes offer 2 CPUs. */
async function startWithGroup({ onTestFinished }, name, flags = []) {
  await moto.createGroup(name, { max: 4, tags: TAGS });
  onTestFinished(() =>
    moto.autoScaling.deleteAutoScalingGroup({ AutoScalingGroupName: name, ForceDelete: true }),
  );
  followInstances({
    instances: () => moto.instances(name),
    boot: ({ id, providerId }) => lab("node-up", id, "2", "2Gi", `pool=${name}`, providerId),
    halt: (id) => lab("node-down", id),
  });
  const autoscaler = autoscale([...COMMAND_LINE, "--scan-interval=1s", ...flags], {
    kubeconfig,
    env: moto.env,
  });
  await autoscaler.says(IN_CHARGE);
  return autoscaler;
}

/** Gives the nodes that they run on. */
function areRunning(count, labelSelector) {
  return eventually(async () => {
    const pods = await list(PODS, { labelSelector });
    expect(pods.map(({ status }) => status.phase)).toEqual(Array(count).fill("Running"));
    return [...new Set(pods.map(({ spec }) => spec.nodeName))];
  });
}

function settlesAt(group, size) {
  return eventually(async () => {
    expect(await moto.desired(group)).toBe(size);
    expect(await names(NODES)).toHaveLength(size);
  });
}

test("two Pods of 70% get two nodes from zero, which go when the work does", async (context) => {
  const autoscaler = await startWithGroup(context, "large");
  await addSet("heavy", 2, "1400m");
  expect(await areRunning(2)).toHaveLength(2);
  expect(await moto.desired("large")).toBe(2);

  const times = { lastProbeTime: expect.any(String), lastTransitionTime: expect.any(String) };
  const unready = { total: 0, resourceUnready: 0 };
  const registered = { total: 2, ready: 2, notStarted: 0, beingDeleted: 0, unready };
  const health = {
    status: "Healthy",
    nodeCounts: { registered, unregistered: 0, longUnregistered: 0 },
    ...times,
  };
  const calm = {
    scaleUp: { status: "NoActivity", ...times },
    scaleDown: { status: "NoCandidates", ...times },
  };
  await soon(async () =>
    expect(await readStatus()).toEqual({
      time: expect.stringMatching(/^\d{4}-\d\d-\d\d [\d:.]+ \+0000 UTC$/),
      autoscalerStatus: "Running",
      clusterWide: { health, ...calm },
      nodeGroups: [
        { name: "large", health: { ...health, cloudProviderTarget: 2, minSize: 0, maxSize: 4 }, ...calm },
      ],
    }),
  );
  await hasEvent("ScaledUpGroup", /large grows from 0 to 2/);
  const triggers = (await events("TriggeredScaleUp")).map(({ involvedObject }) => involvedObject.uid);
  expect(new Set(triggers)).toEqual(new Set((await list(PODS)).map(({ metadata }) => metadata.uid)));
  expect(await autoscaler.get("/health-check")).toEqual({ status: 200, text: "OK" });
  expect(await autoscaler.metric('nodes_count{state="ready"}')).toBe(2);

  await remove(SETS);
  await settlesAt("large", 0);
  await hasEvent("ScaleDownEmpty", /is removed from large/);
  await soon(async () => expect(await autoscaler.metric("scaled_down_nodes_total")).toBe(2));
  expect(await autoscaler.metric("scaled_up_nodes_total")).toBe(2);
  const { text } = await autoscaler.get("/metrics");
  const metrics = `nodes_count node_groups_count unschedulable_pods_count cluster_safe_to_autoscale last_activity
    function_duration_seconds errors_total failed_scale_ups_total unneeded_nodes_count evicted_pods_total`;
  for (const name of metrics.split(/\s+/)) expect(text).toContain(`\ncluster_autoscaler_${name}`);

  expect(await autoscaler.stop()).toMatchObject({ code: 0 });
  expect((await api.find(LEASE)).spec.holderIdentity).toBeFalsy();
  expect(autoscaler.complaints()).toEqual([]);
});

test("two Pods of 30% get one node, and a capacity raised by hand comes back down", async (context) => {
  const autoscaler = await startWithGroup(context, "light");
  await addSet("light", 2, "600m");
  const nodes = await areRunning(2);
  expect(await moto.desired("light")).toBe(1);

  await moto.setDesired("light", 2);
  await settlesAt("light", 1);
  expect(await names(NODES)).toEqual(nodes);
  await soon(async () => expect(await autoscaler.metric("scaled_down_nodes_total")).toBe(1));
  expect(await autoscaler.metric("evicted_pods_total")).toBe(0);
  expect(autoscaler.complaints()).toEqual([]);
});

test("a budget and a running job keep their nodes, and then one is drained by eviction", async (context) => {
  const autoscaler = await startWithGroup(context, "kept");
  const selector = { matchLabels: { app: "web" } };
  await create(BUDGETS, { metadata: { name: "web" }, spec: { selector, minAvailable: 1 } });
  await addSet("web", 1, "600m", { terminationGracePeriodSeconds: 1 });
  await addSet("filler", 1, "1200m");
  const [first] = await areRunning(2);
  const job = launchJob(
    { image: IMAGE, environment: "kubernetes", resources: { cpu: "600m" }, steps: [{ run: "sleep 600" }] },
    { env: { KUBECONFIG } },
  );
  const stopJob = supervise(job);
  const [second] = await areRunning(1, "ebbtide/installation");
  expect(second).not.toBe(first);

  // Each node is now 30% full, and has room for the other's Pod.
  await remove(`${SETS}/filler`);
  await soon(async () => expect(await marksOn(second)).toMatchObject({ phase: "closed", cordoned: true }));
  await autoscaler.passes(2);
  await areRunning(2);

  // A Pod that will not end makes the job's node needed again.
  await addPod("anchor", "100m", { nodeName: second });
  await soon(async () => expect(await marksOn(second)).toEqual(UNMARKED));
  await autoscaler.passes(3);
  expect(await marksOn(first)).toEqual(UNMARKED);
  expect(await autoscaler.metric("unneeded_nodes_count")).toBe(0);

  await remove(BUDGETS);
  await settlesAt("kept", 1);
  expect(await areRunning(3)).toEqual([second]);
  expect(await autoscaler.metric("evicted_pods_total")).toBe(1);
  await hasEvent("ScaleDown", /^evicted/);

  await Promise.all([remove(SETS), remove(`${PODS}/anchor`), stopJob("SIGINT")]);
  await settlesAt("kept", 0);
  expect(autoscaler.complaints()).toEqual([]);
});
