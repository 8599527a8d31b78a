// How imported editions mix with the other commands. importers/ has the tests of where they come from.

import assert from "node:assert/strict";
import { filesOf } from "../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { withoutPages } from "../tools/testing/portal.ts";

/** A catalog that was started in 2025, with a clock that each command moves on by a day. */
async function setUp() {
  const temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  let day = 0;
  const attempt = (command, ...args) => {
    const ANNALS_NOW = new Date(Date.UTC(2025, 0, ++day)).toISOString();
    return annals([command, catalog, ...args], { env: { ANNALS_NOW } });
  };
  const run = async (...args) => {
    const result = await attempt(...args);
    assert.equal(result.code, 0, result.stderr);
    return result;
  };
  await run("init");
  /** A folder with a file for each date, which holds that date. */
  const past = (...dates) =>
    writeFiles(`${temp.path}/past${day}`, Object.fromEntries(dates.map((date) => [`a_${date}.csv`, date])));
  const seal = (text, ...flags) => run("seal", "p", writeFiles(`${temp.path}/data`, { "a.csv": text }), ...flags);
  const textsAt = async (dates, from = catalog, ...flags) => {
    const texts = [];
    for (const at of dates) texts.push((await annals(["cat", from, "p", "a.csv", "--at", at, ...flags])).stdout);
    return texts;
  };
  return { ...temp, catalog, attempt, run, past, seal, textsAt };
}

Deno.test("a product with editions gains earlier ones, and versions, roots and older anchors stay as they were", async () => {
  using t = await setUp();
  await t.seal("sealed");
  const [site, key] = [`${t.path}/site`, `${t.path}/site.key`];
  const verifier = ["--verifier", (await ok(["keygen", "example.org", key])).stdout.trim()];
  await t.run("publish", site, "--key", key);
  Deno.copyFileSync(`${site}/anchor.txt`, `${t.path}/old.txt`);
  const root = (await t.run("show", "--root", "--at", "2025-01-02")).stdout;

  assert.match(
    (await t.attempt("import", "p", t.past("2020", "2025-01-03"))).stderr,
    /first recorded release.*--until/,
  );
  assert.match((await t.attempt("import", "q", t.past("2020", "2026"))).stderr, /2026 is in the future/);
  await t.run("import", "p", t.past("2020", "2022", "2025-01-03"), "--until", "2024-12-31");
  await t.run("import", "p", t.past("2021"));
  await t.run("publish", site, "--key", key);
  await t.run("prune", "--retire-after", "0s");
  await t.run("mirror", `${t.path}/mirror`);

  const dates = ["2019-12-31", "2020-01-01", "2021-06-01", "2025-01-01", "2025-01-02", "2025-06-01"];
  const expected = ["", "2020", "2021", "2022", "sealed", "sealed"];
  assert.deepEqual(await t.textsAt(dates), expected);
  assert.deepEqual(await t.textsAt(dates, `${t.path}/mirror`), expected);
  assert.deepEqual(await t.textsAt(dates, site, ...verifier), expected);
  assert.deepEqual(await t.textsAt(dates, site, ...verifier, "--anchor", `${t.path}/old.txt`), [
    "",
    "",
    "",
    "",
    "sealed",
    "sealed",
  ]);
  assert.deepEqual(await t.textsAt(["1", "2", "3"]), ["", "sealed", "sealed"]);
  assert.equal((await t.run("show", "--root", "--at", "2025-01-02")).stdout, root);
  for (const folder of [t.catalog, site, `${t.path}/mirror`]) {
    assert.deepEqual(JSON.parse(Deno.readTextFileSync(`${folder}/catalog.json`)).requires, ["import"]);
    await ok(["verify", folder]);
  }
});

