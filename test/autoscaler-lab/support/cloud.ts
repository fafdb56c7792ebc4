// What a cloud does by itself: a Node for each instance, until that is terminated.
import { setTimeout as delay } from "node:timers/promises";
import { expect } from "vitest";
import { startFakeAws } from "../../support/fake-aws.ts";
import { autoscale } from "./autoscale.ts";
import { addNode, endFirst, NODES, remove, soon } from "./objects.ts";

export const TAGS = { "k8s.io/cluster-autoscaler/enabled": "true", "k8s.io/cluster-autoscaler/lab": "owned" };
export const ON_AWS = [
  "--cloud-provider=aws",
  `--node-group-auto-discovery=asg:tag=${Object.keys(TAGS).join(",")}`,
];

/** Nodes are named as their instances. Gives a function that waits until they match. */
export function followInstances({ instances, boot, halt = async () => {} }) {
  const booted = new Set();
  const end = async (id) => {
    await halt(id);
    await remove(`${NODES}/${id}`);
    booted.delete(id);
  };
  const match = async () => {
    const present = await instances();
    const fresh = present.filter(({ id }) => !booted.has(id));
    for (const { id } of fresh) booted.add(id);
    const gone = [...booted].filter((id) => !present.some((instance) => instance.id === id));
    await Promise.all([...fresh.map(boot), ...gone.map(end)]);
  };
  let last = Promise.resolve();
  const catchUp = () => (last = last.then(match));
  const stop = new AbortController();
  const following = (async () => {
    for (; !stop.signal.aborted; await delay(200)) await catchUp();
  })();
  endFirst(async () => {
    stop.abort();
    await following.finally(() => Promise.all([...booted].map(end)));
  });
  return catchUp;
}

/** The fake of AWS, whose instances become Nodes of 2 CPUs with the label `pool: GROUP`. */
export async function fakeCloud() {
  const aws = await startFakeAws();
  const running = (group) =>
    aws.account.groups.get(group).Instances.filter(({ LifecycleState }) => LifecycleState === "InService");
  const catchUp = followInstances({
    instances: () =>
      [...aws.account.groups.keys()].flatMap((pool) =>
        running(pool).map(({ InstanceId: id }) => ({ id, pool })),
      ),
    boot: ({ id, pool }) => addNode(id, { providerID: `aws:///us-east-1a/${id}`, labels: { pool } }),
  });
  const nodes = (group) => running(group).map(({ InstanceId }) => InstanceId);
  return {
    aws,
    nodes,
    desired: (group) => aws.account.groups.get(group).DesiredCapacity,
    /** Lets an autoscaler that decides nothing look this many more times. */
    async reads(count) {
      const wanted = aws.count("DescribeAutoScalingGroups") + count;
      await soon(() => expect(aws.count("DescribeAutoScalingGroups")).toBeGreaterThanOrEqual(wanted));
    },
    /** Gives the names of its nodes. */
    async addGroup(name, size = 0, { tags, ...fields } = {}) {
      aws.account.addGroup(name, {
        MaxSize: 10,
        DesiredCapacity: size,
        tags: { ...TAGS, ...tags },
        ...fields,
      });
      await catchUp();
      return nodes(name);
    },
    autoscale: (flags = [], options = {}) => autoscale([...ON_AWS, ...flags], { ...options, env: aws.env }),
  };
}
