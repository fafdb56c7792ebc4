import type { LogBatch, LogEntry } from "../../contracts/log-entry.ts";
import { MarkParser, type MarkParserState, type Parsed } from "./mark-parser.ts";

// A shell may complain, say of a locale, before the script's first mark. More than this is the steps' output.
const MOST_BEFORE_FIRST_MARK = 4096;
const HEAD_LOST = "the start of the log was gone before it could be read";
const TAIL_LOST = "the log ends abruptly, so its last lines may be missing";

/** Raw bytes of a log, or a hole in it. A source yields at least one piece if the attempt ever began. */
export interface RawPiece<Position> {
  data?: Buffer;
  gap?: string;
  /** Where the source carries on after this piece. */
  position: Position;
}

export type RawSource<Position> = (from: Position | undefined) => AsyncIterable<RawPiece<Position>>;

interface Cursor<Position> {
  position?: Position;
  marks?: MarkParserState;
  finished?: boolean;
}

/** Turns a raw log into entries. Without a `token`, no script wrote to it and all of it is output. */
export async function* decodeLog<Position>(
  source: RawSource<Position>,
  token: string | undefined,
  from: string | undefined,
): AsyncGenerator<LogBatch> {
  let cursor = (from === undefined ? {} : JSON.parse(from)) as Cursor<Position>;
  if (cursor.finished) return;
  const parser = token === undefined ? undefined : new MarkParser(token, cursor.marks);
  let headChecked = !parser || from !== undefined;
  let began = from !== undefined;
  let held: Parsed[] = [];

  for await (const { data, gap, position } of source(cursor.position)) {
    began = true;
    if (gap !== undefined) held.push(...(parser?.flush() ?? []), { type: "gap", reason: gap });
    if (data?.length) held = held.concat(parser?.push(data) ?? [{ type: "output", data }]);
    if (!headChecked) {
      const first = held.find(({ type }) => type !== "output");
      if (!first && outputBytes(held) <= MOST_BEFORE_FIRST_MARK) continue;
      if (first?.type !== "begin" && first?.type !== "gap") held.unshift({ type: "gap", reason: HEAD_LOST });
      headChecked = true;
    }
    const finish = held.findIndex(({ type }) => type === "finish");
    cursor = finish >= 0 ? { finished: true } : { position, marks: parser?.state };
    yield { entries: entriesOf(finish >= 0 ? held.slice(0, finish) : held), cursor: JSON.stringify(cursor) };
    if (cursor.finished) return;
    held = [];
  }

  if (!parser || !began) return;
  const entries = entriesOf([...held, ...parser.flush(), { type: "gap", reason: TAIL_LOST }]);
  yield { entries, cursor: JSON.stringify({ finished: true }) };
}

function entriesOf(parsed: Parsed[]): LogEntry[] {
  return parsed.filter((entry) => entry.type !== "begin" && entry.type !== "finish");
}

function outputBytes(parsed: Parsed[]): number {
  return parsed.reduce((sum, entry) => sum + (entry.type === "output" ? entry.data.length : 0), 0);
}
