import { randomUUID } from "node:crypto";
import { describe, expect, onTestFinished, test } from "vitest";
import { startFakeRedfish } from "../../../test/support/fake-redfish.ts";
import { formatPath } from "../../formats/input-error.ts";
import { validate } from "../../formats/validation.ts";
import { providerCases } from "../conformance/provider.ts";
import plugin from "./index.ts";

async function startBmcs(...settings) {
  const bmcs = await Promise.all(settings.map((one) => startFakeRedfish(one)));
  onTestFinished(() => Promise.all(bmcs.map((bmc) => bmc.stop())));
  return bmcs;
}

async function open(machines, more) {
  const named = machines.map((machine, index) => ({ name: `n${index}`, ...machine }));
  const provider = await plugin.create(plugin.options.parse({ machines: named, ...more }), {
    baseDirectory: ".",
  });
  onTestFinished(() => provider.close());
  return provider;
}

const read = async (provider) => (await provider.groups([]))[0].machines;

describe("conformance", () => {
  async function newGroup() {
    const bmcs = await startBmcs(...Array.from({ length: 3 }, () => ({ power: "Off", shutdownMs: 30 })));
    const machines = bmcs.map(({ options, uuid }) => ({ bmc: options, uuid }));
    return { name: "metal", open: () => open(machines, { pollInterval: "10ms" }) };
  }
  test.each(providerCases({ newGroup }))("$name", ({ run }) => run());
});

test("a power-off goes by the UUID that the BMC has just then", async () => {
  const [bmc] = await startBmcs({});
  const provider = await open([{ bmc: bmc.options }]);
  const [{ uuid }] = await read(provider);
  await expect(provider.remove("metal", ["n0"])).rejects.toThrow("no confirmed `uuid`");
  bmc.uuid = randomUUID();
  for (const to of ["soft", "force"])
    await expect(provider.setPower("n0", { to, uuid })).rejects.toMatchObject({ kind: "rejected" });
  bmc.mode = "dead";
  await expect(provider.setPower("n0", { to: "soft", uuid })).rejects.toMatchObject({ kind: "rejected" });
  Object.assign(bmc, { uuid, mode: "ok", shutdownMs: Infinity });
  for (const to of ["soft", "force", "force"]) await provider.setPower("n0", { to, uuid });
  expect(bmc.resets).toEqual(["GracefulShutdown", "ForceOff"]);
});

test("two addresses of one BMC, and a BMC that is not the confirmed one, are refused", async () => {
  const uuid = randomUUID();
  const bmcs = await startBmcs({ uuid }, { uuid }, {}, {});
  const provider = await open(bmcs.map(({ options }, at) => ({ bmc: options, ...(at === 2 && { uuid }) })));
  expect((await provider.diagnose([])).map(({ level, message }) => `${level} ${message}`)).toEqual([
    expect.stringMatching(/^error n0: .*same UUID as that of n1/),
    expect.stringMatching(/^error n1: .*same UUID as that of n0/),
    expect.stringMatching(/^error n2: .*not the confirmed/),
    `ok n3: its power is on; UUID: ${bmcs[3].uuid}`,
  ]);
  for (const [at, bmc] of bmcs.slice(0, 3).entries())
    await expect(provider.setPower(`n${at}`, { to: "soft", uuid: bmc.uuid })).rejects.toThrow(/UUID/);
  expect(bmcs.flatMap(({ resets }) => resets)).toEqual([]);
});

test("a silent BMC holds up no other, and none is asked more often than the interval", async () => {
  const [silent, good, idle] = await startBmcs({ power: "Off" }, { power: "Off" }, {});
  const provider = await open(
    [silent, good, idle].map(({ options }) => ({ bmc: options })),
    { timeout: "1h" },
  );
  await read(provider);
  const asked = idle.requests.length;
  silent.mode = "silent";
  const stuck = provider.setPower("n0", { to: "on" }).catch((error) => error.kind);
  await provider.setPower("n1", { to: "on" });
  await expect.poll(async () => (await read(provider))[1].power).toBe("on");
  expect(idle.requests).toHaveLength(asked);
  await silent.stop();
  expect(await stuck).toBe("rejected");
  expect((await read(provider))[0]).toMatchObject({
    power: "unknown",
    trouble: expect.stringMatching(/cannot be read/),
  });
});

describe("options", () => {
  const bmc = { user: "admin", password: "x" };
  const uuid = randomUUID();

  test("a machine's own keys go over the shared ones", () => {
    const { machines } = plugin.options.parse({
      bmc: { ...bmc, port: 624, insecure: true },
      minOnTime: "1h",
      machines: [
        { name: "a", bmc: "127.0.0.1" },
        { name: "b", bmc: { url: "https://127.0.0.2", user: "root", caFile: "ca.pem" }, minOnTime: "2h" },
      ],
    });
    expect(machines.map((one) => [one.bmc, one.rules.minOnTime, one.rules.forceOff])).toEqual([
      [{ ...bmc, host: "127.0.0.1", port: 624 }, 3_600_000, false],
      [{ url: "https://127.0.0.2", user: "root", password: "x", caFile: "ca.pem" }, 7_200_000, false],
    ]);
  });

  test.each([
    [{ name: "a" }, {}, /^machines\[1\].name: "a" appears twice/],
    [{ name: "Rack 1" }, {}, /^machines\[1\].name: write the name of its Node/],
    [{ bmc: { host: "LOCALHOST", port: 623 } }, {}, /^machines\[1\].bmc: a has the BMC localhost:623 too/],
    [{ bmc: {} }, {}, /^machines\[1\].bmc: give `host` for IPMI or `url`/],
    [{ bmc: { host: "127.0.0.1", insecure: true } }, {}, /^machines\[1\].bmc.insecure: unknown key/],
    [{}, { bmc: { user: "admin" } }, /^machines\[0\].bmc: give `password`/],
    [{}, { bmc: { ...bmc, port: "x" } }, /^bmc.port: [^\n]*$/],
    [{ uuid: uuid.toUpperCase() }, {}, /^machines\[1\].uuid: a has this UUID too/],
    [{ uuid: "0".repeat(32) }, {}, /identifies no machine/],
    [{ watts: [200, 100] }, {}, /must not fall/],
    [{ watts: 200 }, {}, /^machines\[1\].watts: /],
    [{ rack: "lefft" }, { racks: { left: { maxWatts: 900 } } }, /no "lefft"; did you mean/],
    [{ rack: "left" }, { racks: { left: { maxWatts: 900 } } }, /needs `watts`/],
  ])("%j with %j is refused", async (second, more, message) => {
    const machines = [
      { name: "a", bmc: "localhost", uuid },
      { name: "b", bmc: "127.0.0.2", ...second },
    ];
    const { problems } = await validate(plugin.options, { bmc, machines, ...more });
    expect(problems.map((one) => `${formatPath(one.path)}: ${one.message}`).join("\n")).toMatch(message);
  });
});
