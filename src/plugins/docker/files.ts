// Ebbtide's own small files. The engine moves them, also for a container that is not running.
import { Readable } from "node:stream";
import { buffer } from "node:stream/consumers";
import { type Engine, unlessRefused } from "../../clients/docker/engine.ts";
import { readTar, type TarEntry, writeTar } from "../../formats/tar.ts";

// A step could have put anything in a file's place.
const MOST_BYTES = 64 * 1024;

export async function upload(engine: Engine, container: string, entries: TarEntry[]): Promise<void> {
  const body = await buffer(writeTar(entries));
  await engine.ask("PUT", `/containers/${container}/archive`, { query: { path: "/" }, body });
}

export async function readSmallFile(
  engine: Engine,
  container: string,
  path: string,
): Promise<string | undefined> {
  const call = engine.stream("GET", `/containers/${container}/archive`, { query: { path } });
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of (await unlessRefused([404], call)) ?? []) {
    if ((bytes += piece.length) > MOST_BYTES) return undefined;
    pieces.push(piece);
  }
  for await (const { type, content = [] } of readTar(Readable.from(pieces)))
    return type === "file" ? (await buffer(Readable.from(content))).toString() : undefined;
  return undefined;
}
