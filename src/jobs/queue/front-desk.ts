import type { Scheduler } from "../../contracts/scheduler.ts";
import { digestOf } from "../../formats/digest.ts";
import { InputError } from "../../formats/input-error.ts";
import { Refusal } from "../../formats/refusal.ts";
import { formatTime } from "../../formats/time.ts";
import { type AuditEntry, audit } from "../../store/audit.ts";
import type { Store } from "../../store/store.ts";
import type { JobVersion } from "../catalog/versions.ts";
import { resolveParams } from "../file/params.ts";
import { decide, type Ruling } from "../run/decisions.ts";
import { type RunRecord, readRun } from "../run/records.ts";
import { backfillRequests } from "../triggers/firings.ts";
import { admit, cancelRuns } from "./admission.ts";
import { Ledger } from "./ledger.ts";
import { checkValues, type RunRequest } from "./new-run.ts";

export interface Started {
  id: string;
  isNew: boolean;
}

interface Asker {
  actor: string;
  /** Asking again with the same key gives the first run. */
  key?: string;
}

/** Takes people's and webhooks' requests for runs. Each is refused whole, or committed with its audit entry. */
export class FrontDesk {
  readonly #store: Store;
  readonly #scheduler: Scheduler;
  readonly #trouble: () => string | undefined;
  readonly #onChange: () => void;

  constructor(
    store: Store,
    scheduler: Scheduler,
    server: { trouble: () => string | undefined; onChange: () => void },
  ) {
    this.#store = store;
    this.#scheduler = scheduler;
    this.#trouble = server.trouble;
    this.#onChange = server.onChange;
  }

  async start(
    version: JobVersion,
    given: ReadonlyMap<string, string>,
    { actor, key, priority }: Asker & { priority?: number },
  ): Promise<Started> {
    const params = resolveParams(version.definition.params, given);
    const request = {
      version,
      params,
      scheduledAt: Date.now(),
      cause: { type: "manual", by: actor },
      startedBy: actor,
      priority,
      firing: firingOf("start", key),
    } as const;
    const started = await this.submit(request, { actor, action: "run.start" });
    if (started.isNew) return started;
    const first = (await readRun(this.#store.sql, started.id)).run.params;
    if ([...given.keys()].every((name) => first[name] === params[name])) return started;
    throw new Refusal(
      "conflict",
      `this Idempotency-Key has started run ${started.id}, with other parameters`,
    );
  }

  /** With the parameters and nominal time that it had. With `failed`, `version` must be its own. */
  async rerun(
    { id, run, ended_at, priority, status }: RunRecord,
    version: JobVersion,
    { actor, key, failed }: Asker & { failed: boolean },
  ): Promise<Started> {
    if (ended_at === null) throw new Refusal("conflict", `run ${id} has not ended yet`);
    if (failed && status !== "failed" && status !== "cancelled")
      throw new Refusal("conflict", `nothing failed in run ${id}; leave out --failed to run all of it again`);
    const known = Object.entries(run.params).filter(([name]) =>
      Object.hasOwn(version.definition.params, name),
    );
    const params = resolveParams(version.definition.params, new Map(known));
    const request = {
      version,
      params,
      scheduledAt: run.scheduledAt,
      cause: { type: "rerun", by: id },
      startedBy: actor,
      earlier: failed ? run : undefined,
      priority,
      firing: firingOf(id, key),
    } as const;
    return await this.submit(request, { actor, action: "run.rerun" });
  }

  async submit(request: RunRequest, entry: Pick<AuditEntry, "actor" | "action">): Promise<Started> {
    await checkValues(request);
    const [started] = await this.#admit([request], ([only]) => ({
      ...entry,
      subject: request.version.job,
      detail: `run ${only?.id}`,
    }));
    if (!started) throw new Error("the request got no answer");
    return started;
  }

  /** A time whose run was neither skipped nor cancelled gets another only with `again`. */
  async backfill(
    version: JobVersion,
    { from, to, again, dryRun }: { from: number; to: number; again: boolean; dryRun: boolean },
    actor: string,
  ): Promise<{ scheduledAt: number; run: string | null; isNew: boolean }[]> {
    if (to < from) throw new InputError([{ field: "to", message: "this is before `from`" }]);
    if (from > Date.now()) throw new InputError([{ field: "from", message: "this is in the future" }]);
    const scheduled = await backfillRequests(this.#scheduler, version, {
      from,
      to: Math.min(to, Date.now()),
    });
    const requests = scheduled.map(
      (request): RunRequest => ({
        ...request,
        cause: { type: "backfill", by: actor },
        startedBy: actor,
        isBackfill: true,
        firing: again ? undefined : request.firing,
      }),
    );
    const detail = `${formatTime(from)} to ${formatTime(to)}`;
    const answers = dryRun
      ? await this.#lookUp(requests)
      : await this.#admit(requests, () => ({ actor, action: "job.backfill", subject: version.job, detail }));
    return requests.map(({ scheduledAt }, index) => ({
      scheduledAt,
      run: answers[index]?.id ?? null,
      isNew: answers[index]?.isNew ?? true,
    }));
  }

  async cancel({ id, job, ended_at }: RunRecord, actor: string): Promise<void> {
    if (ended_at !== null) return;
    await this.#store.write(async (transaction) => {
      await cancelRuns(transaction, new Map([[id, `cancelled by ${actor}`]]));
      await audit(transaction, { actor, action: "run.cancel", subject: job, detail: `run ${id}` });
    });
    this.#onChange();
  }

  async decide(id: string, ruling: Ruling): Promise<void> {
    await decide(this.#store, id, ruling);
    this.#onChange();
  }

  async #lookUp(requests: RunRequest[]): Promise<(Started | undefined)[]> {
    const ledger = await Ledger.read(this.#store.sql, requests);
    return requests.map(({ version, firing = "" }) => {
      const id = ledger.accountOf(version.job)?.firings.get(firing);
      return id === undefined ? undefined : { id, isNew: false };
    });
  }

  async #admit(requests: RunRequest[], describe: (started: Started[]) => AuditEntry): Promise<Started[]> {
    const trouble = this.#trouble();
    if (trouble !== undefined) throw new Refusal("unavailable", `no new work is taken just now: ${trouble}`);
    const answers = await this.#store.write(async (transaction) => {
      const started = (await admit(transaction, requests)).map((answer) => {
        if ("refused" in answer) throw answer.refused;
        return answer;
      });
      if (started.some(({ isNew }) => isNew)) await audit(transaction, describe(started));
      return started;
    });
    this.#onChange();
    return answers;
  }
}

function firingOf(what: string, key: string | undefined): string | undefined {
  return key === undefined ? undefined : `request ${digestOf([what, key])}`;
}
