import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { folder, numbers, ROOT, steps } from "../support/cli.ts";
import { IMAGE, KUBECONFIG, namespace, onLab, readKubeconfig } from "../support/cluster.ts";
import { publishImage } from "../support/images.ts";
import { handOnOddFiles, linesOf, ODD_FILES } from "../support/odd-files.ts";
import { ownServer } from "../support/server.ts";

const KEEPS = { artifacts: "a", ...steps("echo ran") };

describe.concurrent("files and services on a cluster", () => {
  test("a container that exits as soon as its artifacts are kept has lost no output", async () => {
    const ran = await (await namespace()).run({ artifacts: "a", ...steps("touch a; seq 100000") });
    expect([ran.code, ran.stdout === numbers(100_000)]).toEqual([0, true]);
    expect(ran.stderr).not.toContain("gap");
  });

  test("hands files on between Pods of a restricted namespace", async () => {
    const ns = await namespace({ "pod-security.kubernetes.io/enforce": "restricted" });
    const read = { ...handOnOddFiles.read, checkout: { repo: "." } };
    read.steps = [{ run: "wc -c < big" }, ...read.steps];
    const ran = await ns.run(
      { tasks: { ...handOnOddFiles, read } },
      { environment: { podSecurity: "restricted" }, args: ["--checkout", folder({ big: randomBytes(3e6) })] },
    );
    expect(ran).toMatchObject({ code: 0, stdout: linesOf("read", `3000000\n${ODD_FILES}`) });
  });

  test.runIf(onLab)("says before any step that the image has no tar", async () => {
    const image = await publishImage("without-tar", {
      programs: { sh: "/bin/dash" },
      applets: ["sleep", "mkdir", "cat"],
    });
    const stderr = expect.stringContaining("the image has no tar");
    expect(await (await namespace()).run({ ...KEEPS, image })).toMatchObject({
      code: 125,
      stdout: "",
      stderr,
    });
  });

  test("says before any step that the right to exec is missing", async () => {
    const [ns, { cluster, ca }] = [await namespace(), readKubeconfig()];
    await ns.kubectl(["apply", "-f", join(ROOT, "deploy/role.yaml")]);
    const TOKEN = (await ns.kubectl(["create", "token", "ebbtide"])).trim();
    const environment = { server: cluster.server, token: { secret: "TOKEN" }, ca };
    const ran = await ns.run(KEEPS, { environment, env: { TOKEN, KUBECONFIG: "" } });
    const stderr = expect.stringMatching(/pods\/exec are missing.*role-extras.yaml/);
    expect(ran).toMatchObject({ code: 125, stdout: "", stderr });
    await ns.isEmptied();
  });

  test("keeps a service's own log, masked, through a restart", async (context) => {
    const ns = await namespace();
    const config = { environments: { kubernetes: { namespace: ns.name } } };
    const server = await ownServer(context, { config, env: { KUBECONFIG } });
    await server.ok("PUT secrets/KEY", { value: "a-secret-value", jobs: ["*"] });
    const serve =
      'trap exit TERM; echo "key $KEY"; echo page > /tmp/index.html; httpd -p 8080 -h /tmp; sleep 600 & wait';
    await server.put("job", {
      environment: "kubernetes",
      image: IMAGE,
      services: {
        "my-web": { image: IMAGE, env: { KEY: { secret: "KEY" } }, command: ["sh", "-c", serve], port: 8080 },
      },
      artifacts: "index.html",
      ...steps("wget -q http://my-web:8080/index.html; cat index.html; sleep 1"),
    });
    const id = await server.startRun("job");
    await server.logs(id, "page");
    await server.restart("SIGKILL");
    const { tasks } = await server.reaches(id, "succeeded");
    expect(tasks[0].attempts).toMatchObject([{ artifacts: { entries: 1, bytes: 5 } }]);
    expect([await server.log(id), await server.log(id, "?service=my-web")]).toEqual(["page\n", "key ***\n"]);
    expect((await server.ok("GET logs/search?text=key")).items).toMatchObject([
      { run: id, service: "my-web" },
    ]);
  });
});
