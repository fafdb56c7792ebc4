import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { eventually, steps } from "../support/cli.ts";
import { query } from "../support/postgres.ts";
import { gate, ownServer } from "../support/server.ts";

const VALUE = "correct-horse-battery";
const using = (...scripts) => ({ env: { KEY: { secret: "KEY" } }, ...steps(...scripts) });

async function everythingStored({ cwd, databaseUrl }) {
  const files = readdirSync(join(cwd, "data"), { recursive: true }).map((name) => join(cwd, "data", name));
  const texts = files.filter((file) => statSync(file).isFile()).map((file) => readFileSync(file, "latin1"));
  for (const table of databaseUrl ? ["secrets", "runs", "audit", "tokens", "users"] : [])
    texts.push(JSON.stringify(await query(databaseUrl, `select * from ${table}`)));
  return texts.join();
}

describe.concurrent("a secret", () => {
  test("reaches only the jobs that it is granted to, and is never stored or shown in the clear", async (context) => {
    const server = await ownServer(context);
    await server.cli(["secret", "set", "KEY", "--job", "team-*"], { input: `${VALUE}\r\n` });
    await server.put("team-a", using('echo "is $KEY, ${#KEY}"'));
    await server.put("other", using("true"));
    expect(await server.log((await server.finish("team-a")).id)).toBe(`is ***, ${VALUE.length}\n`);
    expect((await server.finish("other", {}, "failed")).reason).toContain(
      "no secret KEY is granted to other",
    );
    await server.cli(["secret", "grant", "KEY", "other"]);
    await server.finish("other");
    await server.finish("team-a", {}, "failed");

    const token = await server.token({ role: "viewer" });
    await server.ok("PUT users/ada", { role: "viewer", password: "a-long-password" });
    const answers = [
      await server.ask("GET secrets"),
      await server.ask("GET secrets/KEY"),
      await server.ask("GET audit"),
      await server.ask("PUT secrets/KEY", `{"value": ${VALUE}}`),
    ];
    const { stderr } = await server.stop();
    const seen = [JSON.stringify(answers), stderr, await everythingStored(server)].join();
    expect(seen).toContain("team-a");
    for (const hidden of [VALUE.slice(0, 9), Buffer.from(VALUE).toString("base64"), token, "a-long-password"])
      expect(seen.includes(hidden)).toBe(false);
  });

  test("stays masked in a running job after it has been changed and the server killed", async (context) => {
    const [server, first, second] = [await ownServer(context), gate(), gate()];
    await server.ok("PUT secrets/KEY", { value: VALUE, jobs: ["*"] });
    await server.put(
      "job",
      using(
        `echo up; ${first.wait}; printf %s "\${KEY%-*}"; ${first.mark("begun")}; ${second.wait}; echo "-battery $KEY"`,
      ),
    );
    const id = await server.startRun("job");
    await server.logs(id, "up");
    first.open();
    await eventually(() => expect(first.marks()).toEqual(["begun"]));
    await server.ok("PUT secrets/KEY", { value: "another-value" });
    await server.restart("SIGKILL");
    second.open();
    await server.reaches(id, "succeeded");
    expect(await server.log(id)).toBe("up\n*** ***\n");
  });

  test("needs its key, which can be replaced or given up", async (context) => {
    const server = await ownServer(context);
    const [old, fresh, third] = [server.env.EBBTIDE_SECRET_KEY, "b".repeat(64), "c".repeat(64)];
    await server.ok("PUT secrets/KEY", { value: VALUE, jobs: ["*"] });
    await server.put("job", using(`[ "$KEY" = ${VALUE} ]`));
    await server.stop();
    expect(await server.launch([], { EBBTIDE_SECRET_KEY: fresh }).done).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("use another key"),
    });
    await (await server.start([], { EBBTIDE_SECRET_KEY: `${fresh},${old}` })).stop();
    await server.start([], { EBBTIDE_SECRET_KEY: fresh });
    await server.finish("job");
    await server.stop();
    await server.start(["--secret-key-lost"], { EBBTIDE_SECRET_KEY: third });
    expect((await server.finish("job", {}, "failed")).reason).toContain("set it again");
  });
});
