import { backUp } from "../server/backup/backup.ts";
import { loadConfiguration } from "../server/configuration.ts";
import { DataDirectory } from "../server/data-directory.ts";
import { type GlobalOptions, print, printJson, say } from "./terminal.ts";

export default async function backup(
  [file = ""]: string[],
  options: GlobalOptions & { data?: string },
): Promise<number> {
  const configuration = await loadConfiguration(options.config);
  const {
    jobs = 0,
    runs = 0,
    secrets = 0,
  } = await backUp(configuration, new DataDirectory(configuration, options.data), file);
  if (options.json) printJson({ file, jobs, runs, secrets });
  else print(`${file}: jobs ${jobs}, runs ${runs}, secrets ${secrets}`);
  if (secrets > 0) say("The secrets' key is not in the backup. Keep a copy of it elsewhere.");
  return 0;
}
