import { afterAll, describe, expect, test } from "vitest";
import { eventually, numbers, steps } from "../support/cli.ts";
import { eventsOf, gate, ownServer, startServer } from "../support/server.ts";

const server = await startServer();
afterAll(() => server.stop());

const follow = (id, headers) =>
  server.fetch(`GET runs/${id}/logs`, undefined, { headers: { accept: "text/event-stream", ...headers } });
const linesOf = (events) => events.filter(({ event }) => event === undefined).map(({ data }) => data);

describe.concurrent("a log", () => {
  test("is empty before the start, followed live, and resumed after any event", async () => {
    const { wait, open } = gate();
    await server.put(
      "live",
      steps(
        `echo one; ${wait}; printf 'tw'; sleep 0.2; printf 'o\\n\\nbar\\revent: end\\nlast'`,
        "echo next",
      ),
    );
    const [first, id] = [await server.startRun("live"), await server.startRun("live")];
    await server.logs(first, "one\n");
    expect(await server.log(id)).toBe("");
    const response = await follow(id);
    open();
    const events = eventsOf(await response.text());
    expect(linesOf(events)).toEqual(["one", "two", "", "bar\nevent: end", "last", "next"]);
    expect(JSON.parse(events.at(-1).data)).toMatchObject({ id, status: "succeeded" });
    for (const [index, event] of events.slice(0, -1).entries())
      expect(eventsOf(await (await follow(id, { "last-event-id": event.id })).text())).toEqual(
        events.slice(index + 1),
      );
  });

  test("is read by page, step and attempt, and downloaded", async () => {
    await server.put("paged", {
      retries: 1,
      backoff: { delay: "10ms" },
      ...steps("seq 2500", "echo try $EBBTIDE_ATTEMPT; exit 1"),
    });
    const { id } = await server.finish("paged", {}, "failed");
    expect(await server.log(id, "?step=2")).toBe("try 1\ntry 2\n");
    expect((await server.cli(["logs", id, "--attempt", "2", "--step", "1"])).stdout).toBe(numbers(2500));
    const { items } = JSON.parse((await server.cli(["logs", id, "--json"])).stdout);
    const lines = items.filter(({ type }) => type === "output");
    expect(lines.map(({ text }) => `${text}\n`).join("")).toBe(await server.log(id));
    expect(lines.at(-1)).toMatchObject({ attempt: 2, step: 2, line: 2501, text: "try 2" });
    const { headers } = await server.ask(`GET runs/${id}/logs?download`);
    expect([headers.get("content-disposition"), headers.get("content-type")]).toEqual([
      `attachment; filename="${id}.log"`,
      "text/plain; charset=utf-8",
    ]);
  });

  test("is searched as text, by job and time", async () => {
    for (const name of ["hay", "stack"]) await server.put(name, steps(`seq 9; echo '${name} 100%_"Needle"'`));
    const [hay, stack] = [await server.finish("hay"), await server.finish("stack")];
    const search = async (...flags) =>
      JSON.parse((await server.cli(["search", '%_"needle', "--json", ...flags])).stdout).items;
    expect(await search()).toMatchObject([
      { run: stack.id },
      { run: hay.id, job: "hay", attempt: 1, line: 10, text: 'hay 100%_"Needle"' },
    ]);
    expect(await search("--job", "hay", "--since", "1h")).toMatchObject([{ run: hay.id }]);
    expect(await search("--to", "2020-01-01")).toEqual([]);
  });

  test("holds nobody up for a reader that has stopped reading", async () => {
    const { wait, open } = gate();
    await server.put("flood", steps(`${wait}; yes ${"x".repeat(999)} | head -n 30000 || :`));
    const id = await server.startRun("flood");
    const stalled = await follow(id);
    open();
    await server.reaches(id, "succeeded");
    expect(await server.log(id)).toHaveLength(30e6);
    expect(linesOf(eventsOf(await stalled.text()))).toHaveLength(30_000);
  });

  test("is cut at the cap, with a mark, and its steps still count", async (context) => {
    const own = await ownServer(context, { config: { retention: { logPerRun: "1M" } } });
    await own.put("loud", steps("seq 300000", "echo more; exit 3"));
    const run = await own.finish("loud", {}, "failed");
    expect(run.tasks[0].attempts[0].steps).toMatchObject([{ exitCode: 0 }, { exitCode: 3 }]);
    const log = await own.log(run.id);
    expect(log.startsWith(numbers(300_000).slice(0, 1e6))).toBe(true);
    expect(log.slice(1e6)).toMatch(
      /^\n?\[ebbtide: gap in the log: the run's log has reached its cap .*\]\n$/,
    );
  });

  test("goes, oldest first, when all logs are too large", async (context) => {
    const own = await ownServer(context, { config: { retention: { logsTotal: "3M" } } });
    await own.put("noise", steps("head -c 1500000 /dev/urandom | base64"));
    const [old, recent] = [await own.finish("noise"), await own.finish("noise")];
    await own.restart();
    await own.logs(old.id, "the log was removed by retention");
    expect((await own.log(recent.id)).length).toBeGreaterThan(2e6);
  });

  test("goes with its run when that is too old, unless it is still running", async (context) => {
    const own = await ownServer(context, { config: { retention: { runs: "1ms" } } });
    await own.put("brief", steps("echo findable"));
    await own.put("long", steps(`echo findable; ${gate().wait}`));
    const running = await own.startRun("long");
    await own.logs(running, "findable");
    const { id } = await own.finish("brief");
    await own.restart();
    await eventually(async () => expect((await own.ask(`GET runs/${id}`)).status).toBe(404));
    expect((await own.ok("GET logs/search?text=findable")).items).toMatchObject([{ run: running }]);
  });
});
