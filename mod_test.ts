import assert from "node:assert/strict";
import { ok, PROJECT, tempFolder, writeFiles } from "./tools/testing/cli.ts";
import { Repository } from "./tools/testing/git.ts";
import * as tables from "./tables/mod.ts";
import * as lib from "./mod.ts";

Deno.test("every name that 0.1.0 exported is still there", () => {
  const released = `AnnalsError DiskStore EDITIONS FINDING_CODES History MemoryStore PRODUCTS RETIRED VERSION
    anchorHistory checkAnchor checkProof compact compare correct describe expire exportHistory init
    migrate openStore parseWhen prove prune readRecords reinstate release releaseDue repair restore
    retire rollback seal setEmbargo setRetention stateChanges verify withdraw`;
  assert.deepEqual(released.split(/\s+/).filter((name) => !(name in lib)), []);
});

/** The project's own types that a piece of `deno doc`'s output names. */
function typesIn(node) {
  if (node === null || typeof node !== "object") return [];
  const own = ["import", "local"].includes(node.resolution?.kind) && node.typeName ? [node.typeName] : [];
  return [...own, ...Object.values(node).flatMap(typesIn)];
}

/** What `deno doc` says of `annals` and `annals/tables`. */
async function documented() {
  const args = ["doc", "--json", "mod.ts", "tables/mod.ts"];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args, cwd: PROJECT }).output();
  return Object.values(JSON.parse(new TextDecoder().decode(stdout)).nodes).flatMap(({ symbols }) => symbols)
    .flatMap(({ name, declarations }) => declarations.map((each) => ({ name, ...each })))
    .filter(({ kind }) => kind !== "reference");
}

Deno.test("each export has a doc comment, and the types that functions take and give are exported", async () => {
  const exported = await documented();
  assert.deepEqual(exported.filter(({ jsDoc }) => !jsDoc?.doc).map(({ name }) => name), []);

  const used = exported.filter(({ kind }) => kind === "function").flatMap(({ def }) => typesIn(def));
  assert.ok(used.includes("SealOptions"));
  assert.deepEqual(used.filter((type) => !exported.some(({ name }) => name === type)), []);
});

Deno.test("each export's example calls it, has the right types, and runs in the demo's folder", async () => {
  const examples = new Map(
    (await documented()).flatMap(({ name, jsDoc }) =>
      (jsDoc?.tags ?? []).filter(({ kind }) => kind === "example").map(({ doc }) => [name, doc.split(/```(?:ts)?/)[1]])
    ),
  );
  assert.ok(examples.size >= 40);
  for (const [name, code] of examples) assert.ok(code.includes(`${name}(`), name);

  using temp = tempFolder();
  await ok(["demo", `${temp.path}/demo`]);
  const repository = new Repository(`${temp.path}/demo/repository`);
  repository.commit("2024-05-15", { "gdp.csv": "quarter,growth\n2024Q1,0.7\n" });
  const prelude = Deno.readTextFileSync(`${PROJECT}mod.ts`).split(/```(?:ts)?/)[1].replace(/^ \* ?/gm, "");
  const script = [
    'import { cpSync } from "node:fs";',
    `import { ${Object.keys(lib)} } from "annals";`,
    `import { ${Object.keys(tables).filter((name) => !(name in lib))} } from "annals/tables";`,
    ...Array.from(examples, ([name, code]) =>
      `{
        cpSync("demo", "${name}", { recursive: true });
        Deno.chdir("${name}");
        ${prelude}
        { ${code} }
        Deno.chdir("..");
        console.error("${name} ran");
      }`),
  ];
  writeFiles(temp.path, { "examples.ts": script.join("\n") });
  const args = ["run", "-A", "--quiet", "--check", "--config", `${PROJECT}deno.json`, "examples.ts"];
  const { code, stderr } = await new Deno.Command(Deno.execPath(), { args, cwd: temp.path }).output();
  const said = new TextDecoder().decode(stderr);
  assert.equal(code, 0, said);
  assert.deepEqual(said.match(/^\w+(?= ran$)/gm), [...examples.keys()]);
});
