import { randomBytes } from "node:crypto";
import { findEngine } from "../../clients/docker/address.ts";
import { Engine, EngineRefusal, unlessRefused } from "../../clients/docker/engine.ts";
import type { AttemptSpec } from "../../contracts/attempt.ts";
import type { AttemptHandle, EnvRunner, Finding } from "../../contracts/env-runner.ts";
import { EnvironmentError, failureOf } from "../../contracts/environment-error.ts";
import type { Json } from "../../contracts/json.ts";
import type { PluginContext } from "../../contracts/plugin.ts";
import {
  type ContainerSpec,
  containersOfService,
  imageOf,
  type Surroundings,
  workOf,
} from "./container-spec.ts";
import { diagnose } from "./diagnose.ts";
import { upload } from "./files.ts";
import { DockerHandle } from "./handle.ts";
import { markOf } from "./marks.ts";
import {
  baseName,
  type DockerRef,
  inspect,
  LABELS,
  type Listed,
  listContainers,
  listNetworks,
  removeObjects,
} from "./objects.ts";
import type { Options, Template } from "./options.ts";
import { Pulls } from "./pulls.ts";

const NAME_TAKEN = /already (in use|exists|used)/;
const NO_ADDRESSES = /address pool|subnetted|free subnet/;

export class DockerRunner implements EnvRunner {
  readonly #engine: Engine;
  readonly #options: Options;
  readonly #installation: string;
  readonly #pulls: Pulls;

  static async open(options: Options, { installation, baseDirectory }: PluginContext): Promise<DockerRunner> {
    return new DockerRunner(new Engine(await findEngine(options, baseDirectory)), options, installation);
  }

  constructor(engine: Engine, options: Options, installation: string) {
    this.#engine = engine;
    this.#options = options;
    this.#installation = installation;
    this.#pulls = new Pulls(engine, options);
  }

  /** Carries on from whatever an earlier call has left. */
  async create(spec: AttemptSpec): Promise<AttemptHandle> {
    const { id, services = [] } = spec;
    if (services.length > 0 && this.#options.network === "host")
      throw new EnvironmentError(
        "rejected",
        "services need a network of their own, and the environment's is host",
      );
    const own = { [LABELS.installation]: this.#installation, [LABELS.attempt]: id };
    const containers = await listContainers(this.#engine, own);
    const networks = services.length > 0 ? await listNetworks(this.#engine, own) : [];
    const token = [...networks, ...containers][0]?.Labels[LABELS.token] ?? randomBytes(8).toString("hex");
    const handle = await this.attach({ attempt: id, token });
    const made = containers.find(({ Labels }) => Labels[LABELS.role] === "work")?.Id;
    const earlier = made === undefined ? undefined : await inspect(this.#engine, made);
    if (earlier && markOf(earlier) !== "held") return handle;

    const around: Surroundings = {
      options: this.#options,
      engine: await this.#engine.facts(),
      name: baseName(this.#installation, id, spec.names.job),
      token,
      labels: { ...own, [LABELS.token]: token },
    };
    try {
      const work = workOf(spec, around);
      if (!earlier) {
        const images = [imageOf(spec), ...services.map(({ image }) => image)];
        await this.#pulls.ensure(id, images, (spec.template as Template).pull);
        if (services.length > 0) await this.#createServices(spec, around, networks);
      }
      const container = earlier?.Id ?? (await this.#createContainer(work));
      if (services.length > 0) await this.#joinConfiguredNetwork(container);
      await upload(this.#engine, container, work.files);
      return handle;
    } catch (error) {
      // Either another call is making this attempt just now, or other attempts have all the networks.
      if (
        error instanceof EngineRefusal &&
        (NAME_TAKEN.test(error.message) || NO_ADDRESSES.test(error.message))
      )
        throw new EnvironmentError("busy", error.message);
      if (failureOf(error).kind === "rejected") await removeObjects(this.#engine, around.labels);
      throw error;
    }
  }

  async attach(ref: Json): Promise<AttemptHandle> {
    return new DockerHandle(this.#engine, ref as DockerRef, this.#installation);
  }

  async list(): Promise<{ id: string; ref: Json }[]> {
    const own = { [LABELS.installation]: this.#installation };
    const objects = await Promise.all([listContainers(this.#engine, own), listNetworks(this.#engine, own)]);
    const attempts = new Map(
      objects.flat().map(({ Labels }) => [Labels[LABELS.token] ?? "", Labels[LABELS.attempt] ?? ""]),
    );
    return [...attempts].map(([token, attempt]) => ({ id: attempt, ref: { attempt, token } }));
  }

  diagnose(): Promise<Finding[]> {
    return diagnose(this.#engine, this.#options);
  }

  async close(): Promise<void> {
    this.#pulls.close();
    this.#engine.close();
  }

  async #createServices(spec: AttemptSpec, around: Surroundings, networks: Listed[]): Promise<void> {
    if (networks.length === 0) {
      const { name: Name, labels: Labels, options } = around;
      // Where the admin has chosen a network, this one must be no way round it.
      const body = { Name, Labels, CheckDuplicate: true, Internal: options.network !== undefined };
      await this.#engine.ask("POST", "/networks/create", { body });
    }
    for (const container of (spec.services ?? []).flatMap((service) =>
      containersOfService(service, spec, around),
    ))
      if (!(await inspect(this.#engine, container.name))) await this.#createContainer(container);
  }

  async #createContainer({ name, body }: ContainerSpec): Promise<string> {
    return (await this.#engine.ask<{ Id: string }>("POST", "/containers/create", { query: { name }, body }))
      .Id;
  }

  async #joinConfiguredNetwork(container: string): Promise<void> {
    const { network = "none" } = this.#options;
    if (network === "none") return;
    const path = `/networks/${encodeURIComponent(network)}/connect`;
    // 403 is the answer to one that has joined already.
    await unlessRefused([403], this.#engine.ask("POST", path, { body: { Container: container } }));
  }
}
