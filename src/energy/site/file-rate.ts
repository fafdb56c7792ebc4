import { stat } from "node:fs/promises";
import { AS_KEYS } from "../../formats/csv/dialect.ts";
import { readTable, type Table } from "../../formats/csv/table.ts";
import { InputError } from "../../formats/input-error.ts";
import type { VaryingRate } from "../settings/rates.ts";
import type { Rate } from "./rate.ts";

export interface Step {
  at: number;
  value: number;
}

/** The file is read again when it changes. One that has become unreadable leaves the earlier rows in use. */
export async function fileRate(file: string, spec: VaryingRate): Promise<Rate> {
  const versionNow = async (): Promise<string> =>
    await stat(file).then(
      ({ mtimeMs, size }) => `${mtimeMs} ${size}`,
      () => "missing",
    );
  const read = async (): Promise<Step[]> => stepsOf(await readTable(file, { ...spec, spell: AS_KEYS }), spec);
  let version = await versionNow();
  let steps = await read();
  return {
    prepare: async () => {
      const now = await versionNow();
      if (now !== version) [steps, version] = [await read(), now];
    },
    at: (time) => {
      const value = steps.findLast(({ at }) => at <= time)?.value ?? NaN;
      return Number.isNaN(value) ? undefined : value * spec.scale;
    },
  };
}

/** A row holds until the next one, and the last for as long as the longest before it. */
export function stepsOf(table: Table, spec: Pick<VaryingRate, "column" | "timeColumn">): Step[] {
  const refuse = (message: string, row?: number): Error =>
    new InputError([{ file: table.file, line: row === undefined ? undefined : table.lineOf(row), message }]);
  const timeColumn = spec.timeColumn ?? table.timeColumn();
  if (timeColumn === undefined) throw refuse("no column holds times; name one with `timeColumn`");
  const others = table.columns.filter((name) => name !== table.nameOf(timeColumn));
  const column = spec.column ?? (others.length === 1 ? others[0] : undefined);
  if (column === undefined) throw refuse(`say with \`column\` which holds the values: ${others.join(", ")}`);
  const values = table.numbers(column);
  const steps = [...table.times(timeColumn)]
    .map((at, row) => ({ at, row, value: values[row] ?? NaN }))
    .filter(({ at, row, value }) => {
      if (Number.isNaN(at) && !Number.isNaN(value)) throw refuse("this row has a value but no time", row);
      return !Number.isNaN(at);
    })
    .sort((a, b) => a.at - b.at);
  if (steps.every(({ value }) => Number.isNaN(value))) throw refuse(`the column ${column} holds no value`);
  let longestMs = 0;
  for (const [index, { at, row, value }] of steps.entries()) {
    const before = steps[index - 1];
    if (before?.at === at && !Object.is(before.value, value))
      throw refuse(
        `line ${table.lineOf(before.row)} has another value for this time; if these are local times, add their offsets`,
        row,
      );
    longestMs = Math.max(longestMs, at - (before?.at ?? at));
  }
  return [...steps, { at: (steps.at(-1)?.at ?? 0) + (longestMs || Infinity), value: NaN }];
}
