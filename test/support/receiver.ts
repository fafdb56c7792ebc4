import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";

/** An HTTP server on loopback that keeps what it is sent. `answer` gives `[status, body, headers]`, or null to hang. */
export async function receiver({ onTestFinished }, answer = () => [200]) {
  const requests = [];
  const server = createServer(async (incoming, response) => {
    const raw = await text(incoming);
    const request = { path: incoming.url, headers: incoming.headers, raw, body: raw && JSON.parse(raw) };
    requests.push(request);
    const reply = answer(request);
    if (reply) response.writeHead(reply[0], reply[2]).end(reply[1]);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return {
    url: `http://127.0.0.1:${server.address().port}`,
    requests,
    at: (start) => requests.filter(({ path }) => path.startsWith(start)),
  };
}
