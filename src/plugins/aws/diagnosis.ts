import type { Finding } from "../../contracts/env-runner.ts";
import { errorText } from "../../formats/thrown.ts";
import type { AwsApi } from "./api.ts";
import { describeAll } from "./description.ts";
import { detailsFrom } from "./details.ts";
import { Denied } from "./failures.ts";
import type { Options } from "./options.ts";
import { isSuspended, type ScalingGroup } from "./scaling-group.ts";
import { findGroups } from "./search.ts";

const GAINS: Record<string, string> = {
  "autoscaling:DescribeLaunchConfigurations": "the instance type of a group with a launch configuration",
  "autoscaling:DescribeScalingActivities": "a turn to another group within seconds when one has no capacity",
  "ec2:DescribeInstanceTypes": "the CPU, memory and GPUs of a group with no nodes, without tags",
  "ec2:DescribeLaunchTemplateVersions": "the instance type of a group with a launch template",
  "eks:DescribeNodegroup": "the labels and taints of a managed node group with no nodes, without tags",
};

export async function diagnose(api: AwsApi, options: Options, named: string[]): Promise<Finding[]> {
  let groups: ScalingGroup[];
  try {
    groups = await findGroups(api, options.discover, named);
  } catch (error) {
    const remedy = error instanceof Denied ? `grant ${error.right}; nothing works without it` : undefined;
    return [{ level: "error", message: errorText(error), remedy }];
  }
  const findings = named
    .filter((name) => !groups.some((group) => group.name === name))
    .map((name): Finding => ({ level: "error", message: `there is no Auto Scaling group ${name}` }));
  const [first] = groups;
  if (!first) {
    const remedy = "check the region, and the tags under `discover` or the groups' names";
    return [...findings, { level: "error", message: "no Auto Scaling group was found", remedy }];
  }

  // New lookups, so that a right that was granted a moment ago counts.
  const around = { details: detailsFrom(api), region: await api.region(), clusterName: options.clusterName };
  const activities = await around.details.activities.get(first.name);
  const described = await describeAll(groups, around);
  const denied = new Set(
    [activities.problem?.deniedRight ?? [], ...described.map((one) => one.deniedRights)].flat(),
  );
  findings.push({
    level: "ok",
    message: `found in ${around.region}: ${groups.map(({ name }) => name).join(", ")}`,
    remedy:
      "autoscaling:SetDesiredCapacity and autoscaling:TerminateInstanceInAutoScalingGroup are needed too, " +
      "and cannot be checked without a change",
  });
  for (const right of denied)
    findings.push({
      level: "warning",
      message: `${right} is denied`,
      remedy: `granting it adds ${GAINS[right]}`,
    });
  for (const { group } of described) {
    const { name, warnings = [], template } = group;
    for (const warning of warnings) findings.push({ level: "warning", message: `${name}: ${warning}` });
    if (template.remedy) {
      const message = `${name}: the size of its nodes is unknown until one has been seen`;
      findings.push({ level: "warning", message, remedy: template.remedy });
    }
  }
  return [...findings, ...groups.filter(rebalances).map(rebalanceFinding)];
}

function rebalances(group: ScalingGroup): boolean {
  return (group.raw.AvailabilityZones?.length ?? 0) > 1 && !isSuspended(group, "AZRebalance");
}

function rebalanceFinding({ name }: ScalingGroup): Finding {
  return {
    level: "warning",
    message: `${name}: AWS may terminate a busy node to even out its zones`,
    remedy: "suspend the group's AZRebalance process, or use one group for each zone",
  };
}
