import { envBuilderCases, envRunnerCases } from "ebbtide/conformance";
import { describe, test } from "vitest";
import { openBuilder, openRunner } from "./support.mjs";

const template = await openBuilder().prepare({});

describe.concurrent("nomad", () => {
  test.for(envBuilderCases({ open: openBuilder }))("envBuilder $name", ({ run }) => run());
  test.for(envRunnerCases({ open: openRunner, template }))("envRunner $name", ({ run }) => run());
});
