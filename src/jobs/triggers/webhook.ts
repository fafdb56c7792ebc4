import { createHash, createHmac, timingSafeEqual } from "node:crypto";
import { digestOf } from "../../formats/digest.ts";
import { InputError } from "../../formats/input-error.ts";
import { Refusal } from "../../formats/refusal.ts";
import { isMapping } from "../../formats/validation.ts";
import type { JobVersion } from "../catalog/versions.ts";
import { evaluate, isTrue, type Value } from "../file/expression.ts";
import { namesIn, parseCondition, parseTemplate } from "../file/template.ts";
import { type TriggerOf, triggersOf } from "../file/triggers.ts";
import { commitInPayload } from "../notify/commit.ts";
import type { RunRequest } from "../queue/new-run.ts";
import type { SecretSource } from "../run/task-plan.ts";
import { paramsOf } from "./values.ts";

export interface Delivery {
  /** By its name in lower case. */
  header(name: string): string | undefined;
  body: Buffer;
}

/** The same for an unknown job, so that a stranger learns no names. */
export function notAuthentic(): Refusal {
  return new Refusal(
    "unauthenticated",
    "the job has no webhook whose secret matches X-Hub-Signature-256 or X-Gitlab-Token",
  );
}

/** The run that a delivery asks for, or why it asks for none. The payload is not read before it is authentic. */
export async function readDelivery(
  version: JobVersion,
  delivery: Delivery,
  secretOf: SecretSource,
): Promise<RunRequest | { ignored: string }> {
  const triggers: TriggerOf<"webhook">[] = [];
  for (const trigger of triggersOf(version.definition, "webhook")) {
    const secret = await secretOf(trigger.secret);
    if ("value" in secret && isAuthentic(delivery, secret.value)) triggers.push(trigger);
  }
  if (triggers.length === 0) throw notAuthentic();

  const payload = parsePayload(delivery);
  const event = delivery.header("x-github-event") ?? lookUp(payload, "object_kind").text;
  if (event === "ping") return { ignored: "a ping starts no run" };
  let ignored = "";
  for (const trigger of triggers) {
    const scope = scopeFor(trigger, event, payload);
    if (trigger.events && !trigger.events.includes(event))
      ignored = `the event "${event}" is not one of: ${trigger.events.join(", ")}`;
    else if (trigger.filter !== undefined && !isTrue(evaluate(parseCondition(trigger.filter), scope)))
      ignored = `${trigger.filter.trim()} is false`;
    else {
      const id = idOf(delivery);
      return {
        version,
        params: paramsOf(version.definition, trigger, scope),
        scheduledAt: Date.now(),
        cause: { type: "webhook", by: id?.slice(0, 80) },
        commit: commitInPayload(payload),
        firing: id && `webhook ${digestOf(id)}`,
      };
    }
  }
  return { ignored };
}

function isAuthentic(delivery: Delivery, secret: string): boolean {
  const signature = delivery.header("x-hub-signature-256");
  const [given, expected] =
    signature === undefined
      ? [delivery.header("x-gitlab-token"), secret]
      : [signature, `sha256=${createHmac("sha256", secret).update(delivery.body).digest("hex")}`];
  return secret !== "" && given !== undefined && timingSafeEqual(sha256(given), sha256(expected));
}

/** What a redelivery shares with the first. GitLab's event id alone is shared by hooks that cause each other. */
function idOf(delivery: Delivery): string | undefined {
  const own = delivery.header("x-github-delivery") ?? delivery.header("idempotency-key");
  const loose = delivery.header("x-gitlab-event-uuid") ?? delivery.header("x-gitlab-webhook-uuid");
  return own || (loose && `${loose} ${sha256(delivery.body).toString("hex")}`) || undefined;
}

function parsePayload(delivery: Delivery): unknown {
  const text = new TextDecoder().decode(delivery.body);
  // GitHub's default is a form with one field.
  const isForm =
    delivery.header("content-type")?.startsWith("application/x-www-form-urlencoded") &&
    text.startsWith("payload=");
  try {
    return JSON.parse(isForm ? (new URLSearchParams(text).get("payload") ?? "") : text || "{}");
  } catch {
    throw new InputError([{ field: "body", message: "the payload is not JSON" }]);
  }
}

function scopeFor(
  { filter, params }: TriggerOf<"webhook">,
  event: string,
  payload: unknown,
): Map<string, Value> {
  const names = namesIn([
    ...(filter === undefined ? [] : [parseCondition(filter)]),
    ...Object.values(params).flatMap(parseTemplate),
  ]);
  const [, kind, refName = ""] = /^refs\/(heads|tags)\/(.*)$/s.exec(lookUp(payload, "ref").text) ?? [];
  return new Map([
    ...names.map((name): [string, Value] => [name, lookUp(payload, name.slice("payload.".length))]),
    ["event", { text: event }],
    ["branch", { text: kind === "heads" ? refName : "" }],
    ["tag", { text: kind === "tags" ? refName : "" }],
  ]);
}

/** A field that is missing is empty, and a list or mapping is its JSON. */
function lookUp(payload: unknown, path: string): Value {
  const value = path
    .split(".")
    .reduce<unknown>(
      (parent, key) =>
        (isMapping(parent) || Array.isArray(parent)) && Object.hasOwn(parent, key)
          ? Reflect.get(parent, key)
          : undefined,
      payload,
    );
  if (value === undefined || value === null) return { text: "" };
  return {
    text: typeof value === "string" ? value : JSON.stringify(value),
    isNumber: typeof value === "number",
  };
}

function sha256(data: string | Buffer): Buffer {
  return createHash("sha256").update(data).digest();
}
