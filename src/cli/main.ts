#!/usr/bin/env node
import { Command, CommanderError } from "commander";
import manifest from "../../package.json" with { type: "json" };
import { InputError } from "../formats/input-error.ts";
import { errorText } from "../formats/thrown.ts";
import { EXIT_BAD_INPUT, printJson, say } from "./terminal.ts";

const EXIT_BROKEN = 125;

const program = new Command("ebbtide")
  .description(manifest.description)
  .version(manifest.version)
  .option("--config <file>", "the configuration (default: ebbtide.yaml, if there is one)")
  .option("--json", "print the result as JSON")
  .configureHelp({ showGlobalOptions: true })
  .exitOverride();

const collect = (value: string, earlier: string[] = []): string[] => [...earlier, value];

/** Loads a command only when it is called, which keeps every other one quick to start. */
function action<Options>(
  load: () => Promise<{ default: (operands: string[], options: Options) => Promise<number> }>,
): (this: Command) => Promise<void> {
  return async function () {
    process.exitCode = await (await load()).default(this.args, this.optsWithGlobals() as Options);
  };
}

program
  .command("run")
  .description("run a job once, with no server and nothing stored")
  .argument("<file>", "the job file")
  .option("-e, --environment <name>", "run there, in place of the job's own environment")
  .option("-p, --param <name=value>", "a parameter's value; repeat it for each", collect)
  .action(action(() => import("./run.ts")));

program
  .command("validate")
  .description("check job and configuration files")
  .argument("<file...>")
  .option("-e, --environment <name>", "check jobs against this environment, in place of their own")
  .action(action(() => import("./validate.ts")));

program
  .command("doctor")
  .description("check each environment, and name each missing right")
  .option("-e, --environment <name>", "check only this one; repeat it for more", collect)
  .action(action(() => import("./doctor.ts")));

program
  .command("schema")
  .description("print the JSON Schema of a job file, for editors")
  .action(action(() => import("./schema.ts")));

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
