// Notifications as rows. Those of one topic leave in order: only the oldest that is pending has a `due_at`.
import { randomUUID } from "node:crypto";
import type { Selectable, Updateable } from "kysely";
import { digestOf } from "../../formats/digest.ts";
import { Refusal } from "../../formats/refusal.ts";
import { audit } from "../../store/audit.ts";
import { inBatches, pageOf, type Sql } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { type Reach, reachFilter, reaches } from "../reach.ts";
import type { Notice } from "./notice.ts";

export type NotificationRow = Selectable<Tables["notifications"]>;

export interface Outgoing {
  destination: string;
  /** The job's, which decide who may see it. */
  environments: string;
  notice: Notice;
}

/** In the `Store.write` of what they report, so that neither exists without the other. */
export async function enqueue(transaction: Sql, outgoing: Outgoing[]): Promise<void> {
  const now = Date.now();
  const rows = outgoing.map(({ destination, environments, notice }) => ({
    id: randomUUID(),
    job: notice.job,
    environments,
    run: notice.run?.id ?? null,
    destination,
    event: notice.event,
    topic: digestOf([destination, notice.job, notice.event === "commitStatus" ? notice.commit?.sha : null]),
    notice: JSON.stringify(notice),
    status: "pending" as const,
    tries: 0,
    created_at: now,
    queued_at: now,
  }));
  // A commit shows only its newest status, which a late one would overwrite.
  await inBatches(
    rows.filter(({ event }) => event === "commitStatus").map(({ topic }) => topic),
    (topics) =>
      transaction
        .updateTable("notifications")
        .set({ status: "superseded", due_at: null })
        .where("topic", "in", topics)
        .where("status", "in", ["pending", "failed"])
        .execute(),
  );
  await inBatches(rows, (batch) => transaction.insertInto("notifications").values(batch).execute());
  await releaseOldest(transaction, new Set(rows.map(({ topic }) => topic)));
}

async function releaseOldest(transaction: Sql, topics: Iterable<string>): Promise<void> {
  await inBatches(topics, (batch) =>
    transaction
      .updateTable("notifications")
      .set({ due_at: Date.now() })
      .where("seq", "in", (query) =>
        query
          .selectFrom("notifications")
          .select(({ fn }) => fn.min("seq").as("seq"))
          .where("topic", "in", batch)
          .where("status", "=", "pending")
          .groupBy("topic"),
      )
      .where("due_at", "is", null)
      .execute(),
  );
}

export async function listDestinationsWithWork(sql: Sql, now: number): Promise<string[]> {
  const rows = await sql
    .selectFrom("notifications")
    .select("destination")
    .distinct()
    .where("due_at", "<=", now)
    .execute();
  return rows.map(({ destination }) => destination);
}

export async function nextDue(sql: Sql, destination: string): Promise<NotificationRow | undefined> {
  return await sql
    .selectFrom("notifications")
    .selectAll()
    .where("due_at", "<=", Date.now())
    .where("destination", "=", destination)
    .orderBy("due_at")
    .limit(1)
    .executeTakeFirst();
}

export type TryResult = Pick<NotificationRow, "status" | "problem" | "due_at">;

export async function recordTry(transaction: Sql, row: NotificationRow, result: TryResult): Promise<void> {
  const changes: Updateable<Tables["notifications"]> = {
    ...result,
    tries: row.tries + 1,
    tried_at: Date.now(),
  };
  const changed = await transaction
    .updateTable("notifications")
    .set(changes)
    .where("seq", "=", row.seq)
    .where("status", "in", result.status === "delivered" ? ["pending", "superseded"] : ["pending"])
    .returning("seq")
    .executeTakeFirst();
  await releaseOldest(transaction, [row.topic]);
  if (changed && result.status === "failed")
    await audit(transaction, {
      actor: "ebbtide",
      action: "notification.fail",
      subject: row.job,
      detail: `${row.event} to ${row.destination}: ${result.problem}`,
    });
}

/** Makes one that failed, or that waits for its next try, due now. It belongs in a `Store.write`. */
export async function retryNotification(
  transaction: Sql,
  id: string,
  asker: Reach & { name: string },
): Promise<NotificationRow> {
  const row = await transaction
    .selectFrom("notifications")
    .selectAll()
    .where("id", "=", id)
    .executeTakeFirst();
  if (!row || !reaches(asker, row))
    throw new Refusal("notFound", `there is no notification ${JSON.stringify(id.slice(0, 80))}`);
  if (row.status === "delivered" || row.status === "superseded")
    throw new Refusal("conflict", `this notification was ${row.status}`);
  if (row.status === "pending" && row.due_at === null)
    throw new Refusal("conflict", `an earlier notification of ${row.job} to ${row.destination} goes first`);
  const changes = { status: "pending" as const, due_at: Date.now(), queued_at: Date.now() };
  await transaction.updateTable("notifications").set(changes).where("id", "=", id).execute();
  await audit(transaction, { actor: asker.name, action: "notification.retry", subject: row.job, detail: id });
  return { ...row, ...changes };
}

interface Filter extends Partial<Pick<NotificationRow, "job" | "destination" | "status">> {
  run?: string;
  limit: number;
  page?: number;
}

/** Newest first. */
export async function listNotifications(
  sql: Sql,
  reach: Reach,
  { limit, page, ...wanted }: Filter,
): Promise<{ items: NotificationRow[]; next: string | null }> {
  const { condition } = await reachFilter(sql, reach);
  let query = sql
    .selectFrom("notifications")
    .selectAll()
    .where(condition)
    .where((where) => where.and(wanted))
    .orderBy("seq", "desc")
    .limit(limit + 1);
  if (page !== undefined) query = query.where("seq", "<", page);
  return pageOf(await query.execute(), limit, ({ seq }) => seq);
}

export async function notificationsOfRuns(sql: Sql, runs: string[]): Promise<NotificationRow[]> {
  return await inBatches(runs, (batch) =>
    sql.selectFrom("notifications").selectAll().where("run", "in", batch).orderBy("seq").execute(),
  );
}

export async function countUndelivered(
  sql: Sql,
): Promise<{ destination: string; status: string; count: number }[]> {
  return await sql
    .selectFrom("notifications")
    .select(({ fn }) => ["destination", "status", fn.countAll<number>().as("count")])
    .where("status", "in", ["pending", "failed"])
    .groupBy(["destination", "status"])
    .execute();
}

export async function forgetNotificationsBefore(sql: Sql, time: number): Promise<void> {
  await sql
    .deleteFrom("notifications")
    .where("status", "in", ["delivered", "failed", "superseded"])
    .where("created_at", "<", time)
    .execute();
}
