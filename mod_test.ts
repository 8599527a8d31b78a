import assert from "node:assert/strict";
import { PROJECT } from "./tools/testing/cli.ts";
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

Deno.test("each export has a doc comment, and the types that functions take and give are exported", async () => {
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: ["doc", "--json", "mod.ts"], cwd: PROJECT })
    .output();
  const [{ symbols }] = Object.values(JSON.parse(new TextDecoder().decode(stdout)).nodes);
  const exported = symbols.flatMap(({ name, declarations }) => declarations.map((each) => ({ name, ...each })));
  assert.deepEqual(exported.filter(({ jsDoc }) => !jsDoc?.doc).map(({ name }) => name), []);

  const used = exported.filter(({ kind }) => kind === "function").flatMap(({ def }) => typesIn(def));
  assert.ok(used.includes("SealOptions"));
  assert.deepEqual(used.filter((type) => !exported.some(({ name }) => name === type)), []);
});
