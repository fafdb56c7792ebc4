import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, symlinkSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { folder } from "../../../test/support/cli.ts";
import { newStore } from "../../../test/support/store.ts";
import { writeTar } from "../../formats/tar.ts";
import { YamlDocument } from "../../formats/yaml-document.ts";
import { readJob } from "../file/job.ts";
import { DiskStore } from "./disk-store.ts";
import { storeEntries } from "./intake.ts";
import { applyFileRetention } from "./retention.ts";
import { Selection } from "./selection.ts";
import { unpack } from "./unpack.ts";

const entry = (name, type = "file", target) => ({
  name,
  type,
  target,
  mode: 0o755,
  mtime: new Date(0),
  ...(type === "file" ? { size: 3, content: [Buffer.from("new")] } : { size: 0 }),
});

describe("an archive", () => {
  test("changes nothing outside its folder, whatever it holds", async () => {
    const path = fc.constantFrom(
      "a",
      "b",
      "a/b",
      "a/victim",
      "old/victim",
      "..",
      "../victim",
      "a/../../victim",
      "ROOT/victim",
      "ROOT",
    );
    const any = fc.tuple(path, fc.constantFrom("file", "directory", "symlink", "link"), path);
    const check = async (specs) => {
      const root = folder({ victim: "old", "in/.keep": "" });
      symlinkSync(root, join(root, "in/old"));
      const entries = specs.map(([name, type, target]) =>
        entry(name.replace("ROOT", root), type, target.replace("ROOT", root)),
      );
      await unpack(writeTar(entries), join(root, "in")).catch(() => {});
      expect([readdirSync(root), readFileSync(join(root, "victim"), "utf8")]).toEqual([
        ["in", "victim"],
        "old",
      ]);
    };
    const examples = [
      [
        [
          ["a", "symlink", ".."],
          ["a/victim", "file", "a"],
        ],
      ],
      [
        [
          ["a", "symlink", "../victim"],
          ["a", "file", "a"],
        ],
      ],
      [
        [
          ["a", "link", "old/victim"],
          ["a", "file", "a"],
        ],
      ],
    ];
    await fc.assert(fc.asyncProperty(fc.array(any, { maxLength: 4 }), check), { examples, numRuns: 40 });
  });

  test.for([
    [[entry("../up")], /leads out of its folder/],
    [[entry("/etc/up")], /leads out of its folder/],
    [[entry("a", "link", "../up")], /leads out of its folder/],
    [[entry("a", "symlink", "/etc"), entry("a/b")], /behind the symbolic link a/],
    [[entry("a"), entry("b"), entry("c")], /c takes it past the limit/],
  ])("is not stored, in whole or in part: %#", async ([entries, message]) => {
    const store = new DiskStore(folder());
    await expect(
      storeEntries([entry("first")].concat(entries), { store, key: "a/b.tar", maxBytes: 10 }),
    ).rejects.toThrow(message);
    expect(readdirSync(store.place, { recursive: true })).toEqual(["unfinished"]);
  });
});

test.for([
  [["dist/"], "dist/a.js dist/a.map dist/.hidden"],
  [["**/*.js"], "a.js dist/a.js"],
  [["./dist", "!**/*.map"], "dist/a.js dist/.hidden"],
  [["{a,b}.js", "[id]"], "a.js [id]/page"],
  [[".", "!dist"], "a.js distant [id]/page"],
])("the paths %j select %s", ([paths, wanted]) => {
  const names = "a.js dist/a.js dist/a.map dist/.hidden distant [id]/page".split(" ");
  expect(names.filter((name) => new Selection(paths).includes(name)).join(" ")).toBe(wanted);
});

test.for([
  [{ artifacts: "../up" }, /within the working directory/],
  [{ cache: { key: "k", paths: "~/.npm" } }, /within the working directory/],
  [{ cache: { paths: "a" } }, /say when the cache is out of date/],
  [{ checkout: { repo: "ext::command" } }, /write a URL/],
  [{ checkout: { repo: "https://user:password@host/a" } }, /would be stored and shown/],
  [{ checkout: { repo: "https://host/a", ref: "--option" } }, /not a branch/],
  [{ checkout: { repo: "https://host/${{ params.free }}" } }, /free text cannot pick the repository/],
  [{ services: { db: { image: "${{ params.free }}" } } }, /only the image's tag/],
  [{ services: { My_DB: { image: "a" } } }, /its host name/],
  [{ services: { db: { image: "a", port: 1, ready: "true" } } }, /not both/],
  [{ services: { db: { image: "a", prot: 1 } } }, /unknown key.*port/],
  [{ artifacts: "a", steps: undefined, command: ["a"] }, /takes a shell/],
  [{ artifactsFrom: "first" }, /does not wait for first/],
  [{ needs: "first", artifactsFrom: "first" }, /first has no `artifacts`/],
])("a task with %j is refused", async ([settings, message]) => {
  const work = { steps: [{ run: "true" }] };
  const job = {
    params: { free: { type: "string" } },
    tasks: { first: work, second: { ...work, ...settings } },
  };
  await expect(readJob(new YamlDocument(JSON.stringify(job), "job.yaml"))).rejects.toThrow(message);
});

test.for([0, 1, 2 ** 20, 40 * 2 ** 20 + 1])("the disk keeps a file of %i bytes as it came", async (size) => {
  const [store, bytes] = [new DiskStore(folder()), randomBytes(size)];
  async function* inPieces() {
    for (let at = 0; at < size; at += 30_000) yield bytes.subarray(at, at + 30_000);
  }
  await store.write("runs/file", inPieces());
  expect((await buffer(await store.read("runs/file"))).equals(bytes)).toBe(true);
});

test("retention takes the oldest and the unused, and spares what an open run needs", async () => {
  const [{ sql }, store, hour] = [await newStore(), new DiskStore(folder()), 3_600_000];
  const state = JSON.stringify({ tasks: [{ kept: { attempt: "earlier-1-1" } }] });
  const row = { id: "open", job: "j", version: 1, status: "waiting", phase: "active", state };
  const rest = {
    environments: "",
    cause: "",
    priority: 0,
    claim: "",
    created_at: 0,
    log_removed: 0,
    revision: 0,
  };
  await sql
    .insertInto("runs")
    .values({ ...row, ...rest })
    .execute();
  const hoursOld = {
    "artifacts/open/a.tar": [99, true],
    "artifacts/earlier/a.tar": [99, true],
    "artifacts/expired/a.tar": [11, false],
    "artifacts/surplus/a.tar": [2, false],
    "artifacts/new/a.tar": [1, true],
    "checkouts/open/a.tar": [99, true],
    "checkouts/new/a.tar": [0, false],
    "caches/j/unused.tar": [6, false],
    "caches/j/busy.tar": [99, true],
    "caches/j/busy.tar.used": [1, true],
    "unfinished/abandoned": [2, false],
    "unfinished/under-way": [0, true],
  };
  for (const [key, [hours]] of Object.entries(hoursOld)) {
    await store.write(key, [Buffer.alloc(10)]);
    utimesSync(join(store.place, key), 0, new Date(Date.now() - hours * hour));
  }
  const rules = {
    runs: Infinity,
    artifacts: 10 * hour,
    artifactsTotal: 30,
    caches: 5 * hour,
    cachesTotal: 99,
  };
  await applyFileRetention(sql, { store, timeoutMs: 1000 }, rules);
  const keys = Object.keys(hoursOld);
  expect(keys.filter((key) => existsSync(join(store.place, key)))).toEqual(
    keys.filter((key) => hoursOld[key][1]),
  );
});
