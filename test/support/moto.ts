import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { AutoScaling } from "@aws-sdk/client-auto-scaling";
import { EC2 } from "@aws-sdk/client-ec2";
import { awsEnvironment } from "./fake-aws.ts";

const SCRIPT = fileURLToPath(new URL("../../lab/moto.sh", import.meta.url));

async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

async function launch() {
  await promisify(execFile)(SCRIPT, ["install"]);
  const port = await freePort();
  const child = spawn(SCRIPT, ["serve", String(port)], { stdio: ["ignore", "ignore", "pipe"] });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const exited = once(child, "exit").finally(() => process.off("exit", kill));
  let log = "";
  child.stderr.on("data", (chunk) => (log = (log + chunk).slice(-4000)));
  // Its own word, not an answer from the port, which something else may have taken meanwhile.
  for (const end = Date.now() + 90_000; !log.includes("Running on"); await delay(100)) {
    if (child.exitCode === null && Date.now() < end) continue;
    kill();
    throw new Error(`moto did not start:\n${log}`);
  }
  const stop = async () => {
    kill();
    await exited;
  };
  return { endpoint: `http://127.0.0.1:${port}`, stop };
}

/** Starts a moto of its own, and installs it the first time. Call `stop` afterwards. */
export async function startMoto() {
  const { endpoint, stop } = await launch();
  const env = awsEnvironment(endpoint);
  process.env.AWS_EC2_METADATA_DISABLED = "true";
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = "true";
  const credentials = { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY };
  const settings = { endpoint, region: env.AWS_REGION, credentials };
  const [autoScaling, ec2] = [new AutoScaling(settings), new EC2(settings)];
  // The first call to EC2 takes seconds, which no test should pay.
  const { Images } = await ec2.describeImages({}).catch(async (error) => {
    await stop();
    throw error;
  });
  const imageId = Images[0].ImageId;
  const describe = async (name) =>
    (await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name] })).AutoScalingGroups[0];

  return {
    endpoint,
    env,
    autoScaling,
    ec2,
    imageId,
    /** A group, and a launch template of the same name. */
    async createGroup(name, options = {}) {
      const {
        min = 0,
        max = 3,
        desired = min,
        instanceType = "m5.large",
        zones = ["us-east-1a"],
        tags = {},
      } = options;
      const LaunchTemplateData = { ImageId: imageId, InstanceType: instanceType };
      await ec2.createLaunchTemplate({ LaunchTemplateName: name, LaunchTemplateData });
      await autoScaling.createAutoScalingGroup({
        AutoScalingGroupName: name,
        LaunchTemplate: { LaunchTemplateName: name, Version: "$Latest" },
        MinSize: min,
        MaxSize: max,
        DesiredCapacity: desired,
        AvailabilityZones: zones,
        Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value, PropagateAtLaunch: false })),
      });
    },
    instances: async (name) =>
      (await describe(name)).Instances.map(({ InstanceId: id, AvailabilityZone: zone }) => ({
        id,
        zone,
        providerId: `aws:///${zone}/${id}`,
      })),
    desired: async (name) => (await describe(name)).DesiredCapacity,
    async setDesired(name, count) {
      await autoScaling.setDesiredCapacity({ AutoScalingGroupName: name, DesiredCapacity: count });
    },
    async stop() {
      autoScaling.destroy();
      ec2.destroy();
      await stop();
    },
  };
}
