import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { connect } from "node:net";
import { join } from "node:path";
import { rootCertificates } from "node:tls";
import { describe, expect, test } from "vitest";
import { ebbtide, eventually, ROOT, runJob, steps } from "../support/cli.ts";
import { IMAGE, KUBECONFIG, kubectl, namespace, onLab, readKubeconfig } from "../support/cluster.ts";
import { publishImage } from "../support/images.ts";
import { tcpProxy } from "../support/tcp-proxy.ts";

const { cluster, user, ca } = readKubeconfig();
const job = { image: IMAGE, environment: "kubernetes", ...steps("echo ran") };
const RAN = { code: 0, stdout: "ran\n" };

async function account(ns, ...roles) {
  await ns.kubectl(["apply", ...roles.flatMap((role) => ["-f", join(ROOT, "deploy", role)])]);
  return (await ns.kubectl(["create", "token", "ebbtide"])).trim();
}

function kubeconfig(ns, settings, clusterSettings) {
  return {
    "current-context": "here",
    contexts: [{ name: "here", context: { cluster: "c", user: "u", namespace: ns.name } }],
    clusters: [{ name: "c", cluster: { ...cluster, ...clusterSettings } }],
    users: [{ name: "u", user: settings }],
  };
}

const doctor = (environment, env) =>
  ebbtide(["doctor"], {
    files: { "ebbtide.yaml": { environments: { prod: { type: "kubernetes", ...environment } } } },
    env,
  });

describe.concurrent("ways to connect", () => {
  test("by address, token and CA, with the least Role", async () => {
    const ns = await namespace();
    const options = {
      environment: { server: cluster.server, token: { secret: "TOKEN" }, ca },
      env: { TOKEN: await account(ns, "role.yaml"), KUBECONFIG: "", KEY: "k" },
    };
    expect(await ns.run(steps("echo ran"), options)).toMatchObject(RAN);
    const cancelled = ns.launch(steps("echo up; sleep 600"), options);
    await cancelled.sees(/^up/);
    cancelled.child.kill("SIGINT");
    expect((await cancelled.done).code).toBe(130);

    const withSecret = { env: { KEY: { secret: "KEY" } }, ...steps("echo ran") };
    expect(await ns.run(withSecret, options)).toMatchObject({
      code: 125,
      stderr: expect.stringMatching(/cannot create resource "secrets"/),
    });
    expect(await ns.list("pods")).toEqual([]);
    await account(ns, "role-extras.yaml");
    await eventually(async () => expect(await ns.run(withSecret, options)).toMatchObject(RAN));
  });

  test("not to a server whose certificate is of another authority", async () => {
    const ns = await namespace();
    const ran = await ns.run(steps("true"), {
      environment: { server: cluster.server, ca: rootCertificates[0] },
      env: { NODE_TLS_REJECT_UNAUTHORIZED: "0" },
    });
    expect(ran).toMatchObject({ code: 125, stderr: expect.stringMatching(/TLS with .* failed/) });
  });

  test("by several kubeconfig files with relative paths, in the current context's namespace", async () => {
    const ns = await namespace();
    const { users, ...rest } = kubeconfig(ns, { "client-certificate": "me.crt", "client-key": "me.key" });
    const files = {
      first: rest,
      "keys/second": { users },
      "keys/me.crt": atob(user["client-certificate-data"]),
      "keys/me.key": atob(user["client-key-data"]),
    };
    expect(await runJob(job, { files, env: { KUBECONFIG: "first:absent:keys/second" } })).toMatchObject(RAN);
    expect(await ns.list("events")).not.toEqual([]);
  });

  test("through the kubeconfig's proxy", async ({ onTestFinished }) => {
    const ns = await namespace();
    const asked = [];
    const proxy = createServer().on("connect", (request, near) => {
      asked.push(request.url);
      const far = connect(Number(new URL(cluster.server).port), "127.0.0.1", () =>
        near.write("HTTP/1.1 200 OK\r\n\r\n"),
      );
      near
        .on("error", () => {})
        .pipe(far.on("error", () => {}))
        .pipe(near);
    });
    await once(proxy.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => proxy.close());
    const through = {
      server: "https://localhost:1",
      "tls-server-name": "kubernetes.default.svc",
      "proxy-url": `http://127.0.0.1:${proxy.address().port}`,
    };
    expect(
      await runJob(job, { files: { config: kubeconfig(ns, user, through) }, env: { KUBECONFIG: "config" } }),
    ).toMatchObject(RAN);
    expect(new Set(asked)).toEqual(new Set(["localhost:1"]));
  });

  test.for([
    ["a token file", { tokenFile: "token" }],
    ["an exec plugin", { exec: { apiVersion: "client.authentication.k8s.io/v1", command: "./plugin.sh" } }],
  ])("with %s, which is asked again after a 401", async ([, settings]) => {
    const ns = await namespace();
    const plugin = `#!/bin/sh\necho >>calls; printf '{"status": {"token": "%s"}}' "$(cat token)"`;
    const files = {
      config: kubeconfig(ns, settings),
      token: await account(ns, "role.yaml"),
      "plugin.sh": plugin,
      calls: "",
    };
    const run = ns.launch(steps("echo up; until [ -e /tmp/go ]; do sleep 0.2; done; echo ran"), {
      files,
      env: { KUBECONFIG: "config" },
    });
    await run.sees(/^up/);
    expect(readFileSync(join(run.cwd, "calls")).length).toBe(settings.exec ? 1 : 0);
    await ns.kubectl(["delete", "serviceaccount", "ebbtide"]);
    writeFileSync(join(run.cwd, "token"), await account(ns, "role.yaml"));
    const withOldToken = [
      "--kubeconfig=/dev/null",
      `--server=${cluster.server}`,
      "--insecure-skip-tls-verify",
      `--token=${files.token}`,
    ];
    await eventually(() =>
      expect(kubectl([...withOldToken, "get", "--raw=/api"])).rejects.toThrow(/logged in|Unauthorized/),
    );
    await ns.kubectl(["exec", (await ns.pod()).metadata.name, "--", "touch", "/tmp/go"]).catch(() => {});
    expect(await run.done).toMatchObject({ code: 0, stdout: "up\nran\n" });
    expect(await ns.list("pods")).toEqual([]);
  });

  test.runIf(onLab)("from inside the cluster", async () => {
    const ns = await namespace();
    await account(ns, "role.yaml");
    const files = { "app/package.json": '{"type": "module"}', "app/job.yaml": job, "tmp/.keep": "" };
    const image = await publishImage("ebbtide", {
      programs: { node: process.execPath },
      files,
      folders: { app: join(ROOT, "dist") },
    });
    const kubernetes = { serviceAccount: "ebbtide", mountServiceAccountToken: true };
    const ran = await ns.run(
      { image, platform: { kubernetes }, command: ["/bin/node", "/app/ebbtide.js", "run", "/app/job.yaml"] },
      { environment: { allow: { serviceAccounts: true } } },
    );
    expect(ran).toMatchObject({ code: 0, stdout: expect.stringMatching(/^ran$/m) });
  });

  test("to the first of several clusters that answers and has room", async (context) => {
    const [full, free, proxy] = [await namespace(), await namespace(), await tcpProxy(context)];
    await full.kubectl(["create", "quota", "none", "--hard=pods=0"]);
    proxy.down();
    const environments = {
      down: { type: "kubernetes", ...proxy.through.environment },
      full: { type: "kubernetes", kubeconfig: KUBECONFIG, namespace: full.name },
      free: { type: "kubernetes", kubeconfig: KUBECONFIG, namespace: free.name },
    };
    const files = { "ebbtide.yaml": { environments }, ...proxy.through.files };
    const ran = await runJob({ ...job, environment: ["down", "full", "free"] }, { files, args: ["--json"] });
    expect(JSON.parse(ran.stdout)).toMatchObject({
      status: "succeeded",
      tasks: [{ attempts: [{ environment: "free" }] }],
    });
    expect(await runJob(job, { files, args: ["-e", "down"] })).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("cannot reach https://127.0.0.1"),
    });
  });
});

