import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { openPrometheus } from "../../src/clients/prometheus/client.ts";
import { meterCases } from "../../src/plugins/conformance/index.ts";
import { eventually } from "../support/cli.ts";
import { openMeter, readOnce } from "../support/meters.ts";
import { startPrometheus, startPushgateway } from "../support/prometheus.ts";

const MINUTE = 60_000;
const from = Math.floor(Date.now() / MINUTE - 24 * 60) * MINUTE;
const minute = (count) => from + count * MINUTE;

/** A sample a minute, whose value is the minute's number. */
function samples(series, first, last) {
  return Array.from(
    { length: last - first + 1 },
    (_, index) => `${series} ${first + index} ${minute(first + index) / 1000}`,
  );
}

const history = [
  ...samples('live{instance="a:1"}', 0, 300),
  ...samples('live{instance="b:1"}', 0, 300),
  ...samples('replaced{pod="old"}', 0, 2),
  ...samples('replaced{pod="new"}', 2, 20),
];
const gateway = await startPushgateway();
const prometheus = await startPrometheus({ scrape: [gateway.scrapeConfig], history: history.join("\n") });
afterAll(() => Promise.all([gateway.stop(), prometheus.stop()]));
const { url } = prometheus;

async function push(value) {
  void prometheus.freeze(false);
  const body = `live{instance="a:1"} ${value}\nlive{instance="b:1"} ${value}\n`;
  await fetch(`${gateway.url}/metrics/job/power`, { method: "PUT", body });
  await eventually(async () =>
    expect(await (await fetch(`${url}/api/v1/query?query=live`)).text()).toContain(`"${value}"]`),
  );
}

describe("conformance", () => {
  const cases = meterCases({
    open: () => openMeter("prometheus", { url, token: "s3cret", query: "live", nodeLabel: "instance" }),
    draw: push,
    withhold: () => push(NaN),
    stall: () => prometheus.freeze(true),
    secrets: ["s3cret"],
    past: { from, to: minute(60), stepMs: 2000 },
  });
  test.for(cases)("$name", ({ run }) => run());
});

const labelled = (value, label, text) => `label_replace(vector(${value}), "${label}", "${text}", "", "")`;
const TWO = `${labelled(1, "host", "bmc-a.dc:9290")} or ${labelled(2, "host", "b")} or vector(3) or ${labelled("NaN", "host", "c")}`;

test.for([
  [{ query: "0.25", scale: 1000 }, [{ watts: 250 }]],
  [{ query: "vector(7200)", counter: "joules" }, [{ wattHours: 2 }]],
  [
    { query: TWO, nodeLabel: "host" },
    [
      { node: "bmc-a.dc", watts: 1 },
      { node: "b", watts: 2 },
    ],
  ],
  [{ query: TWO, nodeLabel: "host", nodePattern: "bmc-(.*)\\.dc" }, [{ node: "a", watts: 1 }]],
  [
    { query: TWO, nodeLabel: "host", nodePattern: "bmc-(.*):9290", nodeReplacement: "k8s-$1" },
    [{ node: "k8s-a.dc", watts: 1 }],
  ],
])("reads case %#", async ([options, readings]) => {
  expect(await readOnce("prometheus", { url, ...options })).toStrictEqual(readings);
});

test.for([
  [{ query: "absent_series" }, "gives nothing"],
  [{ query: "1 / 0" }, "gives nothing"],
  [{ query: "sum(" }, /HTTP 400 .*parse error: unclosed left parenthesis/],
  [{ query: "up[5m]" }, "gives a range"],
  [{ query: TWO }, /gives 3 series, such as \{host="bmc-a.dc:9290"\}.* set `nodeLabel`/],
  [{ query: TWO, nodeLabel: "node" }, "no series has a label node; the first is {host="],
  [
    { query: `${TWO} or ${labelled(4, "host", "b:1")}`, nodeLabel: "host" },
    /2 series for b.*sum by \(host\)/,
  ],
  [{ query: "1", url: `${url}/prefix` }, "HTTP 404 404 page not found"],
])("refuses case %#: $1", async ([options, cause]) => {
  await expect(readOnce("prometheus", { url, ...options })).rejects.toThrow(cause);
});

test("has a gap in its history where a replaced exporter overlaps, and none for what never was", async () => {
  const past = async (query) =>
    (await openMeter("prometheus", { url, query })).history(
      { from, to: minute(4), stepMs: MINUTE },
      AbortSignal.timeout(20_000),
    );
  expect(await past("max_over_time(replaced[30s])")).toEqual(
    [0, 1, 3].map((at) => ({ at: minute(at), watts: at })),
  );
  expect(await past("absent_series")).toEqual([]);
  await expect(past("live")).rejects.toThrow("gives 2 series");
});

test("the client splits a range of more points than Prometheus allows, and asks about a past instant", async () => {
  const client = await openPrometheus({ url }, ".");
  onTestFinished(() => client.close());
  const series = await client.series("live", { from, to: minute(300), stepMs: 1000 });
  const points = Array.from({ length: 18_001 }, (_, second) => [
    from + second * 1000,
    Math.floor(second / 60),
  ]);
  expect(series.map(({ labels }) => labels.instance)).toEqual(["a:1", "b:1"]);
  expect(series[1].points.join()).toBe(points.join());
  expect(await client.instant("max(live)", { at: minute(7) })).toEqual([{ labels: {}, value: 7 }]);
});
