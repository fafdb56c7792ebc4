import { afterEach, describe, expect, test, vi } from "vitest";
import { folder } from "../../../test/support/cli.ts";
import { configCases } from "../conformance/index.ts";
import plugin from "./index.ts";

const open = (variables, files = {}) => {
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  return plugin.create({ secretsDirectory: "." }, { baseDirectory: folder(files) });
};
afterEach(() => vi.unstubAllEnvs());

describe.for([
  ["variables", ({ settings, secrets }) => open({ ...settings, ...secrets })],
  ["files", ({ settings, secrets }) => open(settings, secrets)],
])("conformance, with secrets in %s", ([, opener]) => {
  test.for(configCases({ open: opener }))("$name", ({ run }) => run());
});

test("a one-line secret loses the newline that an editor added", async () => {
  const config = open({}, { UNIX: "value\n", WINDOWS: "value\r\n" });
  expect([await config.secret("UNIX"), await config.secret("WINDOWS")]).toEqual(["value", "value"]);
});
