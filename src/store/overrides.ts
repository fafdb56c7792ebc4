// A person's word over the scaler's and the autoscalers', for a while.
import { Refusal } from "../formats/refusal.ts";
import { formatTime } from "../formats/time.ts";
import { audit } from "./audit.ts";
import type { Sql, Store } from "./store.ts";
import type { Tables } from "./tables.ts";

export type Override = Tables["overrides"];
type Subject = Pick<Override, "kind" | "name">;

export async function listOverrides(sql: Sql, now: number): Promise<Override[]> {
  return await sql
    .selectFrom("overrides")
    .selectAll()
    .where("expires_at", ">", now)
    .orderBy("kind")
    .orderBy("name")
    .execute();
}

/** A service's pin holds even while everything is paused, so that a person can still size it. */
export function overrideOf(
  overrides: readonly Override[],
  kind: Override["kind"],
  name: string,
  now: number,
): { replicas?: number; reason: string; until: number } | undefined {
  const live = overrides.filter(({ expires_at }) => expires_at > now);
  const found =
    live.find((one) => one.kind === kind && one.name === name) ?? live.find((one) => one.kind === "all");
  return found && { replicas: found.replicas ?? undefined, reason: found.reason, until: found.expires_at };
}

/** It replaces the subject's earlier one. */
export async function setOverride(store: Store, override: Override): Promise<void> {
  const { action, replicas, reason, created_by: actor, created_at: now, expires_at } = override;
  await store.write(async (sql) => {
    await sql.deleteFrom("overrides").where("expires_at", "<=", now).execute();
    await sql
      .insertInto("overrides")
      .values(override)
      .onConflict((conflict) => conflict.columns(["kind", "name"]).doUpdateSet(override))
      .execute();
    const detail = `${replicas === null ? "" : `at ${replicas} `}until ${formatTime(expires_at)}: ${reason}`;
    await audit(sql, { actor, action: `override.${action}`, subject: subjectOf(override), detail });
  });
}

export async function clearOverride(store: Store, { kind, name }: Subject, actor: string): Promise<void> {
  const subject = subjectOf({ kind, name });
  await store.write(async (sql) => {
    const { numDeletedRows } = await sql
      .deleteFrom("overrides")
      .where((where) => where.and({ kind, name }))
      .where("expires_at", ">", Date.now())
      .executeTakeFirst();
    if (numDeletedRows === 0n) throw new Refusal("notFound", `there is no override of ${subject}`);
    await audit(sql, { actor, action: "override.clear", subject });
  });
}

function subjectOf({ kind, name }: Subject): string {
  return kind === "all" ? kind : `${kind}/${name}`;
}
