import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, test } from "vitest";
import { ebbtide, folder, ROOT, runJob, steps } from "./support/cli.ts";
import { repository } from "./support/git.ts";
import { DESCRIBE_ODD_FILES, handOnOddFiles, linesOf, ODD_FILES } from "./support/odd-files.ts";

const read = (...path) => readFileSync(join(...path), "utf8");
const KEEP = { args: ["--artifacts", "got"] };

describe.concurrent("ebbtide run", () => {
  test("keeps modes, links, empty folders and names, to the next task and to the disk", async ({
    expect,
  }) => {
    const ran = await runJob({ tasks: handOnOddFiles }, KEEP);
    expect(ran).toMatchObject({ code: 0, stdout: linesOf("read", ODD_FILES) });
    const cwd = join(ran.cwd, "got/make");
    expect(execFileSync("sh", ["-ec", DESCRIBE_ODD_FILES], { cwd, encoding: "utf8" })).toBe(ODD_FILES);
  });

  test("gives a task the artifacts of those that it needs or names, also of one that failed", async ({
    expect,
  }) => {
    const list = steps("echo $(ls)");
    const tasks = {
      a: {
        matrix: { n: ["1", "../2"] },
        env: { N: "${{ matrix.n }}" },
        artifacts: "a*",
        ...steps('touch "a${N#../}"'),
      },
      gate: { needs: "a", approval: true },
      b: { needs: "gate", artifacts: ["b", "absent"], ...steps("echo $(ls); touch b; exit 3") },
      needed: { needs: "b", when: "always", ...list },
      named: { needs: "b", when: "always", artifactsFrom: "a", ...list },
      none: { needs: "a", artifactsFrom: [], ...list },
    };
    const ran = await runJob({ tasks }, { args: [...KEEP.args, "--approve", "gate"] });
    expect(ran).toMatchObject({ code: 3, stderr: expect.stringContaining("no artifact matches absent") });
    expect(ran.stdout.split("\n").sort()).toEqual([
      "",
      "[b] a1 a2",
      "[named] a1 a2",
      "[needed] b",
      "[none] ",
    ]);
    expect(readdirSync(join(ran.cwd, "got"))).toHaveLength(3);
  });

  test("fails a task whose artifacts are too large by their header alone, and keeps none", async ({
    expect,
  }) => {
    const job = { retries: 1, artifacts: ["a", "z"], ...steps("echo ran; touch a; truncate -s 1T z") };
    const ran = await runJob(job, KEEP);
    expect(ran).toMatchObject({
      code: 1,
      stdout: "ran\n",
      stderr: expect.stringMatching(/z takes it past .*maxSize/),
    });
    expect(readdirSync(join(ran.cwd, "got"))).toEqual([]);
  });

  test("never writes through a link that an earlier task has left", async ({ expect }) => {
    const outside = folder();
    const tasks = {
      link: { artifacts: "out", ...steps(`ln -s ${outside} out`) },
      file: { artifacts: "out/file", ...steps("mkdir out; touch out/file") },
      both: { needs: ["link", "file"], ...steps("echo ran") },
    };
    const stderr = expect.stringContaining("out/file lies behind the symbolic link out");
    expect(await runJob({ tasks })).toMatchObject({ code: 125, stdout: "", stderr });
    expect(readdirSync(outside)).toEqual([]);
  });

  test("sends a folder as it is now, without what git ignores", async ({ expect }) => {
    const { path, first } = repository(folder({ ".gitignore": "secret", "app/old": "old" }));
    for (const name of ["secret", "app/new"]) writeFileSync(join(path, name), "new");
    const job = {
      checkout: { repo: "https://git.invalid/shop.git", token: { secret: "UNSET" } },
      workingDirectory: "app",
      ...steps("echo $(ls) $(LC_ALL=C ls -A ..) $EBBTIDE_COMMIT"),
    };
    const stdout = `new old .gitignore app ${first}\n`;
    expect(await runJob(job, { args: ["--checkout", path] })).toMatchObject({ code: 0, stdout });
  });

  test("keys a cache by its files, saves none after a failure, and drops a damaged one", async ({
    expect,
  }) => {
    const cache = folder();
    const run = async (lock, last = "true") => {
      const job = {
        backoff: { delay: "1ms" },
        cache: { keyFiles: "lock", paths: "deps" },
        ...steps("cat deps 2>/dev/null || echo none; cp lock deps", last),
      };
      return (await runJob(job, { args: ["--cache", cache, "--checkout", folder({ lock })] })).stdout;
    };
    expect([await run("1", "false"), await run("1"), await run("1")]).toEqual(["none\n", "none\n", "1\n"]);
    const [stored] = readdirSync(cache, { recursive: true }).filter((name) => name.endsWith(".tar"));
    expect(await run("2")).toBe("none\n");
    writeFileSync(join(cache, stored), "x".repeat(2000));
    expect(await run("1")).toBe("none\n");
  });

  test("builds and tests the Node example from a repository", async ({ expect }) => {
    const path = folder();
    cpSync(join(ROOT, "examples/node-project"), path, { recursive: true });
    const { first } = repository(path);
    const files = { "ci.yaml": read(path, "ci.yaml").replace(/https:\S+/, path) };
    const ran = await ebbtide(["run", "ci.yaml", "-e", "local", "--cache", "cache", ...KEEP.args], { files });
    expect(ran).toMatchObject({ code: 0, stderr: expect.stringContaining("cache saved") });
    expect(ran.stdout.match(/✔ rounds tax/g)).toHaveLength(2);
    expect(JSON.parse(read(ran.cwd, "got/build/dist/build.json"))).toEqual({ commit: first });
    expect(existsSync(join(ran.cwd, "got/test (22)/report.xml"))).toBe(true);
  });

  test("refuses services where the environment has none", async ({ expect }) => {
    const ran = await runJob({ services: { db: { image: "postgres" } }, ...steps("true") });
    expect(ran).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/job.yaml:\d+.*local cannot run services/),
    });
  });
});
