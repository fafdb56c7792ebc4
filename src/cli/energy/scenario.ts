import { mkdir, readdir, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type * as z from "zod";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import type { exportedScenario } from "../../server/http/routes/scenario.ts";
import { ApiClient } from "../client/api.ts";
import { type GlobalOptions, print, printJson, say } from "../terminal.ts";
import { asQuery, type RangeFlags, readRange } from "./range.ts";

interface Options extends GlobalOptions, RangeFlags {
  environment?: string;
}

export default async function scenario([folder = ""]: string[], options: Options): Promise<number> {
  const query = { environment: options.environment, ...asQuery(readRange(options, "14d")) };
  const { files, notes } = await new ApiClient().call<z.output<typeof exportedScenario>>(
    "GET",
    "/energy/scenario",
    { query },
  );
  try {
    await mkdir(folder, { recursive: true });
    const taken = (await readdir(folder)).find((name) => Object.hasOwn(files, name));
    if (taken) throw new Error(`it has a ${taken} already; name another folder`);
    for (const [name, text] of Object.entries(files)) await writeFile(join(folder, basename(name)), text);
  } catch (error) {
    throw new InputError(`cannot write to ${folder}: ${errorText(error)}`);
  }
  const path = join(folder, "scenario.yaml");
  for (const note of notes) say(note);
  if (options.json) printJson({ path, notes });
  else print(path);
  return 0;
}
