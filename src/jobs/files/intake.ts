// The one way into the store. Whatever made an archive, what is stored has been checked and written anew.
import { formatBytes } from "../../formats/quantity.ts";
import { type TarEntry, writeTar } from "../../formats/tar.ts";
import { Layout, plainName } from "./layout.ts";
import type { Selection } from "./selection.ts";
import type { Tally } from "./state.ts";
import type { FileStore } from "./store.ts";

const MOST_ENTRIES = 500_000;

interface Intake {
  store: FileStore;
  key: string;
  maxBytes: number;
  selection?: Selection;
}

class NothingSelected extends Error {}

/** Stores all of it or nothing. Where a selection matches no entry, there is nothing to store. */
export async function storeEntries(
  source: AsyncIterable<TarEntry>,
  { store, key, maxBytes, selection }: Intake,
): Promise<Tally | undefined> {
  const tally = { entries: 0, bytes: 0 };
  const layout = new Layout();
  async function* checked(): AsyncGenerator<TarEntry> {
    for await (const given of source) {
      if (selection && !selection.includes(plainName(given.name))) continue;
      const entry = layout.admit(given);
      if (!entry) continue;
      if (entry.type === "link" && selection && !selection.includes(entry.target ?? ""))
        throw new Error(`${entry.name} is a hard link to ${entry.target}, which is not among the paths`);
      // By the header alone, so that a huge file is refused before any of it has moved.
      tally.bytes += entry.size;
      if (tally.bytes > maxBytes) throw new Error(`${entry.name} takes it past ${sizeLimit(maxBytes)}`);
      if (++tally.entries > MOST_ENTRIES)
        throw new Error(`it has more than the limit of ${MOST_ENTRIES} files; pack them in a step`);
      yield entry;
    }
    if (selection && tally.entries === 0) throw new NothingSelected();
  }
  try {
    await store.write(key, writeTar(checked()));
    return tally;
  } catch (error) {
    if (error instanceof NothingSelected) return undefined;
    throw error;
  }
}

export function sizeLimit(maxBytes: number): string {
  return `the limit of ${formatBytes(maxBytes)} (files.maxSize)`;
}
