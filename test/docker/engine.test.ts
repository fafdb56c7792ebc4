// What only a container engine can get wrong.
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, test } from "vitest";
import { finish, readUntil, Trial } from "../../src/plugins/conformance/env-runner/trial.ts";
import plugins from "../../src/plugins/docker/index.ts";
import { ebbtide, eventually, folder, runJob, steps } from "../support/cli.ts";
import { containersOf, engine, HOST, IMAGE, REGISTRY, uniqueName } from "../support/docker.ts";
import { handOnOddFiles, linesOf, ODD_FILES } from "../support/odd-files.ts";
import { ownServer } from "../support/server.ts";

const [, runner] = plugins;
const env = { DOCKER_HOST: HOST };

function newTrial({ onTestFinished }, options = {}, template = {}) {
  const open = (installation) =>
    runner.create(runner.options.parse({ host: HOST, ...options }), { installation, baseDirectory: "." });
  const trial = new Trial({ open, template, image: IMAGE });
  onTestFinished(() => trial.close());
  return trial;
}

/** Stands before the engine. A request goes on once `before` has resolved. */
async function relay({ onTestFinished }, before = async () => {}) {
  const sockets = new Set();
  const server = createServer({ allowHalfOpen: true }, async (client) => {
    sockets.add(client.on("error", () => {}));
    await new Promise((resolve) => client.once("readable", resolve));
    const head = client.read() ?? Buffer.of();
    await before(head.toString());
    const upstream = connect(HOST.replace("unix://", "")).on("error", () => client.destroy());
    upstream.write(head);
    client
      .on("close", () => upstream.destroy())
      .pipe(upstream)
      .pipe(client);
  });
  const path = join(folder(), "s");
  await once(server.listen(path), "listening");
  onTestFinished(() => server.close());
  return { host: `unix://${path}`, cut: () => sockets.forEach((socket) => socket.destroy()) };
}

describe.concurrent("the runner", () => {
  test("does not run an attempt again for a start that arrives after its end", async ({
    expect,
    onTestFinished,
  }) => {
    let release;
    const { host } = await relay({ onTestFinished }, async (head) => {
      if (/^POST \S+\/start /.test(head) && !release) await new Promise((resolve) => (release = resolve));
    });
    const trial = newTrial({ onTestFinished }, { host });
    const frozen = await trial.create([], { work: { command: ["echo", "ran"] } });
    const late = frozen.start();
    await eventually(() => expect(release).toBeDefined());
    const successor = await (await trial.runner()).attach(frozen.ref);
    await successor.start();
    await successor.wait();
    release();
    await late;
    expect((await finish(await trial.restart(successor))).text).toBe("ran\n");
  });

  test("rides out lost connections, samples usage, and calls a killed container lost", async ({
    expect,
    onTestFinished,
  }) => {
    const { host, cut } = await relay({ onTestFinished });
    const [trial, job] = [newTrial({ onTestFinished }, { host }), uniqueName()];
    const handle = await trial.start(["echo same; sleep 1; echo same; sleep 600"], {
      names: { job, run: "r", task: "t" },
    });
    const whole = finish(handle);
    await readUntil(handle, "same");
    cut();
    await readUntil(handle, "same\nsame");
    await eventually(async () =>
      expect((await handle.metrics()).series?.samples[0].memoryBytes).toBeGreaterThan(10_000),
    );
    await engine.ask("POST", `/containers/${(await containersOf(job))[0].Id}/kill`);
    const { text, outcome, marks } = await whole;
    expect([text, outcome, marks.at(-1).type]).toEqual([
      "same\nsame\n",
      { type: "lost", neverStarted: false },
      "gap",
    ]);
  });

  test("marks the gap where the output outgrew maxOutput unread", async ({ expect, onTestFinished }) => {
    const trial = newTrial({ onTestFinished }, { maxOutput: "1M" });
    const handle = await trial.start(["yes $(printf %0999d 0) | head -n 1500 || :; echo end"], {
      holds: { before: 60_000 },
    });
    const { cursor } = await readUntil(handle, "");
    await handle.release("before");
    await handle.wait();
    const { text, marks } = await finish(handle, cursor);
    expect(marks).toContainEqual({ type: "gap", reason: expect.stringContaining("maxOutput") });
    expect(text.slice(-5)).toBe("\nend\n");
  });

  test("keeps the newline of lines that end around the engine's own pieces", async ({
    expect,
    onTestFinished,
  }) => {
    const lengths = [16_383, 16_384, 16_385, 32_767, 32_768];
    const { text } = await newTrial({ onTestFinished }).run([`printf '%${lengths.join("s\\n%")}s\\n'`]);
    expect(text.split("\n").map(({ length }) => length)).toEqual([...lengths, 0]);
  });

  test("leaves nothing behind when the engine refuses a part", async ({ expect, onTestFinished }) => {
    const trial = newTrial({ onTestFinished });
    const more = { services: [{ name: "db", image: IMAGE, command: ["true"] }], resources: { memory: 1e6 } };
    await expect(trial.create(["true"], more)).rejects.toMatchObject({
      kind: "rejected",
      message: expect.stringMatching(/memory/i),
    });
    expect(await (await trial.runner()).list()).toEqual([]);
  });

  test("names a program that is missing", async ({ expect, onTestFinished }) => {
    const { outcome, message } = await newTrial({ onTestFinished }).run([], {
      work: { command: ["/no/such"] },
    });
    expect([outcome.type, message]).toEqual(["startFailed", expect.stringContaining("/no/such")]);
  });
});

