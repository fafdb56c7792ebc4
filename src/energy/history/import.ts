// Fills the history from Prometheus, through the same checks and the same split as live readings.
import { NO_JOURNAL } from "../../contracts/journal.ts";
import type { Meter, MeterReading } from "../../contracts/meter.ts";
import { InputError } from "../../formats/input-error.ts";
import { groupBy } from "../../formats/maps.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Sql, Store } from "../../store/store.ts";
import { type Account, account } from "../attribution/account.ts";
import { HOUR_MS } from "../attribution/amounts.ts";
import { heldGpus, useOf } from "../attribution/draw.ts";
import { Past } from "../cluster/past.ts";
import type { Estate } from "../estate.ts";
import type { Learner } from "../learner.ts";
import { Metering, type OpenMeter } from "../metering/metering.ts";
import { prepareRates } from "../site/site.ts";
import type { Span } from "../trace.ts";
import { Entries } from "./entries.ts";
import { writeEntries } from "./ledger.ts";
import { spansIn } from "./thinning.ts";

/** Long enough for a meter's lag not to matter. */
const STEP_MS = 5 * 60_000;
const READING_MS = 60_000;
const CHUNK_MS = 6 * HOUR_MS;
/** The live books may still come to write what is younger. */
const RECENT_MS = 20 * 60_000;
/** A curve that rests on so many windows is not learned again for each chunk. */
const WELL_LEARNED = 1000;

export interface Imported {
  /** Steps of five minutes. */
  imported: number;
  alreadyThere: number;
  withoutData: number;
  readings: number;
  rejected: number;
  problems: string[];
}

/** It only fills gaps, so it may be repeated. The newest part comes first, since curves are learned from it. */
export async function importHistory(
  { estate, store, learner }: { estate: Estate; store: Store; learner: Learner },
  range: Span,
  meters: OpenMeter[],
  signal: AbortSignal,
): Promise<Imported> {
  const from = Math.ceil(range.from / STEP_MS) * STEP_MS;
  const end = Math.floor(Math.min(range.to, Date.now() - RECENT_MS) / STEP_MS) * STEP_MS;
  const result: Imported = {
    imported: 0,
    alreadyThere: 0,
    withoutData: 0,
    readings: 0,
    rejected: 0,
    problems: [],
  };
  const pasts = new Map<string, Past>();
  for (const [environment, { setup }] of estate.clusters)
    pasts.set(environment, await asking(environment, Past.open(setup)));
  let newest: Account | undefined;
  for (let to = end; to > from; to -= CHUNK_MS) {
    const chunk = { from: Math.max(from, to - CHUNK_MS), to, stepMs: STEP_MS };
    for (const [environment, past] of pasts) await asking(environment, past.load(chunk, signal));
    const metering = await replay(meters, chunk, pasts, signal);
    const rateProblems = await prepareRates(estate.rates, chunk, signal);
    result.problems = [
      ...new Set([...result.problems, ...[...rateProblems].map((problem) => problem.join(": "))]),
    ];
    for (const { counts } of metering.meters) {
      result.readings += counts.accepted;
      result.rejected += counts.rejected;
    }
    const nodesIn = (environment: string, span: Span) =>
      (pasts.get(environment) ?? Past.unknown()).nodesIn({ ...estate, environment, metering }, span);
    const spans = Array.from({ length: (to - chunk.from) / STEP_MS }, (_, index) => ({
      from: to - (index + 1) * STEP_MS,
      to: to - index * STEP_MS,
    }));
    const missing: Span[] = [];
    for (const span of spans) if (!(await isStored(store.sql, span))) missing.push(span);
    result.alreadyThere += spans.length - missing.length;

    for (const environment of estate.environments) {
      const seen = missing.flatMap((span) =>
        nodesIn(environment, span).map((node) => ({ node, at: span.from })),
      );
      const teaching = seen.filter(
        ({ node }) =>
          node.rawWatts !== undefined && node.usedCores && node.machine.cores > 0 && heldGpus(node) === 0,
      );
      for (const [machine, own] of groupBy(teaching, ({ node }) => node.machine)) {
        if ((estate.curves.learned.get(environment, machine.name)?.model.windows ?? 0) >= WELL_LEARNED)
          continue;
        await learner.learnNode(
          environment,
          machine,
          own.map(({ node, at }) => ({ at, spanMs: STEP_MS, use: useOf(node), watts: node.rawWatts ?? 0 })),
        );
      }
    }
    for (const span of missing) {
      signal.throwIfAborted();
      const entries = new Entries();
      const settled = account(
        { ...estate, metering },
        span,
        (environment) => nodesIn(environment, span),
        entries,
      );
      const hasData = settled.clusters.some(({ draws }) => draws.size > 0);
      const isNew =
        hasData &&
        (await store.writeFleeting(
          async (sql) => !(await isStored(sql, span)) && writeEntries(store, sql, entries).then(() => true),
        ));
      result[isNew ? "imported" : hasData ? "alreadyThere" : "withoutData"]++;
      if (isNew) newest ??= settled;
    }
  }
  if (newest) await learner.learn(newest, signal, { all: true });
  return result;
}

async function replay(
  meters: OpenMeter[],
  { from, to }: Span,
  pasts: Map<string, Past>,
  signal: AbortSignal,
): Promise<Metering> {
  let now = from;
  const metering = new Metering(
    meters.map(({ spec, meter }) => ({ meter, spec: { ...spec, everyMs: READING_MS } })),
    (environment, node) => pasts.get(environment)?.isRunning(node, now - 1),
    NO_JOURNAL,
  );
  const polls: { at: number; state: (typeof metering.meters)[number]; readings: MeterReading[] }[] = [];
  for (const state of metering.meters) {
    // A counter needs two steps before it gives a power.
    const range = { from: from - 2 * READING_MS, to: to + 1, stepMs: READING_MS };
    const all = await asking(state.spec.name, historyOf(state.meter, range, signal));
    // Under a name that is not the node's, a reading would be stored beside that node's estimate.
    const readings = all.filter(
      ({ node }) => !node || pasts.get(state.spec.environment)?.has(node) !== false,
    );
    if (all[0] && readings.length === 0)
      throw new InputError(
        `${state.spec.name}: it names none of the nodes of ${state.spec.environment}, but such as "${all[0].node}"; choose another label`,
      );
    for (const [at, own] of groupBy(readings, (reading) => reading.at))
      polls.push({ at, state, readings: own });
  }
  for (const { at, state, readings } of polls.sort((a, b) => a.at - b.at))
    metering.take(state, { readings }, (now = at));
  return metering;
}

async function historyOf(
  meter: Meter,
  ...args: Parameters<NonNullable<Meter["history"]>>
): ReturnType<NonNullable<Meter["history"]>> {
  return (await meter.history?.(...args)) ?? [];
}

async function isStored(sql: Sql, { from, to }: Span): Promise<boolean> {
  for (const spanMs of await spansIn(sql, "power_history")) {
    const row = await sql
      .selectFrom("power_history")
      .select("at")
      .where("span_ms", "=", spanMs)
      .where("at", ">", from - spanMs)
      .where("at", "<", to)
      .where((where) => (spanMs === STEP_MS ? where.lit(true) : where("watts", "is not", null)))
      .limit(1)
      .executeTakeFirst();
    if (row) return true;
  }
  return false;
}

async function asking<T>(whom: string, answer: Promise<T>): Promise<T> {
  return await answer.catch((error: unknown) => {
    throw new InputError(`${whom}: ${errorText(error)}`);
  });
}
