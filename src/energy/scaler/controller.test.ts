import fc from "fast-check";
import { expect, test } from "vitest";
import { comingReplicas } from "./coming.ts";
import { afterWrite, decide, NEW_MEMORY } from "./controller.ts";
import { forecastOutlook, givenOutlook, newForecaster } from "./outlook.ts";
import { needOf } from "./sizing.ts";
import { scalerSpec } from "./spec.ts";

const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const STEP = 5 * MINUTE;
const pod = { requests: { cpu: 4 }, nodeSelector: { pool: "web" } };
const specOf = (keys) => scalerSpec.parse({ mode: "act", load: "q", maxReplicas: 100, ...keys });

/** A workload that takes the controller's actions. Each pass comes 30 s after the last. */
function world(keys, { hpa, ...more } = {}) {
  const target = {
    uid: "w",
    replicas: 3,
    pod,
    hpas: hpa ? [{ uid: "h", name: "web", max: 50, ...hpa }] : [],
    ...more,
  };
  const it = { target, hpa: target.hpas[0], spec: specOf(keys), now: 0, memory: NEW_MEMORY, writes: 0 };
  it.pass = (foreseen, { present = 1, doubt, override } = {}) => {
    const now = (it.now += 30_000);
    const need = { present: present ?? undefined, ahead: [{ at: now, replicas: foreseen }], doubt };
    const { memory, action } = (it.last = decide(it.memory, {
      now,
      spec: it.spec,
      target,
      need,
      lookAheadMs: 0,
      override,
    }));
    it.memory = action ? afterWrite(memory, action) : memory;
    if (action) it.writes++;
    if (action?.type === "scale") target.replicas = action.to;
    else if (action)
      Object.assign(it.hpa, {
        min: action.to,
        mark: action.to === action.own ? undefined : { own: action.own, set: action.to },
      });
    return it.hpa?.min ?? target.replicas;
  };
  it.passes = (count, ...args) => Array.from({ length: count }, () => it.pass(...args));
  return it;
}

test("it rises at once by the largest step, falls only after each cool-down, and writes only on change", () => {
  const it = world({ maxStep: 4, cooldown: "1m" });
  expect(it.passes(4, 12)).toEqual([7, 11, 12, 12]);
  expect(it.passes(9, 2)).toEqual([12, 8, 8, 8, 4, 4, 4, 2, 2]);
  expect(it.writes).toBe(6);
});

test("a surge that the forecast missed passes the step, the cool-down and a bad score, up to the maximum", () => {
  const it = world({ maxStep: 1, maxReplicas: 40 });
  expect([it.pass(3, { present: 20 }), it.last.why.reason]).toEqual([20, "Surge"]);
  expect(it.pass(3, { present: 90, doubt: { reason: "BadScore", message: "" } })).toBe(40);
});

test.each(["NoData", "BadScore", "NoSizing"])("%s holds, and the cool-down begins when it ends", (reason) => {
  const it = world({}, { replicas: 9 });
  expect(new Set(it.passes(30, 1, { doubt: { reason, message: "" } }))).toEqual(new Set([9]));
  expect(it.passes(10, 1).slice(-2)).toEqual([9, 1]);
});

test("beside an HPA the user's own minimum is saved, respected when it changes, and returned to", () => {
  const it = world({ cooldown: "0s" }, { hpa: { min: 2 } });
  it.pass(80);
  expect(it.hpa).toMatchObject({ min: 50, mark: { own: 2, set: 50 } });
  it.hpa.mark = undefined;
  it.pass(80);
  expect(it.hpa.mark).toEqual({ own: 2, set: 50 });
  it.hpa.min = 5;
  it.pass(8);
  expect(it.hpa).toMatchObject({ min: 8, mark: { own: 5 } });
  it.passes(2, 1);
  expect([it.hpa.min, it.hpa.mark, it.target.replicas]).toEqual([5, undefined, 3]);
});

