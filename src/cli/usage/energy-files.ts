import { type Command, Option } from "commander";
import { action, collect } from "./action.ts";

function withCsvFlags(command: Command): Command {
  return command
    .addOption(new Option("--decimal <mark>", "where 1,234 can be read in two ways").choices([".", ","]))
    .addOption(new Option("--date-order <order>", "where 01/02/2027 can").choices(["dmy", "mdy"]))
    .option("--delimiter <character>", "what parts the cells, or tab (default: found out)");
}

export function addEnergyFileCommands(program: Command): void {
  program.commandsGroup("Energy, on files:");
  withCsvFlags(
    program
      .command("model")
      .description("learn a column of a CSV from others, and report the held-out error or predict")
      .argument("<file>", "the CSV to learn from")
      .requiredOption("--target <column>", "what to predict, such as watts")
      .requiredOption("--features <columns>", "what to predict it from, with commas between", collect)
      .option("--predict <file>", "print a prediction for each row of this CSV")
      .option("--rising <columns>", "features of which more never lowers the prediction", collect)
      .option("--quantile <share>", "predict what this share of values stays below, such as 0.95"),
  ).action(action(() => import("../model.ts")));
  withCsvFlags(
    program
      .command("forecast")
      .description("forecast a load in a CSV, or show how well its past would have been forecast")
      .argument("<file>", "a CSV with times and a load")
      .option("--step <duration>", "the rows of each step are averaged", "5m")
      .option("--horizon <duration>", "how far ahead", "15m")
      .option("--backtest", "print each past step beside its forecast, instead of the coming steps")
      .option("--warm-up <duration>", "how much of its start a backtest only learns from (default: 7d)")
      .option("--column <name>", "the load (default: the only column of numbers)")
      .option("--time-column <name>", "the times (default: found out)"),
  ).action(action(() => import("../forecast.ts")));
  program
    .command("simulate")
    .description("replay load and jobs on a virtual cluster, and compare what each policy would save")
    .argument("[scenario]", "a scenario file (default: a built-in, synthetic one)")
    .addOption(
      new Option("--policy <name>", "play only this one, beside hpa-only").choices([
        "hpa-only",
        "reactive",
        "ebbtide",
      ]),
    )
    .option("--timeline <file>", "write a CSV with each 15 s of that policy (default: ebbtide)")
    .option("--report <file>", "write an HTML page with charts")
    .action(action(() => import("../simulate.ts")));
}
