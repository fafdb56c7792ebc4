// Runs the controller against one cluster. It decides nothing itself.
import type { V1PodTemplateSpec } from "@kubernetes/client-node";
import pLimit from "p-limit";
import type { KubernetesClient } from "../../clients/kubernetes/client.ts";
import { statusOf } from "../../clients/kubernetes/errors.ts";
import type { Journal } from "../../contracts/journal.ts";
import { errorText } from "../../formats/thrown.ts";
import type { Term } from "../../store/lease.ts";
import { listOverrides, type Override, overrideOf } from "../../store/overrides.ts";
import type { ServiceSpec } from "../settings/sections.ts";
import { afterWrite, decide } from "./controller.ts";
import { Memories } from "./memories.ts";
import { findTarget, keyOf, type LiveHpa, listHpas, writeFloor, writeScale } from "./objects.ts";
import { listResources, withStatus, writeStatus } from "./resources.ts";
import { beforeWrite } from "./rivals.ts";
import { type Broken, isResource, rosterOf, type Scaler } from "./roster.ts";
import { type Signal, type SignalSources, Signals } from "./signals.ts";
import { needOf } from "./sizing.ts";
import { decided, faulty, type ScalerStanding } from "./standing.ts";
import { ownMinimum, type PodNeeds } from "./target.ts";

const SCALERS_AT_ONCE = 16;

interface DriverSetup extends SignalSources {
  /** Marks the floors that are this driver's. */
  holder: string;
  className: string | undefined;
  services: readonly ServiceSpec[];
  /** Unset, it only takes back the floors that it has left. */
  isFollowed: boolean;
  bootMs(): number;
  needsOf: (template: V1PodTemplateSpec) => PodNeeds;
  journal: Journal;
}

interface Turn {
  client: KubernetesClient;
  /** Only the server that writes has one. */
  term: Term | undefined;
  signal: AbortSignal;
}

type Heard = Scaler & { heard: Signal; lookAheadMs: number };

export class ScalerDriver {
  standings: ReadonlyMap<string, ScalerStanding> = new Map();
  readonly #setup: DriverSetup;
  readonly #signals: Signals;
  readonly #memories: Memories;
  #warned = new Set<string>();
  #warnings = new Set<string>();
  #wasOvertaken = false;
  #overrides: Override[] = [];

  constructor(setup: DriverSetup) {
    this.#setup = setup;
    this.#signals = new Signals(setup);
    this.#memories = new Memories(setup.sql, setup.environment);
  }

