import { pipeline } from "node:stream/promises";
import { InputError } from "../formats/input-error.ts";
import { formatBytes } from "../formats/quantity.ts";
import { unpack } from "../jobs/files/unpack.ts";
import type { ArtifactsShape } from "../server/http/routes/artifacts.ts";
import type { RunShape } from "../server/http/shapes.ts";
import { ApiClient, type Page, route } from "./client/api.ts";
import { type Columns, printList } from "./client/table.ts";
import { folderOfTask } from "./files/folders.ts";
import { type GlobalOptions, printJson, say } from "./terminal.ts";

interface Options extends GlobalOptions {
  output?: string;
  attempt?: string;
}

const COLUMNS: Columns<ArtifactsShape> = {
  TASK: ({ task }) => task,
  ATTEMPT: ({ attempt }) => attempt,
  ENTRIES: ({ entries }) => entries,
  SIZE: ({ bytes }) => formatBytes(bytes),
  NOTE: ({ available, keptFrom }) => (available ? keptFrom && `kept from run ${keptFrom}` : "expired"),
};

export default async function artifacts([id = "", task]: string[], options: Options): Promise<number> {
  const { output, attempt, json } = options;
  const api = new ApiClient();
  const query = { task, attempt };
  const page = await api.call<Page<ArtifactsShape>>("GET", route`/runs/${id}/artifacts`, { query });
  const none = `${task ?? `run ${id}`} has no artifacts`;
  if (output === undefined) return printList(page, COLUMNS, none, options);
  if (page.items.length === 0) throw new InputError(none);

  const open = (item: ArtifactsShape): ReturnType<ApiClient["open"]> =>
    api.open("GET", route`/runs/${id}/artifacts/archive`, {
      query: { task: item.task, attempt: item.attempt },
    });
  if (output === "-") {
    const [only, other] = page.items;
    if (!only || other) throw new InputError("--output -: several tasks have artifacts; name one");
    await pipeline(await open(only), process.stdout, { end: false });
    return 0;
  }
  // The layout follows from the job and the command, and not from which tasks happen to have artifacts.
  const { tasks } = await api.call<RunShape>("GET", route`/runs/${id}`);
  for (const item of page.items) {
    const folder = tasks.length === 1 || item.task === task ? output : folderOfTask(output, item.task);
    await unpack(await open(item), folder);
    say(`${item.task}: ${formatBytes(item.bytes)} in ${folder}`);
  }
  if (json) printJson(page);
  return 0;
}
