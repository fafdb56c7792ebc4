// The scenario that is played when none is named. Nothing in it was measured.
import { parseTable } from "../../formats/csv/table.ts";
import { csvLines } from "../../formats/csv/writing.ts";
import { formatTime } from "../../formats/time.ts";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { readScenario } from "./reading.ts";
import type { Scenario } from "./scenario.ts";

const START = Date.UTC(2027, 0, 4);
const DAYS = 4;
const ROW_MINUTES = 5;

const WRITTEN = `
synthetic: true
duration: ${DAYS}d
warmUp: 3d
minNodes: 1
nodes:
  - {name: old, count: 3, cpu: 32, memory: 128Gi, offWatts: 10, watts: [140, 240, 340]}
  - {name: new, count: 3, cpu: 48, memory: 192Gi, offWatts: 10, watts: [90, 200, 330]}
services:
  - name: shop
    load: {file: load.csv}
    pod: {cpu: 4, memory: 2Gi}
    hpa: {minReplicas: 2, maxReplicas: 60}
jobs:
  - {name: report, cron: "0 18 * * *", window: 9h, duration: 1h, pod: {cpu: 12}}
  - {name: import, cron: "30 */6 * * *", duration: 20m, pod: {cpu: 8}}
price: {timeOfDay: [{from: "07:00", value: 0.30}, {from: "22:00", value: 0.18}]}
carbon: {timeOfDay: [{from: "09:00", value: 250}, {from: "17:00", value: 420}]}
`;

export async function syntheticScenario(): Promise<Scenario> {
  const rows = Array.from({ length: (DAYS * 1440) / ROW_MINUTES }, (_, row) => [
    formatTime(START + row * ROW_MINUTES * 60_000),
    coresAt((row * ROW_MINUTES) / 60),
  ]);
  const table = parseTable(csvLines([["time", "cores"], ...rows]), "load.csv");
  return { ...(await readScenario(new YamlDocument(WRITTEN, "built-in"), async () => table)), files: [] };
}

/** A working day, a sale at noon, and a ripple that never repeats. */
function coresAt(hours: number): number {
  const hour = hours % 24;
  const day = 80 * Math.exp(-(((hour - 14) / 4.5) ** 4));
  const sale = hour >= 12 && hour < 13 ? 45 : 0;
  return (14 + day + sale) * (1 + 0.04 * Math.sin(hours * 7.3) + 0.03 * Math.sin(hours * 17.9));
}
