import { spawn } from "node:child_process";
import { createSocket } from "node:dgram";
import { once } from "node:events";
import { mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";

export async function freePort(protocol = "tcp") {
  const socket =
    protocol === "udp" ? createSocket("udp4").bind(0, "127.0.0.1") : createServer().listen(0, "127.0.0.1");
  await once(socket, "listening");
  const { port } = socket.address();
  await once(socket.close(), "close");
  return port;
}

export function peerFolder() {
  return mkdtempSync(join(tmpdir(), "ebbtide-peer-"));
}

/** Starts a program and waits until `isReady` holds. `stop` also removes its folder. */
export async function startPeer(program, args, { folder, env, isReady }) {
  const child = spawn(program, args, { cwd: folder, env: { ...process.env, ...env }, stdio: "pipe" });
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  let [log, ended] = ["", false];
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (text) => (log = (log + text).slice(-4000)));
  const exited = once(child, "exit")
    .catch((error) => (log += error.message))
    .finally(() => (ended = true));
  const stop = async () => {
    kill();
    await exited;
    process.off("exit", kill);
    // What a hook has started may still hold these.
    for (const stream of child.stdio) stream.destroy();
    rmSync(folder, { recursive: true, force: true });
  };
  for (const end = Date.now() + 50_000; !(await isReady(log).catch(() => false)); await delay(50)) {
    if (!ended && Date.now() < end) continue;
    await stop();
    throw new Error(`${program} did not start:\n${log}`);
  }
  /** A frozen peer takes requests and answers none. */
  const freeze = async (frozen) => {
    child.kill(frozen ? "SIGSTOP" : "SIGCONT");
    // On a busy machine its threads go on for a while.
    while (frozen && !isStopped(child.pid)) await delay(5);
  };
  return { stop, freeze, input: child.stdin };
}

function isStopped(pid) {
  const threads = `/proc/${pid}/task`;
  return readdirSync(threads).every((id) =>
    /^State:\sT/m.test(readFileSync(`${threads}/${id}/status`, "utf8")),
  );
}
