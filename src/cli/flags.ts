import type { Reader } from "../formats/fields.ts";
import { InputError } from "../formats/input-error.ts";

export function readFlag<T>(name: string, typed: string, reader: Reader<T>): T {
  const result = reader(typed);
  if (result.error !== undefined) throw new InputError(`${name}: ${result.error}`);
  return result.value;
}

export function countUpTo(most: number): Reader<number> {
  return (typed) =>
    /^[1-9]\d*$/.test(typed) && Number(typed) <= most
      ? { value: Number(typed) }
      : { error: `write a whole number from 1 to ${most}` };
}

export function readParamFlags(flags: string[] = []): Map<string, string> {
  const given = new Map<string, string>();
  for (const flag of flags) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(flag) ?? [];
    if (name === undefined) throw new InputError(`--param ${flag}: write it as NAME=VALUE`);
    if (given.has(name)) throw new InputError(`--param ${name} is given twice`);
    given.set(name, value);
  }
  return given;
}
