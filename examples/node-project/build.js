import { cpSync, writeFileSync } from "node:fs";

cpSync("src", "dist", { recursive: true });
writeFileSync("dist/build.json", JSON.stringify({ commit: process.env.EBBTIDE_COMMIT ?? null }));
