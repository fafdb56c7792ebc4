import { afterAll, describe, expect, onTestFinished, test } from "vitest";
import { IpmiBmc } from "../../src/clients/bmc/ipmi.ts";
import { meterCases } from "../../src/plugins/conformance/index.ts";
import { folder } from "../support/cli.ts";
import { makeCertificate, startFakeRedfish } from "../support/fake-redfish.ts";
import { startIpmiSim } from "../support/ipmi-sim.ts";
import { openMeter, read, readOnce } from "../support/meters.ts";

describe("IPMI", async () => {
  const sim = await startIpmiSim();
  afterAll(sim.stop);
  const options = { ...sim.options, sensor: "Power" };

  const cases = meterCases({
    open: () => openMeter("ipmi", options),
    async draw(watts) {
      void sim.freeze(false);
      await sim.scan(true);
      await sim.setWatts(watts);
    },
    withhold: () => sim.scan(false),
    stall: () => sim.freeze(true),
    secrets: [options.password],
  });
  test.for(cases)("$name", ({ run }) => run());

  test.for([
    [
      { sensor: undefined, privilege: "administrator" },
      '"Invalid command (c1)"; set `sensor` to one of "Power"',
    ],
    [{ sensor: "-h" }, 'no sensor "-h" gives Watts; set `sensor` to one of "Power"'],
    [{ password: "wrong" }, "the user or password is wrong"],
    [{ user: "-h" }, "the user or password is wrong"],
    [{ cipherSuite: 17 }, "it refuses cipher suite 17"],
  ])("%j is rejected with its cause", async ([change, cause]) => {
    const failure = { kind: "rejected", message: expect.stringContaining(cause) };
    await expect(readOnce("ipmi", { ...options, ...change })).rejects.toMatchObject(failure);
  });

  test("tells a sensor without a reading from a missing one", async () => {
    await sim.scan(false);
    onTestFinished(() => sim.scan(true));
    await expect(readOnce("ipmi", options)).rejects.toThrow('the sensor "Power" has no reading');
  });

  test("identifies and switches the machine, which a user's privilege only reads", async () => {
    const [bmc, viewer] = [new IpmiBmc(options), new IpmiBmc({ ...options, privilege: "user" })];
    expect(await viewer.uuid()).toBe(sim.guid);
    await expect(viewer.setPower("force")).rejects.toMatchObject({
      kind: "rejected",
      message: expect.stringContaining("privilege"),
    });
    for (const action of ["soft", "soft", "on", "force"]) await bmc.setPower(action);
    expect([sim.switched(), await bmc.powerState()]).toEqual([["shutdown 1", "power 1", "power 0"], "off"]);
  });
});

describe.for(["TLSv1.2", "TLSv1.3"])("Redfish over %s", (maxVersion) => {
  const [own, other] = [makeCertificate(), makeCertificate("DNS:other.example")];
  const directory = folder({ "own.pem": own.cert, "other.pem": other.cert });

  async function start(certificate) {
    const fake = await startFakeRedfish({ tls: { ...certificate, maxVersion }, closes: true });
    onTestFinished(fake.stop);
    const open = (trust) =>
      openMeter("redfish", { ...fake.options, fingerprint: undefined, ...trust }, directory);
    return { fake, open };
  }

  test.for([{ caFile: "own.pem" }, { fingerprint: own.fingerprint.replaceAll(":", "").toLowerCase() }])(
    "resumes a session that %o trusts, and sends nothing once the certificate changes",
    async (trust) => {
      const { fake, open } = await start(own);
      const meter = await open(trust);
      expect(await read(meter)).toEqual([{ watts: 200 }]);
      expect(fake.handshakes).toEqual({ full: 1, resumed: fake.requests.length - 1 });
      fake.server.setSecureContext({ ...other, maxVersion });
      fake.requests = [];
      // The second try would pass if it resumed the session of the first.
      for (const _ of [1, 2]) await expect(read(meter)).rejects.toThrow(other.fingerprint);
      fake.server.setSecureContext({ ...own, maxVersion });
      expect([await read(meter), fake.requests.length]).toEqual([[{ watts: 200 }], 1]);
    },
  );

  test("shows the fingerprint of a certificate that nobody signed, or that is for another name", async () => {
    const { fake, open } = await start(other);
    await expect(read(await open({}))).rejects.toThrow(`set \`fingerprint: ${other.fingerprint}\``);
    await expect(read(await open({ caFile: "other.pem" }))).rejects.toThrow("ALTNAME_INVALID");
    expect(await read(await open({ insecure: true }))).toEqual([{ watts: 200 }]);
    expect(fake.requests.filter((request) => request === "GET /redfish/v1/")).toHaveLength(1);
  });
});
