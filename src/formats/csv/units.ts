/** A unit as a multiple of its base: ten to the `power`, times `factor`. */
export interface Unit {
  base: string;
  power: number;
  factor: number;
  known: boolean;
}

const PREFIXES = { n: -9, µ: -6, μ: -6, u: -6, m: -3, "": 0, k: 3, K: 3, M: 6, G: 9, T: 12, P: 15 };
const PREFIXED = ["W", "Wh", "VA", "J", "V", "A", "Hz", "B", "B/s", "b/s", "s", "g"];
const COUNTS = { k: 3, K: 3, M: 6, Mil: 6, G: 9, Bil: 9, Tri: 12 };
const RATES = ["req/s", "ops/s", "c/s", "rd/s", "wr/s", "io/s", "reqps", "rps", "ops"];
const SECONDS = { min: 60, mins: 60, hour: 3600, hours: 3600, day: 86_400, days: 86_400 };

const UNITS = new Map<string, Unit>();

function define(name: string, base: string, power = 0, factor = 1): void {
  UNITS.set(name, { base, power, factor, known: true });
}

for (const base of ["", "%", "°C", "°F", "$", "€", "£", ...RATES]) define(base, base);
for (const base of PREFIXED) {
  for (const [prefix, power] of Object.entries(PREFIXES)) define(prefix + base, base, power);
}
for (const base of ["", ...RATES]) {
  for (const [word, power] of Object.entries(COUNTS)) define(word + base, base, power);
}
for (const [index, prefix] of ["Ki", "Mi", "Gi", "Ti", "Pi"].entries()) {
  for (const base of ["", "B", "B/s"]) define(prefix + base, base, 0, 1024 ** (index + 1));
}
for (const [name, factor] of Object.entries(SECONDS)) define(name, "s", 0, factor);

/** Grafana picks a prefix for each value, so `950 W` and `1.2 kW` share a column. */
export function unitOf(written: string): Unit {
  const name = written.replaceAll(/\s/g, "");
  return UNITS.get(name) ?? { base: name, power: 0, factor: 1, known: false };
}
