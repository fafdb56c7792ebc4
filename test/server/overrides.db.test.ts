import { expect, test } from "vitest";
import { ownServer } from "../support/server.ts";

test("overrides need a reason and an operator, expire, and are audited", async (context) => {
  // It has no cluster to look at, so any node may exist.
  const server = await ownServer(context, { config: { autoscalers: { kubernetes: {} } } });
  const pause = { action: "pause", reason: "an incident", expiresIn: "1h" };
  const [viewer, limited, token] = await Promise.all(
    [{ role: "viewer" }, { role: "operator", jobs: ["a"] }, { role: "operator" }].map((rights, index) =>
      server.token({ ...rights, name: `t${index}` }),
    ),
  );
  for (const [subject, body, status, who = token] of [
    ["all", pause, 403, viewer],
    ["all", pause, 403, limited],
    ["all", { ...pause, reason: " " }, 400],
    ["all", { ...pause, action: "pin" }, 400],
    ["web", pause, 400],
    ["node%2Fn1", { ...pause, replicas: 2 }, 400],
    ["service%2Fweb", { ...pause, action: "pin" }, 400],
    ["service%2Fweb", pause, 404],
    ["node%2Fn2", { ...pause, expiresIn: "1ms" }, 200],
    ["node%2Fn1", pause, 200],
    ["node%2Fn1", { ...pause, action: "pin" }, 200],
  ])
    expect([subject, (await server.ask(`PUT overrides/${subject}`, body, { token: who })).status]).toEqual([
      subject,
      status,
    ]);

  const made = await server.cli(["override", "pause", "all", "--reason", "a change freeze", "--for", "2h"], {
    token,
  });
  expect(made.stdout).toContain("all is paused until");
  expect((await server.cli(["override"], { token: viewer })).stdout).toMatch(
    /^SUBJECT.*\nall +pause .* token:t2 +a change freeze\nnode\/n1 +pin .* an incident\n$/,
  );
  await server.ok("DELETE overrides/all", undefined, { token });
  expect((await server.ask("DELETE overrides/node%2Fn2")).status).toBe(404);
  expect((await server.ok("GET audit?subject=all")).items).toMatchObject([
    { action: "override.clear" },
    { action: "override.pause", actor: "token:t2", detail: expect.stringContaining("a change freeze") },
  ]);
});
