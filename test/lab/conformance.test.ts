import { describe, test } from "vitest";
import { envBuilderCases, envRunnerCases } from "../../src/plugins/conformance/index.ts";
import plugins from "../../src/plugins/kubernetes/index.ts";
import { IMAGE, KUBECONFIG, namespace } from "../support/cluster.ts";

const [builder, runner] = plugins;
const { name } = await namespace();
const options = runner.options.parse({ kubeconfig: KUBECONFIG, namespace: name });
const open = (plugin, installation) =>
  plugin.create(options, { installation, stateDirectory: "", baseDirectory: "." });
const template = await open(builder).prepare({});

describe.concurrent("kubernetes", () => {
  test.for(envBuilderCases({ open: () => open(builder), accepted: { image: IMAGE } }))(
    "envBuilder $name",
    ({ run }) => run(),
  );
  test.for(
    envRunnerCases({
      open: (installation) => open(runner, installation),
      template,
      image: IMAGE,
      outputs: true,
      files: true,
      services: true,
    }),
  )("envRunner $name", ({ run }) => run());
});
