// Connects the driver of one run to the server's database and plugins.
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import type { Log } from "../../contracts/log.ts";
import type { Metric } from "../../contracts/metric.ts";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Term } from "../../store/lease.ts";
import type { Store } from "../../store/store.ts";
import { NoAnswer } from "../../time/waiting.ts";
import type { Templates } from "../catalog/templates.ts";
import { readVersion } from "../catalog/versions.ts";
import type { EnvironmentSet } from "../environment-set.ts";
import type { Journal } from "../../contracts/journal.ts";
import type { Room } from "../queue/room.ts";
import type { Vault } from "../secrets/vault.ts";
import { CappedLog } from "./capped-log.ts";
import { HeldRun } from "./held-run.ts";
import { Planner } from "./planner.ts";
import type { RunPorts } from "./ports.ts";
import type { RunRecord } from "./records.ts";
import type { Run } from "./state.ts";

/** What all of a server's runs share. */
export interface RunServices {
  store: Store;
  /** Names this server's data directory. */
  home: string;
  environments: EnvironmentSet;
  room: Room;
  templates: Templates;
  vault: Vault;
  log: Log;
  logCapBytes: number;
  metric: Metric;
  journal: Journal;
  /** Why storage cannot be relied on just now. */
  trouble(): string | undefined;
  onResult(run: Run): void;
}

/** `letGo` aborts the drive, after which the run is loaded afresh. */
export async function storedPorts(
  services: RunServices,
  record: RunRecord,
  term: Term,
  letGo: (error: unknown) => void,
): Promise<RunPorts> {
  const { store, environments, room, templates, journal } = services;
  const version = await readVersion(store.sql, record.job, record.version);
  const held = new HeldRun(store, record, term.owner);
  const planner = new Planner(record, version.definition, services.vault, (sealed) =>
    held.keepSecrets(sealed),
  );
  const log = new CappedLog(services.log, services.logCapBytes, () => services.trouble());
  const notify = (message: string): void => journal.warn({ job: record.job, run: record.id }, message);
  // A failure of the database is no verdict on the run.
  const fromStore = <T>(work: Promise<T>): Promise<T> =>
    work.catch((error: unknown) => {
      if (!(error instanceof InputError)) letGo(error);
      throw error;
    });

  return {
    save: async (run, event) => {
      if (event.type === "ended")
        await recordUsage(services.metric, run, event.attempt).catch((error: unknown) => {
          if (services.trouble()) throw error;
          notify(`the usage could not be stored: ${errorText(error)}`);
        });
      const attempts = run.tasks.flatMap((task) => task.attempts);
      // The series is the metric plugin's to keep.
      for (const { end } of attempts) if (end) end.usage = { ...end.usage, series: undefined };
      const isTied = attempts.some(
        ({ placed, removed }) => placed && !removed && room.isOwnMachine(placed.environment),
      );
      if (!(await held.save(run, isTied ? services.home : null))) return;
      templates.reconsider(run.job);
      services.onResult(run);
    },
    runner: (environment) =>
      // A mistake in the configuration will be mended; it must not cost an attempt that is running.
      environments.runner(environment).catch((error: unknown) => {
        throw environments.unknown(environment)
          ? error
          : new EnvironmentError("unreachable", errorText(error));
      }),
    plan: (task) => fromStore(planner.plan(task)),
    template: (task, environment) => fromStore(templates.get(version, planner.task(task), environment)),
    log,
    notify,
    patienceMs: Infinity,
    persistenceMs: Infinity,
    server: {
      checkLease: () => term.check(),
      isInTrouble: () => services.trouble() !== undefined,
      enter: async (task, environment, create) => {
        const outage = room.outageOf(environment);
        if (outage !== undefined) throw new EnvironmentError("unreachable", outage);
        const full = await fromStore(held.takeSlot(task, environment, room));
        if (full) throw full;
        term.check();
        return await create().catch((error: unknown) => {
          if (failureOf(error).kind === "unreachable" || error instanceof NoAnswer)
            room.reportOutage(environment, error);
          throw error;
        });
      },
    },
  };
}

async function recordUsage(metric: Metric, run: Run, attemptId: string): Promise<void> {
  for (const task of run.tasks) {
    const { end, startedAt } = task.attempts.find(({ id }) => id === attemptId) ?? {};
    // A short command may have come and gone unseen, and then only its duration is unknown.
    if (!end || (startedAt === undefined && end.result.outcome.type !== "exited")) continue;
    const about = { job: run.job, run: run.id, task: task.name, attempt: attemptId };
    await metric.record({
      ...about,
      endedAt: end.at,
      durationMs: startedAt === undefined ? undefined : end.at - startedAt,
      usage: end.usage,
    });
  }
}
