import { LRUCache } from "lru-cache";
import type { Logger } from "pino";
import type { Action, Note, Outcome } from "../controller/observation.ts";

const KEPT = 200;
const REPEAT_AFTER_MS = 15 * 60_000;
const MOST_PODS_EACH_PASS = 20;

export interface Decision {
  time: number;
  text: string;
}

/** Logs each decision once, and keeps the latest. */
export class DecisionLog {
  readonly decisions: Decision[] = [];
  readonly #journal: Pick<Logger, "info" | "warn">;
  readonly #said = new LRUCache<string, true>({ max: 20_000, ttl: REPEAT_AFTER_MS });

  constructor(journal: Pick<Logger, "info" | "warn">) {
    this.#journal = journal;
  }

  decide(action: Action, acts: boolean): void {
    const deed = describe(action);
    if (!acts && (action.type === "discourage" || !this.#isNew(`would ${deed}`))) return;
    const text = `${acts ? "will" : "would"} ${deed}: ${action.reason}`;
    this.#journal.info({ action: action.type }, text);
    this.#keep(text);
  }

  fail({ action, failure }: Outcome): void {
    if (failure) this.warn(`could not ${describe(action)}: ${failure.message}`);
  }

  note(notes: readonly Note[]): void {
    let pods = 0;
    for (const { event, message, pod, node } of notes) {
      const text = [pod ?? node, message].filter(Boolean).join(": ");
      // The other events about Pods only repeat a decision.
      if (
        pod !== undefined &&
        (event !== "NotTriggerScaleUp" || pods >= MOST_PODS_EACH_PASS || !this.#isNew(text))
      )
        continue;
      if (event === "ClusterUnhealthy" && !this.#isNew(text)) continue;
      if (pod !== undefined) pods++;
      this.#journal.info({ event }, text);
      this.#keep(text);
    }
  }

  warn(text: string): void {
    if (this.#isNew(text)) this.#journal.warn(text);
  }

  #isNew(text: string): boolean {
    const isNew = !this.#said.has(text);
    if (isNew) this.#said.set(text, true);
    return isNew;
  }

  #keep(text: string): void {
    if (this.decisions.unshift({ time: Date.now(), text }) > KEPT) this.decisions.pop();
  }
}

function describe(action: Action): string {
  switch (action.type) {
    case "grow":
      return `grow ${action.group} from ${action.from} to ${action.to}`;
    case "cancel":
      return `give up the unfilled capacity of ${action.group}`;
    case "remove":
      return `stop ${action.node ?? action.instances.join(", ")} in ${action.group}`;
    case "mark":
      if (action.to?.phase === "starting") return `start ${action.node}`;
      return action.to ? `mark ${action.node} as ${action.to.phase}` : `put ${action.node} back to work`;
    case "record":
      return `update the power record of ${action.node}`;
    case "power":
      return `${{ on: "switch on", soft: "shut down", force: "cut the power of" }[action.to]} ${action.node}`;
    case "discourage":
      return action.since === undefined
        ? `take the soft taint off ${action.node}`
        : `put the soft taint on ${action.node}`;
    case "evict":
      return `evict ${action.pod} from ${action.node}`;
  }
}
