import assert from "node:assert/strict";
import type { Service } from "../../../contracts/attempt.ts";
import type { Checks } from "../case.ts";
import { exitCodeOf, finish, read, type Trial } from "./trial.ts";

export const serviceChecks: Checks<Trial> = {
  "reaches services by name once they are ready, and keeps their logs apart": async (trial) => {
    const image = trial.image ?? "";
    const serve =
      'echo warming up; sleep 1; echo "$PAGE" >/tmp/index.html; httpd -p 8080 -h /tmp; touch /tmp/ready';
    const services: Service[] = [
      {
        name: "web",
        image,
        env: { PAGE: { type: "secret", value: "served $(HOME)", asFile: false } },
        command: ["sh", "-c"],
        args: [`${serve}; sleep 600`],
        ready: ["test", "-e", "/tmp/ready"],
      },
      {
        name: "mirror",
        image,
        command: ["sh", "-c", "wget -qO /tmp/index.html http://web:8080/; exec httpd -f -p 8081 -h /tmp"],
        port: 8081,
      },
    ];
    const handle = await trial.start(['wget -qO- http://mirror:8081/; echo "${PAGE-unset}"'], { services });
    const [ran, log] = await Promise.all([finish(handle), read(handle.logs({ service: "web" }))]);
    assert.deepEqual([ran.text, exitCodeOf(ran)], ["served $(HOME)\nunset\n", 0]);
    assert.deepEqual([log.text, log.marks], ["warming up\n", []]);
  },

  "does not start when a service keeps ending, and has its last words": async (trial) => {
    const command = ["sh", "-c", "echo no password; exit 7"];
    const services = [{ name: "db", image: trial.image ?? "", command, ready: ["false"] }];
    const handle = await trial.start(["echo ran"], { services });
    const ran = await finish(handle);
    assert.deepEqual([ran.outcome.type, ran.text], ["startFailed", ""]);
    assert.match(ran.message ?? "", /\bdb\b/);
    assert.match((await read(handle.logs({ service: "db" }))).text, /no password/);
  },
};
