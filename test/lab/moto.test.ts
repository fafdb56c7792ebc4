import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { S3 } from "@aws-sdk/client-s3";
import { afterAll, beforeAll, expect, test } from "vitest";
import { providerCases } from "../../src/plugins/conformance/index.ts";
import { eventually, steps } from "../support/cli.ts";
import { openAws } from "../support/fake-aws.ts";
import { startMoto } from "../support/moto.ts";
import { ownServer } from "../support/server.ts";

let moto;
// The first run installs it.
beforeAll(async () => {
  moto = await startMoto();
}, 600_000);
afterAll(() => moto?.stop());

let made = 0;
async function newGroup() {
  const name = `trial-${made++}`;
  await moto.createGroup(name);
  return { name, open: () => openAws(moto.env) };
}

test.for(providerCases({ newGroup }))("conformance: $name", ({ run }) => run());

const SIZES = { MinSize: 0, MaxSize: 1, AvailabilityZones: ["us-east-1a"] };

test("finds groups by their tags, with only the SDK's variables to go by", async () => {
  const tags = { "k8s.io/cluster-autoscaler/enabled": "true", "k8s.io/cluster-autoscaler/blue": "owned" };
  await moto.createGroup("gpu", { tags, instanceType: "g4dn.12xlarge", desired: 1 });
  await moto.createGroup("other", { tags: { "k8s.io/cluster-autoscaler/enabled": "true", team: "b" } });
  await moto.createGroup("team", { tags: { team: "a" }, instanceType: "c6g.large" });
  const provider = await openAws(moto.env, {
    endpoint: undefined,
    discover: [Object.keys(tags).join(), "team=a"],
  });
  const [{ id, providerId }] = await moto.instances("gpu");
  expect(await provider.groups([])).toMatchObject([
    {
      name: "gpu",
      instances: [{ id, providerId, state: "running" }],
      template: { resources: { cpu: 48, memory: 192 * 2 ** 30, "nvidia.com/gpu": 4 } },
      warnings: [],
    },
    { name: "team", template: { labels: { "kubernetes.io/arch": "arm64" } } },
  ]);
});

test("reads a launch configuration, and the first of mixed types", async () => {
  const { autoScaling, imageId } = moto;
  await autoScaling.createLaunchConfiguration({
    LaunchConfigurationName: "old",
    ImageId: imageId,
    InstanceType: "m5.xlarge",
  });
  await autoScaling.createAutoScalingGroup({
    AutoScalingGroupName: "old",
    LaunchConfigurationName: "old",
    ...SIZES,
  });
  await moto.createGroup("plain");
  const LaunchTemplate = {
    LaunchTemplateSpecification: { LaunchTemplateName: "plain", Version: "1" },
    Overrides: [{ InstanceType: "m5.2xlarge" }, { InstanceType: "m5.4xlarge" }],
  };
  await autoScaling.createAutoScalingGroup({
    AutoScalingGroupName: "mixed",
    MixedInstancesPolicy: { LaunchTemplate },
    ...SIZES,
  });
  const groups = await (await openAws(moto.env)).groups(["mixed", "old", "plain"]);
  expect(groups.map(({ template, warnings }) => [template.resources.cpu, warnings])).toEqual([
    [8, []],
    [4, []],
    [2, []],
  ]);
});

test("sees a desired capacity that was set by hand", async () => {
  const { name, open } = await newGroup();
  const provider = await open();
  await provider.grow(name, { from: 0, to: 1 });
  await moto.setDesired(name, 3);
  const [{ target, instances }] = await provider.groups([name]);
  expect([target, instances.length]).toEqual([3, 3]);
  await provider.remove(
    name,
    instances.map(({ id }) => id),
  );
  expect([await moto.desired(name), await moto.instances(name)]).toEqual([0, []]);
});

test("keeps a server's files in S3, whole or not at all, until they expire", async (context) => {
  const credentials = { accessKeyId: "testing", secretAccessKey: "testing" };
  const client = new S3({ endpoint: moto.endpoint, region: "us-east-1", credentials, forcePathStyle: true });
  const bucket = { Bucket: "files" };
  const keys = async () => ((await client.listObjectsV2(bucket)).Contents ?? []).map(({ Key }) => Key);
  await client.createBucket(bucket);
  await client.putObject({ ...bucket, Key: "ebbtide/other/artifacts/run/a.tar", Body: "another's" });
  const s3 = {
    bucket: "files",
    endpoint: moto.endpoint,
    credentials: { accessKeyId: "testing", secretAccessKey: { secret: "KEY" } },
  };
  const config = { files: { s3, maxSize: "15M" } };
  const server = await ownServer(context, { config, env: { ...moto.env, KEY: "testing" } });
  const fill = "head -c 12000000 /dev/urandom > big; cksum big > sum";
  const tasks = {
    make: { artifacts: ["big", "sum"], ...steps(fill) },
    check: {
      needs: "make",
      artifacts: ["big", "more"],
      ...steps("cksum big | cmp - sum; cp big more; echo same"),
    },
  };
  await server.put("job", { tasks });
  const { id } = await server.reaches(await server.startRun("job"), "failed", /check: .*more takes it past/);
  expect(await server.log(id)).toBe("[check] same\n");
  const archive = await server.fetch(`GET runs/${id}/artifacts/archive`);
  expect((await archive.arrayBuffer()).byteLength).toBeGreaterThan(12e6);
  expect([(await keys()).length, (await client.listMultipartUploads(bucket)).Uploads]).toEqual([
    2,
    undefined,
  ]);
  expect((await server.cli(["doctor"])).stdout).toMatch(/files: s3\n +ok/);

  writeFileSync(
    join(server.cwd, "ebbtide.yaml"),
    JSON.stringify({ ...config, retention: { artifacts: "1ms" } }),
  );
  await server.restart();
  await eventually(async () => expect(await keys()).toEqual(["ebbtide/other/artifacts/run/a.tar"]));
});
