import assert from "node:assert/strict";
import type { Closable } from "../../contracts/closable.ts";
import type { Meter } from "../../contracts/meter.ts";
import { sleep } from "../../time/waiting.ts";
import { type Checks, type ConformanceCase, casesOf } from "./case.ts";

/** A meter that gives watts, and control of the device that it reads. */
export interface MeterSubject {
  open(): Meter | Promise<Meter>;
  /** Makes the device answer, with this power. It is a multiple of 20, up to 1,000. */
  draw(watts: number): void | Promise<void>;
  /** Until the next `draw`, the device answers, but has no value. */
  withhold(): void | Promise<void>;
  /** Until the next `draw`, the device takes requests and does not answer. */
  stall(): void | Promise<void>;
  /** What no error may show. */
  secrets: string[];
  /** For a meter with `history`: a range with a value at each step, also at `to`. */
  past?: { from: number; to: number; stepMs: number };
}

const PATIENCE_MS = 20_000;
const ABORT_MS = 3000;

interface Trial extends Closable {
  meter: Meter;
}

async function assertReads(meter: Meter, watts: number): Promise<void> {
  const readings = await meter.read(AbortSignal.timeout(PATIENCE_MS));
  assert.ok(readings.length > 0, "the list is empty");
  for (const reading of readings)
    assert.ok(Math.abs((reading.watts ?? NaN) - watts) < 0.5, `${reading.watts} W for ${watts} W`);
  if (readings.length > 1)
    assert.equal(
      new Set(readings.flatMap(({ node }) => node ?? [])).size,
      readings.length,
      "each names its own node",
    );
}

export function meterCases(subject: MeterSubject): ConformanceCase[] {
  const assertFails = async (reading: Promise<unknown>, withinMs: number): Promise<void> => {
    const waiting = new AbortController();
    const outcome = await Promise.race([
      reading.then(
        () => "it gave a reading",
        (error: unknown) => error,
      ),
      sleep(withinMs, waiting.signal).then(
        () => "it did not end",
        () => undefined,
      ),
    ]);
    waiting.abort();
    assert.ok(
      outcome instanceof Error && outcome.message !== "",
      `expected an error with a cause: ${String(outcome)}`,
    );
    for (const secret of subject.secrets)
      assert.ok(!outcome.message.includes(secret), "the error shows a secret");
  };

  const checks: Checks<Trial> = {
    "asks afresh at each call": async ({ meter }) => {
      assert.ok(meter.everyMs === undefined || meter.everyMs > 0, "everyMs is not above zero");
      await assertReads(meter, 200);
      await subject.draw(840);
      await assertReads(meter, 840);
    },
    "fails where there is no value, and recovers": async ({ meter }) => {
      // Both before its first reading, and after one.
      for (const watts of [120, 360]) {
        await subject.withhold();
        await assertFails(meter.read(AbortSignal.timeout(PATIENCE_MS)), PATIENCE_MS);
        await subject.draw(watts);
        await assertReads(meter, watts);
      }
    },
    "gives up on a silent device when it is aborted, and recovers": async ({ meter }) => {
      await assertReads(meter, 200);
      await subject.stall();
      try {
        await assertFails(meter.read(AbortSignal.timeout(200)), ABORT_MS);
        await assertFails(meter.read(AbortSignal.abort()), ABORT_MS);
      } finally {
        await subject.draw(480);
      }
      await assertReads(meter, 480);
    },
  };
  const { past } = subject;
  if (past) {
    checks["gives its history in order, a reading a step, without the end"] = async ({ meter }) => {
      const readings = (await meter.history?.(past, AbortSignal.timeout(PATIENCE_MS))) ?? [];
      const times = readings.map(({ at }) => at);
      assert.deepEqual(
        times,
        times.toSorted((a, b) => a - b),
      );
      assert.ok(
        times.every((at) => at >= past.from && at < past.to),
        "a reading is outside the range",
      );
      assert.ok(
        readings.every((one) => Number.isFinite(one.watts ?? one.wattHours)),
        "a reading has no value",
      );
      const each = readings.length / new Set(readings.map(({ node }) => node)).size;
      assert.ok(Math.abs(each - (past.to - past.from) / past.stepMs) <= 1, `${each} readings for each node`);
    };
  }
  return casesOf(async () => {
    await subject.draw(200);
    const meter = await subject.open();
    return { meter, close: async () => await meter.close?.() };
  }, checks);
}
