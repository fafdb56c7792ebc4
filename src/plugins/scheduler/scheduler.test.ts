import fc from "fast-check";
import { expect, test } from "vitest";
import { schedulerCases } from "../conformance/scheduler.ts";
import plugin from "./index.ts";

const scheduler = plugin.create();
const cron = (expression, timezone = "UTC") => ({ type: "cron", expression, timezone });
const next = async (schedule, after, count) =>
  (await scheduler.next(schedule, Date.parse(after), count)).map((time) =>
    new Date(time).toISOString().slice(5, 16),
  );

test.for(schedulerCases({ open: () => plugin.create() }))("conformance: $name", ({ run }) => run());

test.for([
  ["0,30 2,3 * * *", "America/New_York", "2027-03-14T00:00Z", ["03-14T07:00", "03-14T07:30", "03-15T06:00"]],
  ["30 * * * *", "America/New_York", "2027-03-14T06:00Z", ["03-14T06:30", "03-14T07:30", "03-14T08:30"]],
  ["30 * * * *", "America/New_York", "2027-11-07T05:00Z", ["11-07T05:30", "11-07T06:30", "11-07T07:30"]],
  ["@daily", "America/Santiago", "2027-09-04T00:00Z", ["09-04T04:00", "09-05T04:00", "09-06T03:00"]],
  ["15 2 * * *", "Australia/Lord_Howe", "2027-10-02T00:00Z", ["10-02T15:30", "10-03T15:15", "10-04T15:15"]],
  ["0 0 1 * 1", "UTC", "2027-03-28T00:00Z", ["03-29T00:00", "04-01T00:00", "04-05T00:00"]],
  [" 0\t0  L * * ", "UTC", "2027-01-01T00:00Z", ["01-31T00:00", "02-28T00:00", "03-31T00:00"]],
])("%s in %s after %s", async ([expression, zone, after, expected]) => {
  expect(await next(cron(expression, zone), after, 3)).toEqual(expected);
});

test("a daily time fires once on each local day, all year, anywhere", async () => {
  const zones = fc.constantFrom("Europe/Kyiv", "America/Havana", "Australia/Lord_Howe", "Africa/Casablanca");
  await fc.assert(
    fc.asyncProperty(zones, fc.nat(4), fc.constantFrom(0, 15, 30, 59), async (timeZone, hour, minute) => {
      const times = await scheduler.next(
        cron(`${minute} ${hour} * * *`, timeZone),
        Date.UTC(2027, 0, 1),
        365,
      );
      const dates = new Intl.DateTimeFormat("en-CA", { timeZone });
      const days = times.map((time) => Date.parse(dates.format(time)));
      expect(days).toEqual(days.map((_, index) => days[0] + index * 86_400_000));
    }),
    { numRuns: 15 },
  );
});

test.for([
  [cron("0 0 31 4 *"), /never comes/],
  [cron("0 0 0 * * *"), /6 fields.*`every`/],
  [cron("H 2 * * *"), /H is not supported/],
  [cron("@reboot"), /not a cron expression/],
  [cron("0 2 * * *", "Europe/Berln"), /Europe\/Berlin/],
])("explains %j", async ([schedule, words]) => {
  expect(await scheduler.check(schedule)).toMatch(words);
});
