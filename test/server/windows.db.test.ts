import { expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { ownServer } from "../support/server.ts";

const iso = (time) => new Date(time).toISOString().replace(".000", "");

test("a run waits for the cheapest time, also through a restart, and never past its window", async (context) => {
  const hour = Math.ceil(Date.now() / 3_600_000 + 1) * 3_600_000;
  // The price falls each second for minutes on end, and once more in a later hour.
  const from = Math.floor(Date.now() / 1000) * 1000;
  const falling = Array.from(
    { length: 600 },
    (_, second) => `${iso(from + second * 1000)},${100 * 0.9 ** second}`,
  );
  const prices = ["time,price", ...falling, `${iso(hour)},-1`, `${iso(hour + 86_400_000)},1`].join("\n");
  const config = { energy: { price: { file: "prices.csv" } } };
  const server = await ownServer(context, { config, files: { "prices.csv": prices } });
  const job = steps('echo "$EBBTIDE_SCHEDULED_AT"');
  const once = (window) => ({ ...job, triggers: [{ every: "1s", window }], end: { runs: 1 } });
  await Promise.all([
    server.put("long", once("5h")),
    server.put("short", once("2s")),
    server.put("plain", job),
  ]);
  const idOf = (name) => eventually(async () => (await server.runs(name))[0].id);
  const [long, short] = [await idOf("long"), await idOf("short")];
  const reason = `waiting until ${iso(hour)}, the cheapest time in its window`;
  await server.reaches(long, "queued", reason);

  const { tasks, scheduledAt } = await server.reaches(short, "succeeded");
  const at = Date.parse(scheduledAt);
  expect(Date.parse(tasks[0].attempts[0].createdAt)).toBeGreaterThanOrEqual(at + 1800);
  expect(await server.log(short)).toBe(`${iso(at)}\n`);

  await server.restart("SIGKILL");
  await server.finish("plain");
  await server.reaches(long, "queued", reason);
  await server.ok(`POST runs/${long}/cancel`);
  await server.reaches(long, "cancelled");
});
