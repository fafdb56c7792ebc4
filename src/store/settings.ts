import type { Sql } from "./store.ts";

export async function readSetting(sql: Sql, name: string): Promise<string | undefined> {
  return (await sql.selectFrom("settings").select("value").where("name", "=", name).executeTakeFirst())
    ?.value;
}

export async function writeSetting(sql: Sql, name: string, value: string): Promise<void> {
  await sql
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) => conflict.column("name").doUpdateSet({ value }))
    .execute();
}

/** The first value ever offered stays. An empty one is no offer. */
export async function pinSetting(sql: Sql, name: string, value: string): Promise<string> {
  const known = await readSetting(sql, name);
  if (known !== undefined || value === "") return known ?? value;
  await sql
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  return (await readSetting(sql, name)) ?? value;
}
