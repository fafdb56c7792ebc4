// Which rows of the index a text sets. All of this is part of the stored format.
//
// Each three bytes have a row of their own, with all that is not a letter counted as one sign: that finds
// words. Each four bytes are hashed to a row: that finds ids, whose trigrams occur in every chunk.
import { CHUNK_BYTES, LEAD_BYTES } from "../chunk/chunk.ts";

const SIGNS = 27;
const HASH_BITS = 16;
const HASHED_ROWS = 2 ** HASH_BITS;
const MULTIPLIER = 0x9e3779b1;

export const COLUMNS = 64;
export const ROW_BYTES = COLUMNS / 8;
/** A band fills one page of SQLite, or half a page of PostgreSQL. */
export const BAND_ROWS = 496;
export const BANDS = Math.ceil((HASHED_ROWS + SIGNS ** 3) / BAND_ROWS);
export const SEGMENT_BYTES = BANDS * BAND_ROWS * ROW_BYTES;

/** The weight of chunks that one column takes. With more, too many of its bits would be set. */
export const COLUMN_WEIGHT = CHUNK_BYTES + 2 * LEAD_BYTES;
export const LEAST_WEIGHT = 2048;
/** About how many bytes of index there are for each byte of weight. */
export const INDEX_SHARE = SEGMENT_BYTES / (COLUMNS * CHUNK_BYTES);

const FOLDED = Uint8Array.from({ length: 256 }, (_, byte) =>
  byte >= 0x41 && byte <= 0x5a ? byte + 32 : byte,
);
const SIGN = FOLDED.map((byte) => (byte >= 0x61 && byte <= 0x7a ? byte - 0x60 : 0));

/** However small a chunk is, fetching it has a cost. */
export function weightOf(bytes: number): number {
  return Math.max(bytes, LEAST_WEIGHT);
}

/** A copy with A to Z in lower case. */
export function fold(text: Uint8Array): Buffer {
  const length = Math.ceil(text.length / 4);
  // Small buffers come from a pool, which aligns them to 8 bytes.
  const room = Buffer.allocUnsafe(length * 4);
  const words = new Int32Array(room.buffer, room.byteOffset, length);
  const folded = room.subarray(0, text.length);
  folded.set(text);
  // Four bytes at a time: the top bit of each says that it is ASCII, at least "A", and not beyond "Z".
  for (let index = 0; index < words.length; index++) {
    const word = words[index] ?? 0;
    const low = word & 0x7f7f7f7f;
    words[index] = word | (((low + 0x3f3f3f3f) & ~(low + 0x25252525) & ~word & 0x80808080) >>> 2);
  }
  return folded;
}

export function markColumn(segment: Uint8Array, column: number, text: Uint8Array): void {
  const byte = column >> 3;
  const bit = 1 << (column & 7);
  let gram = 0;
  let first = 0;
  let second = 0;
  for (let index = 0; index < text.length; index++) {
    const value = text[index] ?? 0;
    const third = SIGN[value] ?? 0;
    gram = (gram << 8) | (FOLDED[value] ?? 0);
    const hashed = hashedRow(gram) * ROW_BYTES + byte;
    const own = ownRow(first, second, third) * ROW_BYTES + byte;
    segment[hashed] = (segment[hashed] ?? 0) | bit;
    segment[own] = (segment[own] ?? 0) | bit;
    first = second;
    second = third;
  }
}

/** Rows that are set in the column of every chunk that holds the text. None for under three bytes. */
export function rowsFor(text: Buffer): number[] {
  const folded = fold(text);
  const signs = Array.from(text, (byte) => SIGN[byte] ?? 0);
  const rows = new Set<number>();
  for (let index = 0; index + 3 <= text.length; index++) {
    const [first = 0, second = 0, third = 0] = signs.slice(index, index + 3);
    if (first + second + third > 0) rows.add(ownRow(first, second, third));
    if (index + 4 <= text.length) rows.add(hashedRow(folded.readInt32BE(index)));
  }
  return [...rows];
}

function hashedRow(gram: number): number {
  return Math.imul(gram ^ (gram >>> 15), MULTIPLIER) >>> (32 - HASH_BITS);
}

function ownRow(first: number, second: number, third: number): number {
  return HASHED_ROWS + (first * SIGNS + second) * SIGNS + third;
}
