/**
 * `deno task compile [--target TRIPLE] [--output FILE]` and `deno task install [--root DIR]`. Both give annals the same
 * runtime flags. Further flags go to `deno compile` or `deno install`.
 */

import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { RUNTIME_FLAGS } from "./runtime.ts";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));

/** Commands and workers are loaded by their URLs, so Deno does not find them among the imports. */
function unseenFiles(): string[] {
  const filesIn = (folder: string, pattern: RegExp): string[] =>
    walkFolder(join(PROJECT, folder)).filter(({ name }) => pattern.test(name)).map(({ path }) => path);
  return [
    ...filesIn("commands", /(?<!_test)\.ts$/),
    ...["lib", "tables", "review"].flatMap((folder) => filesIn(folder, /worker\.ts$/)),
  ];
}

function compileArguments(flags: string[]): string[] {
  const options = { target: { type: "string" }, output: { type: "string", short: "o" } } as const;
  const { target, output } = parseArgs({ args: flags, options, strict: false }).values;
  return [
    "compile",
    "--exclude-unused-npm",
    ...unseenFiles().flatMap((path) => ["--include", path]),
    ...output ? [] : ["--output", join(PROJECT, "dist", target ? `annals-${target}` : "annals")],
  ];
}

function installArguments(): string[] {
  return ["install", "--global", "--force", "--name", "annals"];
}

const [task, ...flags] = Deno.args;
const config = ["--config", join(PROJECT, "deno.json")];
const args = [
  ...task === "install" ? installArguments() : compileArguments(flags),
  ...RUNTIME_FLAGS,
  ...config,
  ...flags,
  join(PROJECT, "main.ts"),
];
// An installed command then has its packages, and needs no network.
for (const step of task === "install" ? [["cache", "--quiet", ...config, ...unseenFiles()], args] : [args]) {
  const { code } = await new Deno.Command(Deno.execPath(), { args: step }).spawn().status;
  if (code !== 0) Deno.exit(code);
}
