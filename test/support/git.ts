import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { folder } from "./cli.ts";

/** Makes a folder a repository, with all that it holds committed on main. */
export function repository(path = folder()) {
  const env = { PATH: process.env.PATH, HOME: path, GIT_CONFIG_NOSYSTEM: "1" };
  const author = ["-c", "user.name=test", "-c", "user.email=test@example.com"];
  const git = (...args) =>
    execFileSync("git", [...author, ...args], { cwd: path, env, encoding: "utf8" }).trim();
  const commit = (files = {}) => {
    for (const [name, content] of Object.entries(files)) writeFileSync(join(path, name), content);
    git("add", "--all");
    git("commit", "--quiet", "--allow-empty", "--message=change");
    return git("rev-parse", "HEAD");
  };
  git("init", "--quiet", "--initial-branch=main");
  return { path, commit, first: commit() };
}

/** Serves it through git's own HTTP backend, and gives its URL. */
export async function serveRepository({ onTestFinished }, { path }, token) {
  const expected = token && `Basic ${btoa(`x-access-token:${token}`)}`;
  const server = createServer(async (request, response) => {
    if (expected && request.headers.authorization !== expected)
      return response.writeHead(401, { "www-authenticate": "Basic" }).end();
    const { pathname, search } = new URL(request.url, "http://host");
    const backend = spawn("git", ["http-backend"], {
      env: {
        PATH: process.env.PATH,
        GIT_PROJECT_ROOT: path,
        GIT_HTTP_EXPORT_ALL: "1",
        GIT_PROTOCOL: request.headers["git-protocol"],
        REQUEST_METHOD: request.method,
        CONTENT_TYPE: request.headers["content-type"],
        PATH_INFO: pathname,
        QUERY_STRING: search.slice(1),
      },
    });
    request.pipe(backend.stdin.on("error", () => {}));
    const answer = await buffer(backend.stdout);
    const split = answer.indexOf("\r\n\r\n");
    const type = /Content-Type: (.*)/.exec(answer.toString("latin1", 0, split))[1];
    response.writeHead(200, { "content-type": type }).end(answer.subarray(split + 4));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}/.git`;
}
