import assert from "node:assert/strict";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { VERSION } from "../lib/base/version.ts";
import { PROJECT } from "./testing/cli.ts";

const read = (name) => JSON.parse(Deno.readTextFileSync(PROJECT + name));

Deno.test("the npm package has this version, and depends on Deno and on just the packages that the program imports", () => {
  const source = ["commands", "importers", "review", "site", "tables"].flatMap((top) => walkFolder(PROJECT + top))
    .filter(({ name }) => name.endsWith(".ts") && !name.endsWith("_test.ts"))
    // What only a page's script imports is in its bundle.
    .filter(({ name }) => !name.includes("/browser/")).map(({ path }) => Deno.readTextFileSync(path)).join();
  const used = Object.entries<string>(read("deno.json").imports)
    .filter(([, specifier]) => specifier.startsWith("npm:"))
    .filter(([name]) => new RegExp(`(from |import\\()"${name}["/]`).test(source))
    .map(([name, specifier]) => [name, specifier.split("@").at(-1)]);
  // Were Deno among the plain dependencies, `deno task` would run that copy in place of itself.
  const { version, dependencies, optionalDependencies: { deno }, scripts } = read("package.json");
  assert.equal(version, VERSION);
  assert.deepEqual(dependencies, Object.fromEntries(used));
  for (const text of [scripts.transpile, Deno.readTextFileSync(`${PROJECT}.ci/run`)]) {
    assert.ok(text.includes(`deno@${deno} `));
  }
});
