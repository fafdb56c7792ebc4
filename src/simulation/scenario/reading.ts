// Reads the files that a scenario names.
import { basename, dirname, isAbsolute, join } from "node:path";
import { timeOfDayRate } from "../../energy/site/rate.ts";
import { AS_KEYS, type CsvOptions } from "../../formats/csv/dialect.ts";
import { readTable, type Table } from "../../formats/csv/table.ts";
import type { Path } from "../../formats/input-error.ts";
import { remember } from "../../formats/maps.ts";
import { formatTime } from "../../formats/time.ts";
import type { YamlDocument } from "../../formats/yaml-document.ts";
import { createScheduler } from "../../plugins/scheduler/index.ts";
import { type RunSpec, type Scenario, type ServiceSpec, TICK_MS, timeOf } from "./scenario.ts";
import { namesOf, type ScenarioFile, scenarioFile } from "./schema.ts";
import { type Arrival, arrivalsIn, refusal, traceIn } from "./traces.ts";

const MOST_RUNS = 500_000;
const ASSUMED = { price: { value: 0.25, unit: "a kWh" }, carbon: { value: 400, unit: "g of CO2 a kWh" } };

type Job = ScenarioFile["jobs"][number];
type Open = (file: string, options: CsvOptions) => Promise<Table>;

export async function readScenario(document: YamlDocument, open?: Open): Promise<Scenario> {
  const beside: Open = (file, options) =>
    readTable(isAbsolute(file) ? file : join(dirname(document.file), file), { ...options, spell: AS_KEYS });
  return await new Reading(document, await document.parse(scenarioFile), open ?? beside).whole();
}

class Reading {
  readonly #document: YamlDocument;
  readonly #written: ScenarioFile;
  readonly #open: Open;
  readonly #ticks: number;
  readonly #tables = new Map<string, Promise<Table>>();
  readonly #files = new Set<string>();
  readonly #notes = new Set<string>();
  /** Unless it is written, the first file says it. */
  #start: number | undefined;

