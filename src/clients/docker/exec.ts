import { addAbortSignal, type Duplex } from "node:stream";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { sleep } from "../../time/waiting.ts";
import type { Engine } from "./engine.ts";
import { readFrames } from "./frames.ts";

const MOST_STDERR = 4096;
const EXIT_CHECKS = 100;

export interface Execution {
  container: string;
  command: string[];
  input?: AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

export interface Exit {
  exitCode: number;
  stderr: string;
}

/** Runs a command in a container, and gives its standard output. If `input` throws, so does this, once it has ended. */
export async function* execInContainer(
  engine: Engine,
  { container, command, input, signal }: Execution,
): AsyncGenerator<Buffer, Exit> {
  const { Id } = await engine.ask<{ Id: string }>("POST", `/containers/${container}/exec`, {
    body: { Cmd: command, AttachStdin: input !== undefined, AttachStdout: true, AttachStderr: true },
    signal,
  });
  const socket = await engine.upgrade(`/exec/${Id}/start`, { body: { Detach: false, Tty: false }, signal });
  if (signal) addAbortSignal(signal, socket);
  let [stderr, inputFailure] = ["", undefined as { error: unknown } | undefined];
  if (input)
    void feed(input, socket)
      .catch((error: unknown) => (inputFailure = { error }))
      .then(() => socket.end());
  try {
    for await (const frames of readFrames(engine.read(socket, signal)))
      for (const { isStderr, data } of frames) {
        if (!isStderr) yield data;
        else if (stderr.length < MOST_STDERR) stderr += data.toString();
      }
  } catch (error) {
    // A command that gives up before its input has ended breaks the connection, and its own words say more.
    const exitCode =
      input && !signal?.aborted && (await exitCodeOf(engine, Id, signal).catch(() => undefined));
    if (inputFailure) throw inputFailure.error;
    if (exitCode && (stderr !== "" || exitCode === 127)) return { exitCode, stderr };
    throw error;
  } finally {
    socket.destroy();
  }
  if (inputFailure) throw inputFailure.error;
  return { exitCode: await exitCodeOf(engine, Id, signal), stderr };
}

export async function runInContainer(engine: Engine, execution: Execution): Promise<Exit> {
  const output = execInContainer(engine, execution);
  for (;;) {
    const next = await output.next();
    if (next.done) return next.value;
  }
}

async function feed(input: AsyncIterable<Uint8Array>, socket: Duplex): Promise<void> {
  for await (const piece of input) {
    if (!socket.writable) return;
    await new Promise((written) => socket.write(piece, written));
  }
}

/** The engine may close the stream a moment before it records the exit. */
async function exitCodeOf(engine: Engine, exec: string, signal: AbortSignal | undefined): Promise<number> {
  for (let check = 0; check < EXIT_CHECKS; check++) {
    const { Running, ExitCode } = await engine.ask<{ Running: boolean; ExitCode: number | null }>(
      "GET",
      `/exec/${exec}/json`,
      { signal },
    );
    if (!Running && ExitCode !== null) return ExitCode;
    await sleep(50, signal);
  }
  throw new EnvironmentError("unreachable", "the connection to the container was cut off");
}
