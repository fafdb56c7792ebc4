// Tar archives as streams of entries, in bounded memory. Nothing here judges a name.
import { once } from "node:events";
import { extract, type Header, pack } from "tar-stream";
import { errorText } from "./thrown.ts";

const BLOCK = 512;
const END = Buffer.alloc(2 * BLOCK);
// Small files would otherwise cost a system call, or a network frame, for each header.
const BATCH_BYTES = 32 * 1024;

export type Bytes = AsyncIterable<Uint8Array>;

export interface TarEntry extends Pick<Header, "name" | "type" | "mode" | "mtime"> {
  /** Of a symbolic or a hard link. */
  target?: string;
  size: number;
  /** It can be read once, before the next entry is asked for. */
  content?: Bytes | Iterable<Uint8Array>;
}

/** The bytes are no archive, or only the start of one. */
export class BrokenArchive extends Error {}

/** No bytes at all count as an archive with no entry. */
export async function* readTar(archive: Bytes): AsyncGenerator<TarEntry> {
  const parser = extract();
  let [received, entriesEnd] = [0, 0];
  let sourceFailure: { error: unknown } | undefined;
  const explain = (error: unknown): unknown =>
    sourceFailure ? sourceFailure.error : new BrokenArchive(`the archive is damaged: ${errorText(error)}`);
  let wake = (): void => undefined;
  parser.on("drain", () => wake()).on("close", () => wake());
  const feed = async (): Promise<void> => {
    for await (const chunk of archive) {
      if (parser.destroying) return;
      received += chunk.length;
      if (!parser.write(chunk)) await new Promise<void>((resolve) => (wake = resolve));
    }
    parser.end(undefined);
  };
  async function* explained<T>(items: AsyncIterable<T>): AsyncGenerator<T> {
    try {
      yield* items;
    } catch (error) {
      throw explain(error);
    }
  }

  feed().catch((error: unknown) => {
    sourceFailure = { error };
    parser.destroy(new Error(errorText(error)));
  });
  for await (const body of explained(parser)) {
    const { name, type, mode, mtime, linkname } = body.header;
    const size = type === "directory" ? 0 : body.header.size;
    entriesEnd = body.offset + BLOCK + size + paddingOf(size);
    const content = explained(body as Bytes);
    yield { name, type, mode, mtime, size, target: linkname ?? undefined, content };
    if (size > 0) for await (const _unread of content);
  }
  if (received > 0 && received < entriesEnd + END.length) throw explain("it has no end mark");
}

export async function* writeTar(
  entries: AsyncIterable<TarEntry> | Iterable<TarEntry>,
): AsyncGenerator<Uint8Array> {
  let batch: Uint8Array[] = [];
  let batched = 0;
  function* add(piece: Uint8Array, isLast = false): Generator<Uint8Array> {
    batch.push(piece);
    batched += piece.length;
    if (batched < BATCH_BYTES && !isLast) return;
    yield batch.length === 1 ? piece : Buffer.concat(batch);
    [batch, batched] = [[], 0];
  }
  for await (const entry of entries) {
    yield* add(await headerOf(entry));
    if (entry.size === 0) continue;
    for await (const piece of entry.content ?? []) yield* add(piece);
    yield* add(END.subarray(0, paddingOf(entry.size)));
  }
  yield* add(END, true);
}

/** The library's own stream takes entries with no content without limit, so it only spells the header. */
async function headerOf({ name, type, mode, mtime, size, target }: TarEntry): Promise<Buffer> {
  const packer = pack();
  packer.entry({ name, type, mode, mtime, size, linkname: target });
  await once(packer as unknown as NodeJS.EventEmitter, "readable");
  const pieces: Buffer[] = [];
  for (let piece; (piece = packer.read() as Buffer | null); ) pieces.push(piece);
  return Buffer.concat(pieces);
}

function paddingOf(size: number): number {
  return (BLOCK - (size % BLOCK)) % BLOCK;
}
