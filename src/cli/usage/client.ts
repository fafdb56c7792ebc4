import { type Command, Option } from "commander";
import { action, collect } from "./action.ts";

const WAIT = "follow the log, and exit with the run's code";

export function addClientCommands(program: Command): void {
  program.commandsGroup("Its client, which reads EBBTIDE_URL and EBBTIDE_TOKEN:");
  addJobCommands(program);
  addRunCommands(program);
}

function addJobCommands(program: Command): void {
  program
    .command("apply")
    .description("create or update jobs from files and folders")
    .argument("<path...>")
    .option("--dry-run", "check, and show what would change")
    .option("--prune", "delete every other job that your rights extend to")
    .option("--force", "let --prune cancel runs")
    .action(action(() => import("../apply.ts")));

  program
    .command("jobs")
    .description("list jobs, or show one with its usage")
    .argument("[job]")
    .action(action(() => import("../jobs.ts")));
  program
    .command("pause")
    .description("stop a job's triggers")
    .argument("<job>")
    .action(action(() => import("../pause.ts")));
  program
    .command("resume")
    .description("let a job's triggers start it again")
    .argument("<job>")
    .action(action(() => import("../resume.ts")));

  program
    .command("delete")
    .description("delete a job; its history stays")
    .argument("<job>")
    .option("--force", "cancel its runs that have not ended")
    .action(action(() => import("../delete.ts")));

  program
    .command("backfill")
    .description("start a run for each past time of a job's schedules")
    .argument("<job>")
    .requiredOption("--from <time>", "a date or time; UTC if it has no zone")
    .requiredOption("--to <time>", "included; a date is that whole day")
    .option("--again", "also for times that have a run")
    .option("--dry-run", "only show the times")
    .action(action(() => import("../backfill.ts")));
}

function addRunCommands(program: Command): void {
  program
    .command("start")
    .description("start a run, and print its id")
    .argument("<job>")
    .option("-p, --param <name=value>", "a parameter's value; repeat it for each", collect)
    .option("--priority <n>", "from -100 to 100, in place of the job's")
    .option("--idempotency-key <key>", "given again, it starts nothing new")
    .option("-w, --wait", WAIT)
    .action(action(() => import("../start.ts")));

  program
    .command("runs")
    .description("list runs, or show one")
    .argument("[run]")
    .argument("[task]", "show this task of it, with its attempts and steps")
    .option("--job <job>")
    .option("--status <status>")
    .option("--limit <n>", "how many", "20")
    .action(action(() => import("../runs.ts")));

  program
    .command("logs")
    .description("print a run's log")
    .argument("<run>")
    .option("-f, --follow", "until the run ends")
    .option("--task <task>", "only this task, or this matrix")
    .option("--service <name>", "this service's log, in place of the steps'")
    .option("--step <n>", "only this step")
    .option("--attempt <n>", "only this attempt")
    .action(action(() => import("../logs.ts")));

  program
    .command("artifacts")
    .description("list a run's artifacts, or download them")
    .argument("<run>")
    .argument("[task]", "only this task, or this matrix")
    .option("-o, --output <folder>", "unpack them there; with -, print one task's tar archive")
    .option("--attempt <n>", "this attempt's, in place of the last one's")
    .action(action(() => import("../artifacts.ts")));

  program
    .command("search")
    .description("find text in the logs of all runs")
    .argument("<text>")
    .option("--job <job>", "only this job; repeat it for more", collect)
    .addOption(new Option("--since <duration>", "such as 24h").conflicts("from"))
    .option("--from <time>")
    .option("--to <time>")
    .option("--limit <n>", "how many", "50")
    .action(action(() => import("../search.ts")));

  program
    .command("cancel")
    .description("cancel a run")
    .argument("<run>")
    .action(action(() => import("../cancel.ts")));

  program
    .command("approve")
    .description("let a task that waits for approval go on, or reject it")
    .argument("<run>")
    .argument("[task]", "needed only where several are waiting")
    .option("--reject", "fail the task instead")
    .option("-m, --comment <text>", "kept with the run and in the audit trail")
    .option("-w, --wait", WAIT)
    .action(action(() => import("../approve.ts")));

  program
    .command("rerun")
    .description("start a run with the parameters and nominal time of another")
    .argument("<run>")
    .option("--failed", "keep the tasks that succeeded, with their outputs and artifacts")
    .option("--latest", "with the job's current version, in place of the run's")
    .option("-w, --wait", WAIT)
    .action(action(() => import("../rerun.ts")));
}