  /** True where a write came too late, and another pass should follow soon. */
  async pass(turn: Turn): Promise<boolean> {
    const { services, className, forecasts, prometheus, holder, isFollowed } = this.#setup;
    [this.#warned, this.#warnings, this.#wasOvertaken] = [this.#warnings, new Set(), false];
    await this.#memories.open(turn.term?.owner);
    const listed = isFollowed
      ? await listResources(turn.client, className, turn.signal).catch(errorText)
      : [];
    // What could not be listed may still exist.
    const isKnown = typeof listed !== "string";
    const offered = { forecasts: [...forecasts.keys()], hasPrometheus: prometheus !== undefined };
    const roster = rosterOf(services, isKnown ? listed : [], offered);
    if (!isKnown) roster.push(...this.#outOfSight(listed));
    const sound = roster.filter((scaler) => "spec" in scaler);
    if (isKnown) this.#signals.keepOnly(sound);
    const limit = pLimit(SCALERS_AT_ONCE);
    const lookAhead = ({ spec }: Scaler): number => spec.startTime + this.#setup.bootMs();
    // What may be slow comes first, so that each write follows closely on what it is based on.
    const heard = await Promise.all(
      roster.map(async (one) =>
        "fault" in one
          ? one
          : {
              ...one,
              heard: await limit(() => this.#signals.read(one, lookAhead(one), turn.signal)),
              lookAheadMs: lookAhead(one),
            },
      ),
    );
    turn.signal.throwIfAborted();
    this.#overrides = await listOverrides(this.#setup.sql, Date.now());
    const hpas =
      roster.length > 0 || this.#memories.hasActed
        ? await listHpas(turn.client, holder, turn.signal).catch(
            (error: unknown) => new Error(errorText(error)),
          )
        : [];
    const settle = async (scaler: Heard | Broken): Promise<ScalerStanding> => {
      const standing =
        "fault" in scaler ? faulty(scaler, scaler.fault) : await this.#reconcile(scaler, hpas, turn);
      await this.#publish(scaler, standing, turn);
      return standing;
    };
    const standings = await Promise.all(heard.map((scaler) => limit(settle, scaler)));
    this.standings = new Map(standings.map((standing) => [standing.name, standing]));
    if (turn.term && Array.isArray(hpas)) await this.#restoreFloors(hpas, roster, isKnown, turn);
    await this.#memories.close(isKnown ? sound.map(({ name }) => name) : undefined);
    return this.#wasOvertaken;
  }

  /** The resources of the last pass stay in view, so that they say what is wrong and can be paused. */
  #outOfSight(cause: string): Broken[] {
    this.#warn("EnergyScalers cannot be listed", cause);
    const fault = { reason: "ClusterUnreadable", message: cause };
    return [...this.standings.keys()].filter(isResource).map((name) => ({ name, fault, keepsFloor: true }));
  }

  async #reconcile(scaler: Heard, hpas: LiveHpa[] | Error, turn: Turn): Promise<ScalerStanding> {
    const { name, spec, heard, lookAheadMs } = scaler;
    const { client, signal, term } = turn;
    const { needsOf, holder, environment, journal } = this.#setup;

    const fail = (reason: string, message: string): ScalerStanding => {
      if (spec.mode === "act" && !signal.aborted) this.#warn(`${name} is not scaled`, message);
      return faulty(scaler, { reason, message }, heard);
    };
    if (hpas instanceof Error) return fail("ClusterUnreadable", hpas.message);
    const target = await findTarget(client, scaler.target, { hpas, needsOf }, signal).catch(errorText);
    if (typeof target === "string") return fail("ClusterUnreadable", target);
    if (!target) return fail("TargetNotFound", `there is no ${keyOf(scaler.target)}`);

    const now = Date.now();
    const observation = {
      now,
      spec,
      target,
      need: needOf(heard.outlook, spec, target, heard.coresByLoad),
      lookAheadMs,
      override: overrideOf(this.#overrides, "service", name, now),
    };
    const decision = decide(this.#memories.of(name), observation);
    const { memory, action, why, restraint } = decision;
    this.#memories.keep(name, memory);
    if (spec.mode === "act" && restraint) this.#warn(`${name} is not scaled`, restraint.message);
    // One that observes leaves a mark alone, since it may be that of another scaler of the same workload.
    if (!action || !term || spec.mode !== "act") return decided(scaler, heard, observation, decision);
    try {
      const [hpa] = target.hpas;
      await this.#memories.intend(name, beforeWrite(memory, action));
      term.check();
      if (hpa) await writeFloor(client, hpa, { own: action.own, set: action.to, by: name, holder });
      else await writeScale(client, scaler.target, target, action.to);
      this.#memories.keep(name, afterWrite(memory, action));
      const facts = {
        environment,
        service: name,
        from: action.from,
        to: action.to,
        why: (restraint ?? why).message,
      };
      journal.info(facts, hpa ? "an HPA's floor is set" : "a workload is scaled");
    } catch (error) {
      if (!this.#isLate(error)) return fail("WriteFailed", errorText(error));
    }
    return decided(scaler, heard, observation, decision);
  }

  async #publish({ name, resource }: Scaler | Broken, standing: ScalerStanding, turn: Turn): Promise<void> {
    const changed = resource && withStatus(resource, standing.status, Date.now());
    if (!changed || !turn.term || turn.term.signal.aborted || turn.signal.aborted) return;
    await writeStatus(turn.client, changed).catch((error: unknown) => {
      if (!this.#isLate(error)) this.#warn(`the status of ${name} cannot be written`, error);
    });
  }

  /** The marks say what was raised, so this also finds what was removed while no server ran. */
  async #restoreFloors(
    hpas: LiveHpa[],
    roster: (Scaler | Broken)[],
    isKnown: boolean,
    turn: Turn,
  ): Promise<void> {
    const { environment, journal } = this.#setup;
    for (const hpa of hpas) {
      if (!hpa.mark || typeof hpa.found !== "object") continue;
      const { by } = hpa.found;
      const isFirst = hpas.find(({ scales }) => scales === hpa.scales) === hpa;
      const isClaimed = roster.some((scaler) =>
        "fault" in scaler
          ? scaler.keepsFloor && scaler.name === by
          : isFirst && scaler.spec.mode === "act" && keyOf(scaler.target) === hpa.scales,
      );
      const override = overrideOf(this.#overrides, "service", by, Date.now());
      if (isClaimed || (override && !override.replicas) || (!isKnown && isResource(by))) continue;
      const own = ownMinimum(hpa);
      try {
        turn.term?.check();
        await writeFloor(turn.client, hpa, { ...hpa.found, own, set: own });
        journal.info({ environment, service: by, from: hpa.min, to: own }, "an HPA's own floor is restored");
      } catch (error) {
        if (!this.#isLate(error))
          this.#warn(`the floor of the HPA ${hpa.namespace}/${hpa.name} stays raised`, error);
      }
    }
  }

  #isLate(error: unknown): boolean {
    const isLate = statusOf(error) === 409 || statusOf(error) === 404;
    this.#wasOvertaken ||= statusOf(error) === 409;
    return isLate;
  }

  /** Once, for as long as it lasts. */
  #warn(message: string, error: unknown): undefined {
    const cause = errorText(error);
    this.#warnings.add(message + cause);
    if (!this.#warned.has(message + cause))
      this.#setup.journal.warn({ environment: this.#setup.environment, cause }, message);
  }
}
