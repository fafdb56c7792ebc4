import type { TimeRange } from "../../clients/prometheus/client.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Rates } from "../attribution/amounts.ts";
import type { Cooling } from "./cooling.ts";
import type { Rate } from "./rate.ts";

/** Where an environment's power comes from. */
export interface Site {
  price?: Rate;
  carbon?: Rate;
  pue: number | Cooling;
}

export function ratesAt({ price, carbon, pue }: Site, time: number): Rates {
  const intensity = carbon?.at(time);
  return {
    price: price?.at(time),
    carbon: intensity !== undefined && intensity >= 0 ? intensity : undefined,
    pue: typeof pue === "number" ? pue : pue.at(time),
  };
}

/** Gives what is wrong with each rate that has no value at the range's end. */
export async function prepareRates(
  rates: ReadonlyMap<string, Rate>,
  range: TimeRange,
  signal: AbortSignal,
): Promise<Map<string, string>> {
  const problems = new Map<string, string>();
  const prepare = async ([name, rate]: [string, Rate]): Promise<void> => {
    try {
      await rate.prepare?.(range, signal);
      if (rate.at(range.to - range.stepMs) === undefined) problems.set(name, "it has no value for this time");
    } catch (error) {
      problems.set(name, errorText(error));
    }
  };
  await Promise.all([...rates].map(prepare));
  return problems;
}
