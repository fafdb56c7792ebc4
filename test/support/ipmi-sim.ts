import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { freePort, peerFolder, startPeer } from "./peer-process.ts";

const OWN_HOOK = `#!/bin/sh
cd "$(dirname "$0")"
case "$1 $2" in
  "get power") echo "power:$(cat power)" ;;
  "set power") echo "$2 $3" >> switched; echo "$3" > power ;;
  "set shutdown") echo "$2 $3" >> switched; echo 0 > power ;;
esac
`;

const NO_EVENTS = Array(4).fill("0".repeat(15)).join(" ");
/** The record of a sensor named Power, in Watts, with steps of 4. */
const POWER_RECORD =
  "0 0 0x51 1 48 0x20 0 1 7 1 0x41 0x43 0x0b 1 0 0 0 0 0 0 0 6 0 0 4 0 0 0 0 0 0 0 0 0 0xff 0 0 0 0 0 0 0 0 0 0 0 0 0xc5 0x50 0x6f 0x77 0x65 0x72";

async function until(holds) {
  for (let tries = 0; !(await holds()); await delay(50))
    if (++tries > 50) throw new Error("the sensor did not change");
}

function smbiosBytes(uuid) {
  const fields = uuid.split("-").map((field) => Buffer.from(field, "hex"));
  return Buffer.concat(fields.map((field, index) => (index < 3 ? field.reverse() : field))).toString("hex");
}

/**
 * A real simulated BMC with no DCMI, and a sensor named Power that has steps of 4 W up to 1020 W.
 * - `guid`: with dashes, the UUID as the machine's SMBIOS shows it; without, the 16 bytes as they are sent.
 * - `hook`: a command line, to which `get power`, `set power 0|1` or `set shutdown 1` is added. To the first it prints
 *   `power:0` or `power:1`. Without one, the power is only a state, which starts as `on` says.
 */
export async function startIpmiSim({ watts = 200, guid = randomUUID(), hook, on = true, port } = {}) {
  const folder = peerFolder();
  const file = (name) => join(folder, name);
  const options = {
    host: "127.0.0.1",
    port: port ?? (await freePort("udp")),
    user: "admin",
    password: "sim-s3cret",
  };
  const files = {
    watts: `${watts}\n`,
    power: on ? "1\n" : "0\n",
    switched: "",
    "hook.sh": OWN_HOOK,
    "lan.conf": `name "bmc"
set_working_mc 0x20
startlan 1
  addr 127.0.0.1 ${options.port}
  priv_limit admin
  allowed_auths_admin md5
  guid ${guid.includes("-") ? smbiosBytes(guid) : guid}
endlan
chassis_control "${hook ?? file("hook.sh")}"
user 2 true "admin" "${options.password}" admin 10 md5
`,
    "bmc.emu": `mc_setbmc 0x20
mc_add 0x20 0 no-device-sdrs 0x23 9 8 0x9f 0x1291 0xf02
sel_enable 0x20 100 0x0a
sensor_add 0x20 0 1 0x0b 0x01 poll 50 file "${file("watts")}" div=4
sensor_set_event_support 0x20 0 1 enable scanning none ${NO_EVENTS}
main_sdr_add 0x20 ${POWER_RECORD}
mc_enable 0x20
`,
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(file(name), content, { mode: 0o700 });
  mkdirSync(file("state"));

  const ask = async (command) => {
    const args = `-I lanplus -C 3 -N 1 -R 2 -H 127.0.0.1 -p ${options.port} -U admin -E -c ${command}`;
    const env = { PATH: process.env.PATH, IPMI_PASSWORD: options.password };
    return (await promisify(execFile)("ipmitool", args.split(" "), { env })).stdout;
  };
  const shows = async (value) => Math.abs(parseFloat((await ask("sdr get Power")).split(",")[1]) - value) < 4;
  const bound = `0100007F:${options.port.toString(16).toUpperCase().padStart(4, "0")}`;
  const { input, ...peer } = await startPeer("ipmi_sim", ["-c", "lan.conf", "-f", "bmc.emu", "-s", "state"], {
    folder,
    isReady: async () => readFileSync("/proc/net/udp", "utf8").includes(bound) && (await shows(watts)),
  });
  return {
    /** As `ipmiFields` takes them. */
    options,
    guid,
    /** Resolves once the sensor shows it. */
    async setWatts(value) {
      writeFileSync(file("next"), `${value}\n`);
      renameSync(file("next"), file("watts"));
      await until(() => shows(value));
    },
    /** What the built-in hook was told: `power 1`, `power 0` or `shutdown 1`. */
    switched: () => readFileSync(file("switched"), "utf8").split("\n").filter(Boolean),
    /** A sensor that is not scanned has no reading. */
    async scan(isOn) {
      input.write(
        `sensor_set_event_support 0x20 0 1 enable ${isOn ? "scanning" : "no-scanning"} none ${NO_EVENTS}\n`,
      );
      await until(async () => (await ask("sdr get Power")).includes(",ns") !== isOn);
    },
    ...peer,
  };
}
