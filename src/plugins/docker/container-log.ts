import { type Engine, EngineRefusal } from "../../clients/docker/engine.ts";
import { readFrames } from "../../clients/docker/frames.ts";
import { failureOf } from "../../contracts/environment-error.ts";
import { Backoff, sleep } from "../../time/waiting.ts";
import type { RawPiece } from "../script/decode-log.ts";
import { inspect, phaseOf } from "./objects.ts";

const SPACE = 32;
const NEWLINE = Buffer.from("\n");
const PIECE_BYTES = 16 * 1024;
const ROTATED = "the output outgrew the environment's maxOutput before all of it was read";

/** Bytes count from the start of the log. Times repeat and go back, so they only serve once that start is gone. */
export interface LogPosition {
  first?: string;
  last?: string;
  bytes: number;
}

/** Follows the log of a container that has started, through outages, to its end. */
export async function* readContainerLog(
  engine: Engine,
  container: string,
  from: LogPosition | undefined,
  signal: AbortSignal | undefined,
): AsyncGenerator<RawPiece<LogPosition>, void, void> {
  let position = from ?? { bytes: 0 };
  yield { position };
  const pauses = new Backoff(100, 1000);
  for (let restMs = 0; ; await sleep(pauses.next() + restMs, signal)) {
    try {
      const found = await inspect(engine, container, signal);
      if (!found) return yield { gap: "the container is gone, and the rest of its log with it", position };
      const isRunning = phaseOf(found) === "running";
      // Podman shuffles the lines that a follower has not had when the container exits, so it is asked again and again.
      const follow = isRunning && (await engine.facts()).product === "Docker";
      const began = performance.now();
      for await (const piece of readOnce(engine, container, position, { follow, signal })) {
        position = piece.position;
        pauses.reset();
        yield piece;
      }
      // An engine may end a followed log before its last lines, so only a read after the exit is final.
      if (!isRunning) return;
      restMs = follow ? 0 : performance.now() - began;
    } catch (error) {
      signal?.throwIfAborted();
      const isGoing = error instanceof EngineRefusal && [404, 409].includes(error.status);
      if (!isGoing && failureOf(error).kind === "rejected") throw error;
    }
  }
}

async function* readOnce(
  engine: Engine,
  container: string,
  from: LogPosition,
  { follow, signal }: { follow: boolean; signal: AbortSignal | undefined },
): AsyncGenerator<RawPiece<LogPosition>, void, void> {
  const query = { follow, stdout: true, stderr: true, timestamps: true };
  const stream = await engine.stream("GET", `/containers/${container}/logs`, {
    query,
    signal,
    waits: follow,
  });
  let [first, bytes] = [undefined as string | undefined, 0];
  let [skipsByTime, gap] = [false, undefined as string | undefined];
  let hasCaughtUp = false;
  const mend = lineMender();
  for await (const frames of readFrames(stream)) {
    const fresh: Buffer[] = [];
    let latest: Buffer | undefined;
    for (const { data, isStderr } of frames) {
      if (first === undefined) {
        first = timeOf(data);
        skipsByTime = from.first !== undefined && from.first !== first;
        if (skipsByTime && first >= (from.last ?? "")) gap = ROTATED;
      }
      const text = mend(data.subarray(data.indexOf(SPACE) + 1), isStderr);
      bytes += text.length;
      if (skipsByTime ? !hasCaughtUp && timeOf(data) <= (from.last ?? "") : bytes <= from.bytes) continue;
      hasCaughtUp = true;
      fresh.push(text);
      latest = data;
    }
    if (!latest) continue;
    yield { gap, data: Buffer.concat(fresh), position: { first, last: timeOf(latest), bytes } };
    gap = undefined;
  }
}

/** Docker stores a long line in pieces, and some of its releases leave the newline off the last one. */
function lineMender(): (text: Buffer, isStderr: boolean) => Buffer {
  const isInLine = [false, false];
  return (text, isStderr) => {
    const [wasInLine, isOpen] = [isInLine[Number(isStderr)], text.at(-1) !== NEWLINE[0]];
    isInLine[Number(isStderr)] = isOpen && text.length === PIECE_BYTES;
    return wasInLine && isOpen && text.length < PIECE_BYTES ? Buffer.concat([text, NEWLINE]) : text;
  };
}

function timeOf(frame: Buffer): string {
  return frame.toString("latin1", 0, frame.indexOf(SPACE));
}
