import { sql } from "kysely";
import { chunksBeyond, deleteChunks } from "../store/chunks.ts";
import { shrink, withReserve } from "../store/sqlite-file.ts";
import { addToTotal, inTransaction, rowsOf, type Store } from "../store/store.ts";

const CHUNKS_PER_TURN = 64;
const SWEEP_LOCK = 0xebb1;

/** The logs are gone at once. Their chunks go a few at a time, along with any that a crash left behind. */
export function removeRun(store: Store, run: string): Promise<void> {
  return withReserve(store, async () => {
    await inTransaction(store, async (transaction) => {
      const removed = await rowsOf(
        transaction,
        sql<{ stored_bytes: number }>`update log_heads set run = null, tail_at = null, version = version + 1
          where run = ${run} returning stored_bytes`,
      );
      await addToTotal(transaction, -removed.reduce((sum, { stored_bytes }) => sum + stored_bytes, 0));
    });
    for (let more = true; more; ) more = await inTransaction(store, sweep);
    await shrink(store);
  });
}

/** False once nothing is left. */
async function sweep(transaction: Store): Promise<boolean> {
  // Two servers that each emptied half of a segment would both leave it standing.
  if (transaction.dialect === "postgres")
    await sql`select pg_advisory_xact_lock(${sql.lit(SWEEP_LOCK)})`.execute(transaction.sql);
  const [head, another] = await rowsOf(
    transaction,
    sql<{ id: number }>`select id from log_heads where run is null order by attempt limit 2`,
  );
  if (!head) return false;
  const ids = (await chunksBeyond(transaction, head.id, 0, CHUNKS_PER_TURN)).map(({ id }) => id);
  await deleteChunks(transaction, ids);
  if (ids.length === CHUNKS_PER_TURN) return true;
  await sql`delete from log_heads where id = ${head.id}`.execute(transaction.sql);
  return another !== undefined;
}
