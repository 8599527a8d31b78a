import assert from "node:assert/strict";
import recorded from "../../review/demo/answers.json" with { type: "json" };
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";

Deno.test("the review demo passes every gate, withholds the memo, and seals a run that verifies", async () => {
  assert.ok(Object.keys(recorded).length > 0, "no answers are recorded; see review/demo/record.ts");
  using temp = tempFolder();
  const { stdout } = await ok(["review", "demo", temp.path]);
  assert.match(stdout, /recorded answers.*model-labelled/s);

  const status = (await ok(["review", "status", `${temp.path}/run`, "--json"])).json();
  assert.deepEqual([status.next, status.families.families, status.rejected.attempts], ["report", 2, 0]);
  assert.deepEqual([status.results.withheld, status.results.parked], [3, 3]);
  const report = Deno.readTextFileSync(`${temp.path}/run/report/report.html`);
  assert.match(report, /In force.*Not complete. The room lacks: Office Lease/s);
  assert.doesNotMatch(report, /reagent recall|we settle/);
  assert.equal((await ok(["verify", `${temp.path}/catalog`, "--json"])).json().head.seq, 2);
});

Deno.test("the review demo leaves a folder with files in it alone", async () => {
  using temp = tempFolder();
  writeFiles(temp.path, { "framework.json": "mine" });
  assert.equal((await annals(["review", "demo", temp.path])).code, 3);
  assert.equal(Deno.readTextFileSync(`${temp.path}/framework.json`), "mine");
});
