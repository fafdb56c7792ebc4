import { statSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import plugin from "../../src/plugins/metal/index.ts";
import { ebbtide, folder } from "../support/cli.ts";
import { startIpmiSim } from "../support/ipmi-sim.ts";

async function start(settings) {
  const sim = await startIpmiSim(settings);
  onTestFinished(() => sim.stop());
  return sim;
}

test("the provider switches through IPMI, and off only with the right UUID", async () => {
  const sim = await start();
  const options = plugin.options.parse({ machines: [{ name: "a", bmc: sim.options }] });
  const provider = await plugin.create(options, { baseDirectory: "." });
  onTestFinished(() => provider.close());
  await expect(provider.setPower("a", { to: "force", uuid: crypto.randomUUID() })).rejects.toThrow(sim.guid);
  for (const to of ["soft", "soft", "on", "force"]) await provider.setPower("a", { to, uuid: sim.guid });
  expect(sim.switched()).toEqual(["shutdown 1", "power 1", "power 0"]);
});

test("with no cluster, `power on --all` starts machines in turn, within the cap and past a dead BMC", async () => {
  const hook =
    '#!/bin/sh\nif [ $2 = set ]; then touch "$0.$1"; elif [ -e "$0.$1" ]; then echo power:1; else echo power:0; fi\n';
  const hooks = folder({ "hook.sh": hook });
  const names = ["dead", "first", "second", "third"];
  const sims = await Promise.all(names.map((name) => start({ hook: `${join(hooks, "hook.sh")} ${name}` })));
  await sims[0].stop();
  const machines = names.map((name, at) => ({ name, bmc: sims[at].options, rack: "a", watts: [50, 100] }));
  const metal = { machines, racks: { a: { maxWatts: 300 } }, startInterval: "1s", timeout: "4s" };
  const options = { files: { "ebbtide.yaml": { providers: { metal } } }, env: { KUBECONFIG: "/dev/null" } };

  const started = await ebbtide(["power", "on", "--all"], options);
  expect([started.code, ...started.stdout.trim().split("\n")]).toEqual([
    1,
    expect.stringMatching(/^dead: failed: its BMC cannot be read/),
    "first: it has been switched on",
    "second: it has been switched on",
    // The dead one may be drawing power too.
    "third: failed: the rack a could then draw 400 W, over its cap of 300 W",
  ]);
  const [first, second] = ["first", "second"].map((name) => statSync(join(hooks, `hook.sh.${name}`)).mtimeMs);
  expect(second - first).toBeGreaterThan(990);

  const [status, off, typo] = await Promise.all(
    [
      ["status", "--json"],
      ["off", "first"],
      ["on", "frist"],
    ].map((args) => ebbtide(["power", ...args], options)),
  );
  expect(JSON.parse(status.stdout).items.map(({ power }) => power)).toEqual(["unknown", "on", "on", "off"]);
  expect([off.code, off.stderr]).toEqual([125, expect.stringMatching(/nothing is switched off/)]);
  expect([typo.code, typo.stderr]).toEqual([2, expect.stringMatching(/did you mean "?first/)]);
});
