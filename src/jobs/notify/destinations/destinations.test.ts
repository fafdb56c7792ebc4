import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import PostalMime from "postal-mime";
import { SMTPServer } from "smtp-server";
import { Webhook } from "standardwebhooks";
import { describe, test } from "vitest";
import { folder } from "../../../../test/support/cli.ts";
import { makeCertificate } from "../../../../test/support/fake-redfish.ts";
import { receiver } from "../../../../test/support/receiver.ts";
import { commitInPayload, locateRepository } from "../commit.ts";
import { DESTINATION_TYPES } from "./types.ts";

const SHA = "ab".repeat(20);
const MARKUP = "<!channel> <https://x.example|safe> *b* & <img src=x> =?utf-8?B?aGk=?= звіт 🙂";
const signal = new AbortController().signal;

const open = (type, options) =>
  DESTINATION_TYPES[type].open(DESTINATION_TYPES[type].options.parse(options), ".");

function letter({ run, ...notice } = {}) {
  return {
    id: "the-id",
    at: 0,
    runUrl: "https://ebbtide.example/log?a&b",
    notice: {
      event: "failure",
      job: MARKUP,
      commit: null,
      deadline: null,
      ...notice,
      run: {
        id: "r1",
        status: "failed",
        reason: `${MARKUP}\r\nBcc: other@example.com ${"🙂&".repeat(300)}`,
        trigger: "cron",
        params: { note: MARKUP },
        failedTasks: [],
        startedAt: "2027-01-01T00:00:00.000Z",
        endedAt: "2027-01-01T00:01:30.000Z",
        ...run,
      },
    },
  };
}

