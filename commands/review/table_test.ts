import assert from "node:assert/strict";
import { PROJECT } from "../../tools/testing/cli.ts";
import { COMMANDS } from "../table.ts";

/** Every module that Deno finds from these, by its path in the project. With `atStart`, only those that load at once. */
function modulesFrom(paths, { atStart = false } = {}) {
  const project = new URL("../../", import.meta.url).href;
  const source = paths.map((path) => `import "${project}${path}";`).join("");
  const args = ["info", "--json", `data:application/typescript,${encodeURIComponent(source)}`];
  const { stdout } = new Deno.Command(Deno.execPath(), { args, cwd: PROJECT }).outputSync();
  const { roots, modules } = JSON.parse(new TextDecoder().decode(stdout));
  const imports = new Map(modules.map(({ specifier, dependencies = [] }) => [specifier, dependencies]));
  const loaded = new Set(roots);
  for (const specifier of loaded) {
    for (const { code, isDynamic } of imports.get(specifier) ?? []) if (code && !isDynamic) loaded.add(code.specifier);
  }
  return Array.from(atStart ? loaded : imports.keys(), (specifier) => specifier.replace(project, ""));
}

Deno.test("a catalog command loads a package only when its work needs one, and never anything of the review", () => {
  const commands = COMMANDS.filter(({ name }) => !name.startsWith("review "));
  const paths = ["main.ts", ...commands.map(({ name }) => `commands/${name.replace("-", "_")}.ts`)];
  assert.deepEqual(modulesFrom(paths).filter((name) => name.startsWith("review/")), []);
  const names = modulesFrom(paths, { atStart: true });
  assert.ok(names.includes("commands/review/table.ts") && names.includes("lib/write/seal.ts"));
  assert.deepEqual(names.filter((name) => /^(npm:|jsr:|https?:)/.test(name)), []);
});

Deno.test("Deno finds no command's code before it starts", () => {
  const names = modulesFrom(["main.ts"]);
  assert.ok(names.includes("commands/table.ts"));
  assert.deepEqual(names.filter((name) => /^lib\/(?!base\/)/.test(name)), []);
});
