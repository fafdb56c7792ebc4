// Decisions on approvals. Any server stores one, and the run's owner picks it up. The first for a task stands.
import { Refusal } from "../../formats/refusal.ts";
import { audit } from "../../store/audit.ts";
import { inBatches, type Sql, type Store } from "../../store/store.ts";
import { advance } from "./machine.ts";
import { type RunRecord, readRun } from "./records.ts";
import { type Decision, isAsking, originOf, type Run, type TaskRun, tasksCalled } from "./state.ts";
import { taskStanding } from "./status.ts";

export interface Ruling {
  /** Default: the only one that is waiting. The name of a matrix stands for those of it that are. */
  task?: string;
  verdict: "approved" | "rejected";
  by: string;
  comment?: string;
}

export async function readDecisions(
  sql: Sql,
  runs: Iterable<string>,
): Promise<{ run: string; task: string; decision: Decision }[]> {
  const rows = await inBatches(runs, (batch) =>
    sql.selectFrom("decisions").selectAll().where("run", "in", batch).execute(),
  );
  return rows.map((row) => ({ ...row, decision: JSON.parse(row.decision) as Decision }));
}

export async function decide(store: Store, id: string, { task: name, ...ruling }: Ruling): Promise<void> {
  await store.write(async (transaction) => {
    const record = await readRun(transaction, id);
    if (record.cancel_reason !== null) throw new Refusal("conflict", `run ${id} was ${record.cancel_reason}`);
    const at = Date.now();
    const run = withDecisions(record.run, await readDecisions(transaction, [id]));
    const tasks = choose(run, name);
    for (const task of tasks) refuseUnlessAllowed(run, task, { ...ruling, at });
    await write(transaction, record, tasks, { ...ruling, at });
  });
}

/** Gives the decision that stands, which is an earlier one if somebody was just in time. */
export async function expire(store: Store, record: RunRecord, task: TaskRun): Promise<Decision> {
  return await store.write(async (transaction) => {
    const earlier = await transaction
      .selectFrom("decisions")
      .select("decision")
      .where((where) => where.and({ run: record.id, task: task.name }))
      .executeTakeFirst();
    if (earlier) return JSON.parse(earlier.decision) as Decision;
    const decision = { verdict: "expired", at: Date.now(), by: "ebbtide" } as const;
    await write(transaction, record, [task], decision);
    return decision;
  });
}

/** A run as it will be once its owner has heard. */
export function withDecisions(run: Run, decisions: { task: string; decision: Decision }[]): Run {
  return decisions.reduce(
    (state, { task, decision }) => advance(state, { type: "decided", task, decision }, decision.at),
    run,
  );
}

function choose(run: Run, name: string | undefined): TaskRun[] {
  const named = name === undefined ? run.tasks : tasksCalled(run, name);
  const asking = named.filter(isAsking);
  const origins = [...new Set(asking.map(originOf))];
  if (origins.length === 1) return asking;
  if (origins.length > 1)
    throw new Refusal(
      "conflict",
      `several tasks are waiting; name one of: ${origins.slice(0, 30).join(", ")}`,
    );
  const gate = named.findLast(({ approval }) => approval?.decision) ?? named.find(({ approval }) => approval);
  if (!gate) throw new Refusal("conflict", `${name ?? `run ${run.id}`} has no approval`);
  const { decision } = gate.approval ?? {};
  const state = decision
    ? `${decision.verdict === "expired" ? "has expired" : `was ${decision.verdict} by ${decision.by}`}`
    : `is ${taskStanding(run, gate).status}`;
  throw new Refusal("conflict", `nothing is waiting for approval: ${gate.name} ${state}`);
}

function refuseUnlessAllowed(
  { startedBy }: Run,
  { name, approval }: TaskRun,
  { verdict, by, at }: Decision,
): void {
  const { approvers, allowStarter, askedAt = 0, expiresMs = 0 } = approval ?? {};
  if (approvers && !approvers.includes(by))
    throw new Refusal("forbidden", `${name} is decided by ${approvers.join(" or ")}, and you are ${by}`);
  if (!allowStarter && verdict === "approved" && by === startedBy)
    throw new Refusal("forbidden", `you started this run, so someone else has to approve ${name}`);
  if (at >= askedAt + expiresMs) throw new Refusal("conflict", `the approval of ${name} has expired`);
}

const ACTIONS = { approved: "run.approve", rejected: "run.reject", expired: "run.expire" };

async function write(
  transaction: Sql,
  { id, job }: RunRecord,
  tasks: TaskRun[],
  decision: Decision,
): Promise<void> {
  await inBatches(tasks, (batch) =>
    transaction
      .insertInto("decisions")
      .values(batch.map(({ name }) => ({ run: id, task: name, decision: JSON.stringify(decision) })))
      .execute(),
  );
  await audit(
    transaction,
    tasks.map(({ name }) => ({
      actor: decision.by,
      action: ACTIONS[decision.verdict],
      subject: job,
      detail: `run ${id}, task ${name}${decision.comment ? `: ${decision.comment}` : ""}`,
    })),
  );
}
