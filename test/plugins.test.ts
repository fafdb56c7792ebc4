import { describe, expect, test } from "vitest";
import { runJob, steps } from "./support/cli.ts";

const ECHO_ENVIRONMENT = `
  const handle = (text) => ({
    ref: text,
    start: async () => {},
    wait: async () => ({ outcome: { type: "exited", exitCode: 0 } }),
    logs: async function* () { yield { entries: [{ type: "output", data: Buffer.from(text) }] }; },
    metrics: async () => ({}),
    destroy: async () => {},
  });
  export default [
    { kind: "envBuilder", name: "echo", create: () => ({ check: async () => [], prepare: async (task) => task.job }) },
    { kind: "envRunner", name: "echo", create: (options) => ({ create: async (spec) => handle(options.greeting + " " + spec.template) }) },
  ];`;

const withEnvironment = (type, files) =>
  runJob(steps("true"), {
    args: ["-e", "own", "--config", "conf/ebbtide.yaml"],
    env: { GREETING: "hello" },
    files: {
      "conf/ebbtide.yaml": { environments: { own: { type, greeting: { setting: "GREETING" } } } },
      ...files,
    },
  });

describe.concurrent("a user's plugin", () => {
  test("is loaded from a module beside the configuration", async () => {
    expect(await withEnvironment("./echo.mjs", { "conf/echo.mjs": ECHO_ENVIRONMENT })).toMatchObject({
      code: 0,
      stdout: "hello job\n",
    });
  });

  test("is loaded from a package that has only an import entry", async () => {
    const files = {
      "node_modules/echo/package.json": '{"type": "module", "exports": {"import": "./a.js"}}',
      "node_modules/echo/a.js": ECHO_ENVIRONMENT,
    };
    expect(await withEnvironment("echo", files)).toMatchObject({ code: 0, stdout: "hello job\n" });
  });

  test("can replace config, and so supply secrets", async () => {
    const files = {
      "vault.mjs":
        'export default { kind: "config", name: "vault", create: ({ prefix }) => ({ secret: async (name) => prefix + name }) }',
      "ebbtide.yaml": { plugins: { config: { use: "./vault.mjs", options: { prefix: "from-" } } } },
    };
    const job = { env: { A: { secret: "KEY" } }, ...steps('[ "$A" = from-KEY ] && echo "$A"') };
    expect(await runJob(job, { files })).toMatchObject({ code: 0, stdout: "***\n" });
  });

  test.for([
    ["throw new Error('broken')", 2, /ebbtide.yaml:3:11: .*could not be loaded: broken/],
    ["export default 5", 2, /holds no \{kind: "envBuilder"/],
    [
      ECHO_ENVIRONMENT.replace("start: async () => {}", "start: () => { throw new Error('broken') }"),
      125,
      /could not start: broken/,
    ],
    [
      ECHO_ENVIRONMENT.replace("wait: async () => (", "wait: async () => missing("),
      125,
      /was lost: missing is not defined/,
    ],
  ])("that is broken is named: %#", async ([source, code, message]) => {
    expect(await withEnvironment("./echo.mjs", { "conf/echo.mjs": source })).toMatchObject({
      code,
      stderr: expect.stringMatching(message),
    });
  });
});
