import { expect, test } from "vitest";
import { node, plan, pod, ZONE } from "../../../../test/support/capacity.ts";

const BY_HAND = {
  kind: "StorageClass",
  metadata: { name: "local" },
  provisioner: "kubernetes.io/no-provisioner",
  volumeBindingMode: "WaitForFirstConsumer",
};

function volume(name, storage, { labels, ...spec } = {}) {
  return {
    kind: "PersistentVolume",
    metadata: { name, labels },
    spec: { storageClassName: "local", capacity: { storage }, ...spec },
  };
}

function claim(name, storage, spec) {
  return {
    kind: "PersistentVolumeClaim",
    metadata: { name, namespace: "shop" },
    spec: { storageClassName: "local", resources: { requests: { storage } }, ...spec },
  };
}

/** Whether a Pod with these claims gets the one node, which is in zone a. */
function isPlaced(claims, volumes) {
  const mounts = claims.map(({ metadata: { name } }) => ({
    name,
    persistentVolumeClaim: { claimName: name },
  }));
  const objects = [BY_HAND, claims, volumes, node("n", { zone: "a" }), pod("db", 1, { volumes: mounts })];
  return plan(objects).placed.length === 1;
}

test("a volume that is set aside for a claim is of no use when it is too small", () => {
  const claimRef = { namespace: "shop", name: "data" };
  expect(isPlaced([claim("data", "2Gi")], [volume("v", "2Gi", { claimRef })])).toBe(true);
  expect(isPlaced([claim("data", "2Gi")], [volume("v", "1Gi", { claimRef })])).toBe(false);
  expect(isPlaced([claim("data", "2Gi")], [volume("v", "1Gi", { claimRef }), volume("w", "2Gi")])).toBe(true);
});

test("a volume's zone label counts only once it is bound", () => {
  const elsewhere = volume("v", "1Gi", { labels: { [ZONE]: "b" } });
  expect(isPlaced([claim("data", "1Gi")], [elsewhere])).toBe(true);
  expect(isPlaced([claim("data", "1Gi", { volumeName: "v" })], [elsewhere])).toBe(false);
});

test("the smallest claim chooses first, even where that leaves another without a volume", () => {
  const volumes = [volume("fast", "3Gi", { labels: { tier: "fast" } }), volume("slow", "4Gi")];
  const choosy = claim("data", "2Gi", { selector: { matchLabels: { tier: "fast" } } });
  expect(isPlaced([choosy, claim("log", "1Gi")], volumes)).toBe(false);
  expect(isPlaced([claim("log", "3Gi"), choosy], volumes)).toBe(true);
});
