import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { eventually, folder, steps } from "../support/cli.ts";
import { FAKE, gate, ownServer, startServer } from "../support/server.ts";

const config = { environments: { fake: { type: FAKE } } };
const server = await startServer({ config });
afterAll(() => server.stop());

const builderLog = () => readFileSync(join(server.cwd, "builder.log"), "utf8").split("\n");
const changes = ({ stdout }) =>
  JSON.parse(stdout).items.map(({ name, change, version }) => `${name} ${change} ${version}`);

describe.concurrent("jobs", () => {
  test("apply is idempotent, and has a dry run and pruning", async (context) => {
    const own = await ownServer(context);
    const jobs = folder({
      "a.yaml": steps("true"),
      "deep/b.yml": steps("true"),
      ".hidden/c.yaml": "x",
      "notes.md": "x",
    });
    const apply = async (...flags) => changes(await own.cli(["apply", jobs, "--json", ...flags]));
    expect(await apply("--dry-run")).toEqual(["a created 1", "b created 1"]);
    expect((await own.ok("GET jobs")).items).toEqual([]);
    await apply();
    writeFileSync(join(jobs, "a.yaml"), "\uFEFF# saved on Windows\r\nsteps:\r\n  - run: 'true'\r\n");
    expect(await apply()).toEqual(["a unchanged 1", "b unchanged 1"]);
    expect((await own.ok("GET jobs/a/versions/1")).source).toContain("# saved on Windows");

    writeFileSync(join(jobs, "a.yaml"), "steps: [{run: 'false'}]");
    rmSync(join(jobs, "deep"), { recursive: true });
    expect(await apply("--prune", "--dry-run")).toEqual(["a updated 2", "b deleted null"]);
    expect(await apply("--prune")).toEqual(["a updated 2", "b deleted null"]);
    expect((await own.cli(["jobs"])).stdout).toMatch(/^JOB +STATE.*\na +active +local[ -]+\n$/);
    expect(await own.cli(["apply", folder(), "--prune"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("there is no .yaml"),
    });
  });

  test.for([
    [{ environment: "fake", image: "refused" }, /z.yaml:2:8: image: not this image/],
    [{ triggers: [{ cron: "0 0 30 2 *" }] }, /z.yaml:2:11: triggers\[0\].cron: .*never comes/],
    [{ name: "sound" }, /also defines "sound"/],
    [{ environment: "fak" }, /did you mean "fake"/],
    [
      { triggers: [{ after: { job: "sound" } }] },
      /start each other for ever: (sound > z > sound|z > sound > z)/,
    ],
  ])("one bad file keeps the others out too: %j", async ([fault, message]) => {
    const jobs = folder({
      "sound.yaml": { triggers: [{ after: { job: "z" } }], ...steps("true") },
      "z.yaml": { ...fault, ...steps("true") },
    });
    expect(await server.cli(["apply", jobs])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(message),
    });
    expect((await server.ask("GET jobs/sound")).status).toBe(404);
  });

  test("a run keeps its definition, and so does a rerun unless it asks for the latest", async () => {
    const { wait, open } = gate();
    await server.put("versioned", steps(wait, "echo one $EBBTIDE_SCHEDULED_AT"));
    const [first, queued] = [await server.startRun("versioned"), await server.startRun("versioned")];
    await server.put("versioned", steps("echo two $EBBTIDE_SCHEDULED_AT"));
    open();
    expect(await server.reaches(queued, "succeeded")).toMatchObject({ version: 1 });
    const log = await server.log(first);
    expect(await server.cli(["rerun", first, "--wait"])).toMatchObject({ code: 0, stdout: log });
    expect(await server.cli(["rerun", first, "--latest", "--wait"])).toMatchObject({
      stdout: log.replace("one", "two"),
    });
  });

  test("deleting a busy job needs --force, which cancels its runs; its history stays", async () => {
    await server.put("doomed", steps(`echo up; ${gate().wait}`));
    const ids = [await server.startRun("doomed"), await server.startRun("doomed")];
    await server.logs(ids[0], "up");
    expect(await server.cli(["delete", "doomed"])).toMatchObject({
      code: 2,
      stderr: expect.stringMatching(/2 runs.*--force/),
    });
    expect((await server.cli(["delete", "doomed", "--force"])).code).toBe(0);
    for (const id of ids) await server.reaches(id, "cancelled", /deleted by admin/);
    expect((await server.ask("POST jobs/doomed/runs")).status).toBe(404);
    expect(await server.log(ids[0])).toContain("up\n");
    expect(await server.put("doomed", steps("true"))).toMatchObject({ change: "created", version: 2 });
  });

  test("a job ends after its runs, and its schedule and template go", async () => {
    const job = {
      environment: "fake",
      image: "v1",
      triggers: [{ every: "1s" }],
      end: { runs: 2 },
      ...steps("true"),
    };
    await server.put("twice", job);
    await eventually(() => expect(builderLog()).toContain("remove twice v1"));
    expect(await server.ok("GET jobs/twice")).toMatchObject({
      state: "ended",
      reason: "it has had its 2 runs",
      nextAt: null,
    });
    expect((await server.runs("twice")).map(({ status }) => status)).toEqual(["succeeded", "succeeded"]);
    expect(await server.ask("POST jobs/twice/runs")).toMatchObject({ status: 409 });
    expect(await server.put("twice", job)).toMatchObject({ change: "unchanged" });
    await server.put("twice", { ...job, end: { runs: 3 } });
    await eventually(async () => expect(await server.runs("twice")).toHaveLength(3));
  });

  test("a template is prepared once, not by a dry run, and removed when no version needs it", async () => {
    const job = (image, more) => ({ environment: "fake", image, ...more, ...steps("true") });
    const calls = () => builderLog().filter((line) => line.includes(" shaped "));
    await server.ok("PUT jobs/shaped?dryRun", job("v0"));
    await server.put("shaped", job("v1"));
    await server.put("shaped", job("v1"));
    await server.finish("shaped");
    await server.put("shaped", job("v1", { retries: 1 }));
    await server.put("shaped", job("v2"));
    await eventually(() => expect(calls()).toContain("remove shaped v1"));
    expect(calls().slice(0, 3)).toEqual(["prepare shaped v1", "prepare shaped v1", "prepare shaped v2"]);
    expect(calls()).not.toContain("remove shaped v2");
  });

  test("any name stays itself, in a path, a query and a table", async () => {
    const name = "Звіт 100%/a b?&'\"";
    await server.put(name, steps('echo "$EBBTIDE_JOB"'));
    expect(await server.cli(["start", name, "--wait"])).toMatchObject({ code: 0, stdout: `${name}\n` });
    expect((await server.cli(["runs", "--job", name])).stdout).toContain(`  ${name}  succeeded`);
  });

  test("usage has a series for each run, percentiles for the job, and a hint", async () => {
    await server.put("greedy", {
      environment: "fake",
      overlap: "allow",
      resources: { memory: "4Gi" },
      ...steps("true"),
    });
    const [{ id }] = await Promise.all([1, 2, 3].map(() => server.finish("greedy")));
    expect((await server.ok(`GET runs/${id}/usage`)).items).toMatchObject([
      { attempt: 1, series: { source: "fake", samples: [{ cores: 0.5 }] } },
    ]);
    const { stdout } = await server.cli(["jobs", "greedy"]);
    expect(stdout).toMatch(/peak memory +3 +976.6 KiB/);
    expect(stdout).toContain(
      "hint: it requests 4 GiB of memory, and its highest peak is 976.6 KiB; try memory: 64Mi",
    );
  });
});
