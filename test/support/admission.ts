import { json } from "node:stream/consumers";
import { expect } from "vitest";
import { eventually } from "./cli.ts";
import { IMAGE, kubectl } from "./cluster.ts";
import { labServer } from "./lab-server.ts";

/** Has a real admission webhook apply a JSON patch to each new Pod of the namespace. */
export async function whileMutating(ns, patch, work) {
  let calls = 0;
  const server = await labServer(async (request, response) => {
    const { apiVersion, kind, request: review } = await json(request);
    const verdict = {
      uid: review.uid,
      allowed: true,
      patchType: "JSONPatch",
      patch: btoa(JSON.stringify(patch)),
    };
    calls += 1;
    response
      .setHeader("content-type", "application/json")
      .end(JSON.stringify({ apiVersion, kind, response: verdict }));
  });
  const webhook = {
    name: "mutate.ebbtide.test",
    clientConfig: { url: `https://${server.host}:${server.port}/`, caBundle: server.caBundle },
    rules: [{ apiGroups: [""], apiVersions: ["v1"], operations: ["CREATE"], resources: ["pods"] }],
    namespaceSelector: { matchLabels: { "kubernetes.io/metadata.name": ns.name } },
    admissionReviewVersions: ["v1"],
    sideEffects: "None",
  };
  await ns.create({
    apiVersion: "admissionregistration.k8s.io/v1",
    kind: "MutatingWebhookConfiguration",
    metadata: { name: ns.name },
    webhooks: [webhook],
  });
  try {
    await eventually(async () => {
      await ns.kubectl(["run", "probe", `--image=${IMAGE}`, "--dry-run=server"]);
      expect(calls).toBeGreaterThan(0);
    });
    await work();
  } finally {
    await kubectl(["delete", "mutatingwebhookconfiguration", ns.name]);
    server.close();
  }
}
