import { EnvironmentError } from "../../contracts/environment-error.ts";

const HEADER = 8;
const ENGINE_ERROR = 3;

export interface Frame {
  isStderr: boolean;
  data: Buffer;
}

/** Splits what logs and execs send. The frames of one piece come together, since there can be one for each line. */
export async function* readFrames(pieces: AsyncIterable<Buffer>): AsyncGenerator<Frame[]> {
  let rest: Buffer = Buffer.alloc(0);
  for await (const piece of pieces) {
    const bytes = rest.length > 0 ? Buffer.concat([rest, piece]) : piece;
    const frames: Frame[] = [];
    let at = 0;
    while (at + HEADER <= bytes.length) {
      const end = at + HEADER + bytes.readUInt32BE(at + 4);
      if (end > bytes.length) break;
      const data = bytes.subarray(at + HEADER, end);
      if (bytes[at] === ENGINE_ERROR) {
        yield frames;
        throw new EnvironmentError("unreachable", data.toString().trim());
      }
      frames.push({ isStderr: bytes[at] === 2, data });
      at = end;
    }
    rest = bytes.subarray(at);
    if (frames.length > 0) yield frames;
  }
  if (rest.length > 0) throw new EnvironmentError("unreachable", "the engine's answer was cut off");
}
