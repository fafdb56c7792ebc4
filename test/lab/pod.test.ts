import { describe, expect, test } from "vitest";
import { whileMutating } from "../support/admission.ts";
import { steps } from "../support/cli.ts";
import { IMAGE, namespace, onLab } from "../support/cluster.ts";
import { publishImage } from "../support/images.ts";

describe.concurrent("what a job's Pod is like", () => {
  test("prints only the steps' output, exits with their code, reports usage and leaves nothing", async () => {
    const ns = await namespace();
    const busy = "x=$(head -c 30000000 /dev/zero | tr '\\0' x); echo ${#x}; exit 3";
    const plain = await ns.run(steps("echo one", "echo two >&2; exit 3"));
    expect(plain).toMatchObject({ code: 3, stdout: "one\ntwo\n" });
    const { usage, node } = JSON.parse((await ns.run(steps(busy), { args: ["--json"] })).stdout).tasks[0]
      .attempts[0];
    expect(node).toEqual(expect.any(String));
    expect(usage.cpuSeconds).toBeGreaterThan(0.05);
    expect(usage.cpuSeconds).toBeLessThan(20);
    expect(usage.peakMemoryBytes).toBeGreaterThan(30e6);
    expect(usage.peakMemoryBytes).toBeLessThan(300e6);
    expect(await ns.list("pods")).toEqual([]);
  });

  test("is one container with no token, marked against eviction, under a name of any kind", async () => {
    const ns = await namespace();
    const name = `Нічний звіт / ${"very long ".repeat(30)}end`;
    const run = ns.launch({
      name,
      resources: { cpu: "50m", memory: "64Mi" },
      ...steps("ls /var/run/secrets || echo none; sleep 600"),
    });
    await run.sees(/none/);
    const { metadata, spec } = await ns.pod();
    expect(metadata.annotations).toMatchObject({
      "ebbtide/job": name,
      "cluster-autoscaler.kubernetes.io/safe-to-evict": "false",
      "karpenter.sh/do-not-disrupt": "true",
    });
    expect(spec.initContainers).toBeUndefined();
    expect(spec.containers).toMatchObject([
      { resources: { requests: { cpu: "50m", memory: "64Mi" }, limits: { memory: "64Mi" } } },
    ]);
    run.child.kill("SIGINT");
    expect((await run.done).stderr).toContain(name);
  });

  test("keeps secrets out of the spec and the log, in one Secret that goes with the Pod", async () => {
    const ns = await namespace();
    await ns.kubectl(["create", "secret", "generic", "shared", "--from-literal=key=from-the-cluster"]);
    const env = {
      A: { secret: "TOKEN" },
      B: { secret: "TOKEN", as: "file" },
      C: { clusterSecret: "shared", key: "key" },
      D: { clusterSecret: "shared", key: "key", as: "file" },
    };
    const run = ns.launch(
      { env, ...steps('echo "$A $(cat $B) ${#A} $C $(cat $D)"; sleep 600') },
      { env: { TOKEN: "s3cr$(et)-value" }, environment: { allow: { secrets: ["shared"] } } },
    );
    await run.sees(/from-the-cluster\n/);
    expect(run.seen.stdout).toBe("*** *** 15 from-the-cluster from-the-cluster\n");
    const pod = await ns.pod();
    expect(JSON.stringify(pod)).not.toMatch(/s3cr|czNjc/);
    const own = (await ns.list("secrets")).filter(({ metadata }) => metadata.name !== "shared");
    expect(own).toMatchObject([
      { immutable: true, metadata: { ownerReferences: [{ uid: pod.metadata.uid }] } },
    ]);
    run.child.kill("SIGINT");
    await run.done;
    await ns.kubectl(["delete", "secret", "shared"]);
    await ns.isEmptied("secrets");
  });

  test("masks a secret that is printed in two parts, or is JSON on several lines", async () => {
    const ns = await namespace();
    const env = { KEY: { secret: "KEY" }, JSON: { secret: "JSON" } };
    const ran = await ns.run(
      {
        env,
        ...steps('printf "%16380s%s\\n" "" "$KEY" | tr " " .; echo "$JSON" | sed "s/^/> /"; echo "{ }"'),
      },
      { env: { KEY: "abcdefghijkl", JSON: '{\n  "password": "hunter2!"\n}' } },
    );
    expect(ran.stdout).toBe(`${".".repeat(16380)}***\n> {\n>   ***\n> }\n{ }\n`);
  });

  test("gives values as they were typed", async () => {
    const ns = await namespace();
    const job = `image: ${IMAGE}\nparams: {v: {default: 3.10}}\nenv: {A: 3.10, B: 010, C: no, D: 1e3, E: "\${{ params.v }}"}\nsteps: [{run: echo $A $B $C $D $E}]`;
    expect((await ns.run(job)).stdout).toBe("3.10 010 no 1e3 3.10\n");
  });

  test("runs a script of the largest size, even if it is all dollars", async () => {
    const ns = await namespace();
    const ran = await ns.run(steps(`wc -c <<'END'\n${"$".repeat(520_000)}\nEND`));
    expect(ran).toMatchObject({ code: 0, stdout: "520001\n" });
  });

  test("takes the environment's defaults, and what the job may add", async () => {
    const ns = await namespace();
    await ns.kubectl(["create", "configmap", "settings", "--from-literal=colour=teal"]);
    await ns.kubectl(["create", "serviceaccount", "deployer"]);
    const term = { matchExpressions: [{ key: "kubernetes.io/os", operator: "In", values: ["linux"] }] };
    const kubernetes = {
      serviceAccount: "deployer",
      mountServiceAccountToken: true,
      tolerations: [{ key: "own", operator: "Exists" }],
      affinity: {
        nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [term] } },
      },
      volumes: [
        { mountPath: "/settings", configMap: { name: "settings" } },
        { mountPath: "/dev/shm", emptyDir: { medium: "Memory" } },
      ],
    };
    const environment = {
      defaults: {
        image: IMAGE,
        nodeSelector: { "kubernetes.io/os": "linux" },
        tolerations: [{ key: "team", value: 7 }],
        resources: { cpu: "10m" },
      },
      allow: { serviceAccounts: ["deployer"] },
    };
    const script =
      "cat /settings/colour /var/run/secrets/kubernetes.io/serviceaccount/namespace; echo .; sleep 600";
    const run = ns.launch({ image: undefined, platform: { kubernetes }, ...steps(script) }, { environment });
    await run.sees(new RegExp(`teal${ns.name}`));
    const { spec } = await ns.pod();
    expect(spec).toMatchObject({
      serviceAccountName: "deployer",
      affinity: kubernetes.affinity,
      nodeSelector: environment.defaults.nodeSelector,
    });
    expect(spec.tolerations.slice(0, 2)).toEqual([{ key: "team", value: "7" }, ...kubernetes.tolerations]);
    expect(spec.containers[0].resources.requests).toEqual({ cpu: "10m" });
    run.child.kill("SIGINT");
    await run.done;
  });

  test("runs under the restricted Pod Security level with one setting", async () => {
    const ns = await namespace({ "pod-security.kubernetes.io/enforce": "restricted" });
    const job = {
      env: { KEY: { secret: "KEY", as: "file" } },
      ...steps("echo a >file; echo b >~/file", "cat file ~/file; wc -c <$KEY; id -u"),
    };
    const refused = await ns.run(job, { env: { KEY: "12345" } });
    expect(refused).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("set `podSecurity: restricted`"),
    });
    const ran = await ns.run(job, { env: { KEY: "12345" }, environment: { podSecurity: "restricted" } });
    expect(ran).toMatchObject({ code: 0, stdout: "a\nb\n5\n65532\n" });
  });

  test("says out of memory, with the limit", async () => {
    const ns = await namespace();
    const hog = "tail /dev/zero";
    const died = await ns.run({ resources: { memory: "32Mi" }, ...steps(hog) });
    expect(died).toMatchObject({
      code: 137,
      stderr: expect.stringMatching(/out of memory: the limit is 32Mi/),
    });
  });

  // Under cgroup v2 the kernel kills the whole container.
  test.runIf(onLab)("is a success with a warning when only a child ran out of memory", async () => {
    const ns = await namespace();
    const ran = await ns.run({ resources: { memory: "32Mi" }, ...steps("tail /dev/zero || true") });
    expect(ran).toMatchObject({
      code: 0,
      stderr: expect.stringMatching(/warning: .*out of memory: the limit is 32Mi/),
    });
  });
});

