import type { DescribeAutoScalingGroupsCommandInput } from "@aws-sdk/client-auto-scaling";
import type { AwsApi } from "./api.ts";
import type { TagSpec } from "./options.ts";
import { type ScalingGroup, scalingGroupOf } from "./scaling-group.ts";

// The most that one page may hold, and so the most names that one call may give.
const PAGE = 100;

/** The groups that match any of the specs, and the named ones, by name. */
export async function findGroups(api: AwsApi, specs: TagSpec[], named: string[]): Promise<ScalingGroup[]> {
  const found = new Map<string, ScalingGroup>();
  for (const spec of specs) {
    const Filters = spec.map(({ key, value }) =>
      value === undefined ? { Name: "tag-key", Values: [key] } : { Name: `tag:${key}`, Values: [value] },
    );
    // Checked again here, since a filter that matched too much would hand over another cluster's group.
    for (const group of await describe(api, { Filters }))
      if (matches(group, spec)) found.set(group.name, group);
  }
  const missing = [...new Set(named)].filter((name) => !found.has(name));
  for (let start = 0; start < missing.length; start += PAGE) {
    const AutoScalingGroupNames = missing.slice(start, start + PAGE);
    for (const group of await describe(api, { AutoScalingGroupNames })) found.set(group.name, group);
  }
  return [...found.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

function matches({ tags }: ScalingGroup, spec: TagSpec): boolean {
  return spec.every(({ key, value }) => (value === undefined ? tags.has(key) : tags.get(key) === value));
}

async function describe(api: AwsApi, query: DescribeAutoScalingGroupsCommandInput): Promise<ScalingGroup[]> {
  const groups: ScalingGroup[] = [];
  let NextToken: string | undefined;
  do {
    const page = await api.read("DescribeAutoScalingGroups", (client, limit) =>
      client.describeAutoScalingGroups({ ...query, MaxRecords: PAGE, NextToken }, limit),
    );
    groups.push(...(page.AutoScalingGroups ?? []).map(scalingGroupOf));
    NextToken = page.NextToken;
  } while (NextToken);
  return groups;
}