test.each([
  ["an HPA's field", { hpa: { min: 3 } }, (it) => (it.hpa.min = 3)],
  ["a whole HPA", { hpa: { min: 3 } }, (it) => Object.assign(it.hpa, { min: 3, mark: undefined })],
  ["replicas", {}, (it) => (it.target.replicas = 3)],
  ["replicas, to ever other numbers", {}, (it) => (it.target.replicas = 20 + it.writes)],
])("a writer that puts back %s is not fought", (_what, setup, revert) => {
  const it = world({ cooldown: "0s" }, setup);
  for (let round = 0; round < 50; round++) {
    it.passes(2, 9);
    revert(it);
  }
  expect(it.writes).toBeLessThanOrEqual(3);
  expect(it.last).toMatchObject({ recommended: 9, restraint: { reason: "Reverted" } });
  expect(it.hpa?.mark).toBeUndefined();
  it.spec = specOf({ cooldown: "0s", maxStep: 50 });
  expect(it.passes(2, 9).at(-1)).toBe(9);
});

test.each([
  ["Observing", { mode: undefined }, {}],
  ["ScaledToZero", {}, { replicas: 0 }],
  ["ScaledToZero", {}, { replicas: 0, hpa: { min: 2 } }],
  ["OwnedElsewhere", {}, { hpa: { min: 2, keeper: "KEDA" } }],
  ["OwnedElsewhere", {}, { keeper: "Flux" }],
  ["SeveralHPAs", {}, { hpas: ["a", "b"].map((name) => ({ uid: name, name, min: 1, max: 9 })) }],
  ["NoMaximum", { maxReplicas: undefined }, {}],
])("%s writes nothing, even for a pin", (reason, keys, setup) => {
  const it = world(keys, setup);
  it.pass(9, { present: 9 });
  it.pass(9, { override: { replicas: 7, reason: "sale", until: DAY } });
  expect([it.writes, it.last.restraint.reason]).toEqual([0, reason]);
});

test("a pin holds against the load, and what is changed by hand in a pause is no fight", () => {
  const it = world({ maxStep: 1 });
  const pause = { reason: "incident", until: DAY };
  expect(it.pass(2, { present: 30, override: { ...pause, replicas: 8 } })).toBe(8);
  it.target.replicas = 3;
  expect(it.passes(3, 20, { override: pause })).toEqual([3, 3, 3]);
  expect(it.pass(20)).toBe(4);
});

test("whatever happens, a floor stays between the user's own and the HPA's maximum, and can be restored", () => {
  const count = fc.integer({ min: 1, max: 70 });
  const event = fc.record({
    foreseen: count,
    present: fc.option(count),
    doubt: fc.constantFrom(undefined, undefined, { reason: "NoData" }, { reason: "TooLittleHistory" }),
    override: fc.constantFrom(undefined, undefined, { until: 0 }, { until: 0, replicas: 60 }),
    edit: fc.option(fc.integer({ min: 1, max: 50 }), { freq: 2 }),
    restarts: fc.boolean(),
  });
  fc.assert(
    fc.property(
      fc.option(count),
      count,
      fc.array(event, { minLength: 10, maxLength: 25 }),
      (maxStep, maxReplicas, events) => {
        const it = world({ maxStep: maxStep ?? undefined, maxReplicas, cooldown: "1m" }, { hpa: { min: 2 } });
        let own = 2;
        for (const { foreseen, edit, restarts, ...facts } of events) {
          if (edit && edit !== it.hpa.min && edit !== it.hpa.mark?.set) own = it.hpa.min = edit;
          if (restarts) it.memory = NEW_MEMORY;
          const floor = it.pass(foreseen, facts);
          expect(floor).toBeGreaterThanOrEqual(own);
          expect(floor).toBeLessThanOrEqual(Math.max(own, Math.min(50, maxReplicas)));
          expect(it.hpa.mark?.set === floor ? it.hpa.mark.own : floor).toBe(own);
        }
      },
    ),
  );
});

