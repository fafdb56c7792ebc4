// These need npm's registry, which `npm test` does not.
import { execFile } from "node:child_process";
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { folder, ROOT } from "../support/cli.ts";

const env = Object.fromEntries(
  Object.entries(process.env).filter(
    ([name]) => !/^npm_(command|lifecycle|package|config_(local_)?prefix)/.test(name),
  ),
);
const run = async (cwd, file, ...args) => (await promisify(execFile)(file, args, { cwd, env })).stdout;

async function freshCopy() {
  const copy = folder();
  const files = (
    await run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard")
  ).split("\0");
  for (const file of files.filter((name) => name && existsSync(join(ROOT, name))))
    cpSync(join(ROOT, file), join(copy, file));
  return copy;
}

test("a package from npm pack runs a job, and has its exports", async () => {
  const [copy, project] = [await freshCopy(), folder({ "package.json": "{}" })];
  const tarball = (await run(copy, "npm", "pack", "--silent")).trim();
  await run(project, "npm", "install", "--no-audit", join(copy, tarball));
  expect(
    await run(project, "node_modules/.bin/ebbtide", "run", "node_modules/ebbtide/examples/jobs/hello.yaml"),
  ).toBe("Hello, world\n");
  const script =
    'import {envRunnerCases as a} from "ebbtide/conformance"; import {EnvironmentError as b} from "ebbtide/plugin"; console.log(typeof a, typeof b)';
  expect(await run(project, "node", "--input-type=module", "-e", script)).toBe("function function\n");
});

// A second npm, which prepares the clone, writes to the same prefix. If the first is still unpacking there, they
// collide with ENOTEMPTY, so the libraries with the most files are bundled.
test("a global install from a git URL runs a job", async () => {
  const [copy, prefix] = [await freshCopy(), folder()];
  await run(
    copy,
    "sh",
    "-c",
    "git init -q && git add -A && git -c user.name=test -c user.email=test@example.com commit -qm test",
  );
  await run(
    prefix,
    "npm",
    "install",
    "--global",
    "--install-links",
    "--no-audit",
    `--prefix=${prefix}`,
    `git+file://${copy}`,
  );
  expect(await run(prefix, "bin/ebbtide", "run", join(ROOT, "examples/jobs/hello.yaml"))).toBe(
    "Hello, world\n",
  );
});
