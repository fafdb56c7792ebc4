import { formatDiagnostic } from "../formats/input-error.ts";
import type { ApplyOptions, Change } from "../jobs/catalog/catalog.ts";
import { ApiClient, type Page } from "./client/api.ts";
import { printList } from "./client/table.ts";
import { readJobFiles } from "./job-files.ts";
import { type GlobalOptions, say } from "./terminal.ts";

export default async function apply(
  paths: string[],
  { dryRun, prune, force, json }: GlobalOptions & ApplyOptions,
): Promise<number> {
  const body = { files: await readJobFiles(paths), dryRun, prune, force };
  const changes = await new ApiClient().call<Page<Change>>("POST", "/apply", { body });
  for (const warning of changes.items.flatMap(({ warnings }) => warnings))
    say(`warning: ${formatDiagnostic(warning)}`);
  if (dryRun) say("a dry run: nothing is changed");
  return printList(
    changes,
    { JOB: ({ name }) => name, CHANGE: ({ change }) => change, VERSION: ({ version }) => version },
    "",
    { json },
  );
}
