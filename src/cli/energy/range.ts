import { readPositiveDuration } from "../../formats/fields.ts";
import { InputError } from "../../formats/input-error.ts";
import { formatTime, readEndTime, readTime } from "../../formats/time.ts";
import { readFlag } from "../flags.ts";

export interface RangeFlags {
  since?: string;
  from?: string;
  to?: string;
}

export function readRange(flags: RangeFlags, usual: string): { from: number; to: number } {
  const to = flags.to === undefined ? Date.now() : readFlag("--to", flags.to, readEndTime);
  const from =
    flags.from === undefined
      ? to - readFlag("--since", flags.since ?? usual, readPositiveDuration)
      : readFlag("--from", flags.from, readTime);
  if (from >= to) throw new InputError(`--from: this must be before ${formatTime(to)}`);
  return { from, to };
}

export function asQuery({ from, to }: { from: number; to: number }): { from: string; to: string } {
  return { from: formatTime(from), to: formatTime(to) };
}
