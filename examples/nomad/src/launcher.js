// Writes the Bash script that becomes step N when it is run with the argument N.
/** @import { AttemptSpec, Env, Step } from "ebbtide/plugin" */
import { Failure } from "./failure.js";

const READ_ONLY = ["BASHOPTS", "BASH_VERSINFO", "EUID", "PPID", "SHELLOPTS", "UID"];

/**
 * The script holds only the secrets' file names. Their values are returned apart, by those names.
 * @param {AttemptSpec} spec
 * @returns {{ script: string, secrets: Map<string, string> }}
 */
export function launcherOf({ work, env, workingDirectory }) {
  /** @type {Map<string, string>} */
  const secrets = new Map();
  const branches =
    "command" in work
      ? [[`exec -- ${work.command.map(quote).join(" ")}`]]
      : work.steps.map((step) => [
          ...enter(step.workingDirectory),
          ...exportAll(step.env ?? {}, secrets),
          `printf %s ${quote(step.script)} >"$_ebb_script"`,
          `exec -- ${commandOf(step)}`,
        ]);
  const script = [
    "set -e",
    // Copied first, since the job's own variables may replace the originals.
    "_ebb_bash=$BASH _ebb_secrets=$NOMAD_SECRETS_DIR _ebb_script=$NOMAD_TASK_DIR/step-$1",
    ...enter(workingDirectory),
    ...exportAll(env, secrets),
    "case $1 in",
    ...branches.flatMap((lines, index) => [`${index})`, ...lines, ";;"]),
    "esac\n",
  ].join("\n");
  return { script, secrets };
}

/** @param {string} text */
function quote(text) {
  return `'${withoutNul(text).replaceAll("'", String.raw`'\''`)}'`;
}

/** @param {string} text */
function withoutNul(text) {
  if (text.includes("\0")) throw new Failure("rejected", "a script or a variable cannot hold a NUL byte");
  return text;
}

/** @param {string | undefined} path */
function enter(path) {
  return path === undefined ? [] : [`cd ${quote(path.startsWith("/") ? path : `./${path}`)}`];
}

/**
 * @param {Env} env
 * @param {Map<string, string>} secrets
 */
function exportAll(env, secrets) {
  return Object.entries(env).map(([name, entry]) => {
    if (!/^[A-Za-z_]\w*$/.test(name) || READ_ONLY.includes(name))
      throw new Failure("rejected", `Bash cannot set the variable ${name}; choose another name`);
    if (entry.type === "clusterSecret")
      throw new Failure("rejected", `Nomad has no cluster Secrets, but ${name} asks for one`);
    if (entry.type === "text") return `export ${name}=${quote(entry.value)}`;
    const file = `secret_${secrets.size}`;
    secrets.set(file, entry.asFile ? entry.value : withoutNul(entry.value));
    const path = `"$_ebb_secrets/${file}"`;
    // $(...) would drop the final line breaks.
    return entry.asFile
      ? `export ${name}=${path}`
      : `mapfile -d '' _ebb_value <${path}; export ${name}="$_ebb_value"`;
  });
}

/** @param {Step} step */
function commandOf({ shell = ["bash"] }) {
  const path = '"$_ebb_script"';
  if (shell.join(" ") === "bash") return `"$_ebb_bash" -eo pipefail ${path}`;
  if (shell.join(" ") === "sh") return `/bin/sh -e ${path}`;
  const words = shell.includes("{0}") ? shell : [...shell, "{0}"];
  return words.map((word) => (word === "{0}" ? path : quote(word))).join(" ");
}
