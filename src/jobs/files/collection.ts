// Takes files out of an attempt after its last step.
import { storeEntries } from "./intake.ts";
import { Selection } from "./selection.ts";
import type { FileService } from "./service.ts";
import type { AttemptFiles, Tally } from "./state.ts";
import { artifactsKey, type FileStore } from "./store.ts";
import { againIfBroken, entriesFrom, type Site, withContext } from "./transfer.ts";

export async function collectArtifacts(
  { store, maxBytes }: FileService,
  site: Site,
  { attempt, paths }: { attempt: string; paths: string[] },
): Promise<Pick<AttemptFiles, "artifacts" | "warnings">> {
  const selection = new Selection(paths);
  const artifacts = await withContext("the artifacts could not be kept", () =>
    collect(site, selection, { store, key: artifactsKey(attempt), maxBytes }),
  );
  const { unmatched } = selection;
  return { artifacts, warnings: unmatched.length > 0 ? [`no artifact matches ${unmatched.join(", ")}`] : [] };
}

/** A cache never changes once it is stored. */
export async function saveCache(
  { caches, maxBytes }: FileService,
  site: Site,
  { key, paths }: { key: string; paths: string[] },
): Promise<void> {
  await withContext("the cache was not saved", async () => {
    if (!caches || (await caches.has(key))) return;
    if (!(await collect(site, new Selection(paths), { store: caches, key, maxBytes })))
      throw new Error(`no file matches ${paths.join(", ")}`);
  });
}

function collect(
  site: Site,
  selection: Selection,
  target: { store: FileStore; key: string; maxBytes: number },
): Promise<Tally | undefined> {
  return againIfBroken(() => storeEntries(entriesFrom(site, selection), { ...target, selection }));
}
