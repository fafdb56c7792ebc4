import type { DirectoryEntry } from "../directory.ts";
import { email } from "./email.ts";
import { github, gitlab } from "./forge.ts";
import type { DestinationType } from "./sender.ts";
import { slack } from "./slack.ts";
import { webhook } from "./webhook.ts";

export const DESTINATION_TYPES: Record<DirectoryEntry["type"], DestinationType> = {
  webhook,
  slack,
  email,
  github,
  gitlab,
};
