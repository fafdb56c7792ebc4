import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { folder } from "./cli.ts";

/** The control plane's address on the lab's own network. */
const HUB = "10.77.0.1";
let nextPort = 20_000 + (process.pid % 400) * 50;

/** An HTTPS server that the lab's API server can call, for webhooks and aggregated APIs. */
export async function labServer(handler) {
  const cwd = folder();
  const certificate = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:${HUB} -keyout key -out cert`;
  execFileSync("openssl", certificate.split(" "), { cwd, stdio: "ignore" });
  const [key, cert] = ["key", "cert"].map((name) => readFileSync(join(cwd, name)));
  const server = createServer({ key, cert }, handler);
  await once(server.listen(join(cwd, "socket")), "listening");
  const port = nextPort++;
  const relay = spawn(
    process.env.EBBTIDE_TEST_LAB,
    ["inside", "socat", `TCP-LISTEN:${port},bind=${HUB},fork,reuseaddr`, `UNIX:${cwd}/socket`],
    {
      detached: true,
      stdio: "ignore",
    },
  );
  return {
    host: HUB,
    port,
    caBundle: cert.toString("base64"),
    close: () => {
      process.kill(-relay.pid);
      server.close();
    },
  };
}
