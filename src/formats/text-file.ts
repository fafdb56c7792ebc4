import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { errorCode, errorText } from "./thrown.ts";
import { InputError } from "./input-error.ts";
import { formatBytes } from "./quantity.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "there is no such file",
  EISDIR: "this is a folder, not a file",
  EACCES: "you may not read this file",
};

/** Reads no more than the limit, so that a huge file or an endless pipe is refused at once. */
export async function readTextFile(file: string, maxBytes: number): Promise<string> {
  let bytes: Buffer;
  try {
    bytes = await buffer(createReadStream(file, { end: maxBytes }));
  } catch (error) {
    throw new InputError([{ file, message: CAUSES[errorCode(error) ?? ""] ?? errorText(error) }]);
  }
  if (bytes.length > maxBytes) {
    throw new InputError([
      { file, message: `the file is larger than the limit of ${formatBytes(maxBytes)}` },
    ]);
  }
  return legacyHookDecode(bytes);
}