Deno.test("every answer by date says that it rests on an import", async () => {
  using t = await setUp();
  await t.run("import", "p", t.past("2020", "2021", "2022"));
  const at = ["--at", "2021-06-01"];
  const since = /p +2021 \(\w+\) +live since 2021-01-01T00:00:00Z \(imported\)\n$/;
  assert.match((await t.run("ls", ...at)).stdout, since);
  assert.match((await t.run("show", ...at)).stdout, since);
  assert.match((await t.run("show", "--product", "p", ...at)).stdout, since);
  assert.match(
    (await t.run("ls", "p", ...at)).stdout,
    /^2020 .* superseded .*\n2021 .* live .* since 2021.*\(imported\)\n$/,
  );
  assert.match((await t.run("cat", "p", "a.csv", ...at)).stderr, /p@2021 was imported on 2025-01-02/);
  assert.equal((await t.run("get", "p", "-o", `${t.path}/got`, "--json", ...at)).json().imported.given, "2021");
  assert.equal((await t.run("cat", "p@2020", "a.csv", ...at)).stdout, "2020");
  assert.equal((await t.attempt("cat", "p@2022", "a.csv", ...at)).code, 3);
  const { changes, imported } = (await t.run("diff", "2020-06-01", "2021-06-01", "--json")).json();
  assert.deepEqual(changes.map(({ label, from, to }) => [label, from, to]), [["2020", "live", "superseded"], [
    "2021",
    null,
    "live",
  ]]);
  assert.ok(imported);
  const rows = (await t.run("export", "--format", "csv")).stdout.trim().split(/\r?\n/);
  assert.match(rows[0], /,claimed_from,claimed_until$/);
  assert.match(rows[2], /^0,2,2025-01-02T00:00:00Z,import,.*,2021,,2021-01-01T00:00:00Z,2022-01-01T00:00:00Z$/);
});

Deno.test("a rollback goes back by date, and the next new edition goes live", async () => {
  using t = await setUp();
  await t.run("import", "p", t.past("2020", "2022"));
  await t.run("import", "p", t.past("2019", "2021"));
  await t.run("rollback", "p");
  await t.run("retire", "p@2020");
  await t.run("reinstate", "p@2020");
  await t.run("rollback", "p");
  await t.run("import", "p", t.past("2022", "2023"));
  const dates = ["2022-06-01", "2025-01-03", "2025-01-04", "2025-01-07", "2025-01-08"];
  assert.deepEqual(await t.textsAt(dates), ["2022", "2023", "2021", "2020", "2023"]);
});

Deno.test("a correction takes claims back, and only --force brings the same editions in again", async () => {
  using t = await setUp();
  const past = t.past("2020", "2021");
  const ids = async () =>
    (await t.run("import", "p", past, "--force", "--json")).json().editions.map((e) => e.edition_id);
  const first = await ids();
  await t.run("correct", "--from", "1");
  assert.deepEqual(await t.textsAt(["2020-06-01", "2025-01-02", "2025-01-03"]), ["", "2021", ""]);
  assert.match((await t.run("import", "p", past)).stderr, /Passed over what a correction took back.*--force/);
  assert.deepEqual(await ids(), first);
  assert.deepEqual(await t.textsAt(["2020-06-01", "2025-01-03", "2025-02-01"]), ["2020", "", "2021"]);
  await t.run("verify");
});

Deno.test("a wrong edition that was taken back stays out when its mend is imported", async () => {
  for (const undo of [["rollback", "p"], ["correct", "--from", "2"]]) {
    using t = await setUp();
    const past = (files) => writeFiles(`${t.path}/past`, files);
    await t.run("import", "p", past({ "2020/a.csv": "good" }));
    await t.run("import", "p", past({ "2021/a.csv": "wrong" }));
    await t.run(...undo);
    const later = past({ "2022/a.csv": "wrong", "2022/README": "notes", "2023/a.csv": "mended" });
    assert.match((await t.run("import", "p", later)).stderr, /Passed over the edition 2022: it has the data of/);
    await t.run("import", "p", later);
    await t.run("publish", `${t.path}/site`);
    const { editions } = (await ok(["ls", `${t.path}/site`, "p", "--json"])).json();
    assert.deepEqual(editions.map(({ label, state }) => [label, state]), [["2020", "superseded"], ["2023", "live"]]);
  }
});

