// One HTML file that needs no script and loads nothing.
import escapeHtml from "escape-html";
import type { Scenario } from "../scenario/scenario.ts";
import type { Sample } from "../tally.ts";
import { chart, type Series } from "./chart.ts";
import { CAVEAT, type Result, rowsOf, titleOf } from "./summary.ts";

const STYLE = `
:root { color-scheme: light dark; font: 15px/1.5 system-ui, sans-serif }
body { max-width: 62rem; margin: 2rem auto; padding: 0 1rem }
h1 { font-size: 1.4rem }
.wide { overflow-x: auto }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; white-space: nowrap }
th, td { padding: .3rem .7rem; text-align: right; border-bottom: 1px solid #8884 }
th:first-child, td:first-child { text-align: left; padding-left: 0 }
figure { margin: 2rem 0 }
text { fill: currentColor; font-size: 12px; opacity: .75 }
.grid { stroke: #8884 }
polyline { fill: none; stroke: var(--ink); stroke-width: 1.3; stroke-linejoin: round }
.key { margin-left: .8rem; white-space: nowrap }
.key::before { content: ""; display: inline-block; width: 1rem; margin: 0 .3rem .25rem 0; border-top: 3px solid var(--ink) }
.load { --ink: #8a8f98 } .hpa-only { --ink: #9466cc } .reactive { --ink: #d9822b } .ebbtide { --ink: #1c8fc9 }
.optimum { --ink: #3a9d62 } .unserved { --ink: #d6455d }
`;

const MEANINGS = {
  "hpa-only": "All nodes stay on, and the HPA follows the load.",
  reactive: "The HPA, and a node autoscaler with cluster-autoscaler's defaults.",
  ebbtide: "The HPA with its floor moved ahead of the forecast, and nodes switched by what is to come.",
  optimum: "The cheapest nodes that keep the load within the HPA's target.",
};

export function pageOf(scenario: Scenario, results: readonly Result[]): string {
  const title = escapeHtml(titleOf(scenario));
  const [header = [], ...rows] = rowsOf(results);
  const cells = (tag: string, row: string[]): string =>
    `<tr>${row.map((cell) => `<${tag}>${escapeHtml(cell)}</${tag}>`).join("")}</tr>`;
  const power = results.map((result) => seriesOf(result, result.policy, ({ watts }) => watts));
  const rooms = results
    .filter(({ policy }) => policy !== "optimum")
    .map((result) =>
      chart(`Cores under ${result.policy}`, [
        seriesOf(result, "switched on", ({ cores }) => cores),
        { ...seriesOf(result, "load", ({ offered, worked }) => offered + worked), look: "load" },
        { ...seriesOf(result, "unserved", ({ offered, served }) => offered - served), look: "unserved" },
      ]),
    );
  return `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<title>${title}</title>
<style>${STYLE}</style>
<h1>${title}</h1>
<div class="wide"><table>
${[cells("th", header), ...rows.map((row) => cells("td", row))].join("\n")}
</table></div>
<ul>
${results.map(({ policy }) => `<li><b>${policy}</b>: ${MEANINGS[policy]}</li>`).join("\n")}
</ul>
<p>${CAVEAT} Times are UTC, and each point is the mean of its span.</p>
${scenario.notes.map((note) => `<p>Note: ${escapeHtml(note)}.</p>`).join("\n")}
${[chart("Watts", power), ...rooms].join("\n")}
</html>
`;
}

function seriesOf({ policy, course }: Result, name: string, of: (mean: Sample) => number): Series {
  return { name, look: policy, points: course.map(({ at, mean }) => ({ at, value: of(mean) })) };
}
