// The commands that move files through an attempt's own `tar`: GNU's, BusyBox's or BSD's.
import { posix } from "node:path";
import { EnvironmentError } from "../../contracts/environment-error.ts";

const NOT_FOUND = 127;
// A job may have replaced PATH, and these variables would change what tar does.
const PREPARE = `PATH="$PATH:/usr/bin:/bin"; unset TAR_OPTIONS TAPE CDPATH; export COPYFILE_DISABLE=1
command -v tar >/dev/null || exit ${NOT_FOUND}`;

const UNPACK = `${PREPARE}
{ [ -d "$1" ] || mkdir -p "$1"; } && cd "$1" && exec tar -xopf -`;

// With IFS empty, an unquoted word is matched against files but never split.
const PACK = `${PREPARE}
cd "$1" 2>/dev/null || exit 0
shift; IFS=; patterns=$#
for pattern; do
  for first in ./$pattern; do break; done
  if [ -e "$first" ] || [ -h "$first" ]; then set -- "$@" ./$pattern; fi
done
shift "$patterns"
[ $# = 0 ] || exec tar -cf - "$@"`;

/** Reads the archive from its standard input. */
export function unpackCommand(workspace: string, directory = "."): string[] {
  return ["/bin/sh", "-c", UNPACK, "ebbtide", posix.resolve(workspace, directory)];
}

/** Writes the archive to its standard output. */
export function packCommand(workspace: string, paths: string[], directory = "."): string[] {
  return ["/bin/sh", "-c", PACK, "ebbtide", posix.resolve(workspace, directory), ...paths];
}

/** Throws unless either command did its work. */
export function checkTransfer(
  { exitCode, stderr }: { exitCode: number; stderr: string },
  place: string,
): void {
  if (exitCode === 0) return;
  // Its container may be going, which the attempt's own result will tell better.
  if (exitCode > 128) throw new EnvironmentError("unreachable", `tar was killed by signal ${exitCode - 128}`);
  const said = stderr.trim().split("\n").slice(0, 3).join("; ");
  const message =
    exitCode === NOT_FOUND && said === ""
      ? `${place} has no tar, which checkout, artifacts and cache need`
      : said || `tar exited with code ${exitCode}`;
  throw new EnvironmentError("rejected", message);
}
