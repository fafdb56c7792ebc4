import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { allocationsOf, nomad, openBuilder, openRunner, readLog, specOf, start, until } from "./support.mjs";

describe.concurrent("an attempt", () => {
  test("keeps Nomad's own syntax as data, and secrets out of the job", async (context) => {
    const text = '${NOMAD_ALLOC_ID} ${node.unique.name} {{ env "HOME" }} {{ ${';
    const secret = `hush-hush ${text}\n\n`;
    const handle = await start(
      context,
      specOf(`printf '%s|' '${text}' "$TEXT" "$SECRET" >/dev/stderr`, {
        names: { job: text, run: text, task: text },
        env: {
          TEXT: { type: "text", value: text },
          SECRET: { type: "secret", value: secret, asFile: false },
        },
      }),
    );
    expect((await readLog(handle)).text).toBe(`${text}|${text}|${secret}|`);
    const job = JSON.stringify(await nomad("GET", `job/${handle.ref.job}`));
    const decoded = job.match(/[\w+/]{16,}/g).map((word) => Buffer.from(word, "base64").toString());
    expect([job, ...decoded].join()).not.toMatch(/hush-hush|aHVzaC1odXNo/);
  });

  test("cannot repeat a mark that it has found in the journal", async (context) => {
    const forge = String.raw`printf '\036%s' "$(head -c 36 "$NOMAD_TASK_DIR/journal")"`;
    const { text, marks } = await readLog(await start(context, specOf(forge)));
    expect([text.length, marks]).toEqual([37, ["stepStart", "stepEnd"]]);
  });

  test.for(["allocation/%/stop?reschedule=true", "client/allocation/%/restart"])(
    "is lost after %s, and the replacement runs nothing",
    async (path, context) => {
      const folder = await mkdtemp(join(tmpdir(), "ebbtide-nomad-"));
      context.onTestFinished(() => rm(folder, { recursive: true }));
      const handle = await start(context, specOf(`echo ran >>${folder}/runs; echo up; sleep 600`));
      await readLog(handle, "up");
      await nomad("POST", path.replace("%", (await allocationsOf(handle))[0].ID), {});
      expect((await handle.wait()).outcome).toEqual({ type: "lost", neverStarted: false });

      // An operator who runs a changed job again gets a new allocation, whatever its policies say.
      const Job = await nomad("GET", `job/${handle.ref.job}`);
      Job.TaskGroups[0].Tasks[0].Env = { AGAIN: "yes" };
      await nomad("POST", "jobs", { Job });
      await until(async () => {
        const allocations = await allocationsOf(handle);
        return allocations.some(
          ({ JobVersion, ClientStatus }) => JobVersion > 0 && ClientStatus === "failed",
        );
      });
      expect(await readFile(join(folder, "runs"), "utf8")).toBe("ran\n");
    },
  );

  test("leaves no process, file, job or variable once it is destroyed", async (context) => {
    const handle = await start(context, specOf('trap "" TERM; sleep 600 & echo "$! $PWD up"; wait'));
    const [pid, workspace] = (await readLog(handle, "up")).text.split(" ");
    await handle.destroy();
    await until(() => !existsSync(`/proc/${pid}/cwd`) && !existsSync(workspace));
    expect(await nomad("GET", `jobs?prefix=${handle.ref.job}`)).toEqual([]);
    expect(await nomad("GET", `vars?prefix=nomad/jobs/${handle.ref.job}`)).toEqual([]);
  });

  test.for([
    ["true", "exited"],
    ["false", "lost"],
  ])("that ran `%s` has %s once the node has deleted its files", async ([script, type], context) => {
    const handle = await start(context, specOf(script), { lingerSeconds: 1 });
    await until(async () => /complete|failed/.test((await allocationsOf(handle))[0].ClientStatus));
    expect((await handle.wait()).outcome.type).toBe("exited");
    await nomad("GET", `client/allocation/${(await allocationsOf(handle))[0].ID}/gc`);
    expect((await handle.wait()).outcome.type).toBe(type);
    expect(await readLog(handle)).toEqual({ text: "", marks: ["gap"] });
  });

  test.for([
    [25e6, ["stepStart", "stepEnd"]],
    [130e6, ["gap", "stepStart", "stepEnd"]],
  ])("that wrote %d bytes is read across Nomad's rotation", async ([size, expected], context) => {
    const handle = await start(context, specOf(`head -c ${size} /dev/zero`));
    await handle.wait();
    // Nomad deletes old files a moment after it has begun a new one.
    await setTimeout(1000);
    const { text, marks } = await readLog(handle);
    expect(marks).toEqual(expected);
    expect(text.length === size).toBe(!expected.includes("gap"));
  });

  test("says why it waits", async (context) => {
    const handle = await start(context, specOf("true", { resources: { memory: 2 ** 44 } }));
    expect(await handle.state()).toEqual({ phase: "waiting", reason: "no node can take it: memory" });
    await nomad("DELETE", `job/${handle.ref.job}?purge=true`);
    expect((await handle.wait()).outcome).toEqual({ type: "lost", neverStarted: true });
  });

  test("runs in the namespace that is configured", async (context) => {
    await nomad("POST", "namespace/batch", { Name: "batch" });
    const env = { KEY: { type: "secret", value: "key", asFile: false } };
    const handle = await start(context, specOf("echo $NOMAD_NAMESPACE $KEY", { env }), {
      namespace: "batch",
    });
    expect((await readLog(handle)).text).toBe("batch key\n");
  });

  test.for([
    [/runs no services/, { services: [{ name: "db", image: "db" }] }],
    [/under 45 KiB/, { env: { KEY: { type: "secret", value: "x".repeat(50_000), asFile: true } } }],
    [/cannot set the variable UID/, { env: { UID: { type: "text", value: "1" } } }],
    [/NUL byte/, { env: { KEY: { type: "text", value: "\0" } } }],
    [/nonexistent namespace/, {}, { namespace: "missing" }],
    [/nonexistent node pool/, {}, { nodePool: "missing" }],
  ])("is rejected and leaves nothing behind: %s", async ([message, more, options]) => {
    const runner = openRunner(undefined, options);
    await expect(runner.create(specOf("true", more))).rejects.toMatchObject({
      kind: "rejected",
      message: expect.stringMatching(message),
    });
    expect(await runner.list()).toEqual([]);
  });

  test("is refused beforehand for what raw_exec cannot give", async () => {
    const task = { image: "busybox", resources: ["cpu", "gpu", "cpuLimit"], clusterSecrets: [] };
    expect((await openBuilder().check(task)).map(({ path }) => path.join("."))).toEqual([
      "resources.gpu",
      "resources.limits.cpu",
      "image",
    ]);
  });
});

test("a drain loses the running attempt, and a queued one begins when the node is back", async (context) => {
  const [{ ID }] = await nomad("GET", "nodes");
  const running = await start(context, specOf("echo up; sleep 600"));
  await readLog(running, "up");
  const reopen = () => nomad("POST", `node/${ID}/drain`, { DrainSpec: null, MarkEligible: true });
  context.onTestFinished(reopen);
  await nomad("POST", `node/${ID}/drain`, { DrainSpec: { Deadline: -1 } });
  expect((await running.wait()).outcome).toEqual({ type: "lost", neverStarted: false });

  const queued = await start(context, specOf("echo ran"));
  expect((await queued.state()).phase).toBe("waiting");
  expect((await openRunner().diagnose()).map(({ level }) => level)).toEqual(["ok", "warning"]);
  await reopen();
  expect((await readLog(queued)).text).toBe("ran\n");
});
