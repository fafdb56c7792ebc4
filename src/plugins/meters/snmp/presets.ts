// From the makers' MIBs: PowerNet-MIB, PDU2-MIB, EATON-EPDU-MIB, Sentry4-MIB and Sentry3-MIB.
const ENTERPRISES = "1.3.6.1.4.1";

/** One value to add to the sum. */
export interface Probe {
  oid: string;
  scale: number;
  /** Holds the number of decimal places in the value. */
  digitsOid?: string;
  /** Holds 2, for false, where the value means nothing. */
  availableOid?: string;
}

interface Column {
  oid: string;
  /** The index of the first row. Users give its last numbers, or all of them. */
  first: number[];
  /** What follows the row's index. */
  suffix?: string;
  scale?: number;
  digits?: string;
  available?: string;
}

const RARITAN_ACTIVE_POWER = ".5";

/** Without a `whole`, the whole PDU is its first inlet. */
export const PRESETS = {
  apc: {
    inlet: { oid: "318.1.1.26.4.3.1.5", first: [1], scale: 10 },
    outlet: { oid: "318.1.1.26.9.4.3.1.7", first: [1] },
  },
  raritan: {
    inlet: {
      oid: "13742.6.5.2.3.1.4",
      available: "13742.6.5.2.3.1.2",
      digits: "13742.6.3.3.4.1.7",
      first: [1, 1],
      suffix: RARITAN_ACTIVE_POWER,
    },
    outlet: {
      oid: "13742.6.5.4.3.1.4",
      available: "13742.6.5.4.3.1.2",
      digits: "13742.6.3.5.4.1.7",
      first: [1, 1],
      suffix: RARITAN_ACTIVE_POWER,
    },
  },
  eaton: {
    inlet: { oid: "534.6.6.7.3.5.1.4", first: [0, 1] },
    outlet: { oid: "534.6.6.7.6.5.1.3", first: [0, 1] },
  },
  servertech: {
    inlet: { oid: "1718.4.1.3.3.1.3", first: [1, 1] },
    outlet: { oid: "1718.4.1.8.3.1.7", first: [1, 1, 1] },
  },
  servertech3: {
    // Each of its inlets is only one phase.
    whole: { oid: "1718.3.1.6", first: [0] },
    inlet: { oid: "1718.3.2.2.1.12", first: [1, 1] },
    outlet: { oid: "1718.3.2.3.1.14", first: [1, 1, 1] },
  },
} satisfies Record<string, Preset>;

interface Preset {
  whole?: Column;
  inlet: Column;
  outlet: Column;
}

export function presetProbes(
  preset: Preset,
  { inlet, outlet, scale }: { inlet?: number[][]; outlet?: number[][]; scale?: number },
): Probe[] {
  const column = outlet ? preset.outlet : inlet ? preset.inlet : (preset.whole ?? preset.inlet);
  return (outlet ?? inlet ?? [column.first]).map((row) => {
    const index = [...column.first.slice(0, -row.length), ...row].join(".") + (column.suffix ?? "");
    const cell = (oid: string): string => `${ENTERPRISES}.${oid}.${index}`;
    return {
      oid: cell(column.oid),
      scale: scale ?? column.scale ?? 1,
      digitsOid: scale === undefined ? column.digits && cell(column.digits) : undefined,
      availableOid: column.available && cell(column.available),
    };
  });
}
