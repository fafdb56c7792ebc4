import { once } from "node:events";
import { createServer } from "node:http";
import { afterAll, describe, expect, test } from "vitest";
import { openMeter, read, readOnce } from "../../../../test/support/meters.ts";
import { meterCases } from "../../conformance/index.ts";

const STATUS = {
  total: { kW: "1.25", kWh: 56.5 },
  "input.1": { watts: 7 },
  outlets: [
    { id: 1, name: "web 1.a", bank: "A", watts: 100 },
    { id: 2, name: "db", bank: "A", watts: 20 },
    { id: 3, name: "spare", bank: "B", watts: 0 },
  ],
  broken: [{ watts: 5 }, { watts: -1 }, { watts: "" }],
};
const pdu = { watts: 0, stalled: false, request: undefined };
const server = createServer((request, response) => {
  pdu.request = request;
  const { pathname, searchParams } = new URL(request.url, "http://pdu");
  if (pathname === "/status") response.end(JSON.stringify(STATUS));
  else if (pathname === "/moved") response.writeHead(302, { location: searchParams.get("to") }).end();
  else if (pathname === "/login") response.end("<html>");
  else if (pathname === "/huge") response.end(" ".repeat(3 * 2 ** 20));
  else if (pathname === "/cut") response.write("{", () => response.destroy());
  else if (pathname !== "/Metrics") response.writeHead(403).end(request.url);
  else if (pdu.stalled) response.write("{");
  else response.end(JSON.stringify({ PowerWatts: { Reading: pdu.watts } }));
});
await once(server.listen(0, "127.0.0.1"), "listening");
afterAll(() => server.close().closeAllConnections());
const url = `http://127.0.0.1:${server.address().port}`;

describe("conformance", () => {
  const cases = meterCases({
    open: () => openMeter("http", { url: `${url}/Metrics?key=s3cret`, watts: "PowerWatts.Reading" }),
    draw: (watts) => void Object.assign(pdu, { watts, stalled: false }),
    withhold: () => void (pdu.watts = null),
    stall: () => void (pdu.stalled = true),
    secrets: ["s3cret"],
  });
  test.for(cases)("$name", ({ run }) => run());
});

test.for([
  [{ watts: "outlets[1].watts" }, { watts: 20 }],
  [{ watts: "$.outlets[id=3].watts" }, { watts: 0 }],
  [{ watts: "outlets[name='web 1.a'].watts" }, { watts: 100 }],
  [{ watts: "outlets[bank=A].watts" }, { watts: 120 }],
  [{ watts: ["outlets[*].watts", '["input.1"].watts'] }, { watts: 127 }],
  [
    { watts: "total.kW", scale: 1000, wattHours: "total.kWh", wattHoursScale: "1e3" },
    { watts: 1250, wattHours: 56_500 },
  ],
  [{ wattHours: "total.kWh" }, { wattHours: 56.5 }],
])("%j reads %j", async ([options, reading]) => {
  expect(await readOnce("http", { url: `${url}/status`, ...options })).toStrictEqual([reading]);
});

test.for([
  ["/status", "total.W", "has no W; in that place it has {kW, kWh}"],
  ["/status", "outlets[name=web].watts", "it has name: web 1.a, db, spare"],
  ["/status", "outlets[3].watts", "it has a list of 3"],
  ["/status", "total", "total is {kW, kWh}, not a reading"],
  ["/status", "broken[*].watts", "is -1, not a reading"],
  ["/status", "broken[2].watts", 'is "", not a reading'],
  ["/login", "a", "the answer is not JSON"],
  ["/huge", "a", "over the limit of 2 MiB"],
  ["/cut", "a", "/cut: aborted"],
  ["/private?key=s3cret", "a", /\/private: HTTP 403 Forbidden; check the credentials and their rights$/],
  ["/moved?to=http://127.0.0.1:1/status", "a", "is not followed"],
])("%s with %s fails: %s", async ([path, watts, cause]) => {
  await expect(readOnce("http", { url: url + path, watts })).rejects.toThrow(cause);
});

test("signs in, also after a redirect within the device", async () => {
  const options = { url: `${url}/moved?to=status`, watts: "total.kW", headers: { "X-Key": "k" } };
  const meter = await openMeter("http", { ...options, user: "é", password: "a:b" });
  expect([await read(meter), meter.everyMs]).toEqual([[{ watts: 1.25 }], 30_000]);
  expect(pdu.request.headers).toMatchObject({ authorization: "Basic w6k6YTpi", "x-key": "k" });
  await readOnce("http", { ...options, token: "abc\n" });
  expect(pdu.request.headers.authorization).toBe("Bearer abc");
});
