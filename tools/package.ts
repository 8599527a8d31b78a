/**
 * `tools/package.ts [FOLDER]` writes the program as JavaScript, since Deno runs no TypeScript from `node_modules`. It
 * needs no package and no network. With no FOLDER it writes `dist/npm/`, and the library's types too.
 *
 * It is not npm's `prepare` or `prepack` step, because with either of those npm cannot install a git URL globally.
 */

import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { makeFolder, readLocal, readLocalText, removeTemporaryFolder, writeLocal } from "../lib/base/local.ts";
import { RUNTIME_FLAGS } from "./runtime.ts";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));
const OUT = Deno.args[0] ?? join(PROJECT, "dist", "npm");
const ALONE = ["--no-config", "--no-lock", "--quiet"];

function sourcesIn(top: string): string[] {
  return walkFolder(join(PROJECT, top)).map(({ name }) => `${top}/${name}`)
    .filter((name) => name.endsWith(".ts") && !/_(test|main)\.ts$/.test(name));
}

/** The program shares some of a page's code. It has a browser's globals, so it is not checked with the rest. */
const isForPages = (name: string): boolean => name.includes("/browser/");

function transpile(flags: string[], names: string[]): void {
  const args = ["transpile", ...ALONE, "--no-npm", "--node-modules-dir=none", "--outdir", OUT, ...flags, ...names];
  const options = { args, cwd: PROJECT, env: { DENO_NO_PACKAGE_JSON: "1" }, stderr: "inherit" } as const;
  if (!new Deno.Command(Deno.execPath(), options).outputSync().success) Deno.exit(1);
}

async function copy(from: string, to: string): Promise<void> {
  makeFolder(dirname(to));
  await writeLocal(to, readLocal(from));
}

removeTemporaryFolder(OUT);
transpile([Deno.args[0] ? "--no-check" : "--declaration"], [
  "mod.ts",
  ...sourcesIn("lib"),
  ...sourcesIn("tables"),
  ...sourcesIn("importers"),
  ...sourcesIn("site").filter((name) => !isForPages(name)),
]);
transpile(["--no-check"], [
  "main.ts",
  ...sourcesIn("site").filter(isForPages),
  ...sourcesIn("commands"),
  ...sourcesIn("review"),
]);

for (const { name, path } of walkFolder(OUT)) {
  const text = readLocalText(path).replace(/^\/\/\/ <amd-module .*\n/m, "").replace(
    /("\.\.?\/[^"\n]+)\.ts"/g,
    '$1.js"',
  );
  await writeLocal(path, text);
  for (const [, data] of text.matchAll(/ from "(\.[^"]+\.json)"/g)) {
    const target = join(dirname(name), data!);
    await copy(join(PROJECT, target), join(OUT, target));
  }
}

const flags = [...ALONE, "--node-modules-dir=manual", "--cached-only", ...RUNTIME_FLAGS];
await writeLocal(join(OUT, "flags.json"), JSON.stringify(flags));
await writeLocal(join(OUT, "package.json"), '{"type": "module"}');
