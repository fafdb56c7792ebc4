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
}
