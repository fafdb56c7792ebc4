import type { Command } from "commander";
import { action } from "./action.ts";

const FLAGS = `
It takes cluster-autoscaler's flags, in Go's syntax; docs/autoscaler-flags.md lists them. Its own:
  --groups <file>       node groups and headroom
  --environment <name>  the configured autoscaler to use, where there are several
  --kubeconfig <file>, --context <name>
  --expander <names>    least-cost, least-waste, least-nodes, most-pods, price, priority or random
  --replace-nodes       also replace a node by cheaper ones`;

export function addCapacityCommands(program: Command): void {
  // Go's syntax is not commander's, so these read their flags themselves.
  const command = (name: string): Command =>
    program.command(name).allowUnknownOption().allowExcessArguments();
  program.commandsGroup("Nodes:");

  command("plan")
    .description("show what the autoscaler would do, and why; it changes nothing")
    .argument("[snapshot]", "what `kubectl get ... -A -o json` printed (default: the live cluster)")
    .addHelpText("after", FLAGS)
    .action(action(() => import("../plan.ts")));

  command("autoscale")
    .description("run the node autoscaler alone, in place of cluster-autoscaler")
    .addHelpText(
      "after",
      `${FLAGS}\n  --dry-run             only log what it would do; take no Lease and write nothing`,
    )
    .action(action(() => import("../autoscale.ts")));

  const power = program.command("power").description("read and switch bare-metal machines, with no server");
  const verb = (name: "status" | "on" | "off"): Command =>
    power
      .command(name)
      .option("-e, --environment <name>", "the configured autoscaler to use, where there are several")
      .option("--kubeconfig <file>", "the cluster to use, in place of that autoscaler's")
      .option("--context <name>", "the kubeconfig's context")
      .action(action(async () => (await import("../power.ts"))[name]));
  verb("status")
    .description("show each machine's power, its identity, and why it stays on or off")
    .argument("[node...]");
  verb("on")
    .description("start machines, keep them on for a time, and wait until their nodes are back in service")
    .argument("[node...]")
    .option("--all", "every listed machine; this needs no cluster")
    .option("--for <duration>", "how long the autoscaler leaves them on (default: 1h)")
    .option("--timeout <duration>", "how long to wait for each node", "15m");
  verb("off")
    .description("drain nodes, one after another, and shut their machines down")
    .argument("<node...>")
    .option("--for <duration>", "how long the autoscaler leaves them off (default: until `power on`)")
    .option("--timeout <duration>", "how long a drain may take before it is undone", "10m");
}
