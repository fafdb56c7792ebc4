// Runs the scaler's controller and its forecaster for one service. It is told each load only once that is past.
import { demandOf } from "../../coordination/forecast-demand.ts";
import type { ExpectedDemand } from "../../contracts/demand.ts";
import type { Forecast, Forecaster } from "../../energy/forecast/forecaster.ts";
import { type Coming, comingReplicas } from "../../energy/scaler/coming.ts";
import { afterWrite, decide, NEW_MEMORY } from "../../energy/scaler/controller.ts";
import { forecastOutlook, newForecaster } from "../../energy/scaler/outlook.ts";
import { needOf } from "../../energy/scaler/sizing.ts";
import { type ScalerSpec, scalerSpec } from "../../energy/scaler/spec.ts";
import type { Hpa, Target } from "../../energy/scaler/target.ts";
import type { Line } from "../../energy/services/service-model.ts";
import { remember } from "../../formats/maps.ts";
import type { Deployment } from "../cluster/deployment.ts";

const STEP_MS = 300_000;
const EVERY_MS = 30_000;
/** The load is given in cores. */
const CORES_BY_LOAD: Line = [0, 1];

export class ScalerDriver {
  readonly #deployment: Deployment;
  readonly #spec: ScalerSpec;
  readonly #forecaster = newForecaster(STEP_MS);
  /** They hold until the step closes. */
  readonly #forecasts = new Map<number, Forecast | undefined>();
  #step = { start: -Infinity, sum: 0, samples: 0 };
  #load: number | undefined;
  #memory = NEW_MEMORY;
  #mark: Hpa["mark"];
  #coming: Coming | undefined;
  #dueAt = -Infinity;

  constructor(deployment: Deployment) {
    const { name, pod, scaler } = deployment.spec;
    this.#deployment = deployment;
    this.#spec = { ...scalerSpec.parse({ mode: "act", load: name }), ...scaler, startTime: pod.startTime };
  }

  get demand(): ExpectedDemand[] {
    const { spec, replicas } = this.#deployment;
    return this.#coming ? demandOf(spec.name, { ...this.#coming, present: replicas }) : [];
  }

  /** The load of the tick that began at that time, and has ended. */
  observe(at: number, load: number): void {
    this.#closeStep(at);
    this.#step.sum += load;
    this.#step.samples++;
    this.#load = load;
  }

  /** Says whether it has a new forecast. */
  tick(now: number, bootMs: number): boolean {
    if (now < this.#dueAt) return false;
    this.#dueAt = now + EVERY_MS;
    this.#closeStep(now);
    const isNew = this.#forecasts.size === 0;
    const [spec, target] = [this.#spec, this.#target()];
    const lookAheadMs = spec.startTime + bootMs;
    const outlook = forecastOutlook(this.#known(), { now, stepMs: STEP_MS, lookAheadMs, load: this.#load });
    const observation = {
      now,
      spec,
      target,
      lookAheadMs,
      need: needOf(outlook, spec, target, CORES_BY_LOAD),
    };
    const { memory, action } = decide(this.#memory, observation);
    this.#coming = comingReplicas(observation);
    this.#memory = action ? afterWrite(memory, action) : memory;
    if (action) {
      this.#deployment.hpa.min = action.to;
      this.#mark = action.to === action.own ? undefined : { own: action.own, set: action.to };
    }
    return isNew;
  }

  #known(): Pick<Forecaster, "forecast" | "standing"> {
    return {
      standing: this.#forecaster.standing,
      forecast: (at) => remember(this.#forecasts, at, () => this.#forecaster.forecast(at)),
    };
  }

  #closeStep(now: number): void {
    const { start, sum, samples } = this.#step;
    if (now < start + STEP_MS) return;
    if (samples > 0) this.#forecaster.observe(start, sum / samples);
    this.#forecasts.clear();
    this.#step = { start: now - (now % STEP_MS), sum: 0, samples: 0 };
  }

  #target(): Target {
    const { spec, replicas, hpa } = this.#deployment;
    const { name, pod } = spec;
    const cpuTarget = { share: spec.hpa.target };
    return {
      uid: name,
      replicas,
      pod: { requests: { cpu: pod.cpu, memory: pod.memory } },
      hpas: [{ uid: name, name, min: hpa.min, max: hpa.max, cpuTarget, mark: this.#mark }],
    };
  }
}
