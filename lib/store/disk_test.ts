/** Whole commands against the rules of file systems: Windows' read-only mark and names, and the length of a name. */

import assert from "node:assert/strict";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { ANNALS, ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";

async function onWindows(...argv: string[]) {
  const args = [...ANNALS.slice(1, -1), `${PROJECT}tools/testing/windows.ts`, ...argv];
  const { code, stderr } = await new Deno.Command(ANNALS[0], { args }).output();
  return [code, new TextDecoder().decode(stderr)];
}

Deno.test("on Windows, publish, mirror, repair and get replace read-only files, and editions stay read-only", async () => {
  using temp = tempFolder();
  const [catalog, site, mirror, got] = ["c", "s", "m", "got"].map((name) => `${temp.path}/${name}`);
  await ok(["init", catalog]);
  for (const content of ["old", "new"]) {
    await ok(["seal", catalog, "p", writeFiles(`${temp.path}/d`, { "t.csv": content })]);
    assert.deepEqual(await onWindows("publish", catalog, site, "--url", "https://data.example.org/"), [0, ""]);
    assert.deepEqual(await onWindows("mirror", site, mirror), [0, ""]);
  }
  const stored = [...filesOf(site).keys()].filter((path) => path.startsWith("products/"));
  assert.deepEqual(stored.map((path) => Deno.statSync(`${site}/${path}`).mode & 0o222), [0, 0, 0, 0]);

  for (const path of stored) {
    writeFiles(mirror, { [path]: "spoilt" });
    Deno.chmodSync(`${mirror}/${path}`, 0o444);
  }
  assert.deepEqual(await onWindows("repair", mirror, "--from", site), [0, ""]);
  Deno.chmodSync(`${writeFiles(got, { "t.csv": "old" })}/t.csv`, 0o444);
  assert.deepEqual(await onWindows("get", site, "p", "-o", got, "--force"), [0, ""]);
  for (const folder of [`${site}/latest/p`, `${mirror}/latest/p`, got]) {
    assert.equal(Deno.readTextFileSync(`${folder}/t.csv`), "new");
  }
  for (const copy of [site, mirror]) await ok(["verify", copy]);
  assert.deepEqual([...filesOf(temp.path).keys()].filter((path) => path.endsWith(".tmp")), []);
});

Deno.test("on Windows, a mirror refuses a name that would be taken for a device", {
  ignore: Deno.build.os === "windows",
}, async () => {
  using temp = tempFolder();
  await ok(["init", `${temp.path}/c`]);
  await ok(["seal", `${temp.path}/c`, "p", writeFiles(`${temp.path}/d`, { "nul": "data" }), "--force"]);
  const [code, stderr] = await onWindows("mirror", `${temp.path}/c`, `${temp.path}/m`);
  assert.equal(code, 3);
  assert.match(stderr, /nul: a name in it is the name of a device on Windows/);
});

Deno.test("repair mends a file with a long name or path, and expunge finds its old bytes", async () => {
  using temp = tempFolder();
  const [catalog, mirror] = [`${temp.path}/c`, `${temp.path}/m`];
  const names = ["a".repeat(190), "b".repeat(191), "é".repeat(127), `${"d".repeat(200)}/`.repeat(3) + "e"];
  await ok(["init", catalog]);
  const data = writeFiles(`${temp.path}/d`, Object.fromEntries(names.map((name) => [name, name])));
  await ok(["seal", catalog, "p", data, "--label", "first"]);
  await ok(["seal", catalog, "p", writeFiles(`${temp.path}/e`, { "t.csv": "new" })]);
  await ok(["mirror", catalog, mirror]);
  for (const path of filesOf(catalog).keys()) {
    if (names.some((name) => path.endsWith(`/${name}`))) writeFiles(catalog, { [path]: "spoilt" });
  }
  const { mended } = (await ok(["repair", catalog, "--from", mirror, "--json"])).json();
  await ok(["verify", catalog]);
  const kept = () => [...filesOf(`${catalog}/quarantine`).values()].map((bytes) => new TextDecoder().decode(bytes));
  assert.deepEqual(kept(), names.map(() => "spoilt"));
  assert.ok(mended.every(({ quarantine }) => quarantine.length < 400));
  for (const name of names.slice(1)) await ok(["expunge", catalog, "p@first", name, "--yes", "-m", "Court order"]);
  assert.deepEqual(kept(), ["spoilt"]);
});
