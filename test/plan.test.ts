import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { flagOf } from "../src/cli/autoscaler/flags.ts";
import { settingsShape } from "../src/capacity/settings.ts";
import { group, node, pod } from "./support/capacity.ts";
import { ebbtide, ROOT } from "./support/cli.ts";

const read = (path) => readFileSync(join(ROOT, path), "utf8");
const [SNAPSHOT, GROUPS] = ["snapshot", "groups"].map((name) => read(`examples/autoscaler/${name}.yaml`));
const EXPECTED = {
  scaleUp: [{ group: "large", nodes: [{ pods: ["shop/report"] }] }],
  scaleDown: [{ node: "n2", moves: { "shop/web-2": "n1" } }],
  kept: [{ node: "n1", reason: "it is to take Pods from n2" }],
  unplaced: [],
  cost: { basis: "price", pricePerHour: { added: 0.7, removed: 0.2 } },
};

function plan(flags = [], { snapshot = SNAPSHOT, groups = GROUPS } = {}) {
  return ebbtide(["plan", "snapshot", "--groups", "groups.yaml", ...flags], {
    files: { snapshot, "groups.yaml": groups },
  });
}

describe.concurrent("plan", () => {
  const { items } = parse(SNAPSHOT);

  test.for([
    ["YAML", SNAPSHOT],
    ["JSON", JSON.stringify({ kind: "List", items })],
    [
      "JSON as PowerShell saves it",
      Buffer.from(
        `\uFEFF${JSON.stringify({ kind: "List", items }, null, 4).replaceAll("\n", "\r\n")}`,
        "utf16le",
      ),
    ],
    ["a document for each object", items.map((item) => `---\n${JSON.stringify(item)}\n`).join("")],
  ])("reads %s", async ([, snapshot]) => {
    const { code, stdout, stderr } = await plan(["--json"], { snapshot });
    expect([code, stderr]).toEqual([0, ""]);
    expect(JSON.parse(stdout)).toMatchObject(EXPECTED);
  });

  test("gives a reason for each node and Pod", async () => {
    const { stdout } = await plan([], {
      snapshot: { items: [...items, pod("huge", 64), node("other", { pool: "none" })] },
    });
    expect(stdout).toMatch(/large \+1: .*price.*\n +node 1: shop\/report/);
    expect(stdout).toContain("n2: 25% of its cpu is requested, and its Pods fit elsewhere");
    expect(stdout).toContain("other: it belongs to no node group");
    expect(stdout).toMatch(/shop\/huge: .*too little cpu/);
  });

  test.for([
    [["--scale-down-enabled=false"]],
    [["-scale-down-enabled=0"]],
    [["--scale-down-utilization-threshold", "0.2", "--v=4", "--logtostderr", "--stderrthreshold", "info"]],
    [["--scale-down-unneeded-time=10m0s", "--cores-total=8:100", "--skip-nodes-with-local-storage"]],
  ])("takes %j in Go's syntax", async ([flags]) => {
    const { stdout } = await plan([...flags, "--json"]);
    expect(JSON.parse(stdout)).toMatchObject({ scaleUp: EXPECTED.scaleUp, scaleDown: [] });
  });

  test.for([
    ["an empty snapshot", { snapshot: "" }, /snapshot: the file is empty; give it what `kubectl get/],
    ["a cut snapshot", { snapshot: '{"items": [\n{"kind"' }, /snapshot:2: this is not valid JSON/],
    ["a table for a snapshot", { snapshot: "NAME STATUS\nn1 Ready\n" }, /is no Kubernetes object/],
    ["a bad quantity", { snapshot: { items: [pod("web", "lots")] } }, /Pod shop\/web: .*cpu.*lots/],
    [
      "a misspelt key",
      { groups: GROUPS.replace("pricePerHour", "pricePerHr") },
      /groups.yaml:5:5: .*did you mean "?pricePerHour/,
    ],
    [
      "crossed bounds",
      { groups: { nodeGroups: [group("a", { min: 3, max: 2 })] } },
      /min: this is more than max, 2/,
    ],
    ["a group named twice", { groups: { nodeGroups: [group("a"), group("a")] } }, /"a" appears twice/],
    ["memory with no unit", { groups: GROUPS.replace("15Gi", "15") }, /memory: this needs a unit/],
  ])("refuses %s", async ([, files, message]) => {
    const { code, stdout, stderr } = await plan([], files);
    expect([code, stdout]).toEqual([2, ""]);
    expect(stderr).toMatch(message);
  });
});

// With no kubeconfig and no provider in reach, any later refusal would speak of those instead.
test.concurrent.for([
  ["--scale-down-uneeded-time=1m", /--scale-down-uneeded-time: .*did you mean "?scale-down-unneeded-time/],
  ["--scale-down-unneeded-time=ten", /--scale-down-unneeded-time: "ten" is not a duration/],
  [
    "--scale-down-utilization-threshold=50",
    /--scale-down-utilization-threshold: "50" is not a number from 0 to 1/,
  ],
  ["--scale-down-enabled=maybe", /--scale-down-enabled=maybe: write true or false/],
  ["--expander=grpc", /--expander: there is no expander "grpc"/],
  [
    "--enable-provisioning-requests",
    /--enable-provisioning-requests=true: Ebbtide does not have this behaviour/,
  ],
  ["--nodes=5:1:blue", /--nodes: .*MIN is more than MAX/],
  ["--nodes=blue", /--nodes=blue: write it as MIN:MAX:NAME/],
  ["--node-group-auto-discovery=mig:name=x", /write it as asg:tag=/],
  ["--cloud-provider=gce", /--cloud-provider=gce: Ebbtide has aws/],
  ["--address=8085", /--address=8085: write it as HOST:PORT/],
  ["--namespace", /--namespace: this needs a value/],
])("autoscale refuses %s by name", async ([flag, message]) => {
  const { code, stderr } = await ebbtide(["autoscale", flag]);
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
});

test("the manual lists every setting", () => {
  const page = read("docs/autoscaler-flags.md");
  expect(
    Object.keys(settingsShape)
      .map(flagOf)
      .filter((flag) => !page.includes(`\`${flag}\``)),
  ).toEqual([]);
});