describe.concurrent("doctor", () => {
  test("passes the least Role, and names each right that is missing", async () => {
    const ns = await namespace();
    const environment = {
      server: cluster.server,
      ca,
      token: await account(ns, "role.yaml"),
      namespace: ns.name,
    };
    await eventually(async () =>
      expect(await doctor(environment)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/warning +missing right: create secrets/),
      }),
    );
    const rules = [{ apiGroups: [""], resources: ["pods"], verbs: ["create", "get", "list", "delete"] }];
    await ns.kubectl(["patch", "role", "ebbtide", "--type=merge", "-p", JSON.stringify({ rules })]);
    const { code, stdout } = await doctor(environment);
    expect(stdout.match(/(?<=error +missing right: )\w+ \S+/g)).toEqual([
      "watch pods",
      "patch pods",
      "get pods/log",
    ]);
    expect(code).toBe(1);
  });

  test("names a cluster that is out of reach, a wrong token and a missing namespace", async (context) => {
    const proxy = await tcpProxy(context);
    proxy.down();
    const { server } = proxy.through.files.kubeconfig.clusters[0].cluster;
    expect(await doctor({ server, ca })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining(`cannot reach ${new URL(server).origin}`),
    });
    expect(await doctor({ server: cluster.server, ca, token: "wrong" })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("did not accept the credentials"),
    });
    expect(await doctor({ kubeconfig: KUBECONFIG, namespace: "absent" })).toMatchObject({
      code: 1,
      stdout: expect.stringContaining('"absent" not found'),
    });
  });
});
