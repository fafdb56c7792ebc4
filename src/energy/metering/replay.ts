import { NO_JOURNAL } from "../../contracts/journal.ts";
import type { MeterReading } from "../../contracts/meter.ts";
import { InputError } from "../../formats/input-error.ts";
import { groupBy } from "../../formats/maps.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Past } from "../cluster/past.ts";
import type { Span } from "../trace.ts";
import { Metering, type MeterState, type OpenMeter } from "./metering.ts";

const READING_MS = 60_000;

/** What these meters remember, judged as if it had been read live. */
export async function replay(
  meters: OpenMeter[],
  { from, to }: Span,
  past: Past,
  signal: AbortSignal,
): Promise<Metering> {
  let now = from;
  const metering = new Metering(
    meters.map(({ spec, meter }) => ({ meter, spec: { ...spec, everyMs: READING_MS } })),
    (_environment, node) => past.isRunning(node, now - 1),
    NO_JOURNAL,
  );
  const polls: { at: number; state: MeterState; readings: MeterReading[] }[] = [];
  for (const state of metering.meters) {
    const { name, environment } = state.spec;
    // A counter needs two steps before it gives a power.
    const range = { from: from - 2 * READING_MS, to: to + 1, stepMs: READING_MS };
    const all = (await asking(name, state.meter.history?.(range, signal))) ?? [];
    // Under a name that is not the node's, a reading would be stored beside that node's estimate.
    const readings = all.filter(({ node }) => !node || past.has(node) !== false);
    if (all[0] && readings.length === 0)
      throw new InputError(
        `${name}: it names none of the nodes of ${environment}, but such as "${all[0].node}"; choose another label`,
      );
    for (const [at, own] of groupBy(readings, (reading) => reading.at))
      polls.push({ at, state, readings: own });
  }
  for (const { at, state, readings } of polls.sort((a, b) => a.at - b.at))
    metering.take(state, { readings }, (now = at));
  return metering;
}

/** Whoever asks for an import can mend what goes wrong in it, so they are told. */
export async function asking<T>(whom: string, answer: T | Promise<T>): Promise<T> {
  return await Promise.resolve(answer).catch((error: unknown) => {
    throw new InputError(`${whom}: ${errorText(error)}`);
  });
}
