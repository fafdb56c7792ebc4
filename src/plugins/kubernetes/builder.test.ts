import { expect, test } from "vitest";
import { createBuilder } from "./builder.ts";
import { labelValue } from "../../formats/label.ts";
import { podName } from "./names.ts";
import { options } from "./options.ts";
import { podResources } from "./pod-resources.ts";
import { jobSettings } from "./settings.ts";

async function refusals(settings, environment = {}) {
  const task = { image: "i", resources: [], clusterSecrets: [], settings: jobSettings.parse(settings) };
  return (await createBuilder(options.parse(environment)).check(task)).map(({ path }) => path[2]);
}
const volume = (source) => ({ volumes: [{ mountPath: "/v", ...source }] });

test.for([
  [{ privileged: true }, { privileged: true }],
  [{ hostNetwork: true }, { hostNetwork: true }],
  [{ serviceAccount: "admin" }, { serviceAccounts: ["admin"] }],
  [{ mountServiceAccountToken: true }, { serviceAccounts: ["default"] }],
  [{ imagePullSecrets: ["pull"] }, { secrets: ["pull"] }],
  [volume({ secret: { secretName: "db" } }), { secrets: ["db"] }],
  [volume({ hostPath: { path: "/data/cache/" } }), { hostPaths: ["/data"] }],
  [{ priorityClass: "high" }, { priorityClasses: true }],
  [{ labels: { app: "web" } }, { labels: ["app"] }],
  [{ annotations: { "iam.amazonaws.com/role": "admin" } }, { annotations: true }],
])("%j is off until it is listed", async ([settings, allow]) => {
  expect(await refusals(settings)).toEqual(Object.keys(settings));
  expect(await refusals(settings, { allow })).toEqual([]);
});

test("what is on by default can be turned off", async () => {
  const settings = {
    nodeSelector: { a: "b" },
    tolerations: [{ operator: "Exists" }],
    ...volume({ emptyDir: null }),
  };
  expect(await refusals(settings)).toEqual([]);
  expect(
    await refusals(settings, { allow: { nodeSelector: false, tolerations: false, volumes: false } }),
  ).toEqual(Object.keys(settings));
});

test("an environment that chooses a user keeps it, unless it says otherwise", async () => {
  const defaults = { runAsUser: 1000 };
  expect(await refusals({ runAsUser: 0 }, { defaults })).toEqual(["runAsUser"]);
  expect(await refusals({ runAsUser: 0 }, { defaults, allow: { runAs: true } })).toEqual([]);
  expect(await refusals({ runAsUser: 0 }, { podSecurity: "restricted" })).toEqual(["runAsUser"]);
});

test("a host path cannot leave the folder that is allowed", async () => {
  expect(
    await refusals(volume({ hostPath: { path: "/database" } }), { allow: { hostPaths: ["/data"] } }),
  ).toEqual(["volumes"]);
  await expect(refusals(volume({ hostPath: { path: "/data/../etc" } }))).rejects.toThrow(/holds no \.\./);
});

test("a token of the environment's own account is not the job's to ask for", async () => {
  expect(await refusals({ mountServiceAccountToken: true }, { defaults: { serviceAccount: "ci" } })).toEqual([
    "mountServiceAccountToken",
  ]);
});

test("defaults never contradict the job's resources", () => {
  expect(
    podResources(
      { cpu: 4, memoryLimit: 2 ** 29, gpu: 2 },
      { cpu: 1, cpuLimit: 2, memory: 2 ** 30 },
      "amd.com/gpu",
    ),
  ).toEqual({
    requests: { cpu: "4000m", memory: "512Mi" },
    limits: { cpu: "4000m", memory: "512Mi", "amd.com/gpu": "2" },
  });
});

test("names that look alike give valid and distinct labels and Pod names", () => {
  const names = [
    "a b",
    "a-b",
    "a_b",
    "A B",
    "звіт",
    "отчёт",
    "-",
    "x".repeat(64),
    "x".repeat(65),
    `${"x".repeat(45)} y`,
  ];
  const [labels, pods] = [
    names.map(labelValue),
    names.map((name, index) => podName("i", `attempt-${index}`, name)),
  ];
  expect([new Set(labels).size, new Set(pods).size]).toEqual([names.length, names.length]);
  for (const label of labels) expect(label).toMatch(/^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/);
  for (const pod of pods) expect(pod).toMatch(/^[a-z\d]([a-z\d-]{0,61}[a-z\d])?$/);
});
