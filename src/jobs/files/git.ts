import { spawn } from "node:child_process";
import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { errorCode } from "../../formats/thrown.ts";

const MOST_STDERR = 4096;

export interface GitCall {
  cwd: string;
  env: NodeJS.ProcessEnv;
  signal?: AbortSignal;
}

/** Yields git's output, and throws with its words unless it exits 0. */
export async function* streamGit(args: string[], { cwd, env, signal }: GitCall): AsyncGenerator<Buffer> {
  signal?.throwIfAborted();
  // In a group of its own, so that its helpers for HTTP and SSH end with it.
  const child = spawn("git", args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  const kill = (): void => {
    if (child.pid !== undefined && child.exitCode === null && child.signalCode === null)
      process.kill(-child.pid, "SIGKILL");
  };
  let stderr = "";
  child.stderr
    .setEncoding("utf8")
    .on("data", (text: string) => (stderr = (stderr + text).slice(-MOST_STDERR)));
  const ending = once(child, "close").then(
    () => undefined,
    (error: unknown) =>
      errorCode(error) === "ENOENT"
        ? new Error("git is not installed on the machine that Ebbtide runs on")
        : error,
  );
  signal?.addEventListener("abort", kill);
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    const failure = await ending;
    signal?.throwIfAborted();
    if (failure) throw failure;
    if (child.exitCode === 0) return;
    const lines = stderr.split(/[\r\n]+/).map((line) => line.trim().replaceAll(/^(fatal|error): |\.$/g, ""));
    throw new Error(lines.filter(Boolean).slice(0, 3).join("; ").slice(0, 500) || `git ${args[0]} failed`);
  } finally {
    signal?.removeEventListener("abort", kill);
    kill();
    await ending;
  }
}

export async function git(args: string[], call: GitCall): Promise<string> {
  return (await buffer(streamGit(args, call))).toString();
}
