import { spawn } from "node:child_process";
import { once } from "node:events";
import { EnvironmentError } from "../../contracts/environment-error.ts";
import { checkTransfer } from "../script/transfer.ts";
import type { AttemptFolder } from "./attempt-folder.ts";

const MOST_STDERR = 4096;

interface Transfer {
  command: string[];
  input?: AsyncIterable<Uint8Array>;
  signal?: AbortSignal;
}

/** Runs one of the commands that move files, and yields its output. */
export async function* transfer(
  folder: AttemptFolder,
  { command: [file = "", ...args], input, signal }: Transfer,
): AsyncGenerator<Buffer> {
  if (!(await folder.scriptIsAlive())) throw new EnvironmentError("rejected", "the attempt is not running");
  const { PATH, LANG, LC_ALL, LC_CTYPE } = process.env;
  const child = spawn(file, args, { env: { PATH, LANG, LC_ALL, LC_CTYPE }, signal, killSignal: "SIGKILL" });
  const closing = once(child, "close");
  let stderr = "";
  child.stderr
    .setEncoding("utf8")
    .on("data", (text: string) => (stderr = (stderr + text).slice(0, MOST_STDERR)));
  // Where tar stops reading, its exit code says why.
  child.stdin.on("error", () => undefined);
  const feed = async (): Promise<void> => {
    try {
      for await (const chunk of input ?? [])
        if (await new Promise((resolve) => child.stdin.write(chunk, resolve))) return;
    } finally {
      child.stdin.end();
    }
  };
  const ending = Promise.allSettled([feed(), closing]);
  try {
    yield* child.stdout as AsyncIterable<Buffer>;
    for (const end of await ending) if (end.status === "rejected") throw end.reason;
    checkTransfer({ exitCode: child.exitCode ?? 137, stderr }, "this machine");
  } finally {
    child.kill("SIGKILL");
  }
}
