import { readdir, realpath, stat } from "node:fs/promises";
import { join } from "node:path";
import { InputError } from "../formats/input-error.ts";
import { readTextFile } from "../formats/text-file.ts";
import { unless } from "../formats/thrown.ts";
import { MAX_FILE_BYTES } from "../formats/yaml-document.ts";
import type { JobFile } from "../jobs/catalog/draft.ts";

const JOB_FILE = /\.(ya?ml|json)$/i;
const NOT_A_JOB = /^(\.|node_modules$|ebbtide\.yaml$)/;

/** The files that are named, and those below the folders that are. */
export async function readJobFiles(paths: string[]): Promise<JobFile[]> {
  const files: JobFile[] = [];
  const seen = new Set<string>();
  const visit = async (path: string, isNamed: boolean): Promise<void> => {
    if (!(await unless(["ENOENT"], stat(path)))?.isDirectory()) {
      if (isNamed || JOB_FILE.test(path))
        files.push({ file: path, content: await readTextFile(path, MAX_FILE_BYTES) });
      return;
    }
    // A link may lead back up.
    if (seen.size === seen.add(await realpath(path)).size) return;
    for (const name of (await readdir(path)).sort())
      if (!NOT_A_JOB.test(name)) await visit(join(path, name), false);
  };
  for (const path of paths) await visit(path, true);
  if (files.length === 0)
    throw new InputError(`there is no .yaml, .yml or .json file in ${paths.join(" or ")}`);
  return files;
}
