import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { isAllowed } from "../../clients/kubernetes/rights.ts";
import type { Finding } from "../../contracts/env-runner.ts";

interface Right {
  resource: string;
  verbs: string[];
  /** What is missed without it. A right with none is needed by every job. */
  optionalFor?: string;
}

const RIGHTS: Right[] = [
  { resource: "pods", verbs: ["create", "get", "list", "watch", "patch", "delete"] },
  { resource: "pods/log", verbs: ["get"] },
  { resource: "secrets", verbs: ["create"], optionalFor: "jobs that have secrets" },
  { resource: "pods/exec", verbs: ["get", "create"], optionalFor: "checkout, artifacts and cache" },
  { resource: "events", verbs: ["list"], optionalFor: "telling why a Pod is slow to start" },
];

export async function checkRights(client: KubernetesClient, namespace: string): Promise<Finding[]> {
  const checks = RIGHTS.flatMap(({ resource, verbs, optionalFor }) =>
    verbs.map(async (verb): Promise<Finding[]> => {
      if (await isAllowed(client, { namespace, resource, verb })) return [];
      const message = `missing right: ${verb} ${resource} in ${namespace}`;
      return [
        optionalFor
          ? {
              level: "warning",
              message: `${message}, needed only for ${optionalFor}`,
              remedy: "deploy/role-extras.yaml grants it",
            }
          : { level: "error", message, remedy: "deploy/role.yaml grants it" },
      ];
    }),
  );
  return (await Promise.all(checks)).flat();
}