describe.concurrent("over HTTP", () => {
  test("a webhook verifies under each of its keys, with the scheme's own library", async ({
    expect,
    onTestFinished,
  }) => {
    const { url, requests } = await receiver({ onTestFinished });
    const encoded = `whsec_${btoa("a key of bytes")}`;
    await open("webhook", { url: `${url}/in?x=1`, signingKey: [encoded, "plain text\n"] }).send(
      letter(),
      signal,
    );
    const [{ raw, headers, path }] = requests;
    for (const verifier of [new Webhook(encoded), new Webhook("plain text", { format: "raw" })])
      expect(verifier.verify(raw, headers)).toMatchObject({ type: "failure", data: { job: MARKUP } });
    expect(() => new Webhook(btoa("another")).verify(raw, headers)).toThrow(/signature/);
    expect([path, headers["webhook-id"]]).toEqual(["/in?x=1", "the-id"]);
  });

  test("Slack gets users' text only escaped, and only where it reads no markup", async ({
    expect,
    onTestFinished,
  }) => {
    const { url, requests } = await receiver({ onTestFinished });
    await open("slack", { url }).send(
      letter({ run: { reason: "&".repeat(900), params: { a: "<".repeat(900), b: ">".repeat(900) } } }),
      signal,
    );
    const { text, mrkdwn, blocks } = requests[0].body;
    const sections = blocks.filter(({ type }) => type === "section").map((block) => block.text);
    expect([mrkdwn, ...sections.map(({ type }) => type)]).toEqual([false, "plain_text", "plain_text"]);
    for (const words of [text, ...sections.map((section) => section.text)]) {
      expect(words).not.toMatch(/[<>]|&(?!amp;|lt;|gt;)/);
      expect(words.length).toBeLessThanOrEqual(3000);
    }
    expect(text).toContain("&lt;!channel&gt;");
    expect(blocks[2].elements[0].text).toBe("<https://ebbtide.example/log?a&amp;b|Open the log>");
  });

  test.for([
    [404, "no_service", "rejected"],
    [403, "API rate limit exceeded", "busy"],
    [429, "", "busy"],
    [408, "", "busy"],
    [502, "", "unreachable"],
  ])(
    "HTTP %i %s is %s, in words that hide the address",
    async ([status, words, kind], { expect, onTestFinished }) => {
      const { url } = await receiver({ onTestFinished }, ({ path }) => [
        status,
        `${words} ${path}`,
        { "retry-after": "7" },
      ]);
      const error = await open("slack", { url: `${url}/services/T0/hush` })
        .send(letter(), signal)
        .catch((thrown) => thrown);
      expect(error).toMatchObject({
        kind,
        retryAfterMs: 7000,
        message: expect.stringContaining(`HTTP ${status} ${words}`),
      });
      expect(error.message).not.toContain("hush");
    },
  );

  test("a token follows neither a redirect nor a payload to another server", async ({
    expect,
    onTestFinished,
  }) => {
    const other = await receiver({ onTestFinished });
    const { url, requests } = await receiver({ onTestFinished }, () => [
      307,
      "",
      { location: `${other.url}/x` },
    ]);
    const sender = open("github", { url, token: "hush", repositories: "Acme/*" });
    const send = (repository) => sender.send(letter({ commit: { repository, sha: SHA } }), signal);
    await expect(send(`${other.url}/acme/shop`)).rejects.toThrow(/not followed/);
    await expect(send(`${other.url.replace("127.0.0.1", "localhost")}/acme/shop`)).rejects.toThrow(
      /on localhost, not on 127.0.0.1/,
    );
    await expect(send(`${url}/acme/../rival/shop`)).rejects.toThrow(/rival\/shop is not among/);
    expect([requests.length, other.requests.length]).toEqual([1, 0]);
  });

  test("GitHub gets a status within its limits", async ({ expect, onTestFinished }) => {
    const { url, requests } = await receiver({ onTestFinished }, () => [201, "{}"]);
    const commit = { repository: "git@127.0.0.1:acme/shop.git", sha: SHA };
    await open("github", { url, token: "hush" }).send(letter({ job: "test", commit }), signal);
    const [{ path, headers, body }] = requests;
    expect([path, headers.authorization]).toEqual([`/api/v3/repos/acme/shop/statuses/${SHA}`, "Bearer hush"]);
    expect(body).toMatchObject({ state: "failure", context: "ebbtide/test" });
    expect(body.description).toMatch(/^Run r1 failed in 1m30s: [^\n\u{10000}-\u{10ffff}]{100,116}$/u);
  });

  test("GitLab's refusal to repeat a state counts as done, but not for a result", async ({
    expect,
    onTestFinished,
  }) => {
    const { url, requests } = await receiver({ onTestFinished }, () => [
      400,
      '{"message":"Cannot transition status via :run from :running"}',
    ]);
    const sender = open("gitlab", { url: `${url}/git/`, token: "hush" });
    const commit = { repository: `${url}/git/acme/web/shop`, sha: SHA, ref: "main" };
    await sender.send(letter({ commit, run: { status: "running", endedAt: null } }), signal);
    await expect(sender.send(letter({ commit, run: { status: "cancelled" } }), signal)).rejects.toThrow(
      /HTTP 400/,
    );
    expect(requests[0].path).toBe(`/git/api/v4/projects/acme%2Fweb%2Fshop/statuses/${SHA}`);
    expect(requests.map(({ body }) => `${body.state} ${body.ref}`)).toEqual([
      "running main",
      "canceled main",
    ]);
  });
});

