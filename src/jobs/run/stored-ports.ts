// Connects the driver of one run to the server's database and plugins.
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import type { Log } from "../../contracts/log.ts";
import type { Metric } from "../../contracts/metric.ts";
import { InputError } from "../../formats/input-error.ts";
import { errorText } from "../../formats/thrown.ts";
import { isStorageFailure } from "../../store/failures.ts";
import type { Term } from "../../store/lease.ts";
import type { Store } from "../../store/store.ts";
import { NoAnswer, sleep, sleepUntil } from "../../time/waiting.ts";
import type { Templates } from "../catalog/templates.ts";
import { readVersion } from "../catalog/versions.ts";
import type { EnvironmentSet } from "../environment-set.ts";
import type { Journal } from "../../contracts/journal.ts";
import type { FileService } from "../files/service.ts";
import type { Room } from "../queue/room.ts";
import type { SlotLine } from "../queue/slot-line.ts";
import type { Vault } from "../secrets/vault.ts";
import { CappedLog } from "./capped-log.ts";
import { expire } from "./decisions.ts";
import { HeldRun } from "./held-run.ts";
import { Planner } from "./planner.ts";
import type { RunPorts } from "./ports.ts";
import type { RunRecord } from "./records.ts";
import { secretsOfRun } from "./run-secrets.ts";
import {
  type Attempt,
  changesOf,
  definitionOf,
  newlyEnded,
  originOf,
  type Run,
  type TaskRun,
} from "./state.ts";
import { TaskCount } from "./task-count.ts";

// Together they outlast the pause between two checks of the database.
const USAGE_RETRIES_MS = [100, 2500];

/** What all of a server's runs share. */
export interface RunServices {
  store: Store;
  /** Names this server's data directory. */
  home: string;
  environments: EnvironmentSet;
  room: Room;
  line: SlotLine;
  templates: Templates;
  vault: Vault;
  log: Log;
  logCapBytes: number;
  metric: Metric;
  files: FileService;
  journal: Journal;
  /** Why storage cannot be relied on just now. A write that has failed may tell. */
  trouble(failure?: unknown): string | undefined;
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
  const held = await HeldRun.load(store, record, term.owner);
  const secretOf = secretsOfRun(record, services.vault, (sealed) => held.keepSecrets(sealed));
  const begun = record.run.tasks.flatMap(({ attempts }) => attempts.map(({ id }) => id));
  const log = new CappedLog(services.log, services.logCapBytes, begun, () => services.trouble());
  const notify = (message: string): void => journal.warn({ job: record.job, run: record.id }, message);
  const onOwnMachine = new TaskCount(record.run.tasks, ({ attempts }) =>
    attempts.some(({ placed, removed }) => placed && !removed && room.isOwnMachine(placed.environment)),
  );
  // A failure of the database is no verdict on the run.
  const fromStore = <T>(work: Promise<T>): Promise<T> =>
    work.catch((error: unknown) => {
      if (!(error instanceof InputError)) letGo(error);
      throw error;
    });

  return {
    save: async (run, before) => {
      const changes = changesOf(before, run);
      for (const change of changes) {
        for (const attempt of newlyEnded(change)) {
          await recordUsage(services.metric, run, change.task, attempt).catch((error: unknown) => {
            if (services.trouble(error)) throw error;
            notify(`the usage could not be stored: ${errorText(error)}`);
          });
          // The series is the metric plugin's to keep.
          delete attempt.end?.usage.series;
        }
      }
      const isTied = onOwnMachine.after(changes) > 0;
      const { ends, frees } = await held.save(run, changes, isTied ? services.home : null);
      if (frees) services.line.wake();
      if (!ends) return;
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
    planner: new Planner(version.definition, (name) => fromStore(secretOf(name))),
    template: (task, environment) =>
      fromStore(templates.get(version, definitionOf(version.definition, task), environment)),
    awaitRoom: (task, signal) => held.awaitSlot(task, services.line, signal),
    awaitDecision: async (task, until, signal) => {
      await sleepUntil(until, signal);
      term.check();
      return await expire(store, record, task);
    },
    log,
    files: services.files,
    notify,
    patienceMs: Infinity,
    persistenceMs: Infinity,
    server: {
      checkLease: () => term.check(),
      isInTrouble: (failure) => services.trouble(failure) !== undefined,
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

async function recordUsage(
  metric: Metric,
  run: Run,
  task: TaskRun,
  { id, end, startedAt }: Attempt,
): Promise<void> {
  // A short command may have come and gone unseen, and then only its duration is unknown.
  if (!end || (startedAt === undefined && end.result.outcome.type !== "exited")) return;
  const record = {
    job: run.job,
    run: run.id,
    task: originOf(task),
    attempt: id,
    endedAt: end.at,
    durationMs: startedAt === undefined ? undefined : end.at - startedAt,
    usage: end.usage,
  };
  // A connection that was cut is no reason to lose it, and may be back before anyone calls that trouble.
  for (const pauseMs of USAGE_RETRIES_MS) {
    try {
      return await metric.record(record);
    } catch (error) {
      if (!isStorageFailure(error)) throw error;
      await sleep(pauseMs);
    }
  }
  await metric.record(record);
}
