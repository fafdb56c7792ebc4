import { existsSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { ebbtide, eventually, folder, launchJob, ROOT, runJob, steps } from "./support/cli.ts";

describe.concurrent("ebbtide run, on local", () => {
  test("runs the example", async () => {
    expect(
      await ebbtide(["run", join(ROOT, "examples/jobs/hello.yaml"), "--param", "who=a=$(b)"]),
    ).toMatchObject({
      code: 0,
      stdout: "Hello, a=$(b)\n",
    });
  });

  test("prints each step's output on lines of its own, and exits with the failing step's code", async () => {
    const ran = await runJob(
      steps("printf one", { name: "check", run: "printf two >&2; (exit 7) | cat" }, "echo three"),
    );
    expect(ran).toMatchObject({
      code: 7,
      stdout: "one\ntwo\n",
      stderr: expect.stringContaining('step "check" exited with code 7'),
    });
  });

  test("retries in a fresh directory, within one run", async () => {
    const script =
      "ls; touch left; echo $EBBTIDE_RUN_ID $EBBTIDE_SCHEDULED_AT $EBBTIDE_ATTEMPT; [ $EBBTIDE_ATTEMPT = 3 ]";
    const ran = await runJob({ retries: 5, backoff: { delay: "10ms" }, ...steps(script) });
    expect(ran).toMatchObject({
      code: 0,
      stdout: expect.stringMatching(/^(\w+ \d{4}-\S+Z) 1\n\1 2\n\1 3\n$/),
    });
  });

  test("gives a step only the secrets that it names, masked, in a directory that is then removed", async () => {
    const job = {
      env: { KEY: { secret: "DB_KEY" } },
      ...steps('echo "$KEY ${#KEY} [$DB_KEY$EBBTIDE_TOKEN$AWS_SECRET_ACCESS_KEY] $LISTED"; pwd'),
    };
    const env = { DB_KEY: "hunter2", EBBTIDE_TOKEN: "x", AWS_SECRET_ACCESS_KEY: "y", LISTED: "passed" };
    const ran = await runJob(job, {
      env,
      files: { "ebbtide.yaml": { environments: { local: { passEnv: ["LISTED"] } } } },
    });
    const [line, directory] = ran.stdout.split("\n");
    expect(line).toBe("*** 7 [] passed");
    expect([directory.startsWith("/"), existsSync(directory)]).toEqual([true, false]);
    expect(await runJob(job)).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/job.yaml:2:3: .*set the environment variable DB_KEY/),
    });
  });

  test("exits 124 after a timeout", async () => {
    expect((await runJob({ timeout: "1s", ...steps("sleep 600") })).code).toBe(124);
  });

  test("holds to the timeout when Ebbtide is killed", async () => {
    const marker = join(folder(), "ended");
    const run = launchJob({
      timeout: "2s",
      ...steps("echo up; sleep 600", { when: "always", run: `touch ${marker}` }),
    });
    await run.sees(/^up/);
    run.child.kill("SIGKILL");
    await eventually(() => expect(existsSync(marker)).toBe(true));
  });

  test.for(["SIGINT", "SIGTERM", "SIGHUP"])(
    "on %s, cleans up and exits 130 with no retry",
    async (signal) => {
      const run = launchJob({
        retries: 2,
        ...steps("echo up; sleep 600", { when: "always", run: "echo clean" }),
      });
      await run.sees(/^up/);
      run.child.kill(signal);
      expect(await run.done).toMatchObject({ code: 130, stdout: "up\nclean\n" });
    },
  );

  test("after a second Ctrl-C, what ignores SIGTERM is still killed", async () => {
    const run = launchJob({ gracePeriod: "3s", ...steps("trap '' TERM; echo up $$; sleep 600") });
    await run.sees(/^up \d+/);
    const pid = Number(run.seen.stdout.slice(3));
    run.child.kill("SIGINT");
    await run.sees(/interrupted/);
    // Within a second, another signal counts as an echo of the first.
    await sleep(1100);
    run.child.kill("SIGINT");
    expect(await run.done).toMatchObject({
      code: 130,
      stderr: expect.stringContaining("left without waiting"),
    });
    await eventually(() => expect(() => process.kill(pid, 0)).toThrow("ESRCH"));
  });

  test.for([
    [
      "a program whose name holds = is not taken for an assignment",
      { command: ["A=b ./deploy"] },
      { code: 127 },
    ],
    [
      "output that is still on its way at the end is kept",
      steps("exec > >(sleep 0.3; cat); echo last"),
      { stdout: "last\n" },
    ],
    [
      "bash is found whatever PATH is",
      { env: { PATH: "/nowhere" }, ...steps("echo ${BASH_VERSION:+bash}") },
      { stdout: "bash\n" },
    ],
    [
      "the task's working directory is made",
      { workingDirectory: "a/b", ...steps("echo ${PWD#$EBBTIDE_WORKSPACE}") },
      { stdout: "/a/b\n" },
    ],
    [
      "clean-up that is cut short is reported",
      { timeout: "1s", gracePeriod: "1s", ...steps("sleep 60", { when: "always", run: "sleep 60" }) },
      { code: 124, stderr: expect.stringContaining("clean-up steps were stopped") },
    ],
  ])("%s", async ([, job, expected]) => {
    expect(await runJob(job)).toMatchObject(expected);
  });

  test("masks a secret as a shell quotes it, and as base64 breaks it", async () => {
    const env = { KEY: `it's-a-$ecret-${"long".repeat(30)}` };
    const { stdout } = await runJob(
      {
        env: { KEY: { secret: "KEY" } },
        ...steps('echo "$KEY" | base64; export -p | grep KEY=; set -x; : "$KEY"'),
      },
      { env },
    );
    expect(stdout).toBe(`***\n***\n***\ndeclare -x KEY="***"\n+ : '***'\n`);
  });

  test("drops output past maxOutput, marks that, and keeps the result", async () => {
    const ran = await runJob(steps("seq 900000; exit 3"), {
      files: { "ebbtide.yaml": { environments: { local: { maxOutput: "1M" } } } },
    });
    expect([ran.code, ran.stdout.length < 1.1e6, ran.stderr]).toEqual([
      3,
      true,
      expect.stringContaining("gap in the log"),
    ]);
  });

  test("refuses a built-in environment that is switched off", async () => {
    const ran = await runJob(steps("true"), {
      files: { "ebbtide.yaml": { environments: { local: { enabled: false } } } },
    });
    expect(ran).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('there is no environment "local"'),
    });
  });

  test("stops the job when its reader has gone", async () => {
    const run = launchJob(steps("while :; do echo up; sleep 0.05; done"));
    await run.sees(/^up/);
    run.child.stdout.destroy();
    expect((await run.done).code).toBe(130);
  });

  test("with --json prints one document, and the steps' output on stderr", async () => {
    const ran = await runJob(steps("echo out; exit 2"), { args: ["--json"] });
    expect(ran.stderr).toContain("out\n");
    expect(JSON.parse(ran.stdout)).toMatchObject({
      job: "job",
      status: "failed",
      exitCode: 2,
      tasks: [
        {
          name: "main",
          attempts: [{ number: 1, outcome: "exited", environment: "local", steps: [{ exitCode: 2 }] }],
        },
      ],
    });
  });

  test("skips a job whose if is false", async () => {
    expect(await runJob({ if: false, ...steps("echo ran") })).toMatchObject({
      code: 0,
      stdout: "",
      stderr: expect.stringContaining("skipped"),
    });
  });

  test("runs a job with an image only when local is named, and says what it cannot enforce", async () => {
    const job = { image: "python:3.13", resources: { memory: "1Gi" }, ...steps("echo ran") };
    expect(await runJob(job)).toMatchObject({
      code: 2,
      stdout: "",
      stderr: expect.stringContaining("has an image but no environment"),
    });
    expect(await runJob(job, { args: ["-e", "local"] })).toMatchObject({
      code: 0,
      stdout: "ran\n",
      stderr: expect.stringContaining("limits nothing"),
    });
  });

  test("exits 125 where there is no cluster", async () => {
    const ran = await runJob({ image: "a", environment: "kubernetes", ...steps("true") });
    expect(ran).toMatchObject({ code: 125, stderr: expect.stringContaining("there is no kubeconfig") });
  });

  test.for([
    [["run"], /missing required argument/],
    [["rn"], /Did you mean run/],
    [["run", "absent.yaml"], /absent.yaml: there is no such file/],
    [["run", "."], /a folder/],
    [["run", "/dev/zero"], /larger than the limit of 1 MiB/],
    [["run", "job.yaml", "-e", "kubernets"], /did you mean "kubernetes"/],
    [["run", "job.yaml", "--param", "a"], /NAME=VALUE/],
    [["run", "job.yaml", "--config", "absent.yaml"], /no such file/],
  ])("refuses %j with exit 2 and no stack trace", async ([args, message]) => {
    const ran = await ebbtide(args, { files: { "job.yaml": steps("true") } });
    expect(ran).toMatchObject({ code: 2, stdout: "", stderr: expect.stringMatching(message) });
    expect(ran.stderr).not.toMatch(/^\s+at /m);
  });
});

describe.concurrent("a file as people save it", () => {
  const clean = "env:\n  WHO: світ\nsteps:\n  - run: |\n      echo $WHO \\\n        again\n";
  const windows = `\uFEFF${clean.replaceAll("\n", "\r\n")}`;

  test.for([
    ["Windows line ends and a BOM", windows],
    ["UTF-16", Buffer.from(windows, "utf16le")],
    [
      "anchors and merge keys",
      "x-base: &base\n  env: &env {WHO: світ}\n<<: *base\nsteps: [{env: *env, run: echo $WHO again}]",
    ],
    ["JSON with tabs", JSON.stringify({ env: { WHO: "світ" }, ...steps("echo $WHO again") }, null, "\t")],
  ])("runs the same with %s", async ([, content]) => {
    expect(await runJob(content)).toMatchObject({ code: 0, stdout: "світ again\n" });
  });

  test("is refused in an encoding that would have to be guessed", async () => {
    const ran = await runJob(Buffer.from("steps:\n  - run: echo café", "latin1"));
    expect(ran).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/job.yaml:2:18: .*save the file as UTF-8/),
    });
  });
});
