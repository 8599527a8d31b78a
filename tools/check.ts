/** `deno task check` type-checks the source with this. Code for browsers has other globals, so it is checked apart. */

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { walkFolder } from "../lib/base/folder_walk.ts";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));

const sources = ["commands", "importers", "lib", "review", "site", "tables", "tools"].flatMap((top) =>
  walkFolder(join(PROJECT, top))
)
  .filter(({ name }) => name.endsWith(".ts") && !name.endsWith("_test.ts"));
const forBrowsers = sources.filter(({ name }) => /(^|\/)browser\//.test(name)).map(({ path }) => path);
const forDeno = [
  join(PROJECT, "main.ts"),
  join(PROJECT, "mod.ts"),
  ...sources.map(({ path }) => path).filter((p) => !forBrowsers.includes(p)),
];

for (const paths of [forDeno, forBrowsers].filter((paths) => paths.length > 0)) {
  const { code } = await new Deno.Command(Deno.execPath(), { args: ["check", "--quiet", ...paths] }).spawn().status;
  if (code !== 0) Deno.exit(code);
}
