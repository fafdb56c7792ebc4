import { once } from "node:events";
import { createServer, request as forward } from "node:http";
import { describe, expect, test } from "vitest";
import { ADDRESS, openRunner, readLog, specOf, start } from "./support.mjs";

/** Stands before the real Nomad. `intercept` returns true for a request that it has dealt with. */
async function proxy({ onTestFinished }, intercept) {
  const server = createServer((request, response) => {
    if (intercept(request, response)) return;
    const { method, headers, url } = request;
    request.pipe(
      forward(ADDRESS + url, { method, headers }, (answer) => {
        if (!response.destroyed) answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      }),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

describe.concurrent("the connection", () => {
  test("carries the token on every call", async (context) => {
    const tokens = new Set();
    const address = await proxy(context, ({ headers }) => void tokens.add(headers["x-nomad-token"]));
    await readLog(await start(context, specOf("true"), { address, token: "the-token" }));
    expect([...tokens]).toEqual(["the-token"]);
  });

  test.for([
    [429, "Your IP is issuing too many concurrent connections", { kind: "busy", retryAfterMs: 3000 }],
    [500, "No cluster leader", { kind: "unreachable" }],
    [403, "Permission denied", { kind: "rejected" }],
    [307, "", { kind: "rejected" }],
  ])("takes %d %s for what it is", async ([status, text, failure], context) => {
    const address = await proxy(context, (_, response) =>
      response.writeHead(status, { "Retry-After": 3, Location: ADDRESS }).end(text),
    );
    const runner = openRunner(undefined, { address });
    await expect(runner.create(specOf("true"))).rejects.toMatchObject(failure);
    expect(await runner.diagnose()).toMatchObject([{ level: "error" }]);
  });

  test("may be cut in the middle of a create, which is then repeated", async (context) => {
    let cuts = 1;
    const address = await proxy(context, ({ url, socket }) => {
      return url.startsWith("/v1/jobs") && cuts-- > 0 && socket.destroy();
    });
    const [runner, spec] = [openRunner(undefined, { address }), specOf("echo ran")];
    await expect(runner.create(spec)).rejects.toMatchObject({ kind: "unreachable" });
    const handle = await runner.create(spec);
    context.onTestFinished(() => handle.destroy());
    await handle.start();
    expect((await readLog(handle)).text).toBe("ran\n");
  });

  test("may fail under wait and logs, which carry on", async (context) => {
    let cuts = 0;
    let badReads = 0;
    const address = await proxy(context, ({ url, socket }, response) => {
      if (cuts-- > 0) return socket.destroy();
      return url.includes("/readat/") && badReads-- > 0 && response.end("Unknown allocation");
    });
    const handle = await start(context, specOf("echo one; sleep 1; echo two"), { address });
    [cuts, badReads] = [4, 3];
    const [{ text }, { outcome }] = await Promise.all([readLog(handle), handle.wait()]);
    expect([text, outcome]).toEqual(["one\ntwo\n", { type: "exited", exitCode: 0 }]);
  });
});
