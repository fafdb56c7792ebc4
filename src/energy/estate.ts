import type { Journal } from "../contracts/journal.ts";
import type { Cluster } from "./cluster/cluster.ts";
import type { Curves } from "./curves/curves.ts";
import type { Learned } from "./history/learned.ts";
import type { Metering } from "./metering/metering.ts";
import type { Pushgateway } from "./pushgateway.ts";
import type { ServiceModel } from "./services/service-model.ts";
import type { ServiceSpec } from "./settings/sections.ts";
import type { LearnedPue } from "./site/cooling.ts";
import type { Rate } from "./site/rate.ts";
import type { Site } from "./site/site.ts";

export interface Service {
  spec: ServiceSpec;
  load?: Rate;
}

/** All that the configuration says of energy, opened. */
export interface Estate {
  windowMs: number;
  currency: string | undefined;
  /** Those with a cluster that is followed, or a meter. */
  environments: string[];
  clusters: ReadonlyMap<string, Cluster>;
  metering: Metering;
  curves: Curves;
  services: Service[];
  serviceModels: Learned<ServiceModel>;
  pueModels: Learned<LearnedPue>;
  siteOf(environment: string): Site;
  /** Every price, intensity, temperature and load, by its place in the configuration. */
  rates: ReadonlyMap<string, Rate>;
  pushgateway: Pushgateway | undefined;
  journal: Journal;
  close(): Promise<void>;
}