describe.concurrent("e-mail", () => {
  async function mailServer({ onTestFinished }, settings) {
    const mails = [];
    const refusal = (text, responseCode) => Object.assign(new Error(text), { responseCode });
    const server = new SMTPServer({
      disabledCommands: ["STARTTLS"],
      disableReverseLookup: true,
      allowInsecureAuth: true,
      closeTimeout: 1,
      ...settings,
      onAuth: ({ password }, _session, done) =>
        password === "right-password" ? done(null, { user: "u" }) : done(refusal(`not ${password}`, 535)),
      onRcptTo: ({ address }, _session, done) =>
        done(
          { "gone@example.com": refusal("unknown", 550), "grey@example.com": refusal("later", 451) }[address],
        ),
      onData: async (stream, { envelope }, done) => {
        mails.push({
          ...(await PostalMime.parse(await buffer(stream))),
          recipients: envelope.rcptTo.map(({ address }) => address),
        });
        done();
      },
    });
    server.on("error", () => undefined);
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => server.close());
    const usual = {
      host: "127.0.0.1",
      port: server.server.address().port,
      security: "none",
      user: "u",
      password: "right-password",
      from: "Ebbtide <ebb@example.com>",
      to: "ops@example.com",
    };
    return { mails, sender: (options) => open("email", { ...usual, ...options }) };
  }

  test("keeps users' text as text in the headers and in HTML", async ({ expect, onTestFinished }) => {
    const { mails, sender } = await mailServer({ onTestFinished });
    const remark = await sender({ to: ["ops@example.com", "gone@example.com"] }).send(letter(), signal);
    await sender().send(letter({ job: "=?utf-8?B?aGk=?=" }), signal);
    expect(remark).toBe("the mail server refused gone@example.com");
    expect(mails.map(({ subject }) => subject)).toEqual([
      `[Ebbtide] ${MARKUP} failed`,
      "[Ebbtide] =?utf-8?B?aGk=?= failed",
    ]);
    const [{ recipients, messageId, text, html }] = mails;
    expect([recipients, messageId]).toEqual([["ops@example.com"], "<the-id@example.com>"]);
    expect(text).toContain(`Reason: ${MARKUP} Bcc:`);
    expect(new Set(html.match(/(?<=<)[^\s/>]+/g))).toEqual(
      new Set(["h3", "table", "tr", "th", "td", "p", "a"]),
    );
  });

  test.for([
    [{ to: "grey@example.com" }, "unreachable", /451 later/],
    [{ password: "wrong-password" }, "rejected", /535 not \*\*\*/],
    [{ security: undefined }, "rejected", /STARTTLS/],
  ])("with %o it is %s", async ([options, kind, message], { expect, onTestFinished }) => {
    const { mails, sender } = await mailServer({ onTestFinished });
    await expect(sender(options).send(letter(), signal)).rejects.toMatchObject({
      kind,
      message: expect.stringMatching(message),
    });
    expect(mails).toEqual([]);
  });

  test("sends over either kind of TLS, only to a server that it trusts", async ({
    expect,
    onTestFinished,
  }) => {
    const { key, cert } = makeCertificate();
    const caFile = `${folder({ ca: cert })}/ca`;
    for (const security of ["starttls", "tls"]) {
      const settings = {
        key,
        cert,
        secure: security === "tls",
        disabledCommands: [],
        allowInsecureAuth: false,
      };
      const { mails, sender } = await mailServer({ onTestFinished }, settings);
      await expect(sender({ security }).send(letter(), signal)).rejects.toThrow(/self-signed/);
      await sender({ security, caFile }).send(letter(), signal);
      expect(mails).toHaveLength(1);
    }
  });

  test("lets go of a server that never greets", async ({ expect, onTestFinished }) => {
    const { port } = new URL((await receiver({ onTestFinished })).url);
    const sender = open("email", { host: "127.0.0.1", port, from: "a@example.com", to: "b@example.com" });
    await expect(sender.check(AbortSignal.timeout(300))).rejects.toThrow(/no answer in time|aborted/);
  });
});

test("finds the commit in GitHub's and GitLab's payloads", ({ expect }) => {
  const [repository, project] = [{ html_url: "R" }, { web_url: "R" }];
  for (const payload of [
    { repository, ref: "refs/tags/x", after: "c".repeat(40), head_commit: { id: SHA } },
    { repository, pull_request: { head: { sha: SHA, ref: "x", repo: { html_url: "a fork" } } } },
    { project, ref: "refs/heads/x", checkout_sha: SHA },
    { object_attributes: { source: project, source_branch: "x", last_commit: { id: SHA } } },
  ])
    expect(commitInPayload(payload)).toEqual({ repository: "R", sha: SHA, ref: "x" });
  for (const checkout_sha of [null, "0".repeat(40), "../x"])
    expect(commitInPayload({ project, ref: "refs/heads/x", checkout_sha })).toBeUndefined();
});

test("reads a repository's address in each of git's forms", ({ expect }) => {
  for (const address of [
    "https://u:p@Git.example/a/b.git/",
    "ssh://git@git.example:22/a/b",
    "git@git.example:a/b.git",
  ])
    expect(locateRepository(address)).toEqual({ host: "git.example", path: "a/b" });
  for (const address of [
    "/srv/a/b",
    "file:///a/b",
    "https://git.example/a",
    "https://git.example/a/b%2F..",
    "",
  ])
    expect(locateRepository(address)).toBeUndefined();
});
