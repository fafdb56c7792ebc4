// What has been asked of an attempt stands at the end of its container's name, the one thing about a container
// that can change. A rename by the old name works for only one caller, so no mark is ever lost to another.
import { randomBytes } from "node:crypto";
import { type Engine, EngineRefusal } from "../../clients/docker/engine.ts";
import { type Container, inspect, phaseOf } from "./objects.ts";

const FINAL = ["stopped", "overdue", "failed"] as const;

/** The last three are final. `failed` never started. */
export type Mark = "held" | "released" | (typeof FINAL)[number];

export function markOf({ Name }: Container): Mark {
  const [, suffix] = Name.split(".");
  return suffix === undefined ? "held" : (FINAL.find((mark) => mark === suffix) ?? "released");
}

/** Gives the container under its new name, or `undefined` if it is gone, has ended or has a final mark. */
export async function setMark(
  engine: Engine,
  id: string,
  mark: Exclude<Mark, "held">,
): Promise<Container | undefined> {
  for (;;) {
    const before = await inspect(engine, id);
    if (!before || phaseOf(before) === "ended" || !["held", "released"].includes(markOf(before)))
      return undefined;
    if (phaseOf(before) === "running" && (mark === "released" || mark === "failed")) return undefined;
    const old = before.Name.slice(1);
    const name = `${old.split(".")[0]}.${mark === "released" ? randomBytes(4).toString("hex") : mark}`;
    try {
      await engine.ask("POST", `/containers/${old}/rename`, { query: { name } });
    } catch (error) {
      if (error instanceof EngineRefusal && (await inspect(engine, id))?.Name !== before.Name) continue;
      throw error;
    }
    const after = await inspect(engine, id);
    if (after?.Name === `/${name}`) return after;
  }
}

/**
 * The engine would run a container that has ended again. So each start goes by a name of its own, given before it
 * looks whether the container is new. That takes the name from any earlier start, which finds nothing if it comes late.
 */
export async function startOnce(engine: Engine, id: string): Promise<void> {
  const container = await setMark(engine, id, "released");
  if (!container || phaseOf(container) !== "new" || container.State.Error) return;
  try {
    await engine.ask("POST", `/containers${container.Name}/start`);
  } catch (error) {
    if (!(error instanceof EngineRefusal) || (await inspect(engine, id))?.Name === container.Name)
      throw error;
  }
}
