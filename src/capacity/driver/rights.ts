import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { isAllowed, type Right } from "../../clients/kubernetes/rights.ts";
import type { Finding } from "../../contracts/env-runner.ts";
import type { Settings } from "../settings.ts";
import { KINDS, PARTS } from "../snapshot/snapshot.ts";

export async function checkRights(
  client: KubernetesClient,
  settings: Settings,
  acts: boolean,
): Promise<Finding[]> {
  const { namespace, leaderElectResourceName, statusConfigMapName } = settings;
  const each = (verbs: string[], right: Omit<Right, "verb">): Right[] =>
    verbs.map((verb) => ({ ...right, verb }));
  const needed = PARTS.flatMap((part) => {
    const [, root, group, ...rest] = KINDS[part].path.split("/");
    return each(["list", "watch"], { group: root === "apis" ? group : "", resource: rest.at(-1) ?? "" });
  });
  const optional: Right[] = settings.expander.includes("priority")
    ? each(["list", "watch"], { namespace, resource: "configmaps" })
    : [];
  if (acts) {
    const leases = { namespace, group: "coordination.k8s.io", resource: "leases" };
    needed.push(
      ...each(["get", "update"], { resource: "nodes" }),
      { verb: "get", resource: "pods" },
      { verb: "create", resource: "pods/eviction" },
    );
    if (settings.leaderElect)
      needed.push(
        { ...leases, verb: "create" },
        ...each(["get", "update"], { ...leases, name: leaderElectResourceName }),
      );
    optional.push({ verb: "create", resource: "events" });
    const maps = { namespace, resource: "configmaps" };
    if (settings.writeStatusConfigmap)
      optional.push(
        { ...maps, verb: "create" },
        ...each(["get", "update"], { ...maps, name: statusConfigMapName }),
      );
  }
  const findings = await Promise.all(
    [...needed, ...optional].map(async (right): Promise<Finding[]> => {
      if (await isAllowed(client, right)) return [];
      const what = [right.verb, right.resource, right.name, right.namespace && `in ${right.namespace}`]
        .filter(Boolean)
        .join(" ");
      return [
        {
          level: needed.includes(right) ? "error" : "warning",
          message: `missing right: ${what}`,
          remedy: "deploy/autoscaler-role.yaml grants it",
        },
      ];
    }),
  );
  const missing = findings.flat();
  return missing.length > 0
    ? missing
    : [{ level: "ok", message: `it has every right that it needs to ${acts ? "act" : "observe"}` }];
}
