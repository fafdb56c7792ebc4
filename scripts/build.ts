import { chmod, copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { rolldown } from "rolldown";
import manifest from "../package.json" with { type: "json" };

// As hundreds of separate files these would take most of the start-up time of a command, and a third of the server's.
const INLINED = [
  "@exodus/bytes",
  "commander",
  "fastest-levenshtein",
  "kysely",
  "yaml",
  "zod",
  // Left outside, it would load a second zod.
  "fastify-type-provider-zod",
  "@fastify/error",
];
const SHELL_SCRIPTS = "src/plugins/script";

async function licenceOf(name: string): Promise<string> {
  const folder = join("node_modules", name);
  const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
  if (!file) throw new Error(`${name} is inlined but has no licence file`);
  return `${name}\n\n${await readFile(join(folder, file), "utf8")}`;
}

await rm("dist", { recursive: true, force: true });
const bundle = await rolldown({
  input: {
    ebbtide: "src/cli/main.ts",
    plugin: "src/contracts/index.ts",
    conformance: "src/plugins/conformance/index.ts",
    "model-worker": "src/energy/model/model-worker.ts",
  },
  platform: "node",
  external: Object.keys(manifest.dependencies).filter((name) => !INLINED.includes(name)),
});
await bundle.write({ dir: "dist", comments: false });
await bundle.close();

await chmod("dist/ebbtide.js", 0o755);
for (const file of await readdir(SHELL_SCRIPTS)) {
  if (file.endsWith(".sh")) await copyFile(join(SHELL_SCRIPTS, file), join("dist", file));
}
await writeFile("dist/THIRD-PARTY-LICENSES.txt", (await Promise.all(INLINED.map(licenceOf))).join("\n\n"));