describe.concurrent("the commands", () => {
  test("run pulls with a saved login, as any user and within limits, and leaves nothing", async ({
    expect,
  }) => {
    const job = {
      name: uniqueName(),
      environment: "docker",
      image: `${REGISTRY}/shell:1`,
      resources: { memory: "32Mi", limits: { cpu: "500m" } },
      platform: { docker: { user: "1234", pull: "always" } },
      ...steps("id -u >file; cat file /sys/fs/cgroup/cpu/cpu.cfs_quota_us", "tail /dev/zero"),
    };
    const login = (password) => ({
      ".docker/config.json": JSON.stringify({ auths: { [REGISTRY]: { auth: btoa(`lab:${password}`) } } }),
    });
    const [ran, refused] = await Promise.all([
      runJob(job, { env, files: login("lab") }),
      runJob(job, { env, files: login("wrong") }),
    ]);
    expect([ran.code, ran.stdout]).toEqual([137, expect.stringMatching(/^1234\n50000\n/)]);
    expect(ran.stderr).toMatch(/out of memory: the limit is 32 ?Mi/);
    expect([refused.code, refused.stderr]).toEqual([
      125,
      expect.stringMatching(/could not be pulled.*(unauthorized|authentication)/),
    ]);
    expect(await containersOf(job.name)).toEqual([]);
  });

  test("doctor tells an engine that answers from one that is not there", async ({ expect }) => {
    const environments = { docker: {}, away: { type: "docker", host: `unix://${folder()}/none` } };
    const { code, stdout } = await ebbtide(["doctor"], { env, files: { "ebbtide.yaml": { environments } } });
    expect([code, stdout]).toEqual([
      1,
      expect.stringMatching(/docker\n +ok +\w+ \S+ answers[^]*away\n +error +cannot reach.*DOCKER_HOST/),
    ]);
  });

  test("hands files on, and shows a service's last words when a task fails", async ({ expect }) => {
    const command = ["sh", "-c", "echo no tables; exec httpd -f -p 80"];
    const last = { needs: "read", services: { db: { image: IMAGE, command, port: 80 } }, ...steps("exit 4") };
    const ran = await runJob(
      { environment: "docker", image: IMAGE, tasks: { ...handOnOddFiles, last } },
      { env },
    );
    const stderr = expect.stringContaining("[last] service db: no tables");
    expect(ran).toMatchObject({ code: 4, stdout: linesOf("read", ODD_FILES), stderr });
  });

  test("a server that is killed attaches again", async ({ expect, onTestFinished }) => {
    const registries = { [REGISTRY]: { user: "lab", password: { secret: "PASSWORD" } } };
    const config = { environments: { docker: { host: HOST, registries, defaults: { pull: "always" } } } };
    const [server, job] = [
      await ownServer({ onTestFinished }, { config, env: { PASSWORD: "lab" } }),
      uniqueName(),
    ];
    await server.put(job, {
      environment: "docker",
      image: `${REGISTRY}/shell:1`,
      ...steps("echo one; sleep 2; echo two"),
    });
    const id = await server.startRun(job);
    await server.logs(id, "one");
    await server.restart("SIGKILL");
    const { tasks } = await server.reaches(id, "succeeded");
    expect(await server.log(id)).toBe("one\ntwo\n");
    expect(tasks[0].attempts).toMatchObject([
      { usage: { cpuSeconds: expect.any(Number), peakIsSampled: false } },
    ]);
    await eventually(async () => expect(await containersOf(job)).toEqual([]));
  });
});
