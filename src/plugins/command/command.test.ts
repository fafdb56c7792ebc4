import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, onTestFinished, test, vi } from "vitest";
import { parse } from "yaml";
import { eventually, folder, ROOT } from "../../../test/support/cli.ts";
import { providerCases } from "../conformance/provider.ts";
import { loadPlugin } from "../loader/load.ts";

const plugin = await loadPlugin("provider", "command", ROOT);
const sh = (script) => ["sh", "-c", script];

function open(options, baseDirectory, stateDirectory = join(baseDirectory, "state")) {
  const provider = plugin.create(plugin.options.parse(options), { baseDirectory, stateDirectory });
  onTestFinished(() => provider.close());
  return provider;
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllEnvs();
});

async function example() {
  const [base, place] = [join(ROOT, "examples/command-provider"), folder()];
  const { type: _type, ...options } = parse(readFileSync(join(base, "ebbtide.yaml"), "utf8")).providers.metal;
  return {
    name: "rack",
    open: () => open({ ...options, env: { POWER_DIR: join(place, "on") } }, base, place),
  };
}

async function cloud() {
  const list = sh(`machines=$(ls on | sed 's/.*/{"id":"&","state":"running"}/' | paste -sd, -)
    echo '{"groups":[{"name":"VM pool","createUpTo":3,"machines":['"$machines"']}]}'`);
  const options = { list, start: sh('touch "on/$EBBTIDE_MACHINE"'), stop: sh('rm "on/$EBBTIDE_MACHINE"') };
  const base = folder({ "on/.keep": "" });
  return { name: "VM pool", open: () => open(options, base) };
}

test.for(providerCases({ newGroup: example }))("conformance of the example: $name", ({ run }) => run());
test.for(providerCases({ newGroup: cloud }))("conformance of made machines: $name", ({ run }) => run());

/** A pool whose listing changes only through `show`. A file `fail-ID` holds the exit code of its programs. */
function setUp(states = { a: "off", b: "off", c: "off" }, more = {}) {
  const base = folder({ log: "" });
  const write = (name, content) => writeFileSync(join(base, name), content);
  const show = (changes) => {
    const machines = Object.entries(Object.assign(states, changes)).map(([id, state]) => ({ id, state }));
    write("listing", JSON.stringify({ groups: [{ name: "rack", machines }] }));
  };
  show({});
  const act = sh(`echo "$EBBTIDE_ACTION $EBBTIDE_MACHINE" >>log
    [ ! -e "fail-$EBBTIDE_MACHINE" ] || { echo "no route to BMC" >&2; exit "$(cat "fail-$EBBTIDE_MACHINE")"; }`);
  const reopen = () => open({ list: ["cat", "listing"], start: act, stop: act, parallel: 1, ...more }, base);
  const log = () => readFileSync(join(base, "log"), "utf8").split("\n").slice(0, -1);
  return { base, write, show, reopen, log, provider: reopen() };
}

const read = async (provider) => (await provider.groups([]))[0];
const failure = (kind, text) => ({ kind, message: expect.stringMatching(text) });

test("orders outlast a restart, and stand until list shows them", async () => {
  const { provider, reopen, show, log } = setUp({ a: "running", b: "off", c: "unavailable" });
  await provider.grow("rack", { from: 1, to: 2 });
  await provider.remove("rack", ["a"]);
  const successor = reopen();
  await successor.grow("rack", { from: 0, to: 1 });
  await expect(successor.grow("rack", { from: 1, to: 2 })).rejects.toMatchObject(
    failure("busy", /finish stopping/),
  );
  const instances = [
    { id: "a", state: "stopping" },
    { id: "b", nodeName: "b", state: "starting" },
  ];
  expect(await read(successor)).toMatchObject({ max: 2, target: 1, keepsNodes: true, instances });
  show({ a: "off", b: "running" });
  expect((await read(successor)).instances).toMatchObject([{ id: "b", state: "running" }]);
  show({ a: "running", b: "off" });
  expect((await read(successor)).instances).toMatchObject([{ id: "a", state: "running" }]);
  expect(log()).toEqual(["start b", "stop a"]);
});

test("another machine takes the place of one that fails, which is tried last from then on", async () => {
  const { provider, reopen, write, log } = setUp();
  write("fail-a", "1");
  await provider.grow("rack", { from: 0, to: 1 });
  await provider.remove("rack", ["b"]);
  const successor = reopen();
  await successor.grow("rack", { from: 0, to: 3 });
  expect(log()).toEqual(["start a", "start b", "stop b", "start c", "start b", "start a"]);
  const message = "start of a exited with code 1: no route to BMC";
  expect(await read(successor)).toMatchObject({
    target: 3,
    failure: { code: "StartFailed", message },
    warnings: [message],
  });
  await successor.cancelUnfilled("rack");
  expect((await read(successor)).target).toBe(2);
});

test.for([
  ["1", "rejected"],
  ["75", "busy"],
])("exit code %s is %s, and leaves nothing behind", async ([code, kind]) => {
  const { provider, write } = setUp({ a: "off", b: "running" });
  for (const id of "ab") write(`fail-${id}`, code);
  await expect(provider.grow("rack", { from: 1, to: 2 })).rejects.toMatchObject(
    failure(kind, /no route to BMC/),
  );
  await expect(provider.remove("rack", ["b"])).rejects.toMatchObject(failure(kind, /stop of b/));
  expect(await read(provider)).toMatchObject({ target: 1, instances: [{ id: "b", state: "running" }] });
});

