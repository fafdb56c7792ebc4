import assert from "node:assert/strict";
import type { Config } from "../../contracts/config.ts";
import { type ConformanceCase, casesOf } from "./case.ts";

export interface ConfigSubject {
  /** A plugin that knows these values. */
  open(values: {
    settings: Record<string, string>;
    secrets: Record<string, string>;
  }): Config | Promise<Config>;
}

const settings = { CONFORMANCE_VERSION: "3.10" };
const secrets = { CONFORMANCE_KEY: " first line\nsecond $line ї\n" };

export function configCases(subject: ConfigSubject): ConformanceCase[] {
  return casesOf(() => subject.open({ settings, secrets }), {
    "gives a setting as text, each time": async (config) => {
      assert.equal(await config.setting("CONFORMANCE_VERSION"), settings.CONFORMANCE_VERSION);
      assert.equal(await config.setting("CONFORMANCE_VERSION"), settings.CONFORMANCE_VERSION);
    },
    "gives a secret of several lines unchanged": async (config) => {
      assert.equal(await config.secret("CONFORMANCE_KEY"), secrets.CONFORMANCE_KEY);
    },
    "gives undefined for a name that it does not know": async (config) => {
      for (const name of ["CONFORMANCE_MISSING", "constructor", "../CONFORMANCE_KEY"]) {
        assert.equal(await config.setting(name), undefined, name);
        assert.equal(await config.secret(name), undefined, name);
      }
    },
  });
}
