import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { expect, test } from "vitest";
import { Postgres } from "../../bench/campaign/postgres.ts";
import { Cleanup } from "../../bench/campaign/shell.ts";
import { DiskStore } from "../../src/jobs/files/disk-store.ts";
import { openSqlite } from "../../src/store/sqlite.ts";
import { eventually, folder, numbers, steps } from "../support/cli.ts";
import { onLab } from "../support/cluster.ts";
import { gate, ownServer } from "../support/server.ts";

// These tests are here because mounting takes root.
function smallDisk(context, size) {
  const disk = folder();
  execFileSync("mount", ["-t", "tmpfs", "-o", `size=${size}`, "tmpfs", disk]);
  context.onTestFinished(() => void execFileSync("umount", ["--lazy", disk]));
  return disk;
}

test.runIf(onLab)("a file whose very last write finds the disk full is not kept in part", async (context) => {
  const store = new DiskStore(smallDisk(context, "1100k"));
  const content = Readable.from([Buffer.alloc(2 ** 20), Buffer.alloc(2 ** 19)]);
  await expect(store.write("runs/big", content)).rejects.toThrow(
    "the disk that Ebbtide keeps files on is full",
  );
  expect(readdirSync(store.place, { recursive: true })).toEqual(["unfinished"]);
});

test.runIf(onLab)(
  "a full disk stops new work with a clear message, corrupts nothing, and heals",
  async (context) => {
    const [disk, { wait, open, mark, marks }] = [smallDisk(context, "48m"), gate()];
    const server = await ownServer(context, {
      data: disk,
      config: { environments: { local: { directory: "attempts" } } },
    });
    await server.put("job", steps(`echo up; ${wait}; seq 200000; ${mark("ended")}`));
    await server.put("ticking", {
      triggers: [{ every: "1s", missed: "all" }],
      end: { runs: 12 },
      ...steps("true"),
    });
    const id = await server.startRun("job");
    await server.logs(id, "up");

    spawnSync("dd", ["if=/dev/zero", `of=${disk}/filler`, "bs=4k"]);
    open();
    await eventually(async () =>
      expect([(await server.ask("GET /readyz")).status, marks()]).toEqual([503, ["ended"]]),
    );
    expect(await server.cli(["start", "job"])).toMatchObject({
      code: 125,
      stderr: expect.stringMatching(/no new work.*disk .* is full/),
    });
    expect(await server.log(id)).toContain("up\n");

    rmSync(join(disk, "filler"));
    await server.reaches(id, "succeeded");
    expect((await server.log(id)) === `up\n${numbers(200_000)}`).toBe(true);
    await eventually(async () =>
      expect(await server.runs("ticking")).toMatchObject(Array(12).fill({ status: "succeeded" })),
    );
    const times = (await server.runs("ticking")).map(({ scheduledAt }) => Date.parse(scheduledAt));
    expect(times).toEqual(times.map((_, index) => times[0] + index * 1000));
    await server.stop();
    for (const file of ["ebbtide.db", "plugins/log/log.db"]) {
      const database = openSqlite(join(disk, file));
      expect(database.prepare("pragma integrity_check").get()).toEqual({ integrity_check: "ok" });
      database.close();
    }
  },
);

test.runIf(onLab)(
  "so does a full disk under PostgreSQL, which still lets a lease be renewed",
  async (context) => {
    const [cleanup, { wait, open }] = [new Cleanup(), gate()];
    context.onTestFinished(() => cleanup.run());
    const postgres = await Postgres.start(cleanup);
    const server = await ownServer(context, { databaseUrl: postgres.url });
    await server.put("noisy", steps(`echo up; ${wait}; seq 200000`));
    await server.put("quiet", steps(`echo up; ${wait}`));
    const [noisy, quiet] = [await server.startRun("noisy"), await server.startRun("quiet")];
    for (const id of [noisy, quiet]) await server.logs(id, "up");

    await postgres.disk.fill();
    open();
    await server.process.sees(/the database's disk is full/);
    expect(await server.ask("GET /readyz")).toMatchObject({ status: 503 });

    await postgres.disk.free();
    for (const id of [noisy, quiet]) await server.reaches(id, "succeeded");
    expect((await server.log(noisy)) === `up\n${numbers(200_000)}`).toBe(true);
    expect(await postgres.query("select job from metric_records order by job")).toEqual([
      { job: "noisy" },
      { job: "quiet" },
    ]);
    await server.ok("GET /readyz");
  },
);
