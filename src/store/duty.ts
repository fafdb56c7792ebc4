import { holdsLease, type Lease, type Term } from "./lease.ts";
import { readSetting, writeSetting } from "./settings.ts";
import type { Sql, Store } from "./store.ts";

/** Gives the term in which this server alone has a duty. The first to ask keeps it for as long as its lease. */
export async function takeDuty(store: Store, { term }: Lease, duty: string): Promise<Term | undefined> {
  if (!term) return undefined;
  const living = async (sql: Sql): Promise<string | undefined> => {
    const named = await readSetting(sql, duty);
    return named !== undefined && (await holdsLease(sql, named)) ? named : undefined;
  };
  const take = (sql: Sql): Promise<string> => writeSetting(sql, duty, term.owner).then(() => term.owner);
  const owner =
    (await living(store.sql)) ?? (await store.writeFleeting(async (sql) => (await living(sql)) ?? take(sql)));
  return owner === term.owner ? term : undefined;
}
