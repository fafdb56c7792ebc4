import type { V1Status } from "@kubernetes/client-node";
import { WebSocket } from "ws";
import { corePath, type KubernetesClient } from "./client.ts";
import { ApiError, connectionError, unusable } from "./errors.ts";

const PATIENCE_MS = 30_000;
const [STDERR, STATUS] = [2, 3];

/** Runs a short command in a live container, and throws unless it exits 0. */
export async function execInPod(
  client: KubernetesClient,
  { namespace, pod, container }: { namespace: string; pod: string; container: string },
  command: string[],
): Promise<void> {
  const query = { container, command, stdout: true, stderr: true };
  const { url, options } = await client.socketSettings(corePath(namespace, "pods", pod, "exec"), query);
  const socket = new WebSocket(url, "v4.channel.k8s.io", options as WebSocket.ClientOptions);
  const channels = new Map<number | undefined, string>();
  const timer = setTimeout(() => socket.terminate(), PATIENCE_MS);
  socket.on("message", (frame: Buffer) =>
    channels.set(frame[0], (channels.get(frame[0]) ?? "") + frame.toString("utf8", 1)),
  );
  try {
    await new Promise((resolve, reject) => {
      socket.on("close", resolve);
      socket.on("error", (error) => reject(connectionError(url, error)));
      socket.on("unexpected-response", (_request, { statusCode = 500 }) => {
        const cause =
          statusCode === 403 ? "the rights get and create on pods/exec are missing" : `HTTP ${statusCode}`;
        reject(new ApiError(statusCode, { message: `cannot run a command in ${pod}: ${cause}` }));
      });
    });
  } finally {
    clearTimeout(timer);
    socket.terminate();
  }
  const verdict = channels.get(STATUS);
  if (!verdict) throw connectionError(url, "the connection ended before the command did");
  const { status, message } = JSON.parse(verdict) as V1Status;
  if (status !== "Success")
    throw unusable(`a command in ${pod} failed: ${channels.get(STDERR)?.trim() || message}`);
}