  constructor(document: YamlDocument, written: ScenarioFile, open: Open) {
    [this.#document, this.#written, this.#open] = [document, written, open];
    this.#ticks = Math.floor(written.duration / TICK_MS);
    this.#start = written.start;
  }

  async whole(): Promise<Scenario> {
    const { synthetic, warmUp, minNodes, nodes, jobs, power, autoscaler, headroom } = this.#written;
    const services: ServiceSpec[] = [];
    for (const service of this.#written.services)
      services.push({ ...service, load: await this.#load(service) });
    let runs: RunSpec[] = [];
    for (const [index, job] of [...jobs.entries()].sort(
      ([, a], [, b]) => Number(!a.arrivals) - Number(!b.arrivals),
    )) {
      runs = runs.concat(
        job.arrivals ? await this.#arrivals(job, job.arrivals) : await this.#firings(job, index),
      );
      if (runs.length > MOST_RUNS)
        this.#refuse(["jobs", index], `this makes over ${MOST_RUNS} runs, which is the limit`);
    }
    return {
      name: basename(this.#document.file).replace(/\.(ya?ml|json)$/i, ""),
      isSynthetic: synthetic,
      start: this.#knownStart(),
      ticks: this.#ticks,
      warmUpTicks: Math.ceil(warmUp / TICK_MS),
      minNodes,
      nodes: nodes.flatMap(({ count, ...node }) =>
        namesOf({ ...node, count }).map((name) => ({ ...node, name })),
      ),
      services,
      runs: runs.sort((a, b) => a.dueAt - b.dueAt),
      price: await this.#rate("price"),
      carbon: await this.#rate("carbon"),
      power,
      autoscaler,
      headroom,
      notes: [...this.#notes],
      files: [this.#document.file, ...this.#files],
    };
  }

  async #load({ load }: ScenarioFile["services"][number]): Promise<Float64Array> {
    const table = await this.#table(load);
    const { from, values, notes } = traceIn(table, load, this.#ticks, this.#start);
    const negative = values.findIndex((value) => value < 0);
    if (negative >= 0)
      throw refusal(table, `the load at ${formatTime(from + negative * TICK_MS)} is below zero`);
    for (const note of notes) this.#notes.add(note);
    this.#align(table, load, from);
    return values.map((value) => value * load.cpuPerUnit);
  }

  async #arrivals({ name, pod }: Job, columns: NonNullable<Job["arrivals"]>): Promise<RunSpec[]> {
    const table = await this.#table(columns);
    const arrivals = arrivalsIn(table, columns, pod.cpu);
    const after = (time: number): Arrival[] =>
      arrivals.filter(({ at }) => at >= time && at < time + this.#written.duration);
    const ownTime = this.#start !== undefined && after(this.#start).length > 0 ? this.#start : undefined;
    const from = columns.from ?? ownTime ?? arrivals[0]?.at ?? 0;
    const played = after(from);
    if (played.length === 0) throw refusal(table, "no run arrives within the scenario; check `from`");
    const start = this.#align(table, columns, from);
    const room = Math.max(...this.#written.nodes.map(({ cpu, memory }) => (memory >= pod.memory ? cpu : 0)));
    return played.map(({ at, durationMs, cpu, row }) => {
      if (cpu > room) throw refusal(table, `no node is large enough for this run's ${cpu} cores`, row);
      return { ...pod, job: name, dueAt: start + at - from, durationMs, cpu };
    });
  }

  async #firings(
    { name, cron = "", timezone = "UTC", window = 0, duration = 0, pod }: Job,
    index: number,
  ): Promise<RunSpec[]> {
    const scheduler = createScheduler();
    const schedule = { type: "cron", expression: cron, timezone } as const;
    const fault = await scheduler.check(schedule);
    if (fault) this.#refuse(["jobs", index, "cron"], fault);
    const start = this.#knownStart();
    const runs: RunSpec[] = [];
    while (runs.length <= MOST_RUNS) {
      const [dueAt = Infinity] = await scheduler.next(schedule, runs.at(-1)?.dueAt ?? start - 1, 1);
      if (dueAt >= start + this.#written.duration) break;
      runs.push({ cpu: 0, ...pod, job: name, dueAt, durationMs: duration, windowMs: window });
    }
    return runs;
  }

  async #rate(key: "price" | "carbon"): Promise<Float64Array> {
    const { value, unit } = ASSUMED[key];
    const spec = this.#written[key];
    const all = new Float64Array(this.#ticks);
    const start = this.#knownStart();
    if (spec === undefined)
      this.#notes.add(`the scenario gives no \`${key}\`, so ${value} ${unit} is assumed`);
    if (typeof spec !== "object") return all.fill(spec ?? value);
    if (spec.query) this.#refuse([key, "query"], "a scenario asks no Prometheus; save the values as a CSV");
    if (!spec.file) {
      const rate = timeOfDayRate(spec);
      return all.map((_, tick) => rate.at(timeOf({ start }, tick)) ?? 0);
    }
    const table = await this.#table({ ...spec, file: spec.file });
    const { values, notes } = traceIn(table, { ...spec, from: spec.from ?? start }, this.#ticks);
    for (const note of notes) this.#notes.add(note);
    return values.map((one) => one * spec.scale);
  }

  /** Gives the start, and notes a file that is moved in time unasked. */
  #align({ file }: Table, written: { from?: number }, from: number): number {
    const start = (this.#start ??= from);
    if (written.from === undefined && from !== start)
      this.#notes.add(
        `${file} is played from ${formatTime(from)} as if that were ${formatTime(start)}; \`from\` chooses another time`,
      );
    return start;
  }

  #knownStart(): number {
    return this.#start ?? this.#refuse([], "no file says when it begins, so give `start`");
  }

  async #table({ file, decimal, dateOrder }: CsvOptions & { file: string }): Promise<Table> {
    const key = JSON.stringify([file, decimal, dateOrder]);
    const table = await remember(this.#tables, key, () => this.#open(file, { decimal, dateOrder }));
    this.#files.add(table.file);
    for (const note of table.notes) this.#notes.add(note);
    return table;
  }

  #refuse(path: Path, message: string): never {
    throw this.#document.error([{ path, message }]);
  }
}
