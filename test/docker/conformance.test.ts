import { describe, test } from "vitest";
import { envBuilderCases, envRunnerCases } from "../../src/plugins/conformance/index.ts";
import plugins from "../../src/plugins/docker/index.ts";
import { HOST, IMAGE } from "../support/docker.ts";

const [builder, runner] = plugins;
const options = runner.options.parse({ host: HOST });
const open = (plugin, installation) =>
  plugin.create(options, { installation, stateDirectory: "", baseDirectory: "." });
const template = await open(builder).prepare({});

describe.concurrent("docker", () => {
  test.for(envBuilderCases({ open: () => open(builder), accepted: { image: IMAGE } }))(
    "envBuilder $name",
    ({ run }) => run(),
  );
  const subject = {
    open: (installation) => open(runner, installation),
    template,
    image: IMAGE,
    outputs: true,
    files: true,
    services: true,
  };
  // The case that sleeps longest goes first.
  const cases = envRunnerCases(subject).sort(
    (a, b) => Number(b.name.includes("timeout by itself")) - Number(a.name.includes("timeout by itself")),
  );
  test.for(cases)("envRunner $name", ({ run }) => run());
});
