// What the fake Redfish service shows, by path. The shapes are those of DMTF's schemas.
const ROOT = "/redfish/v1";

const link = (path) => ({ "@odata.id": path });

/** A collection and its members. */
function collection(path, members) {
  const entries = Object.entries(members).map(([Id, member]) => [`${path}/${Id}`, { Id, ...member }]);
  return { [path]: { Members: entries.map(([member]) => link(member)) }, ...Object.fromEntries(entries) };
}

export function machineResources({ systemId, chassisId, resources, power, uuid, resetTypes, ...bmc }) {
  const [system, chassis] = [`${ROOT}/Systems/${systemId}`, `${ROOT}/Chassis/${chassisId}`];
  const supplies = `${chassis}/PowerSubsystem/PowerSupplies`;
  const watts = power === "Off" ? bmc.offWatts : bmc.watts;
  const share = (part) => watts && watts * part;
  const sensor = (Name, PhysicalContext, Reading) => ({
    Name,
    PhysicalContext,
    Reading,
    ReadingType: "Power",
    ReadingUnits: "W",
  });
  const kinds = {
    environment: [
      "EnvironmentMetrics",
      () => ({ [`${chassis}/EnvironmentMetrics`]: { PowerWatts: { Reading: watts } } }),
    ],
    power: [
      "Power",
      () => ({
        [`${chassis}/Power`]: { PowerControl: [{ PowerConsumedWatts: watts, PowerCapacityWatts: 800 }] },
      }),
    ],
    sensors: [
      "Sensors",
      () =>
        collection(`${chassis}/Sensors`, {
          Inlet: {
            Name: "Inlet",
            PhysicalContext: "Chassis",
            Reading: 22,
            ReadingType: "Temperature",
            ReadingUnits: "Cel",
          },
          CPU1Power: sensor("CPU 1", "CPU", share(0.25)),
          PwrConsumption: sensor("Consumption", "Chassis", watts),
        }),
    ],
    supplies: [
      "PowerSubsystem",
      () => ({
        [`${chassis}/PowerSubsystem`]: { CapacityWatts: 800, PowerSupplies: link(supplies) },
        ...collection(supplies, {
          Bay1: { Metrics: link(`${supplies}/Bay1/Metrics`) },
          Bay2: { Metrics: link(`${supplies}/Bay2/Metrics`) },
          Bay3: { Status: { State: "Absent" } },
        }),
        [`${supplies}/Bay1/Metrics`]: { InputPowerWatts: { Reading: share(0.75) } },
        [`${supplies}/Bay2/Metrics`]: { InputPowerWatts: { Reading: share(0.25) } },
      }),
    ],
  };
  const offered = resources.map((kind) => kinds[kind]);
  const reset = {
    target: `${system}/Actions/ComputerSystem.Reset`,
    "ResetType@Redfish.AllowableValues": resetTypes,
  };
  return Object.assign(
    { [ROOT]: { Systems: link(`${ROOT}/Systems`), Chassis: link(`${ROOT}/Chassis`) } },
    collection(`${ROOT}/Systems`, {
      [systemId]: {
        PowerState: power,
        UUID: uuid,
        Links: { Chassis: [link(chassis)] },
        Actions: { "#ComputerSystem.Reset": reset },
      },
    }),
    collection(`${ROOT}/Chassis`, {
      "Enclosure.Internal.0-1": {},
      [chassisId]: Object.fromEntries(offered.map(([name]) => [name, link(`${chassis}/${name}`)])),
    }),
    ...offered.map(([, make]) => make()),
  );
}

export function pduResources({ outlets, watts }) {
  const pdus = `${ROOT}/PowerEquipment/RackPDUs`;
  const readings = Object.entries(outlets).map(([id, Reading]) => [id, { PowerWatts: { Reading } }]);
  return {
    [ROOT]: { PowerEquipment: link(`${ROOT}/PowerEquipment`) },
    [`${ROOT}/PowerEquipment`]: { RackPDUs: link(pdus) },
    ...collection(pdus, { 1: { Metrics: link(`${pdus}/1/Metrics`), Outlets: link(`${pdus}/1/Outlets`) } }),
    [`${pdus}/1/Metrics`]: { PowerWatts: { Reading: watts }, EnergykWh: { Reading: 56.4 } },
    ...collection(`${pdus}/1/Outlets`, Object.fromEntries(readings)),
  };
}
