import { createInterface } from "node:readline/promises";
import { Writable } from "node:stream";
import { InputError } from "../../formats/input-error.ts";
import { readTextFile, readTextStream, withoutFinalNewline } from "../../formats/text-file.ts";

const MAX_BYTES = 2 ** 17;

/** From a file, a pipe or the keyboard, but never from the command line, which others can see. */
export async function readHidden(what: string, file?: string): Promise<string> {
  if (file === undefined && process.stdin.isTTY) return await ask(what);
  const value = await (file === undefined
    ? readTextStream(process.stdin, "standard input", MAX_BYTES)
    : readTextFile(file, MAX_BYTES));
  if (value.includes("\uFFFD"))
    throw new InputError(`the ${what} is not UTF-8 text; put binary data into base64`);
  return withoutFinalNewline(value);
}

async function ask(what: string): Promise<string> {
  process.stderr.write(`${what}: `);
  const unseen = new Writable({ write: (_chunk, _encoding, done) => done() });
  const terminal = createInterface({ input: process.stdin, output: unseen, terminal: true });
  try {
    return await terminal.question("");
  } finally {
    terminal.close();
    process.stderr.write("\n");
  }
}
