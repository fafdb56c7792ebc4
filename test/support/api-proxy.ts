import { once } from "node:events";
import { createServer } from "node:http";
import { request as send } from "node:https";
import { readKubeconfig } from "./cluster.ts";

/**
 * Passes requests on to the real API server, for the answers that it cannot be made to give on cue.
 * `meddle` returns true where it has dealt with the request itself.
 */
export async function apiProxy({ onTestFinished }, meddle = () => false) {
  const { cluster, user, ca } = readKubeconfig();
  const [cert, key] = ["client-certificate-data", "client-key-data"].map((field) =>
    Buffer.from(user[field], "base64"),
  );
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(`${request.method} ${request.url}`);
    const forward = (
      onAnswer = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ) => {
      const upstream = send(
        new URL(request.url, cluster.server),
        { method: request.method, headers: request.headers, ca, cert, key, agent: false },
        (answer) => {
          onAnswer(answer.on("error", () => {}));
          if (response.headersSent) response.flushHeaders();
        },
      );
      response.on("close", () => upstream.destroy());
      request.pipe(upstream.on("error", () => response.destroy()));
    };
    const refuse = (code, fields, headers) =>
      response.writeHead(code, headers).end(JSON.stringify({ kind: "Status", code, ...fields }));
    if (!meddle({ request, response, forward, refuse })) forward();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { requests, environment: { server: `http://127.0.0.1:${server.address().port}` } };
}
