import { expect, test, vi } from "vitest";
import { CappedLog } from "./capped-log.ts";

/** No batch has a cursor, so resuming drops all of an attempt's output. */
function cappedAt(cap, stored = {}) {
  const log = {
    resume: async ({ attempt }) => void (stored[attempt] = ""),
    append: async ({ attempt }, { entries }) => {
      for (const { data } of entries) stored[attempt] += data ?? "";
    },
    outputBytes: vi.fn<() => Promise<number>>(async () => Object.values(stored).join("").length),
  };
  const capped = new CappedLog(log, cap, Object.keys(stored), () => undefined);
  const print = async (attempt, text) => {
    const key = { run: "run", attempt };
    await capped.resume(key);
    await capped.append(key, { entries: [{ type: "output", data: Buffer.from(text) }] });
  };
  return { print, stored, log };
}

test("the attempts of a run share the cap, and its logs are summed once", async () => {
  const { print, stored, log } = cappedAt(10, { earlier: "123" });
  for (const attempt of ["a", "b", "c"]) await print(attempt, "four");
  expect(stored).toEqual({ earlier: "123", a: "four", b: "fou", c: "" });
  expect(log.outputBytes).toHaveBeenCalledTimes(1);
});

test("output that is read again counts once", async () => {
  const { print, stored } = cappedAt(10);
  for (const attempt of ["a", "b", "b"]) await print(attempt, "four");
  expect(stored).toEqual({ a: "four", b: "four" });
});

test("so does output that another server had stored", async () => {
  const { print, stored } = cappedAt(10, { b: "four" });
  for (const attempt of ["a", "b"]) await print(attempt, "four");
  expect(stored).toEqual({ a: "four", b: "four" });
});
