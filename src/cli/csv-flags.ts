import type { CsvOptions } from "../formats/csv/dialect.ts";
import { InputError } from "../formats/input-error.ts";

/** What `withCsvFlags` adds to a command. */
export function readCsvFlags({ decimal, dateOrder, delimiter: typed }: CsvOptions): CsvOptions {
  const delimiter = typed === "tab" || typed === "\\t" ? "\t" : typed;
  if (delimiter !== undefined && !/^[^\w"\r\n]$/.test(delimiter))
    throw new InputError('--delimiter: write one character, such as ";", or tab');
  return { decimal, dateOrder, delimiter };
}
