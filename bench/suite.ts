import { availableParallelism, cpus } from "node:os";
import type { Figure } from "./measure.ts";

/** Runs those that are named, or all, and fails the process where a target is missed. */
export async function runSuite(
  benchmarks: Record<string, () => Promise<Figure[]>>,
  named: string[],
): Promise<void> {
  const chosen = named.length > 0 ? named : Object.keys(benchmarks);
  console.log(`Node ${process.version} on ${availableParallelism()} x ${cpus()[0]?.model}`);
  for (const name of chosen) {
    const benchmark = benchmarks[name];
    if (!benchmark)
      throw new Error(`no benchmark ${name}; use one of: ${Object.keys(benchmarks).join(", ")}`);
    for (const { what, value, unit, atMost, detail = "" } of await benchmark()) {
      const verdict = atMost === undefined ? "" : `${value <= atMost ? "met" : "MISSED"}: at most ${atMost}`;
      console.log(
        `${what.padEnd(48)}${`${Number(value.toPrecision(3))} ${unit}`.padEnd(14)}${verdict.padEnd(22)}${detail}`,
      );
      if (atMost !== undefined && value > atMost) process.exitCode = 1;
    }
  }
}
