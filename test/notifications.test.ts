import { test } from "vitest";
import { ebbtide, folder, steps } from "./support/cli.ts";
import { receiver } from "./support/receiver.ts";

test("validate and doctor know the destinations, and run sends nothing", async ({
  expect,
  onTestFinished,
}) => {
  const peer = await receiver({ onTestFinished }, ({ path }) =>
    path.endsWith("/user") ? [401, "Bad credentials"] : [200],
  );
  const cwd = folder({
    "ebbtide.yaml": {
      notifications: {
        ops: { type: "slack", url: { secret: "SLACK" } },
        quiet: { type: "slack", url: `${peer.url}/quiet` },
        hub: { type: "github", url: peer.url, token: "a-token" },
      },
    },
    "bad/ebbtide.yaml": "notifications:\n  mail:\n    type: email\n    hots: localhost\n",
    "job.yaml": { ...steps("exit 3"), notify: "quiet" },
    "typo.yaml": "steps: [{run: 'true'}]\nnotify:\n  - ops\n  - opps\n",
  });
  const [validated, examined, ran] = await Promise.all([
    ebbtide(["validate", "ebbtide.yaml", "job.yaml", "typo.yaml", "bad/ebbtide.yaml"], { cwd }),
    ebbtide(["doctor", "--notify", "ops"], { cwd, env: { SLACK: `${peer.url}/slack` } }),
    ebbtide(["run", "job.yaml"], { cwd }),
  ]);
  expect(validated.stdout).toBe("ebbtide.yaml: ok\njob.yaml: ok\n");
  expect(validated.stderr).toMatch(
    /typo.yaml:4:.*did you mean "ops"[^]*ebbtide.yaml:4:.*did you mean "host"/,
  );
  expect(examined.stdout).toMatch(/ops\n +ok +it took a test message[^]*hub\n +error .*401 Bad credentials/);
  expect([ran.code, ran.stderr]).toEqual([3, expect.stringContaining("only a server sends")]);
  expect(new Set(peer.requests.map(({ path }) => path))).toEqual(new Set(["/api/v3/user", "/slack"]));
});
