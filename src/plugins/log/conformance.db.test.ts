import { test } from "vitest";
import { newPlace } from "../../../test/support/plugin-store.ts";
import { logCases } from "../conformance/log/index.ts";
import plugin from "./index.ts";

test.for(logCases({ newStore: async () => (await newPlace(plugin)).open }))("$name", ({ run }) => run());
