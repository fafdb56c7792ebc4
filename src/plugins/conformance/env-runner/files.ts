import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { buffer } from "node:stream/consumers";
import type { Hold } from "../../../contracts/attempt.ts";
import type { AttemptHandle, TransferOptions } from "../../../contracts/env-runner.ts";
import { failureOf } from "../../../contracts/environment-error.ts";
import { type Bytes, readTar, type TarEntry, writeTar } from "../../../formats/tar.ts";
import type { Checks } from "../case.ts";
import { exitCodeOf, finish, read, type Trial } from "./trial.ts";

const HOLDS = { before: 120_000, after: 120_000 };
const mtime = new Date("2020-02-03T04:05:06Z");
const LONG_NAME = `${"deep/".repeat(30)}${"n".repeat(120)}`;

export const fileChecks: Checks<Trial> = {
  "moves files in and out with their modes, times, links and names, also after a failed step": async (
    trial,
  ) => {
    const tree = [
      folder("in", 0o755),
      folder("in/empty", 0o750),
      file("in/run.sh", "#!/bin/sh\necho ran\n", 0o755),
      file("in/shared", "", 0o666),
      file("in/звіт 報告 $x.txt", "text\n", 0o600),
      file(`in/${LONG_NAME}`, "long\n"),
      link("in/near", "symlink", "звіт 報告 $x.txt"),
      link("in/far", "symlink", "/no/such/file"),
    ];
    const script = "in/run.sh; cat in/near; [ in/run.sh -ef twin ]; echo new >in/empty/../new; exit 3";
    const handle = await trial.start([script], { holds: HOLDS });
    await reach(handle, "before");
    await put(handle, writeTar([...tree, link("twin", "link", "in/run.sh")]));
    await handle.release("before");
    await reach(handle, "after");

    const again = await trial.restart(handle);
    const found = await get(again, ["in"]);
    for (const { name, type, mode, target, content } of tree) {
      const entry = found.get(name);
      assert.deepEqual([name, entry?.type, entry?.target], [name, type, target]);
      if (type !== "symlink") assert.equal(entry?.mode, mode, name);
      if (content) assert.deepEqual([entry?.data, entry?.mtime], [await buffer(each(content)), mtime]);
    }
    assert.equal(found.get("in/new")?.data.toString(), "new\n");
    await again.release("after");
    const ran = await finish(again);
    assert.deepEqual([ran.text, exitCodeOf(ran)], ["ran\ntext\n", 3]);
  },

  "matches paths as a shell does, in any directory, and leaves out what is not there": async (trial) => {
    const handle = await trial.start(["true"], { holds: HOLDS });
    await reach(handle, "before");
    const names = ["a.xml", "b c.xml", "-v", "$(x)", "sub/d.xml", "sub/e.txt"];
    const options = { directory: "made/here" };
    await put(handle, writeTar(names.map((name) => file(name, name))), options);
    const found = await get(handle, ["*.xml", "s?b/[d].*", "-v", "$(x)", "missing", "missing/*"], options);
    for (const name of names.slice(0, -1)) assert.equal(found.get(name)?.data.toString(), name);
    assert.ok((await get(handle, ["made"])).has("made/here/sub/e.txt"));
    assert.deepEqual([...(await get(handle, ["missing"])).keys()], []);
    assert.deepEqual([...(await get(handle, ["a"], { directory: "missing" })).keys()], []);
  },

  "repeats a transfer that was cut off, and refuses one once the attempt has ended": async (trial) => {
    const data = randomBytes(3_000_000);
    const archive = (): Bytes => writeTar([link("link", "symlink", "big"), file("big", data)]);
    const cut = new Error("the source broke");
    async function* half(): Bytes {
      yield (await buffer(archive())).subarray(0, data.length / 2);
      throw cut;
    }
    const handle = await trial.start(["true"], { holds: { before: HOLDS.before } });
    await reach(handle, "before");
    await assert.rejects(put(handle, half()), (error) => error === cut);
    await put(handle, archive());
    await put(handle, archive());
    for await (const _first of handle.getFiles?.(["big"]) ?? []) break;
    assert.equal(digest((await get(handle, ["big"])).get("big")?.data), digest(data));
    await handle.release("before");
    assert.equal(exitCodeOf(await handle.wait()), 0);
    await assert.rejects(put(handle, archive()), (error) => failureOf(error).kind === "rejected");
  },
};

function file(name: string, data: string | Buffer, mode = 0o644): TarEntry {
  const bytes = Buffer.from(data);
  return { name, type: "file", mode, mtime, size: bytes.length, content: [bytes] };
}

function folder(name: string, mode: number): TarEntry {
  return { name, type: "directory", mode, mtime, size: 0 };
}

function link(name: string, type: "symlink" | "link", target: string): TarEntry {
  return { name, type, target, mode: 0o755, mtime, size: 0 };
}

async function reach(handle: AttemptHandle, hold: Hold): Promise<void> {
  await read(handle.logs(), ({ marks }) => marks.some((mark) => mark.type === "hold" && mark.hold === hold));
}

async function put(handle: AttemptHandle, archive: Bytes, options?: TransferOptions): Promise<void> {
  assert.ok(handle.putFiles !== undefined, "the handle has no putFiles");
  await handle.putFiles(archive, options);
}

async function get(
  handle: AttemptHandle,
  paths: string[],
  options?: TransferOptions,
): Promise<Map<string, TarEntry & { data: Buffer }>> {
  assert.ok(handle.getFiles !== undefined, "the handle has no getFiles");
  const found = new Map<string, TarEntry & { data: Buffer }>();
  for await (const entry of readTar(handle.getFiles(paths, options))) {
    const data = await buffer(each(entry.content ?? []));
    found.set(entry.name.replaceAll(/^\.\/|\/$/g, ""), { ...entry, mode: entry.mode & 0o777, data });
  }
  return found;
}

async function* each(pieces: Bytes | Iterable<Uint8Array>): Bytes {
  yield* pieces;
}

function digest(data: Buffer = Buffer.of()): string {
  return createHash("sha256").update(data).digest("hex");
}
