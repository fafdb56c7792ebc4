import { type Chunk, countNewlines, LEAD_BYTES, NEWLINE, textOf } from "../chunk/chunk.ts";
import { fold } from "./signature.ts";

const CONTEXT_BYTES = 256;

export interface FoundLine {
  line: number;
  text: string;
  /** The chunk ends before the line does. */
  isOpen: boolean;
}

/** The lines that have text in this chunk and hold the needle, last first. The needle is folded. */
export function* linesWith(chunk: Chunk, needle: Buffer): Generator<FoundLine> {
  const text = textOf(chunk);
  const folded = fold(text);
  if (!folded.includes(needle)) return;
  let line = chunk.line + countNewlines(text);
  let counted = text.length;
  for (let below = text.length; below > 0; ) {
    const match = folded.lastIndexOf(needle, below - 1);
    if (match < 0) return;
    const start = match === 0 ? 0 : text.lastIndexOf(NEWLINE, match - 1) + 1;
    const newline = text.indexOf(NEWLINE, match);
    const stop = newline < 0 ? text.length : newline;
    const isOnlyLead = chunk.lead.length > 0 && stop <= chunk.lead.length;
    if (isOnlyLead) return;
    line -= countNewlines(text, start, counted);
    counted = start;
    yield {
      line,
      text: excerpt(text.subarray(start, stop), match - start, needle.length),
      isOpen: newline < 0,
    };
    below = start;
  }
}

/** What a chunk adds to the line that was unfinished before it, and whether that line goes on after it. */
export function continuation(chunk: Chunk): { text: Buffer; isOpen: boolean } {
  const text = textOf(chunk).subarray(chunk.lead.length);
  const newline = text.indexOf(NEWLINE);
  return newline < 0 ? { text, isOpen: true } : { text: text.subarray(0, newline), isOpen: false };
}

function excerpt(line: Buffer, match: number, length: number): string {
  if (line.length <= LEAD_BYTES) return line.toString();
  const from = characterStart(line, Math.max(match - CONTEXT_BYTES, 0));
  return line.toString("utf8", from, characterStart(line, match + length + CONTEXT_BYTES));
}

/** Moves past the rest of a UTF-8 character. */
function characterStart(text: Buffer, index: number): number {
  let start = index;
  while (start < index + 3 && ((text[start] ?? 0) & 0xc0) === 0x80) start++;
  return start;
}
