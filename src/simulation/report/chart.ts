import { scaleLinear, scaleUtc } from "d3-scale";
import escapeHtml from "escape-html";

const [WIDTH, HEIGHT] = [960, 230];
const MARGIN = { left: 56, right: 30, top: 10, bottom: 24 };

export interface Series {
  name: string;
  /** A class of the page's style sheet. */
  look: string;
  points: { at: number; value: number }[];
}

/** Lines over time, as a figure with its legend. */
export function chart(caption: string, all: readonly Series[]): string {
  const points = all.flatMap((series) => series.points);
  const times = points.map(({ at }) => at);
  const x = scaleUtc([Math.min(...times), Math.max(...times)], [MARGIN.left, WIDTH - MARGIN.right]);
  const top = Math.max(...points.map(({ value }) => value)) || 1;
  const y = scaleLinear([0, top], [HEIGHT - MARGIN.bottom, MARGIN.top]).nice(4);
  const grid = y
    .ticks(4)
    .map(
      (value) =>
        `<path class="grid" d="M${MARGIN.left},${y(value)}H${WIDTH - MARGIN.right}"/>` +
        `<text x="${MARGIN.left - 6}" y="${y(value) + 4}" text-anchor="end">${y.tickFormat(4)(value)}</text>`,
    );
  const dates = x
    .ticks(8)
    .map((date) => `<text x="${x(date)}" y="${HEIGHT - 6}" text-anchor="middle">${labelOf(date)}</text>`);
  const lines = all.map(({ look, points: own }) => {
    const path = own.map(({ at, value }) => `${x(at).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
    return `<polyline class="${look}" points="${path}"/>`;
  });
  const legend = all.map(({ name, look }) => `<span class="key ${look}">${escapeHtml(name)}</span>`);
  return `<figure>
<figcaption><b>${escapeHtml(caption)}</b> ${legend.join(" ")}</figcaption>
<svg viewBox="0 0 ${WIDTH} ${HEIGHT}" role="img" aria-label="${escapeHtml(caption)}">
${[...grid, ...dates, ...lines].join("\n")}
</svg>
</figure>`;
}

function labelOf(date: Date): string {
  const [day = "", time = ""] = date.toISOString().split("T");
  return time.startsWith("00:00:00") ? day : time.slice(0, date.getUTCSeconds() === 0 ? 5 : 8);
}
