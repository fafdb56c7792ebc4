import type * as z from "zod";
import { accessFields } from "../../../clients/http/access.ts";
import { mapping } from "../../../formats/fields.ts";
import type { Notice } from "../notice.ts";
import { checkHook, postToHook } from "./http.ts";
import type { DestinationType, Letter } from "./sender.ts";
import { factsOf, headlineOf } from "./wording.ts";

const LONGEST_SECTION = 3000;
const SIGNS: Partial<Record<Notice["event"], string>> = { failure: "❌", deadline: "⏰" };

const options = mapping({ url: accessFields.url, caFile: accessFields.caFile });

export const slack: DestinationType<z.output<typeof options>> = {
  options,
  open: (access, baseDirectory) => ({
    check: () => checkHook(access, baseDirectory),
    send: (letter, signal) => postToHook({ access, baseDirectory, secrets: [] }, messageOf(letter), signal),
  }),
};

/** Users' words go only where Slack reads no markup, so they can mention nobody and disguise no link. */
function messageOf({ notice, runUrl }: Letter): object {
  const headline = `${SIGNS[notice.event] ?? "✅"} ${headlineOf(notice)}`;
  const facts = factsOf(notice).map(([label, value]) => `${label}: ${value}`);
  const link = runUrl && { type: "mrkdwn", text: `<${escape(runUrl)}|Open the log>`, verbatim: true };
  return {
    text: escape(headline),
    mrkdwn: false,
    unfurl_links: false,
    unfurl_media: false,
    blocks: [
      { type: "section", text: plain(headline) },
      { type: "section", text: plain(facts.join("\n")) },
      ...(link ? [{ type: "context", elements: [link] }] : []),
    ],
  };
}

function plain(text: string): object {
  const fitting = escape(text)
    .slice(0, LONGEST_SECTION)
    .replace(/(&\w*|[\ud800-\udbff])$/, "");
  return { type: "plain_text", text: fitting, emoji: false };
}

function escape(text: string): string {
  return text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
}
