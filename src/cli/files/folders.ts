import { join } from "node:path";

/** Where one task's artifacts go, when they share a folder with those of others. A task's name is any text. */
export function folderOfTask(directory: string, task: string): string {
  const spell = (sign: string): string => `%${sign.charCodeAt(0).toString(16).toUpperCase()}`;
  return join(directory, task.replaceAll(/^\.|[%/\\:*?"<>|]/g, spell));
}
