import type { Command } from "commander";
import { action } from "./action.ts";

export function addNotificationCommands(program: Command): void {
  const notifications = program.command("notifications").description("see what was sent, and what failed");
  notifications
    .command("list", { isDefault: true })
    .description("list notifications and commit statuses, newest first")
    .option("--job <job>")
    .option("--run <run>")
    .option("--destination <name>")
    .option("--status <status>", "pending, delivered, failed or superseded")
    .option("--limit <n>", "how many", "20")
    .action(action(async () => (await import("../notifications.ts")).list));
  notifications
    .command("retry")
    .description("try one that has not been delivered again, now")
    .argument("<id>")
    .action(action(async () => (await import("../notifications.ts")).retry));
}
