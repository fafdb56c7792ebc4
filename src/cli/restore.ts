import { restore as restoreArchive } from "../server/backup/restore.ts";
import { loadConfiguration } from "../server/configuration.ts";
import { DataDirectory } from "../server/data-directory.ts";
import { type GlobalOptions, print, printJson, say } from "./terminal.ts";

export default async function restore(
  [file = ""]: string[],
  options: GlobalOptions & { data?: string; asCopy?: boolean; paused?: boolean },
): Promise<number> {
  const configuration = await loadConfiguration(options.config);
  const data = new DataDirectory(configuration, options.data);
  const { jobs = 0, runs = 0, secrets = 0 } = await restoreArchive(configuration, data, file, options);
  if (options.json) printJson({ file, jobs, runs, secrets });
  else print(`restored: jobs ${jobs}, runs ${runs}, secrets ${secrets}`);
  if (!options.asCopy)
    say(
      `Runs that were queued in the backup start again${options.paused ? "" : ", and firings since then count as missed"}, even if they have run.`,
    );
  if (secrets > 0)
    say(
      `The server needs the secrets' key: set EBBTIDE_SECRET_KEY, or copy the file to ${data.file("secret.key")}`,
    );
  return 0;
}
