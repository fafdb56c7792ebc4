import type { Finding } from "../../contracts/env-runner.ts";
import type { NodeProvider, ProviderGroup } from "../../contracts/provider.ts";
import { AwsApi } from "./api.ts";
import { describeAll } from "./description.ts";
import { type Details, detailsFrom } from "./details.ts";
import { diagnose } from "./diagnosis.ts";
import type { Options } from "./options.ts";
import { RecentChanges } from "./recent-changes.ts";
import { Resizer } from "./resizer.ts";
import { findGroups } from "./search.ts";

/** EC2 Auto Scaling groups, with those behind EKS managed node groups. */
export class AwsProvider implements NodeProvider {
  readonly #options: Options;
  readonly #api: AwsApi;
  readonly #details: Details;
  readonly #recent = new RecentChanges();
  readonly #resizer: Resizer;

  constructor(options: Options) {
    this.#options = options;
    this.#api = new AwsApi(options);
    this.#details = detailsFrom(this.#api);
    this.#resizer = new Resizer(this.#api, this.#recent);
  }

  async groups(named: string[]): Promise<ProviderGroup[]> {
    const { discover, clusterName } = this.#options;
    const groups = await this.#recent.over(() => findGroups(this.#api, discover, named));
    if (groups.length === 0) return [];
    const around = { details: this.#details, region: await this.#api.region(), clusterName };
    return (await describeAll(groups, around)).map(({ group }) => group);
  }

  grow(group: string, change: { from: number; to: number }): Promise<void> {
    return this.#resizer.grow(group, change);
  }

  remove(group: string, instances: string[]): Promise<void> {
    return this.#resizer.remove(group, instances);
  }

  cancelUnfilled(group: string): Promise<void> {
    return this.#resizer.cancelUnfilled(group);
  }

  diagnose(named: string[]): Promise<Finding[]> {
    return diagnose(this.#api, this.#options, named);
  }

  close(): Promise<void> {
    return this.#api.close();
  }
}
