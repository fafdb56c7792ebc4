import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync, gzipSync } from "node:zlib";
import { afterAll, describe, expect, test } from "vitest";
import { steps } from "../support/cli.ts";
import { newDatabaseUrl } from "../support/postgres.ts";
import { FAKE, gate, ownServer, startServer } from "../support/server.ts";

const server = await startServer({ config: { environments: { fake: { type: FAKE } } } });
afterAll(() => server.stop());
await server.ok("PUT secrets/KEY", { value: "a-secret-value", jobs: ["*"] });
await server.put("noisy", {
  env: { KEY: { secret: "KEY" } },
  triggers: [{ cron: "0 0 1 1 *" }],
  ...steps("seq 50000; printf '\\377 $KEY'", "echo ${#KEY}"),
});
await server.put("faked", { environment: "fake", ...steps("true") });
const token = await server.token({ role: "operator" });
const ended = [await server.finish("noisy"), await server.finish("faked")];
const { wait, open } = gate();
await server.put("busy", steps(`echo up; ${wait}; echo down`));
const running = await server.startRun("busy");
await server.logs(running, "up");
const made = await server.cli(["backup", "--data", "data", "backup.gz"]);
const archive = readFileSync(join(server.cwd, "backup.gz"));

async function restored(context, data, databaseUrl, ...flags) {
  const env = { EBBTIDE_DATABASE_URL: databaseUrl ?? "" };
  expect(await server.cli(["restore", "--data", data, "backup.gz", ...flags], { env })).toMatchObject({
    code: 0,
  });
  return await ownServer(context, { cwd: server.cwd, data, env });
}

describe("a backup made while the server runs", () => {
  test("says what it holds, and is never written over", async () => {
    expect(made).toMatchObject({ code: 0, stdout: "backup.gz: jobs 3, runs 3, secrets 1\n" });
    expect(await server.cli(["backup", "--data", "data", "backup.gz"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("exists already"),
    });
  });

  test("restores as a copy, also into SQLite, that leaves the original's work alone", async (context) => {
    const copy = await restored(context, "copy", undefined, "--as-copy");
    await copy.reaches(running, "cancelled");
    expect(await copy.ok("GET jobs/noisy")).toMatchObject({ state: "paused" });
    await server.reaches(running, "running");
  });

  test("restores whole, and the new server attaches to what is running", async (context) => {
    const paths = [
      "jobs",
      "logs/search?text=49999",
      ...ended.flatMap(({ id }) => [`runs/${id}`, `runs/${id}/logs`, `runs/${id}/usage`]),
    ];
    const read = (from) => Promise.all(paths.map((path) => from.ok(`GET ${path}`, undefined, { token })));
    const before = await read(server);
    await server.stop();
    const next = await restored(context, "next", await newDatabaseUrl());
    expect(await read(next)).toEqual(before);
    open();
    await next.reaches(running, "succeeded");
    expect(await next.log(running)).toBe("up\ndown\n");
    expect(await next.log((await next.finish("noisy")).id, "?step=2")).toBe("14\n");
  });

  test("is not restored over a database that is in use", async () => {
    expect(await server.cli(["restore", "--data", "data", "backup.gz"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("in use already"),
    });
  });

  test.for([
    ["cut short", archive.subarray(0, -100), "not a whole backup"],
    ["something else", gzipSync("null\n"), "not a whole backup"],
    [
      "from a newer release",
      gzipSync(
        gunzipSync(archive)
          .toString()
          .replace(/"schema":\d+/, '"schema":999'),
      ),
      "a newer release",
    ],
  ])("is refused before anything is written where it is %s", async ([, content, words]) => {
    writeFileSync(join(server.cwd, "bad.gz"), content);
    expect(await server.cli(["restore", "--data", "unmade", "bad.gz"])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining(words),
    });
    expect(existsSync(join(server.cwd, "unmade"))).toBe(false);
  });
});
