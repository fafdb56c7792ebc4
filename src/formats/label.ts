// Any text in the few characters that Kubernetes allows.
import { createHash } from "node:crypto";

/** The text itself where a label can hold it; else something like it that no other text gets. */
export function labelValue(text: string): string {
  if (/^[A-Za-z\d]([\w.-]{0,61}[A-Za-z\d])?$/.test(text)) return text;
  return [slug(text, 50), digest(text, 12)].filter(Boolean).join("-");
}

export function slug(text: string, length: number): string {
  const plain = text.normalize("NFKD").replaceAll(/\p{M}/gu, "").toLowerCase();
  return plain
    .replaceAll(/[^a-z\d]+/g, "-")
    .slice(0, length)
    .replaceAll(/^-|-$/g, "");
}

export function digest(text: string, length: number): string {
  return createHash("sha256").update(text).digest("hex").slice(0, length);
}
