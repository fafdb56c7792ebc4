import { expect, test } from "vitest";
import { ebbtide, steps } from "./support/cli.ts";

const schedule = (job, ...flags) =>
  ebbtide(["schedule", "job.yaml", ...flags], { files: { "job.yaml": { ...job, ...steps("true") } } });

test.concurrent("schedule merges a job's triggers, up to its end", async () => {
  const triggers = [
    { cron: "0 14 * * *", timezone: "Europe/Kyiv" },
    { every: "12h" },
    { at: "2027-01-01 09:00+02:00" },
    { after: { job: "other" } },
  ];
  expect(
    await schedule({ triggers, end: { at: "2027-01-02T00:00Z" } }, "--from", "2027-01-01", "--count", "9"),
  ).toMatchObject({
    code: 0,
    stdout: "2027-01-01T07:00:00Z\n2027-01-01T12:00:00Z\n2027-01-02T00:00:00Z\n",
  });
});

test.concurrent.for([
  [{ triggers: [{ cron: "0 0 30 2 *" }] }, [], /job.yaml:2:11: .*never comes/],
  [{}, ["--from", "tomorrow"], /--from: "tomorrow" is not a time/],
  [{}, ["--count", "0"], /--count: write a whole number/],
])("schedule refuses %j %j", async ([job, flags, message]) => {
  expect(await schedule(job, ...flags)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(message),
  });
});
