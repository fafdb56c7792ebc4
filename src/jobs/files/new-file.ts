import { type FileHandle, open } from "node:fs/promises";
import type { Bytes } from "../../formats/tar.ts";

const WRITE_BYTES = 2 ** 20;
const FLUSH_BYTES = 16 * 2 ** 20;

/**
 * Writes a large file in few calls. With `flush` it is on disk when this resolves, and has gone there bit by bit:
 * one flush at the end would take seconds, and hold up the database's own on the same disk.
 */
export async function writeNewFile(
  path: string,
  content: Bytes,
  { flush }: { flush: boolean },
): Promise<void> {
  const file = await open(path, "wx", 0o600);
  let [pieces, held, unflushed] = [[] as Uint8Array[], 0, 0];
  let [writing, flushing] = [Promise.resolve(), Promise.resolve()];
  try {
    for await (const piece of content) {
      pieces.push(piece);
      held += piece.length;
      if (held < WRITE_BYTES) continue;
      await writing;
      writing = awaitedLater(writeAll(file, pieces));
      [pieces, held, unflushed] = [[], 0, unflushed + held];
      if (!flush || unflushed < FLUSH_BYTES) continue;
      await flushing;
      [flushing, unflushed] = [awaitedLater(file.datasync()), 0];
    }
    await writing;
    await writeAll(file, pieces);
    await flushing;
    if (flush) await file.sync();
  } finally {
    await file.close();
  }
}

async function writeAll(file: FileHandle, pieces: Uint8Array[]): Promise<void> {
  const { bytesWritten } = await file.writev(pieces);
  // A full disk first takes a part without a word, and then refuses the rest.
  if (bytesWritten < pieces.reduce((sum, { length }) => sum + length, 0))
    await file.writeFile(Buffer.concat(pieces).subarray(bytesWritten));
}

function awaitedLater(work: Promise<void>): Promise<void> {
  work.catch(() => undefined);
  return work;
}
