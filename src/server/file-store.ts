import { rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { DiskStore } from "../jobs/files/disk-store.ts";
import type { FileService } from "../jobs/files/service.ts";
import type { FileStore } from "../jobs/files/store.ts";
import type { DataDirectory } from "./data-directory.ts";
import { bucketSchema } from "./file-settings.ts";
import type { PluginHost } from "./plugin-host.ts";

/** Each installation has a folder of its own, so its retention never removes another's files. */
export async function openFiles(host: PluginHost, data: DataDirectory): Promise<FileService> {
  const { files, baseDirectory } = host.configuration;
  const directory =
    files.directory === undefined ? data.file("files") : resolve(baseDirectory, files.directory);
  const store = files.s3 ? await openBucket(host) : new DiskStore(join(directory, host.installation));
  const scratch = data.file("fetching");
  await rm(scratch, { recursive: true, force: true, maxRetries: 3 });
  return { store, scratch, caches: store, maxBytes: files.maxSize, timeoutMs: files.timeout, isOwn: false };
}

export async function openBucket(host: PluginHost): Promise<FileStore> {
  const { s3, maxSize } = host.configuration.files;
  const { prefix, ...bucket } = await host.resolve(["files", "s3"], s3, bucketSchema);
  const { S3Store } = await import("../jobs/files/s3-store.ts");
  const folders = [...prefix.split("/").filter(Boolean), host.installation];
  return new S3Store({ ...bucket, prefix: `${folders.join("/")}/`, largestBytes: maxSize });
}
