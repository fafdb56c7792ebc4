import { expect, test } from "vitest";
import { fakeCloud } from "./support/cloud.ts";
import {
  addPod,
  PODS,
  remove,
  create,
  events,
  hasEvent,
  isPlaced,
  MAPS,
  NODES,
  names,
  patch,
  readStatus,
  soon,
} from "./support/objects.ts";

const TEMPLATE = "k8s.io/cluster-autoscaler/node-template";
const PRIORITIES = "cluster-autoscaler-priority-expander";

async function cloudWithOlderPolicy() {
  const cloud = await fakeCloud();
  for (const right of [
    "autoscaling:DescribeScalingActivities",
    "ec2:DescribeInstanceTypes",
    "eks:DescribeNodegroup",
  ])
    cloud.aws.denied.add(right);
  return cloud;
}

test("under the older IAM policy a group grows from zero by its tags, or says what it lacks", async () => {
  const cloud = await cloudWithOlderPolicy();
  const tags = {
    [`${TEMPLATE}/resources/cpu`]: "2",
    [`${TEMPLATE}/resources/memory`]: "8Gi",
    [`${TEMPLATE}/label/pool`]: "tagged",
  };
  await cloud.addGroup("tagged", 0, { tags });
  await cloud.addGroup("bare", 0, { tags: { [`${TEMPLATE}/label/pool`]: "bare" } });
  await addPod("served", "1", { nodeSelector: { pool: "tagged" } });
  await addPod("stuck", "1", { nodeSelector: { pool: "bare" } });
  const autoscaler = cloud.autoscale();
  await isPlaced("served");
  for (const remedy of [/bare.*ec2:DescribeInstanceTypes/, /bare.*node-template\/resources\/cpu/]) {
    await autoscaler.says(remedy);
    await hasEvent("NotTriggerScaleUp", remedy);
  }
  expect(cloud.desired("bare")).toBe(0);
});

test("under the older IAM policy a node seen earlier is the template, also after a restart", async () => {
  const cloud = await cloudWithOlderPolicy();
  await cloud.addGroup("seen", 1);
  const first = cloud.autoscale();
  await soon(async () => expect(await names(NODES)).toEqual([]));
  await addPod("one", "1500m", { nodeSelector: { pool: "seen" } });
  await isPlaced("one");
  await remove(`${PODS}/one`);
  await soon(async () => expect(await names(NODES)).toEqual([]));
  await first.stop();

  await addPod("two", "1500m", { nodeSelector: { pool: "seen" } });
  cloud.autoscale();
  await isPlaced("two");
  expect(cloud.desired("seen")).toBe(1);
});

test("past three spot groups with no capacity on-demand is reached, and a successor knows of them", async () => {
  const cloud = await fakeCloud();
  const spot = ["spot-a", "spot-b", "spot-c"];
  for (const name of [...spot, "on-demand"]) await cloud.addGroup(name);
  for (const name of spot) cloud.aws.account.runOut(name, "There is no Spot capacity available.");
  await create(MAPS, { metadata: { name: PRIORITIES }, data: { priorities: "50: [spot-.*]\n10: [.*]" } });
  // With no scan to help it on.
  const flags = ["--expander=priority", "--scan-interval=1h"];
  const first = cloud.autoscale(flags);
  await addPod("one", "1500m");
  await isPlaced("one");
  await soon(async () => {
    expect([...spot, "on-demand"].map(cloud.desired)).toEqual([0, 0, 0, 1]);
    const backedOff = (await readStatus()).nodeGroups.filter(({ scaleUp }) => scaleUp.status === "Backoff");
    expect(backedOff.map(({ name, scaleUp }) => [name, scaleUp.backoffInfo.errorCode])).toEqual(
      spot.map((name) => [name, "InsufficientInstanceCapacity"]),
    );
    expect(await events("FailedToScaleUpGroup")).toHaveLength(3);
  });
  expect(await first.metric("failed_scale_ups_total")).toBe(3);
  await first.stop();

  const second = cloud.autoscale(flags);
  await addPod("two", "1500m");
  await isPlaced("two");
  expect(second.seen.stderr).not.toMatch(/will grow spot/);
});

test("the priority ConfigMap is followed as it appears and changes", async () => {
  const cloud = await fakeCloud();
  for (const name of ["blue", "green"]) await cloud.addGroup(name);
  const autoscaler = cloud.autoscale(["--expander=priority,least-waste"]);
  await autoscaler.says(/filters nothing.*does not exist/);
  await create(MAPS, { metadata: { name: PRIORITIES }, data: { priorities: "20: [gre]\n10: [blue]" } });
  await addPod("one", "1500m");
  await isPlaced("one");
  expect(["blue", "green"].map(cloud.desired)).toEqual([0, 1]);

  await patch(`${MAPS}/${PRIORITIES}`, { data: { priorities: "20: [gre]\n30: [blue]" } });
  await addPod("two", "1500m");
  await isPlaced("two");
  expect(["blue", "green"].map(cloud.desired)).toEqual([1, 1]);
});
