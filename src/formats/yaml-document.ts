import type { StandardSchemaV1 } from "@standard-schema/spec";
import { type ErrorCode, LineCounter, parseDocument } from "yaml";
import { type Diagnostic, formatPath, InputError, type Problem } from "./input-error.ts";
import { readTextFile, tooLarge } from "./text-file.ts";
import { isMapping, validate } from "./validation.ts";
import { YamlTree } from "./yaml-tree.ts";

export const MAX_FILE_BYTES = 2 ** 20;

interface Limits {
  bytes: number;
  /** With aliases expanded. */
  values: number;
}

export const USUAL_LIMITS: Limits = { bytes: MAX_FILE_BYTES, values: 100_000 };
/** For a configuration, which may have an entry for each machine. */
export const FLEET_LIMITS: Limits = { bytes: 4 * 2 ** 20, values: 400_000 };

export const ANCHOR_HOLDER = /^(x-|\.)/;

const QUOTE_IT = 'if the value holds ": " or "${{", put quotes around it or write it as a block after |';
const REMEDIES: Partial<Record<ErrorCode, string>> = {
  BLOCK_AS_IMPLICIT_KEY: `check the indentation; ${QUOTE_IT}`,
  UNEXPECTED_TOKEN: QUOTE_IT,
  BAD_DQ_ESCAPE: "use single quotes to keep backslashes",
  TAB_AS_INDENT: "indent with spaces",
  TAG_RESOLVE_FAILED: "put quotes around a value that starts with !",
};

/** A YAML or JSON text that can say on which line a value stands. */
export class YamlDocument {
  readonly file: string;
  readonly #text: string;
  readonly #lines = new LineCounter();
  readonly #tree: YamlTree;

  static async read(file: string, limits = USUAL_LIMITS): Promise<YamlDocument> {
    return new YamlDocument(await readTextFile(file, limits.bytes), file, limits);
  }

  constructor(text: string, file: string, limits = USUAL_LIMITS) {
    this.file = file;
    this.#text = text;
    if (Buffer.byteLength(text) > limits.bytes) throw tooLarge(file, limits.bytes);
    const refuse = (offset: number, message: string): never => {
      throw new InputError([{ ...this.#place(offset), message }]);
    };
    // The library finds duplicate keys in quadratic time; the tree does it instead.
    const parsed = parseDocument(text.replaceAll(/\r\n?/g, "\n"), {
      lineCounter: this.#lines,
      prettyErrors: false,
      uniqueKeys: false,
    });
    const unreadable = text.replaceAll("\r\n", "\n").search(/[\0\uFFFD]/);
    if (unreadable >= 0) refuse(unreadable, "this character is not valid UTF-8; save the file as UTF-8");
    // An unknown tag is only a warning to the library, but it silently drops the `!` of `run: ! grep x`.
    const error = parsed.errors[0] ?? parsed.warnings.find(({ code }) => code === "TAG_RESOLVE_FAILED");
    if (error?.code === "MULTIPLE_DOCS")
      refuse(error.pos[0], "a second document starts here; use one file for each");
    if (error) refuse(error.pos[0], [error.message, REMEDIES[error.code]].filter(Boolean).join("; "));
    this.#tree = new YamlTree(parsed.contents, limits.values, refuse);
  }

  /** Without the top-level keys that start with `x-` or `.`, which are there to hold anchors. */
  get value(): unknown {
    const { value } = this.#tree;
    if (!isMapping(value)) return value;
    return Object.fromEntries(Object.entries(value).filter(([key]) => !ANCHOR_HOLDER.test(key)));
  }

  /** Refuses it as it would have been, had it been read with these limits. */
  within(limits: Limits): YamlDocument {
    const fits = Buffer.byteLength(this.#text) <= limits.bytes && this.#tree.valueCount <= limits.values;
    return fits ? this : new YamlDocument(this.#text, this.file, limits);
  }

  async parse<T>(schema: StandardSchemaV1<unknown, T>): Promise<T> {
    if (this.value === null) throw new InputError([{ ...this.#place(0), message: "the file is empty" }]);
    const result = await validate(schema, this.value);
    if (result.problems) throw this.error(result.problems);
    return result.value;
  }

  locate({ path, message, atKey = false }: Problem): Diagnostic {
    return { ...this.#place(this.#tree.offsetOf(path, atKey)), field: formatPath(path), message };
  }

  error(problems: readonly Problem[]): InputError {
    // A mistake in a default is found again for each task that takes it.
    const distinct = new Map(problems.map((problem) => [JSON.stringify(problem), problem]));
    const diagnostics = [...distinct.values()].map((problem) => this.locate(problem));
    return new InputError(diagnostics.toSorted((a, b) => (a.line ?? 0) - (b.line ?? 0)));
  }

  #place(offset: number): Omit<Diagnostic, "message"> {
    const { line, col } = this.#lines.linePos(offset);
    return { file: this.file, line, column: col };
  }
}
