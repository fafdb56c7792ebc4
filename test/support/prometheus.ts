import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { freePort, peerFolder, startPeer } from "./peer-process.ts";

async function serve(program, args, folder) {
  const address = `127.0.0.1:${await freePort()}`;
  const url = `http://${address}`;
  const isReady = async () => (await fetch(`${url}/-/ready`)).ok;
  const peer = await startPeer(program, [...args, `--web.listen-address=${address}`], { folder, isReady });
  return { url, address, ...peer };
}

/**
 * A real Prometheus. `scrape` is its `scrape_configs`, scraped each second. `history` is OpenMetrics text with times
 * in seconds, and each series' lines together; the closing `# EOF` may be left out. Gives `{url, address, stop}`.
 */
export async function startPrometheus({ scrape = [], history } = {}) {
  const folder = peerFolder();
  const config = { global: { scrape_interval: "1s" }, scrape_configs: scrape };
  writeFileSync(join(folder, "config.yml"), JSON.stringify(config));
  if (history) {
    writeFileSync(join(folder, "history"), `${history.replace(/# EOF\s*$/, "").trim()}\n# EOF\n`);
    const args = "tsdb create-blocks-from --max-block-duration=1000h openmetrics history data";
    await promisify(execFile)("promtool", args.split(" "), { cwd: folder });
  }
  const args = ["--config.file=config.yml", "--storage.tsdb.path=data", "--storage.tsdb.retention.time=10y"];
  return await serve("prometheus", args, folder);
}

/** A real Pushgateway. Its `scrapeConfig` goes in `startPrometheus({scrape})`. */
export async function startPushgateway() {
  const gateway = await serve("prometheus-pushgateway", ["--persistence.file="], peerFolder());
  const scrapeConfig = {
    job_name: "push",
    honor_labels: true,
    static_configs: [{ targets: [gateway.address] }],
  };
  return { ...gateway, scrapeConfig };
}
