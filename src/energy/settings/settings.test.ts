import { utimesSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { estateOf, METER } from "../../../test/support/energy.ts";
import { ratesAt } from "../site/site.ts";

const priceOf = async (price, files) => {
  const estate = await estateOf({ energy: { price } }, files);
  return Object.assign((time) => ratesAt(estate.siteOf("kubernetes"), Date.parse(time)).price, { estate });
};

test.each([
  [{ meters: { a: { ...METER, node: "n" }, b: { ...METER, node: "n" } } }, "a measures the node n already"],
  [{ meters: { a: { ...METER, node: "n", rack: "r" } } }, "choose one"],
  [{ meters: { a: { ...METER, evrey: "5s" } } }, /meters.a.evrey: unknown key/],
  [{ meters: { a: { type: "redfsh" } } }, 'did you mean "redfish"'],
  [{ meters: { a: { ...METER, environment: "prod" } } }, '"prod" is not under energy.clusters'],
  [{ services: { web: { load: "up" } } }, "services.web.load: this needs a Prometheus"],
  [{ energy: { usage: "prometheus" } }, "energy.usage: this needs a Prometheus"],
  [{ energy: { price: "0,28" } }, '"0,28" is not a number'],
  [{ energy: { price: { file: "a.csv", query: "up" } } }, "one of `timeOfDay`, `file` and `query`"],
  [{ energy: { price: { timeOfDay: [{ from: "25:00", value: 1 }] } } }, "not a time of day"],
  [{ energy: { price: { file: "missing.csv" } } }, "no such file"],
  [{ energy: { pue: 0.4 } }, "write one from 1 to 5"],
  [{ energy: { pue: { meter: "a" } }, meters: { a: METER } }, 'no meter "a" has `facility: true`'],
  [{ energy: { curves: [{ watts: [200, 100] }] } }, "cannot fall"],
  [{ energy: { window: "7s" } }, "divides 5m"],
  [{ energy: { pushgateway: { url: "gateway" } } }, "energy.pushgateway.url"],
])("%j is refused", async (config, message) => {
  await expect(estateOf(config)).rejects.toThrow(message);
});

test("a cluster is followed only when energy is asked about, and may have its own price", async () => {
  const environments = { eu: { type: "kubernetes" }, us: { type: "kubernetes" } };
  const followed = async (config) => [...(await estateOf({ environments, ...config })).clusters.keys()];
  expect(await followed({})).toEqual([]);
  expect(await followed({ energy: null })).toEqual(["eu"]);
  expect(await followed({ energy: { clusters: {} } })).toEqual([]);
  const estate = await estateOf({
    environments,
    energy: { price: 0.3, carbon: 400, clusters: { eu: null, us: { price: 0.1, pue: 1.2 } } },
  });
  expect(["eu", "us"].map((name) => ratesAt(estate.siteOf(name), 0))).toEqual([
    { price: 0.3, carbon: 400, pue: 1 },
    { price: 0.1, carbon: 400, pue: 1.2 },
  ]);
});

test("a time-of-day table follows the local clock, round the week", async () => {
  const days = ["mon", "tue", "wed", "thu", "fri"];
  const price = await priceOf({
    timezone: "Europe/Berlin",
    timeOfDay: [
      { from: "07:00", value: 0.3, days },
      { from: "22:00", value: -0.01, days },
    ],
  });
  const times = ["03-26T05:59", "03-26T06:00", "03-26T21:00", "03-28T12:00", "03-29T04:59", "03-29T05:00"];
  expect(times.map((time) => price(`2027-${time}Z`))).toEqual([-0.01, 0.3, -0.01, -0.01, -0.01, 0.3]);
});

describe("a CSV of prices", () => {
  const TIMES = ["12T23:59", "13T00:30", "13T01:00", "13T02:10", "13T03:59", "13T04:00"].map(
    (time) => `2027-01-${time}Z`,
  );

  test.each([
    "time,price\n2027-01-13T00:00:00Z,80.5\n2027-01-13T01:00:00Z,-4\n2027-01-13T02:00:00Z,\n2027-01-13T03:00:00Z,120\n",
    "\uFEFFDay-ahead prices\r\n\r\nZeit;Preis\r\n13.01.2027 03:00;120\r\n13.01.2027 02:00;#N/A\r\n13.01.2027 01:00;-4\r\n13.01.2027 00:00;80,5\r\n",
  ])("holds each row until the next, and is unknown elsewhere", async (text) => {
    const price = await priceOf({ file: "p.csv", scale: 0.5 }, { "p.csv": text });
    expect(TIMES.map(price)).toEqual([undefined, 40.25, -2, undefined, 60, undefined]);
  });

  test.each([
    ["time,a,b\n2027-01-13,1,2\n", "say with `column` which holds the values: a, b"],
    ["time,a\n2027-10-31 02:00,1\n2027-10-31 02:00,2\n", "p.csv:3: line 2 has another value for this time"],
    ["time,a\n01/02/2027,1\n01/03/2027,2\n", "dateOrder"],
    ["a,b\n1,2\n", "no column holds times"],
  ])("that is ambiguous says how", async (text, message) => {
    await expect(priceOf({ file: "p.csv" }, { "p.csv": text })).rejects.toThrow(message);
  });

  test("is read again when it changes, and kept when that fails", async () => {
    const price = await priceOf({ file: "p.csv" }, { "p.csv": "time,price\n2027-01-13,1\n" });
    const [file, rate] = [`${price.estate.cwd}/p.csv`, price.estate.rates.get("energy.price")];
    writeFileSync(file, "time,price\n2027-01-13,2\n");
    utimesSync(file, 1, 1);
    await rate.prepare();
    writeFileSync(file, "time,price\n2027-01-13,cheap\n");
    await expect(rate.prepare()).rejects.toThrow('"cheap"');
    expect(price("2027-02-01")).toBe(2);
  });
});
