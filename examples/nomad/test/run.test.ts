import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { ADDRESS, nomad } from "./support.mjs";

const CONFIGURATION = `
environments:
  nomad:
    type: ebbtide-nomad
    address: { setting: NOMAD_ADDR }
`;

const JOB = `
environment: nomad
params:
  who: { default: world }
resources: { cpu: 100m, memory: 64Mi }
timeout: 1m
env:
  WHO: \${{ params.who }}
  KEY: { secret: API_KEY }
steps:
  - run: echo "Hello, $WHO, from $NOMAD_TASK_NAME" > greeting
  - run: cat greeting; echo "$KEY"; exit "\${#KEY}"
  - run: echo clean
    when: always
`;

// The package as it would be published, with nothing but its one dependency beside it.
const root = join(import.meta.dirname, "..");
const folder = mkdtempSync(join(tmpdir(), "ebbtide-nomad-"));
const installed = join(folder, "node_modules/ebbtide-nomad");
afterAll(() => rmSync(folder, { recursive: true }));
mkdirSync(installed, { recursive: true });
const pack = ["pack", "--silent", "--offline", "--no-update-notifier", "--pack-destination", folder];
const archive = execFileSync("npm", pack, { cwd: root, encoding: "utf8" }).trim();
execFileSync("tar", ["-xf", join(folder, archive), "-C", installed, "--strip-components=1"]);
symlinkSync(join(root, "node_modules/zod"), join(folder, "node_modules/zod"));
writeFileSync(join(folder, "ebbtide.yaml"), CONFIGURATION);
writeFileSync(join(folder, "job.yaml"), JOB);

const ebbtide = (...args) =>
  spawnSync(join(root, "node_modules/.bin/ebbtide"), args, {
    cwd: folder,
    encoding: "utf8",
    timeout: 60_000,
    env: { PATH: process.env.PATH, HOME: folder, NOMAD_ADDR: ADDRESS, API_KEY: "hush-hush" },
  });

test("`ebbtide run` runs a job, passes its exit code on and cleans up", async () => {
  expect(ebbtide("run", "job.yaml", "-p", "who={{ Nomad }}")).toMatchObject({
    status: "hush-hush".length,
    stdout: "Hello, {{ Nomad }}, from main\n***\nclean\n",
  });
  expect([await nomad("GET", "jobs"), await nomad("GET", "vars")]).toEqual([[], []]);
});

test("`ebbtide doctor` reaches Nomad", () => {
  expect(ebbtide("doctor", "-e", "nomad")).toMatchObject({
    status: 0,
    stdout: expect.stringContaining("takes jobs in default"),
  });
});
