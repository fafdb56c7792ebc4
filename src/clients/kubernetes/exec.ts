import { on, once } from "node:events";
import type { V1Status } from "@kubernetes/client-node";
import { WebSocket } from "ws";
import { corePath, type KubernetesClient } from "./client.ts";
import { ApiError, connectionError, unusable } from "./errors.ts";

const SILENCE_MS = 60_000;
const MOST_STDERR = 4096;
const [STDIN, STDOUT, STDERR, STATUS, CLOSE] = [0, 1, 2, 3, 255];
// Only the later one can say that the input has ended. But it loses the end of the output when that is read slowly,
// and costs the API server twice the CPU time: the earlier one is handed straight to the node.
const [WITH_INPUT, PLAIN] = ["v5.channel.k8s.io", "v4.channel.k8s.io"];

export interface Execution {
  namespace: string;
  pod: string;
  container: string;
  command: string[];
  input?: AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

export interface Exit {
  exitCode: number;
  /** Its beginning. */
  stderr: string;
}

/** Runs a command in a live container. Yields its output no faster than it is read, and returns how it ended. */
export async function* execInPod(
  client: KubernetesClient,
  { namespace, pod, container, command, input, signal }: Execution,
): AsyncGenerator<Buffer, Exit> {
  const query = { container, command, stdin: input && true, stdout: true, stderr: true };
  const { url, options } = await client.socketSettings(corePath(namespace, "pods", pod, "exec"), query);
  signal?.throwIfAborted();
  const socket = new WebSocket(url, input ? [WITH_INPUT, PLAIN] : PLAIN, {
    ...(options as WebSocket.ClientOptions),
    perMessageDeflate: false,
    // A mask hides the bytes from caches on the way, as TLS does already, and would take most of a transfer's CPU time.
    ...(url.protocol === "https:" && { generateMask: (mask: Buffer) => void mask.fill(0) }),
  });
  const failed = new AbortController();
  const over = signal ? AbortSignal.any([signal, failed.signal]) : failed.signal;
  // Waiting for our own reader or writer is not the connection's silence.
  let isOurTurn = false;
  const silence = setInterval(() => {
    if (!isOurTurn) failed.abort(connectionError(url, `nothing moved for ${SILENCE_MS / 1000}s`));
  }, SILENCE_MS);
  const setTurn = (ours: boolean): void => {
    isOurTurn = ours;
    silence.refresh();
  };
  socket.on("error", (error) => failed.abort(connectionError(url, error)));
  socket.on("unexpected-response", (_request, { statusCode = 500 }) =>
    failed.abort(refusal(statusCode, pod)),
  );
  const frames = on(socket, "message", {
    signal: over,
    close: ["close"],
    highWaterMark: 16,
    lowWaterMark: 8,
  });
  if (input) feed(socket, input, setTurn).catch((error: unknown) => failed.abort(error));

  let [stderr, status] = ["", ""];
  try {
    for await (const [frame] of frames as AsyncIterable<[Buffer]>) {
      if (frame[0] === STDERR && stderr.length < MOST_STDERR) stderr += frame.toString("utf8", 1);
      if (frame[0] === STATUS) status += frame.toString("utf8", 1);
      if (frame[0] !== STDOUT || frame.length === 1) continue;
      setTurn(true);
      yield frame.subarray(1);
      setTurn(false);
    }
  } catch (error) {
    // A command that fails before it has read its input gives its status, and then the connection breaks.
    if (status === "") throw over.aborted ? over.reason : error;
  } finally {
    clearInterval(silence);
    socket.terminate();
  }
  if (status === "") throw connectionError(url, "the connection ended before the command did");
  const { status: verdict, message, details } = JSON.parse(status) as V1Status;
  const code =
    verdict === "Success" ? "0" : details?.causes?.find(({ reason }) => reason === "ExitCode")?.message;
  if (code === undefined) throw connectionError(url, `a command in ${pod} was cut off: ${message}`);
  return { exitCode: Number(code), stderr };
}

async function feed(
  socket: WebSocket,
  input: AsyncIterable<Uint8Array>,
  setTurn: (ours: boolean) => void,
): Promise<void> {
  await once(socket, "open");
  if (socket.protocol !== WITH_INPUT)
    throw unusable(`sending files needs Kubernetes 1.30 or later, and no proxy that lacks ${WITH_INPUT}`);
  const send = (...parts: Uint8Array[]): Promise<boolean> =>
    new Promise((resolve) => socket.send(Buffer.concat(parts), (error) => resolve(!error)));
  setTurn(true);
  for await (const chunk of input) {
    setTurn(false);
    // Whoever reads the socket learns why.
    if (!(await send(Buffer.of(STDIN), chunk))) return;
    setTurn(true);
  }
  setTurn(false);
  await send(Buffer.of(CLOSE, STDIN));
}

function refusal(status: number, pod: string): ApiError {
  const message =
    status === 403
      ? "the rights get and create on pods/exec are missing, or a policy forbids exec; deploy/role-extras.yaml grants them"
      : `cannot run a command in ${pod}: HTTP ${status}`;
  return new ApiError(status, { message });
}
