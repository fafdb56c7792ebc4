/** Where a value sits in a document: keys and list indexes from its root. */
export type Path = readonly (string | number)[];

export interface Problem {
  path: Path;
  /** The cause and, where there is one, the remedy. */
  message: string;
  /** Point at the key itself rather than its value. */
  atKey?: boolean;
}

export interface Diagnostic {
  file?: string;
  line?: number;
  column?: number;
  field?: string;
  message: string;
}

const MOST_SHOWN = 20;

/** A mistake in what the user wrote. Trying again cannot help. */
export class InputError extends Error {
  readonly diagnostics: readonly Diagnostic[];

  constructor(problems: string | readonly Diagnostic[]) {
    const diagnostics = typeof problems === "string" ? [{ message: problems }] : problems;
    const lines = diagnostics.slice(0, MOST_SHOWN).map(formatDiagnostic);
    if (diagnostics.length > MOST_SHOWN) lines.push(`and ${diagnostics.length - MOST_SHOWN} more`);
    super(lines.join("\n"));
    this.name = "InputError";
    this.diagnostics = diagnostics;
  }
}

export function formatDiagnostic({ file, line, column, field, message }: Diagnostic): string {
  const place = [file, line, column].filter((part) => part !== undefined).join(":");
  return [place, field, message].filter(Boolean).join(": ");
}

export function formatPath(path: Path): string {
  const steps = path.map((key) => (typeof key === "number" ? `[${key}]` : `.${key.slice(0, 80)}`));
  return steps.join("").replace(/^\./, "");
}

/** Moves problems found in a part of a document to where that part sits. */
export function under<P extends Problem>(prefix: Path, problems: readonly P[]): P[] {
  return problems.map((problem) => ({ ...problem, path: [...prefix, ...problem.path] }));
}
