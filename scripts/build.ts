import { chmod, copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { rolldown } from "rolldown";
import manifest from "../package.json" with { type: "json" };

const SHELL_SCRIPTS = "src/plugins/script";

async function licenceOf(folder: string): Promise<string> {
  const { name, license } = JSON.parse(await readFile(join(folder, "package.json"), "utf8")) as Record<
    string,
    string
  >;
  const file = (await readdir(folder)).find((entry) => /^licen[cs]e/i.test(entry));
  // Some parts of the AWS SDK leave the text out, and it is the same as this project's.
  if (!file && license !== manifest.license) throw new Error(`${name} is bundled but has no licence file`);
  return `${name}\n\n${file ? await readFile(join(folder, file), "utf8") : license}`;
}

await rm("dist", { recursive: true, force: true });
const bundle = await rolldown({
  input: {
    ebbtide: "src/cli/main.ts",
    plugin: "src/contracts/index.ts",
    conformance: "src/plugins/conformance/index.ts",
    "policy-worker": "src/simulation/policy-worker.ts",
    "model-worker": "src/energy/model/model-worker.ts",
  },
  platform: "node",
  // The libraries that are no `dependencies` are bundled. As thousands of separate files, they would take most of
  // a command's start-up time, and of an install's.
  external: Object.keys(manifest.dependencies).map((name) => new RegExp(`^${name}(/|$)`)),
});
const { output } = await bundle.write({ dir: "dist", comments: false });
await bundle.close();

await chmod("dist/ebbtide.js", 0o755);
for (const file of await readdir(SHELL_SCRIPTS)) {
  if (file.endsWith(".sh")) await copyFile(join(SHELL_SCRIPTS, file), join("dist", file));
}
const modules = output.flatMap((chunk) => (chunk.type === "chunk" ? chunk.moduleIds : []));
const bundled = new Set(
  modules.flatMap((id) => /^.*node_modules[/\\](@[^/\\]+[/\\])?[^/\\]+/.exec(id)?.[0] ?? []),
);
await writeFile(
  "dist/THIRD-PARTY-LICENSES.txt",
  (await Promise.all([...bundled].sort().map(licenceOf))).join("\n\n"),
);