Deno.test("editions that were undone for their wrong dates come back under their labels", async () => {
  using t = await setUp();
  const list = (...dates) => {
    const text = new Uint8Array(
      `date,path,label\n${dates[0]},1/a.csv,jan\n${dates[1]},2/a.csv,f\xe9v\n`.split("").map((c) => c.charCodeAt(0)),
    );
    return [
      "--encoding",
      "windows-1252",
      "--list",
      `${writeFiles(t.path, { "1/a.csv": "1", "2/a.csv": "2", "list.csv": text })}/list.csv`,
    ];
  };
  await t.run("import", "p", ...list("2020-01-01", "2020-02-01"));
  await t.run("correct", "--from", "1");
  await t.run("import", "p", ...list("2020-02-15", "2020-03-15"), "--force");
  assert.deepEqual(await t.textsAt(["2020-02-01", "2020-03-01", "2020-04-01"]), ["", "1", "2"]);
  assert.equal((await t.run("cat", "p@fév", "a.csv")).stdout, "2");
});

Deno.test("a rollback over several editions keeps them all off a site that never had them", async () => {
  using t = await setUp();
  await t.run("import", "p", t.past("2020", "2021"));
  await t.seal("good", "--label", "good");
  await t.seal("wrong");
  await t.seal("wrong too");
  await t.run("rollback", "p", "--to", "good");
  await t.run("publish", `${t.path}/site`);
  const { editions } = (await ok(["ls", `${t.path}/site`, "p", "--json"])).json();
  assert.deepEqual(editions.map(({ label }) => label), ["2020", "2021", "good"]);
});

Deno.test("importing again does not bring back what was expunged", async () => {
  using t = await setUp();
  const past = t.past("2020", "2021");
  await t.run("import", "p", past);
  await t.run("expunge", "p@2020", "-m", "Personal data", "--yes");
  assert.match((await t.run("import", "p", past, "--force")).stdout, /^Nothing to do/);
  assert.match((await t.attempt("cat", "p", "a.csv", "--at", "2020-06-01")).stderr, /expunged/);
});

Deno.test("under embargo an import needs --already-public, and what waits can still be released", async () => {
  using t = await setUp();
  await t.run("embargo", "on");
  await t.seal("waiting");
  const past = t.past("2020", "2021");
  assert.match((await t.attempt("import", "p", past)).stderr, /embargo is on.*--already-public/);
  await t.run("import", "p", past, "--already-public");
  await t.run("publish", `${t.path}/site`);
  assert.equal((await ok(["ls", `${t.path}/site`, "p", "--json"])).json().editions.length, 2);
  await t.run("release", "p");
  assert.deepEqual(await t.textsAt(["2025-01-06", "2025-02-01"]), ["2021", "waiting"]);
});

Deno.test("a catalog that requires something unknown is not opened", async () => {
  using t = await setUp();
  await t.run("import", "p", t.past("2020"));
  const path = `${t.catalog}/catalog.json`;
  Deno.writeTextFileSync(path, Deno.readTextFileSync(path).replace('"import"', '"later"'));
  assert.match((await t.attempt("ls")).stderr, /requires "later".*Install a newer one/);
  Deno.removeSync(path);
  await t.run("repair");
  assert.deepEqual(JSON.parse(Deno.readTextFileSync(path)).requires, ["import"]);
});

const GOLDEN = `${PROJECT}testdata/golden/imported`;

Deno.test("the stored form of an import stays as it is, in a catalog and in its published copy", async () => {
  using t = await setUp();
  await ok(["publish", `${GOLDEN}/source`, `${t.path}/site`]);
  const published = withoutPages(filesOf(`${t.path}/site`));
  for (const [path, text] of Object.entries(withoutPages(filesOf(`${GOLDEN}/copy`)))) {
    assert.equal(published[path], text, path);
  }

  const entriesOf = async (catalog) => JSON.parse((await ok(["show", catalog, "--leaf", "prices"])).stdout).editions;
  const frozen = (await entriesOf(`${GOLDEN}/source`)).find(({ label }) => label === "2022Q4");
  const past = writeFiles(`${t.path}/past`, { "index_2022Q4.csv": "2022,99\n" });
  await ok(["import", t.catalog, "prices", past], { env: { ANNALS_NOW: frozen.imported.at } });
  const [made] = await entriesOf(t.catalog);
  const ownFields = { edition_id: frozen.edition_id, manifest_sha256: frozen.manifest_sha256, state: frozen.state };
  assert.equal(JSON.stringify({ ...made, ...ownFields }), JSON.stringify(frozen));
});
