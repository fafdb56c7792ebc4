import { readFile } from "node:fs/promises";
import { join, resolve } from "node:path";
import type * as z from "zod";
import type { Plugin } from "../../contracts/plugin.ts";
import { decodeText, withoutFinalNewline } from "../../formats/text-file.ts";
import { unless } from "../../formats/thrown.ts";
import { filledText, mapping } from "../../formats/fields.ts";

const options = mapping({
  /** A folder with one file for each secret, as Kubernetes, Docker and systemd provide. */
  secretsDirectory: filledText.optional(),
});

/** Settings and secrets come from the environment variable of that name; a secret also from a file. */
const plugin: Plugin<"config", z.output<typeof options>> = {
  kind: "config",
  name: "env",
  options,
  create: ({ secretsDirectory }, { baseDirectory }) => ({
    setting: async (name) => variable(name),
    secret: async (name) => {
      const isFileName = /^\w[\w.-]*$/.test(name);
      if (variable(name) !== undefined || secretsDirectory === undefined || !isFileName)
        return variable(name);
      const file = join(resolve(baseDirectory, secretsDirectory), name);
      const content = await unless(["ENOENT"], readFile(file));
      return content && withoutFinalNewline(decodeText(content));
    },
  }),
};

function variable(name: string): string | undefined {
  return Object.hasOwn(process.env, name) ? process.env[name] : undefined;
}

export default plugin;
