import { once } from "node:events";
import { connect, createServer } from "node:net";
import { readKubeconfig } from "./cluster.ts";

/** Stands between Ebbtide and the API server, to cut and stall connections. */
export async function tcpProxy({ onTestFinished }) {
  const { config, cluster } = readKubeconfig();
  const target = new URL(cluster.server);
  const links = new Set();
  let refusing = false;
  const server = createServer((near) => {
    if (refusing) return void near.resetAndDestroy();
    const far = connect(Number(target.port), target.hostname);
    const link = { near, far, stalled: false };
    links.add(link);
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      from.setNoDelay().on("error", () => {});
      from.on("data", (data) => link.stalled || to.write(data));
      from.on("close", () => link.stalled || (links.delete(link), to.end()));
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const cut = () => {
    for (const { near, far } of links) for (const socket of [near, far]) socket.destroy();
    links.clear();
  };
  onTestFinished(() => {
    server.close();
    cut();
  });
  cluster.server = `https://127.0.0.1:${server.address().port}`;
  return {
    /** Options for a job that is to go through it. */
    through: { files: { kubeconfig: config }, environment: { kubeconfig: "kubeconfig" } },
    cut,
    /** The open connections go silent for good, with no sign to either end. */
    stall: () => {
      for (const link of links) link.stalled = true;
    },
    down: () => {
      refusing = true;
      cut();
    },
    up: () => {
      refusing = false;
    },
  };
}
