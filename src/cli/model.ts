import { type ByTrial, evaluate, fitFor } from "../energy/model/evaluation.ts";
import { valuesAt } from "../energy/model/examples.ts";
import { examplesFrom } from "../energy/model/from-table.ts";
import { blockRows } from "../energy/model/held-out.ts";
import { estimate, type Examples, outsideOf } from "../energy/model/model.ts";
import type { CsvOptions } from "../formats/csv/dialect.ts";
import { readTable, type Table } from "../formats/csv/table.ts";
import type { Reader } from "../formats/fields.ts";
import { InputError } from "../formats/input-error.ts";
import { formatRows } from "./client/table.ts";
import { readCsvFlags } from "./csv-flags.ts";
import { readFlag } from "./flags.ts";
import { type GlobalOptions, print, printJson, say } from "./terminal.ts";

interface Options extends GlobalOptions, CsvOptions {
  target: string;
  features: string[];
  predict?: string;
  rising?: string[];
  quantile?: string;
}

interface Task {
  target: string;
  examples: Examples;
  quantile?: number;
}

const readShare: Reader<number> = (typed) =>
  Number(typed) > 0 && Number(typed) < 1
    ? { value: Number(typed) }
    : { error: "write a share between 0 and 1, such as 0.95" };

export default async function model([file = ""]: string[], options: Options): Promise<number> {
  const quantile =
    options.quantile === undefined ? undefined : readFlag("--quantile", options.quantile, readShare);
  const csv = readCsvFlags(options);
  const table = await readTable(file, csv);
  const target = table.nameOf(options.target);
  const features = namesIn(table, options.features);
  const rising = namesIn(table, options.rising ?? []);
  if (features.length === 0) throw new InputError("--features: name at least one column");
  if (features.includes(target)) throw new InputError(`--features: "${target}" is the target; take it out`);
  const stray = rising.find((name) => !features.includes(name));
  if (stray) throw new InputError(`--rising: "${stray}" is not a feature; add it to --features`);

  const { examples, notes } = examplesFrom(table, { target, features, rising });
  for (const note of notes) say(note);
  const task = { target, examples, quantile };
  if (options.predict === undefined) report(task, options);
  else predictRows(task, table, await readTable(options.predict, { ...csv, keepEmptyRows: true }), options);
  return 0;
}

/** A name may hold commas itself, so the longest run of parts that names a column wins. */
function namesIn(table: Table, lists: string[]): string[] {
  const names = new Set<string>();
  for (const list of lists) {
    const parts = list.split(",");
    while (parts.length > 0) {
      const joined = (count: number): string => parts.slice(0, count).join(",").trim();
      const unquoted = (name: string): string => (table.has(name) ? name : name.replace(/^"(.*)"$/, "$1"));
      const count =
        Math.max(
          0,
          parts.findLastIndex((_, last) => table.has(unquoted(joined(last + 1)))),
        ) + 1;
      if (joined(count) !== "") names.add(table.nameOf(unquoted(joined(count))));
      parts.splice(0, count);
    }
  }
  return [...names];
}

function report({ target, examples, quantile }: Task, { json }: GlobalOptions): void {
  const { model, regression, covered } = evaluate(examples, quantile);
  const rows = examples.target.length;
  const features = examples.features.map(({ name }) => name);
  if (json) {
    const errors = { model, regression };
    return printJson({
      target,
      features,
      rows,
      blockRows: blockRows(rows),
      meanAbsoluteError: errors,
      quantile,
      covered,
    });
  }
  const line = (label: string, trial: keyof ByTrial<number>): (string | number)[] => [
    label,
    rounded(model[trial], 3),
    rounded(regression[trial], 3),
    ...(covered ? [`${rounded(covered[trial] * 100, 3)}%`] : []),
  ];
  print(`${target} from ${features.join(", ")}; ${rows} rows\n`);
  print(
    formatRows([
      ["MEAN ABSOLUTE ERROR", "MODEL", "REGRESSION", ...(covered ? ["COVERED"] : [])],
      line(`held-out blocks of ${blockRows(rows)} rows`, "heldOutBlocks"),
      line("held-out last 30%", "last30Percent"),
      line("training rows", "training"),
    ]),
  );
}

function predictRows(
  { examples, quantile }: Task,
  learned: Table,
  table: Table,
  { json }: GlobalOptions,
): void {
  const features = examples.features.map(({ name }) => ({ name, values: table.numbers(name) }));
  for (const { name } of features) checkUnits(name, learned, table);
  for (const note of table.notes) say(note);
  const estimator = fitFor(examples, quantile);
  const rows = Array.from({ length: table.rowCount }, (_, row) => valuesAt(features, row));
  const items = rows.map((values) => ({
    prediction: rounded(estimate(estimator, values), 10),
    outside: outsideOf(estimator, values),
  }));
  if (json) printJson({ items });
  else print(["prediction", ...items.map(({ prediction }) => prediction)].join("\n"));

  const gaps = rows.filter((values) => values.some(Number.isNaN)).length;
  if (gaps > 0) say(`${gaps} of ${rows.length} rows had gaps, and were predicted from what they have`);
  const empty = rows.findIndex((values) => values.every(Number.isNaN));
  if (empty >= 0)
    say(`${table.file}:${table.lineOf(empty)}: a row with no feature keeps its place, with a guess`);
  const beyond = items.filter(({ outside }) => outside.length > 0);
  if (beyond.length === 0) return;
  say(
    `${beyond.length} of ${rows.length} rows were outside what was learned, where a line takes over from the trees:`,
  );
  for (const { name, min, max } of estimator.features) {
    const { length } = beyond.filter(({ outside }) => outside.includes(name));
    if (length > 0) say(`  ${name}: ${length} not within ${min} to ${max}`);
  }
}

function checkUnits(name: string, ...tables: [Table, Table]): void {
  const [first, second] = tables.map((table) => table.unitOf(name));
  if (first === second) return;
  const [unit, bare] = first ? [first, tables[1]] : [second, tables[0]];
  if (!first || !second)
    return say(`${bare.file}: "${name}" has no unit here, and is taken to be in ${unit}`);
  const message = `"${name}" is in ${second} here, but in ${first} in ${tables[0].file}; give both one unit`;
  throw new InputError([{ file: tables[1].file, message }]);
}

function rounded(value: number, digits: number): number {
  return Number(value.toPrecision(digits));
}
