import { totalBytes } from "../chunk/chunk.ts";
import { deleteChunks, insertChunks, type Sealed, seal } from "../store/chunks.ts";
import { ROW_BYTES, saveHeads } from "../store/heads.ts";
import { addToTotal, inTransaction, type Store } from "../store/store.ts";
import type { Change } from "./changes.ts";

// Each takes a thread of the pool, which files and name look-ups need too.
const DEFLATING_AT_ONCE = 2;

/**
 * Stores changes to different logs in one transaction. It leaves out those whose log has changed since it
 * was read, and gives the ids of the others, and the weight that they add to what the index has to take in.
 */
export async function commit(
  store: Store,
  changes: Change[],
): Promise<{ saved: Set<number>; weight: number }> {
  const sealed = await sealAll(changes);
  const planned = changes.map(({ head, forgotten = [] }) => {
    const chunks = sealed.filter(({ log }) => log === head.id);
    const added = sumOf(chunks) - sumOf(forgotten);
    return {
      head: { ...head, chunkBytes: head.chunkBytes + added },
      chunks,
      forgotten,
      was: head.storedBytes,
    };
  });
  for (const { head } of planned)
    head.storedBytes = ROW_BYTES + head.chunkBytes + totalBytes(head.tail.entries);

  return await inTransaction(store, async (transaction) => {
    const heads = planned.map(({ head }) => head);
    const saved = await saveHeads(transaction, heads);
    const kept = planned.filter(({ head }) => saved.has(head.id));
    const chunks = kept.flatMap((change) => change.chunks);
    const forgotten = kept.flatMap((change) => change.forgotten.map(({ id }) => id));
    const growth = kept.reduce((sum, { head, was }) => sum + head.storedBytes - was, 0);
    await deleteChunks(transaction, forgotten);
    await insertChunks(transaction, chunks);
    await addToTotal(transaction, growth);
    return { saved, weight: chunks.reduce((sum, { weight }) => sum + weight, 0) };
  });
}

/** Before the transaction, so that no lock is held meanwhile. */
async function sealAll(changes: Change[]): Promise<Sealed[]> {
  const waiting = changes.flatMap(({ head, full = [] }) => full.map((chunk) => ({ log: head.id, chunk })));
  const shared = waiting.entries();
  const sealed: Sealed[] = [];
  const work = async (): Promise<void> => {
    for (const [index, { log, chunk }] of shared) sealed[index] = await seal(log, chunk);
  };
  await Promise.all(Array.from({ length: DEFLATING_AT_ONCE }, work));
  return sealed;
}

function sumOf(chunks: { stored_bytes: number }[]): number {
  return chunks.reduce((sum, { stored_bytes }) => sum + stored_bytes, 0);
}
