#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { InputError } from "../formats/input-error.ts";
import { errorText } from "../formats/thrown.ts";
import { EXIT_BAD_INPUT, printJson, say } from "./terminal.ts";
import { addAdminCommands } from "./usage/admin.ts";
import { addCapacityCommands } from "./usage/capacity.ts";
import { addClientCommands } from "./usage/client.ts";
import { addEnergyFileCommands } from "./usage/energy-files.ts";
import { addEnergyCommands } from "./usage/energy.ts";
import { addNotificationCommands } from "./usage/notifications.ts";
import { addOverrideCommands } from "./usage/override.ts";
import { addServerCommands } from "./usage/server.ts";
import { addStandaloneCommands } from "./usage/standalone.ts";

const EXIT_BROKEN = 125;

const program = new Command("ebbtide")
  .description(manifest.description)
  .version(manifest.version)
  .option("--config <file>", "the configuration (default: ebbtide.yaml, if there is one)")
  .option("--json", "print the result as JSON")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

for (const add of [
  addStandaloneCommands,
  addCapacityCommands,
  addEnergyFileCommands,
  addServerCommands,
  addClientCommands,
  addNotificationCommands,
  addEnergyCommands,
  addOverrideCommands,
  addAdminCommands,
])
  add(program);

try {
  await program.parseAsync();
} catch (error) {
  if (error instanceof CommanderError) {
    process.exitCode = error.exitCode === 0 ? 0 : EXIT_BAD_INPUT;
  } else if (error instanceof InputError) {
    say(error.message);
    if (program.opts().json) printJson({ errors: error.diagnostics });
    process.exitCode = EXIT_BAD_INPUT;
  } else {
    say(`ebbtide: ${process.env.EBBTIDE_DEBUG && error instanceof Error ? error.stack : errorText(error)}`);
    process.exitCode = EXIT_BROKEN;
  }
}
