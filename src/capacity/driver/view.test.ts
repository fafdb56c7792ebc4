import { PassThrough } from "node:stream";
import { expect, onTestFinished, test, vi } from "vitest";
import { node } from "../../../test/support/capacity.ts";
import { View } from "./view.ts";

const nodeAt = (version, stage) =>
  node("n1", { metadata: { resourceVersion: String(version), labels: { stage } } });

/** A view of an API server whose versions can go back, as they do when it is restored from a backup. */
async function viewOf(first) {
  let items = [first];
  let watch;
  const client = {
    request: async (_, path) => ({
      items: path.endsWith("/nodes") ? items : [],
      metadata: { resourceVersion: items[0].metadata.resourceVersion },
    }),
    open: async (_, path, { signal }) => {
      const stream = new PassThrough({ signal });
      if (path.endsWith("/nodes")) watch = stream;
      return stream;
    },
  };
  const view = new View(client, { onPod() {}, onNode() {}, onSync() {} });
  const stop = new AbortController();
  const running = view.run(stop.signal);
  onTestFinished(() => {
    stop.abort();
    return running;
  });
  const shows = (stage) =>
    vi.waitFor(
      () => expect([view.trouble, view.snapshot.nodes.get("n1")?.labels.stage]).toEqual([undefined, stage]),
      10_000,
    );
  await shows(first.metadata.labels.stage);
  return {
    view,
    shows,
    send: (object) => watch.write(`${JSON.stringify({ type: "MODIFIED", object })}\n`),
    restore: (object) => {
      items = [object];
      watch.destroy(new Error("the connection was cut"));
      return shows(object.metadata.labels.stage);
    },
  };
}

test("a write from before a restore hides no later change", async () => {
  const { view, shows, send, restore } = await viewOf(nodeAt(100, "listed"));
  view.adopt("nodes", nodeAt(101, "written"));
  expect(view.snapshot.nodes.get("n1").labels.stage).toBe("written");
  await restore(nodeAt(10, "restored"));
  send(nodeAt(11, "changed"));
  await shows("changed");
});

test("a write after a restore shows at once", async () => {
  const { view, shows, send, restore } = await viewOf(nodeAt(100, "listed"));
  send(nodeAt(101, "changed"));
  await shows("changed");
  await restore(nodeAt(10, "restored"));
  view.adopt("nodes", nodeAt(11, "written"));
  expect(view.snapshot.nodes.get("n1").labels.stage).toBe("written");
});