/** From history to a decision, as the server and a simulation put it together. */
function foresee({ days, loadAt, now, lookAheadMs = STEP, load = loadAt(now) }) {
  const forecaster = newForecaster(STEP);
  for (let at = now - days * DAY; at < now; at += STEP) forecaster.observe(at, loadAt(at));
  const hpas = [{ uid: "h", name: "web", min: 1, max: 500, cpuTarget: { share: 0.5 } }];
  const [spec, target] = [specOf({}), { uid: "w", replicas: 10, pod, hpas }];
  const outlook = forecastOutlook(forecaster, { now, stepMs: STEP, lookAheadMs, load });
  const observation = { now, spec, target, lookAheadMs, need: needOf(outlook, spec, target, [0, 0.2]) };
  return { ...decide(NEW_MEMORY, observation), coming: comingReplicas(observation) };
}

test("the look-ahead covers a slow boot, and the coming hour is given with the Pod's needs", () => {
  const office = {
    days: 10,
    now: 30 * DAY + 8 * HOUR - 10 * MINUTE,
    loadAt: (at) => (at % DAY >= 8 * HOUR && at % DAY < 18 * HOUR ? 500 : 100),
  };
  const [quick, slow] = [MINUTE, 10.5 * MINUTE].map((lookAheadMs) => foresee({ ...office, lookAheadMs }));
  expect(quick.recommended).toBeLessThan(25);
  expect(slow.recommended).toBeGreaterThan(35);
  expect(quick.coming).toMatchObject({ ...pod, present: 10, steps: { length: 13 } });
  expect(quick.coming.steps.at(-1)).toEqual({
    at: office.now + HOUR,
    replicas: expect.toSatisfy((n) => n >= 45 && n <= 60),
  });
});

test.each([
  ["the HPA's target and its tolerance", 110, 1, 200],
  ["its own target, with no HPA", 110, 0, 220],
  ["a wide bound, which may fill the Pods further", 270, 1, 300],
])("a model sizes by %s", (_, bound, hpaCount, replicas) => {
  const hpas = [{ uid: "h", name: "web", min: 1, max: 500 }].slice(0, hpaCount);
  const target = { uid: "w", replicas: 10, pod: { requests: { cpu: 1 } }, hpas };
  const outlook = { present: { load: 1 }, prospects: [{ at: 0, load: 110, bound }] };
  expect(needOf(outlook, specOf({ cpuTarget: 0.5 }), target, [0, 1]).ahead).toEqual([{ at: 0, replicas }]);
});

test("with too little history it says when it will be ready, and follows the present load; NaN is not zero", () => {
  const young = { days: 0.25, now: DAY, loadAt: () => 100 };
  expect(foresee(young)).toMatchObject({
    action: { to: 10 },
    why: { reason: "TooLittleHistory", message: expect.stringContaining("ready at 1970-01-02T18:00") },
    coming: { steps: [] },
  });
  for (const load of [NaN, -1, Infinity])
    expect(foresee({ ...young, days: 2, load })).toMatchObject({
      why: { reason: "NoData" },
      coming: { steps: [] },
    });
});

test("watts from a URL become replicas by rules or by a rate, unless they are stale", () => {
  const rules = [
    { aboveWatts: 200, replicas: 3 },
    { aboveWatts: 400, replicas: 6 },
  ];
  const needAt = (at, watts, keys) =>
    needOf(
      givenOutlook([{ at, watts }], DAY, STEP),
      specOf({ forecast: "f", ...keys }),
      world().target,
      undefined,
    );
  expect([200, 201, 900].map((watts) => needAt(DAY, watts, { rules }).ahead[0].replicas)).toEqual([0, 3, 6]);
  expect(needAt(DAY + STEP, 2.1, { wattsPerReplica: 0.7 }).ahead[0].replicas).toBe(3);
  for (const at of [DAY - STEP - 1, DAY * 1000])
    expect(needAt(at, 900, { rules }).doubt.reason).toBe("NoData");
});