test("a machine that stays off is a failure in the end, and one that stays on runs again", async () => {
  const { provider } = setUp({ a: "off", b: "running" });
  await provider.grow("rack", { from: 1, to: 2 });
  await provider.remove("rack", ["b"]);
  vi.setSystemTime(Date.now() + 601_000);
  expect(await read(provider)).toMatchObject({
    instances: [{ id: "b", state: "running" }],
    failure: { code: "StartTimedOut" },
  });
});

test("values arrive as variables, unchanged, and Ebbtide's own variables do not", async () => {
  vi.stubEnv("EBBTIDE_TOKEN", "private");
  const id = "a b; $(touch spliced) 'é\"";
  const start = sh('printf %s "$EBBTIDE_GROUP|$EBBTIDE_MACHINE|$SITE|$EBBTIDE_TOKEN|$0" >log; echo >>log');
  const { provider, base, log } = setUp(
    { [id]: "off" },
    { start: [...start, "$SITE"], env: { SITE: "north" } },
  );
  await provider.grow("rack", { from: 0, to: 1 });
  expect([log(), existsSync(join(base, "spliced"))]).toEqual([[`rack|${id}|north||$SITE`], false]);
});

test("a timeout ends the program's children too, and the machine counts as starting", async () => {
  const start = sh("sleep 60 & echo $! >>log; echo waiting >&2; wait");
  const { provider, log } = setUp(undefined, { start, timeout: "1s" });
  await expect(provider.grow("rack", { from: 0, to: 1 })).rejects.toMatchObject(
    failure("unreachable", /within 1s: waiting/),
  );
  const stat = `/proc/${log()[0]}/stat`;
  await eventually(() => expect(existsSync(stat) ? readFileSync(stat, "utf8") : ") Z").toContain(") Z"));
  expect((await read(provider)).instances).toMatchObject([{ state: "starting" }]);
});

test("a program may leave a daemon behind", async () => {
  const { provider, log } = setUp(undefined, { start: sh("sleep 100 & echo $! >>log") });
  await provider.grow("rack", { from: 0, to: 1 });
  expect(process.kill(Number(log()[0]))).toBe(true);
});

test("reads a listing with a byte order mark, CRLF and nulls", async () => {
  const { provider, write } = setUp();
  const machines = [{ id: 101, state: "running", nodeName: null, providerId: "proxmox://pve/101" }];
  const template = { allocatable: { cpu: 4, memory: "1Gi" }, taints: [{ key: "a", effect: "NoSchedule" }] };
  const groups = [{ name: "rack", machines, template, watts: 90, zones: ["attic"] }];
  write("listing", `\uFEFF${JSON.stringify({ groups }, null, 1).replaceAll("\n", "\r\n")}\r\n`);
  expect(await read(provider)).toMatchObject({
    instances: [{ id: "101", providerId: "proxmox://pve/101" }],
    template: { resources: { cpu: 4, memory: 2 ** 30 }, taints: template.taints, remedy: undefined },
    watts: 90,
    zones: ["attic"],
  });
});

const listing = (...machines) => ["echo", JSON.stringify({ groups: [{ name: "rack", machines }] })];
test.for([
  [["true"], /printed nothing/],
  [["echo", "Welcome"], /did not print JSON/],
  [["echo", "[]"], /expected a mapping/],
  [["echo", "null"], /the whole/],
  [listing({ id: "a", state: "runing" }), /groups\[0\]\.machines\[0\]\.state: .*running/],
  [listing({ id: "a", state: "off", nodename: "a" }), /unknown key.*nodeName/],
  [listing({ id: "a", state: "off" }, { id: "a", state: "off" }), /a comes twice/],
  [["yes"], /more than 8 MiB/],
  [["./missing"], /could not be run.*ENOENT/],
  [sh("seq 100000 >&2; exit 3"), /^list exited with code 3: [\d\n]{1,2000}100000$/],
])("a bad list is refused: %j", async ([list, text]) => {
  await expect(setUp(undefined, { list }).provider.groups([])).rejects.toMatchObject(
    failure("rejected", text),
  );
});

test("a command line in one piece is refused", () => {
  const { error } = plugin.options.safeParse({ list: "./machines.sh list", start: ["a"], stop: [] });
  expect(error.issues.map(({ message }) => message)).toEqual([
    expect.stringContaining("as a list"),
    "name a program",
  ]);
});

test("reading writes nothing, and a broken state file is only a warning", async () => {
  const { provider, reopen, base, write } = setUp();
  await read(provider);
  expect(readdirSync(base)).not.toContain("state");
  await provider.grow("rack", { from: 0, to: 1 });
  write("state/machines.json", "{");
  const successor = reopen();
  expect((await read(successor)).warnings).toEqual([expect.stringContaining("could not be read")]);
  rmSync(join(base, "state"), { recursive: true });
  write("state", "");
  await successor.grow("rack", { from: 0, to: 1 });
  expect(await read(successor)).toMatchObject({
    target: 1,
    warnings: [expect.stringContaining("would forget")],
  });
});

test("diagnose names a program that cannot be run", async () => {
  const findings = await setUp(undefined, { stop: ["./listing"] }).provider.diagnose([]);
  expect(findings).toMatchObject([
    { level: "error", message: "stop: ./listing is missing or not executable" },
    { level: "ok" },
  ]);
});
