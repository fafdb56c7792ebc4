import type { Command } from "commander";
import { action } from "./action.ts";

export function addOverrideCommands(program: Command): void {
  const load = (): Promise<typeof import("../override.ts")> => import("../override.ts");
  const override = program
    .command("override")
    .description("pin or pause a service or a node, or pause everything, for a while");
  const setter = (name: "pin" | "pause", subjects: string): Command =>
    override
      .command(name)
      .argument("<subject>", subjects)
      .requiredOption("--reason <text>", "shown wherever it takes effect")
      .option("--for <duration>", "when it expires", "1h")
      .action(action(async () => (await load())[name]));

  override
    .command("list", { isDefault: true })
    .description("the overrides in force (the default)")
    .action(action(async () => (await load()).list));
  setter("pin", "service/NAME or node/NAME")
    .description("hold a service at a number of replicas, or keep a node as it is")
    .option("--replicas <n>", "for a service; beside an HPA this is its floor");
  setter("pause", "service/NAME, node/NAME or all").description("change nothing about it");
  override
    .command("clear")
    .description("end an override now")
    .argument("<subject>", "as it is listed")
    .action(action(async () => (await load()).clear));
}