describe.runIf(onLab).concurrent("unusual images", () => {
  test("one with no shell runs a command, and says so to steps", async () => {
    const ns = await namespace();
    const image = await publishImage("no-shell", { applets: ["echo"] });
    const ran = await ns.run(
      { image, params: { who: {} }, command: ["/bin/echo", "$$(X)", "${{ params.who }}"] },
      { args: ["-p", "who=$(HOME)"] },
    );
    expect(ran).toMatchObject({
      code: 0,
      stdout: "$$(X) $(HOME)\n",
      stderr: expect.stringContaining("CPU time unknown, peak memory unknown"),
    });
    expect(await ns.run({ image, ...steps("true") })).toMatchObject({
      code: 125,
      stderr: expect.stringContaining("use `command`"),
    });
  });

  test("one with nothing but dash runs steps, warns of a pipe, and still times out", async () => {
    const ns = await namespace();
    const image = await publishImage("dash", { programs: { sh: "/bin/dash" } });
    const ran = await ns.run({ image, ...steps("false | true; echo on") });
    expect(ran).toMatchObject({
      code: 0,
      stdout: "on\n",
      stderr: expect.stringMatching(/no pipefail[^]*CPU time \d/),
    });
    expect(
      (await ns.run({ image, timeout: "1s", gracePeriod: "1s", ...steps("while :; do :; done") })).code,
    ).toBe(124);
  });

  test("one with bash uses it, with pipefail", async () => {
    const ns = await namespace();
    const image = await publishImage("bash", { programs: { sh: "/bin/dash", bash: "/bin/bash" } });
    expect(
      await ns.run({ image, ...steps("[[ -n $BASH ]] && echo bash; (exit 4) | true; echo on") }),
    ).toMatchObject({ code: 4, stdout: "bash\n" });
  });

  test("one whose user is not root gets a working directory all the same", async () => {
    const ns = await namespace();
    await whileMutating(
      ns,
      [{ op: "add", path: "/spec/securityContext", value: { runAsUser: 1234 } }],
      async () => {
        const ran = await ns.run(steps("echo a >file", 'cat "$EBBTIDE_WORKSPACE/file"; id -u'));
        expect(ran).toMatchObject({ code: 0, stdout: "a\n1234\n" });
      },
    );
  });

  test("a sidecar that a mesh injects does not decide the result", async () => {
    const ns = await namespace();
    const sidecar = (name, script) => ({
      op: "add",
      path: "/spec/containers/0",
      value: { name, image: IMAGE, command: ["sh", "-c", script] },
    });
    await whileMutating(
      ns,
      [sidecar("proxy", "echo proxy; sleep 600"), sidecar("broken", "exit 9")],
      async () => {
        expect(await ns.run(steps("echo own"))).toMatchObject({ code: 0, stdout: "own\n" });
      },
    );
    await ns.isEmptied();
  });
});
