// A process that plays many devices for a benchmark: meter-farm.ts KIND COUNT. It sends its parent each meter's options.
import { once } from "node:events";
import { createServer } from "node:net";
import { startFakeRedfish } from "./fake-redfish.ts";
import { startSnmpd } from "./snmpd.ts";

const [kind, count] = process.argv.slice(2);
const indexes = Array.from({ length: Number(count) }, (_, index) => index + 1);
const meters = [];

if (kind.startsWith("snmp")) {
  const agent = await startSnmpd(
    Object.fromEntries(
      indexes.map((index) => [`1.3.6.1.4.1.318.1.1.26.9.4.3.1.7.${index}`, 100 + (index % 300)]),
    ),
  );
  process.once("disconnect", () => void agent.stop().then(() => process.exit()));
  for (const outlet of indexes)
    meters.push({ type: "snmp", ...(kind === "snmp-v3" ? agent.v3 : agent.v2c), preset: "apc", outlet });
} else {
  process.once("disconnect", () => process.exit());
  // A real BMC's answer is mostly what the meter does not need.
  const Oem = {
    Supplies: Array.from({ length: 30 }, (_, id) => ({
      id,
      Name: `Voltage ${id}`,
      Status: { State: "Enabled", Health: "OK" },
      Reading: 12.1,
      UpperThreshold: 13,
    })),
  };
  const edit = (resources) => Object.values(resources).forEach((resource) => (resource.Oem = Oem));
  const bmc = await startFakeRedfish({
    tls: true,
    closes: kind === "redfish-closing",
    resources: ["power"],
    edit,
  });
  // Each meter has a port of its own. One service answers on all, since making 1,000 TLS servers is slow.
  while (meters.length < indexes.length) {
    const door = createServer({ noDelay: true }, (socket) => bmc.server.emit("connection", socket));
    await once(door.listen(0, "127.0.0.1"), "listening");
    meters.push({ type: "redfish", ...bmc.options, url: `https://127.0.0.1:${door.address().port}` });
  }
}
process.send(meters);
