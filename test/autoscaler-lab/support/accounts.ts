import { afterAll } from "vitest";
import { kubectl, readKubeconfig } from "../../support/cluster.ts";

const READ = ["get", "list", "watch"];
const rule = (group, resources, verbs, resourceNames) => ({
  apiGroups: [group],
  resources,
  verbs,
  resourceNames,
});

/** What cluster-autoscaler's users have granted already. */
export const STOCK_RIGHTS = {
  cluster: [
    rule("", ["nodes"], [...READ, "update"]),
    rule("", ["pods/eviction"], ["create"]),
    rule("", ["events"], ["create", "patch"]),
    rule("", ["pods", "namespaces", "persistentvolumes", "persistentvolumeclaims"], READ),
    rule("storage.k8s.io", ["storageclasses", "csinodes", "csidrivers", "csistoragecapacities"], READ),
    rule("apps", ["daemonsets", "replicasets", "statefulsets"], READ),
    rule("batch", ["jobs"], READ),
    rule("policy", ["poddisruptionbudgets"], ["list", "watch"]),
    rule("coordination.k8s.io", ["leases"], ["create"]),
    rule("coordination.k8s.io", ["leases"], ["get", "update"], ["cluster-autoscaler"]),
  ],
  local: [
    rule("", ["configmaps"], ["create", "list", "watch"]),
    rule(
      "",
      ["configmaps"],
      ["get", "update"],
      ["cluster-autoscaler-status", "cluster-autoscaler-priority-expander"],
    ),
  ],
};

const applied = [];
afterAll(async () => {
  for (const manifest of applied) await kubectl(["delete", "--wait=false", "-f-"], manifest);
});

/** Applies a manifest, and gives a kubeconfig for its service account. */
export async function accountFrom(name, manifest) {
  await kubectl(["apply", "--validate=false", "-f-"], manifest);
  applied.push(manifest);
  const { config } = readKubeconfig();
  config.users[0].user = { token: (await kubectl(["-n", "kube-system", "create", "token", name])).trim() };
  return config;
}

export function accountWith(name, { cluster, local }) {
  const [apiGroup, namespace] = ["rbac.authorization.k8s.io", "kube-system"];
  const grant = (kind, metadata, rules) => [
    { apiVersion: `${apiGroup}/v1`, kind, metadata, rules },
    {
      apiVersion: `${apiGroup}/v1`,
      kind: `${kind}Binding`,
      metadata,
      roleRef: { apiGroup, kind, name },
      subjects: [{ kind: "ServiceAccount", name, namespace }],
    },
  ];
  const items = [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
    ...grant("ClusterRole", { name }, cluster),
    ...grant("Role", { name, namespace }, local),
  ];
  return accountFrom(name, JSON.stringify({ apiVersion: "v1", kind: "List", items }));
}

/** For a proxy, which adds the credentials itself. */
export function kubeconfigFor(server) {
  const { config } = readKubeconfig();
  config.clusters[0].cluster = { server };
  config.users[0].user = {};
  return config;
}
