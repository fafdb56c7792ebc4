// A run's log in the forms that people and programs read.
import type { LogEntry } from "../../contracts/log-entry.ts";
import type { RunLogPage } from "./run-log.ts";

const NEWLINE = 10;
const LONGEST_PIECE = 64 * 1024;

export type LogItem = {
  /** Reading after it gives what follows this item. */
  position: string;
  task: string;
  attempt: number;
  step: number | null;
} & (
  | { type: "output"; line: number; data: Buffer }
  | { type: "stepStart" | "warning" | "gap"; text: string }
  | { type: "waiting"; text: string }
  | { type: "stepEnd"; exitCode: number }
);

/** The steps' output byte for byte, except that a step's last line is ended and a gap is marked. */
export async function* asText(pages: AsyncIterable<RunLogPage>): AsyncGenerator<Buffer> {
  let inMidLine = false;
  for await (const { entries } of pages) {
    const pieces = entries.flatMap((entry): Uint8Array[] => {
      if (entry.type === "output") {
        if (entry.data.length > 0) inMidLine = entry.data.at(-1) !== NEWLINE;
        return [entry.data];
      }
      const text = `${inMidLine ? "\n" : ""}${entry.type === "gap" ? gapLine(entry.reason) : ""}`;
      inMidLine = false;
      return [Buffer.from(text)];
    });
    const text = Buffer.concat(pieces);
    if (text.length > 0) yield text;
  }
}

/** One item for each entry, with output as it came. */
export async function* asItems(pages: AsyncIterable<RunLogPage>): AsyncGenerator<LogItem[]> {
  for await (const page of pages) yield itemsOf(page, false);
}

/** One item for each line, with its newline if it has one. A very long line comes in several. */
export async function* asLines(pages: AsyncIterable<RunLogPage>): AsyncGenerator<LogItem[]> {
  let open: Extract<LogItem, { type: "output" }> | undefined;
  for await (const page of pages) {
    const lines: LogItem[] = [];
    for (const item of itemsOf(page, true)) {
      const goesOn = item.type === "output" && item.attempt === open?.attempt && item.task === open.task;
      if (open && !goesOn) lines.push(open);
      const joined = open && goesOn ? { ...item, data: Buffer.concat([open.data, item.data]) } : item;
      const isOpen = joined.type === "output" && joined.data.at(-1) !== NEWLINE && !mayCut(joined.data);
      open = isOpen ? joined : undefined;
      if (!isOpen) lines.push(joined);
    }
    if (lines.length > 0) yield lines;
  }
  if (open) yield [open];
}

/** Where it can be helped, not inside a character. */
function mayCut(data: Buffer): boolean {
  return (
    data.length >= 4 * LONGEST_PIECE ||
    (data.length >= LONGEST_PIECE && !data.subarray(-4).toString().endsWith("\uFFFD"))
  );
}

function itemsOf(page: RunLogPage, byLine: boolean): LogItem[] {
  const items: LogItem[] = [];
  let { offset, line, step } = page;
  let inMidLine = false;
  const place = (length: number): Pick<LogItem, "position" | "task" | "attempt" | "step"> => ({
    position: page.positionAt((offset += length)),
    task: page.task,
    attempt: page.attempt.number,
    step: step === undefined ? null : step + 1,
  });
  if (page.waiting !== undefined) items.push({ type: "waiting", ...place(0), text: page.waiting });
  for (const entry of page.entries) {
    if (entry.type === "output") {
      const data = Buffer.from(entry.data.buffer, entry.data.byteOffset, entry.data.length);
      for (let at = 0; at < data.length; ) {
        const end = byLine
          ? Math.min(data.indexOf(NEWLINE, at) + 1 || data.length, at + LONGEST_PIECE)
          : data.length;
        items.push({ type: "output", ...place(end - at), line, data: data.subarray(at, end) });
        inMidLine = data[end - 1] !== NEWLINE;
        if (!inMidLine) line++;
        at = end;
      }
      continue;
    }
    if (inMidLine) line++;
    inMidLine = false;
    if (entry.type === "stepStart") step = entry.step;
    const where = place(1);
    if (entry.type === "stepEnd") items.push({ type: "stepEnd", ...where, exitCode: entry.exitCode });
    else if (entry.type !== "hold") items.push({ type: entry.type, ...where, text: wordsOf(entry, page) });
    if (entry.type === "stepEnd") step = undefined;
  }
  return items;
}

function wordsOf(
  entry: Extract<LogEntry, { type: "stepStart" | "warning" | "gap" }>,
  { attempt }: RunLogPage,
): string {
  if (entry.type === "stepStart") return attempt.steps.find(({ index }) => index === entry.step)?.name ?? "";
  return entry.type === "gap" ? entry.reason : entry.message;
}

/** Puts `[task] ` before each line, and ends every line, for a log in which several tasks take turns. */
export async function* labelled(batches: AsyncIterable<LogItem[]>): AsyncGenerator<LogItem[]> {
  for await (const items of batches) {
    yield items.map((item) => {
      if (item.type !== "output") return item;
      const ending = item.data.at(-1) === NEWLINE ? [] : [Uint8Array.of(NEWLINE)];
      return { ...item, data: Buffer.concat([Buffer.from(`[${item.task}] `), item.data, ...ending]) };
    });
  }
}

export async function* asLabelledText(pages: AsyncIterable<RunLogPage>): AsyncGenerator<Buffer> {
  for await (const items of labelled(asLines(pages))) {
    const text = Buffer.concat(
      items.flatMap((item) => {
        if (item.type === "gap") return Buffer.from(`[${item.task}] ${gapLine(item.text)}`);
        return item.type === "output" ? item.data : [];
      }),
    );
    if (text.length > 0) yield text;
  }
}

function gapLine(reason: string): string {
  return `[ebbtide: gap in the log: ${reason}]\n`;
}
