// Statuses that the lab cannot be made to show.
import { expect, test } from "vitest";
import { judgePod } from "./pod-verdict.ts";

const facts = {
  gone: false,
  stopRequested: false,
  pullTimeoutMs: 45_000,
  lostAfterMs: 300_000,
  lastedMs: () => 0,
};
const pod = (state, more) => ({
  token: "t",
  scripted: true,
  graceSeconds: 25,
  node: "n",
  conditions: {},
  prerequisites: [],
  job: { state },
  ...more,
});
const report = (code, halt = "") => `ebbtide:t code=${code} halt=${halt} step= \n`;
const ranFor = (seconds) => ({
  startedAt: new Date(1e12).toISOString(),
  finishedAt: new Date(1e12 + seconds * 1000).toISOString(),
});

test.for([
  [
    "the kubelet turned it away",
    pod({}, { phase: "Failed", reason: "OutOfcpu", message: "Pod was rejected: no room" }),
    { type: "lost", neverStarted: true },
  ],
  [
    "its node was restarted",
    pod({ terminated: { exitCode: 255, reason: "Unknown" } }),
    { type: "lost", neverStarted: false },
  ],
  [
    "its node ran short",
    pod({ terminated: { exitCode: 143, message: report(143, "stop") } }, { reason: "Evicted" }),
    { type: "lost", neverStarted: false },
  ],
  [
    "it was deleted after it had finished",
    pod({ terminated: { exitCode: 0, message: report(0) } }, { deletionGraceSeconds: 0 }),
    { type: "exited", exitCode: 0 },
  ],
  [
    "a step wrote a report of its own",
    pod({ terminated: { exitCode: 137, message: report(0) } }),
    { type: "exited", exitCode: 137 },
  ],
  [
    "the kubelet enforced the timeout",
    pod({ terminated: { exitCode: 0, ...ranFor(61) } }, { scripted: false, killAfterSeconds: 61 }),
    { type: "timedOut" },
  ],
  [
    "a command ended just in time",
    pod({ terminated: { exitCode: 0, ...ranFor(60) } }, { scripted: false, killAfterSeconds: 61 }),
    { type: "exited", exitCode: 0 },
  ],
])("when %s", ([, seen, outcome]) => {
  expect(judgePod(seen, facts).result.outcome).toEqual(outcome);
});

test("under cgroup v2, where the script dies too, out of memory is still named", () => {
  const { result } = judgePod(
    pod({ terminated: { exitCode: 137, reason: "OOMKilled" } }, { memoryLimit: "1Gi" }),
    facts,
  );
  expect(result).toMatchObject({
    outcome: { exitCode: 137 },
    message: expect.stringContaining("out of memory: the limit is 1Gi"),
  });
});

test("a long pull after a failed one is given its time", () => {
  const failing = pod({ waiting: { reason: "ImagePullBackOff", message: "503" } });
  const late = { ...facts, lastedMs: () => 60_000 };
  expect(judgePod(failing, { ...late, event: { reason: "Pulling" } }).phase).toBe("waiting");
  expect(judgePod(failing, late).result).toMatchObject({ outcome: { type: "startFailed" }, message: "503" });
});

test("a stop ends even if the node never answers", () => {
  const stopping = { ...facts, stopRequested: true };
  expect(judgePod(pod({ running: {} }), stopping).phase).toBe("running");
  expect(judgePod(pod({ running: {} }), { ...stopping, lastedMs: () => 40_000 }).result.outcome).toEqual({
    type: "stopped",
  });
});
