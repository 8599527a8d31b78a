import assert from "node:assert/strict";
import * as lib from "../../mod.ts";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";

const DESCRIPTOR = JSON.stringify({
  resources: [{
    name: "index",
    path: "index.csv",
    schema: { fields: [{ name: "month", type: "yearmonth" }, { name: "index", type: "number" }], primaryKey: "month" },
  }],
});
const MARCH = "month,index\n2026-03,100.9\n";
const APRIL = "month,index\n2026-03,101.0\n2026-04,101.2\n";
const BROKEN = "month,index\n2026-03,n/a\n2026-03,n/a\n";
const json = async (argv, options) => JSON.parse((await annals([...argv, "--json"], options)).stdout);

/** A catalog, and a function that gives the arguments to seal a table in it. */
async function started(path, ...flags) {
  const catalog = `${path}/catalog`;
  await ok(["init", catalog, ...flags], { env: { ANNALS_NOW: "2026-01-01T00:00:00Z" } });
  const sealing = (table, others = { "datapackage.json": DESCRIPTOR }) => {
    return ["seal", catalog, "prices", writeFiles(`${path}/out`, { "index.csv": table, ...others })];
  };
  return { catalog, sealing };
}

Deno.test("seal refuses what breaks its descriptor and writes nothing, unless it is forced", async () => {
  using temp = tempFolder();
  const { catalog, sealing } = await started(temp.path);
  const before = filesOf(catalog);
  for (const flags of [[], ["--dry-run"]]) {
    const { code, stderr } = await annals([...sealing(BROKEN), ...flags]);
    assert.equal(code, 3);
    assert.match(
      stderr,
      /^prices: index.csv, line 2, column "index": "n\/a" is not of the type number \(and 1 more row/,
    );
    assert.match(stderr, /\nprices: index.csv, line 3: the primary key month is "2026-03", as on line 2\n.*--force/);
  }
  const { error } = await json(sealing(BROKEN));
  assert.deepEqual([error.code, error.exit_code], ["refused", 3]);
  assert.deepEqual(error.problems.map(({ product_id, code, line, count }) => [product_id, code, line, count]), [
    ["prices", "type", 2, 2],
    ["prices", "duplicate-key", 3, 1],
  ]);
  assert.deepEqual(filesOf(catalog), before);

  const { stdout, stderr } = await ok([...sealing(BROKEN), "--force"]);
  assert.match(stdout, /1 table, 2 rows, 2 problems, accepted by --force/);
  assert.match(stderr, /is not of the type number/);
  assert.match((await ok(sealing(BROKEN))).stdout, /^Nothing to do/);
});

Deno.test("a declared file that is left out is missing, and a nested folder's descriptor is found", async () => {
  using temp = tempFolder();
  const { sealing } = await started(temp.path);
  assert.equal((await json([...sealing(MARCH), "--exclude", "*.csv"])).error.problems[0].code, "missing-file");
  assert.equal((await json(sealing(BROKEN, { "manifest.json": "{}" }))).error.problems[0].file, "index.csv");
});

Deno.test("accents in another Unicode form still name a file, and are named as the cause in a cell", async () => {
  using temp = tempFolder();
  const { sealing } = await started(temp.path);
  const schema = { fields: [{ name: "town", type: "string", constraints: { enum: ["Genève"] } }] };
  const { error } = await json(sealing(MARCH, {
    "datapackage.json": JSON.stringify({ resources: [{ name: "towns", path: "cités.csv", schema }] }),
    ["cités.csv".normalize("NFD")]: "town\nGenève\n".normalize("NFD"),
  }));
  assert.match(error.problems[0].message, /its accents are in another Unicode form$/);
});

Deno.test("seal tells what an edition revises, only if it has a descriptor", async () => {
  using temp = tempFolder();
  const { sealing } = await started(temp.path);
  await ok(sealing(MARCH, {}));
  const [plain] = (await json([...sealing(APRIL, {}), "--dry-run"])).products;
  assert.deepEqual([plain.changed, plain.descriptor, plain.tables], [1, undefined, undefined]);
  const [{ descriptor, tables: [table] }] = (await json([...sealing(APRIL), "--dry-run"])).products;
  assert.deepEqual(descriptor, { tables: 1, rows: 2, problems: [], unchecked: [] });
  assert.deepEqual([table.path, table.key_source, table.added, table.changed], ["index.csv", "descriptor", 1, 1]);
  assert.match((await ok(sealing(APRIL))).stdout, /1 row added, 0 removed, 1 revised[^]*2026-03: 100.9 -> 101.0/);
});

Deno.test("a damaged live edition costs the summary, and not the seal", async () => {
  using temp = tempFolder();
  const { catalog, sealing } = await started(temp.path);
  const { changes: [{ edition_id }] } = await json(sealing(MARCH));
  Deno.removeSync(`${catalog}/products/prices/${edition_id}/index.csv`);
  assert.match((await ok(sealing(APRIL))).stderr, /Cannot compare prices with its live edition/);
  assert.equal((await ok(["cat", catalog, "prices", "index.csv"])).stdout, APRIL);
});

Deno.test("a file that changes after its check is not sealed, even with the same size and time", async () => {
  for (
    const [name, text] of [["index.csv", MARCH.replace("100.9", "wrong")], [
      "datapackage.json",
      DESCRIPTOR.replace("number", "object"),
    ]]
  ) {
    using temp = tempFolder();
    const folder = writeFiles(temp.path, { "index.csv": MARCH, "datapackage.json": DESCRIPTOR });
    Deno.utimeSync(`${folder}/${name}`, 1e9, 1e9);
    const store = new lib.MemoryStore();
    await lib.init(store, { actor: "test" });
    // The first thing that a seal writes is its claim, which comes after the check.
    for (const method of ["create", "replace"]) {
      const write = store[method].bind(store);
      store[method] = (...args) => {
        Deno.writeTextFileSync(`${folder}/${name}`, text);
        Deno.utimeSync(`${folder}/${name}`, 1e9, 1e9);
        return write(...args);
      };
    }
    const sealed = lib.sealChanged(store, { actor: "test", sources: [{ productId: "prices", folder }] });
    await assert.rejects(sealed, { failure: "unfinished", message: /changed while it was being read/ });
    assert.equal((await lib.History.open(store)).head.id.seq, 1);
  }
});

Deno.test("the library's seal and sealChanged check descriptors", async () => {
  using temp = tempFolder();
  const folder = writeFiles(temp.path, { "index.csv": BROKEN, "datapackage.json": DESCRIPTOR });
  const store = new lib.MemoryStore();
  await lib.init(store, { actor: "test" });
  const options = { actor: "test", sources: [{ productId: "prices", folder }] };
  for (const seal of [lib.seal, lib.sealChanged]) await assert.rejects(seal(store, options), lib.DescriptorError);
  assert.equal((await lib.seal(store, { ...options, force: true })).changes[0].to, "live");
});

Deno.test("an edition that is recorded in place is checked too", async () => {
  using temp = tempFolder();
  const [first, second] = [await started(`${temp.path}/first`), await started(`${temp.path}/second`)];
  const { changes: [{ edition_id }] } = await json([...first.sealing(BROKEN), "--force"]);
  const place = `products/prices/${edition_id}`;
  const folder = writeFiles(`${second.catalog}/${place}`, Object.fromEntries(filesOf(`${first.catalog}/${place}`)));
  const { error } = await json(["seal", second.catalog, "prices", folder]);
  assert.deepEqual(error.problems.map(({ code }) => code), ["type", "duplicate-key"]);
});

Deno.test("import takes a past that breaks its descriptor", async () => {
  using temp = tempFolder();
  const { catalog } = await started(temp.path);
  const folder = writeFiles(`${temp.path}/2024-01-10`, { "index.csv": BROKEN, "datapackage.json": DESCRIPTOR });
  await ok(["import", catalog, "prices", folder]);
  assert.equal((await ok(["cat", catalog, "prices", "index.csv"])).stdout, BROKEN);
});

Deno.test("the seal command starts with no table reader and no package", () => {
  const loaded = new Set([new URL("../../commands/seal.ts", import.meta.url).href]);
  for (const from of loaded) {
    const text = Deno.readTextFileSync(new URL(from));
    for (const [, to] of text.matchAll(/^(?:import|export) (?!type )[^";]* from "(?!node:)([^"]+)";/gm)) {
      loaded.add(new URL(to, from).href);
    }
  }
  const ofTables = [...loaded].flatMap((url) => /\/tables\/((descriptor\/)?\w+\.ts)$/.exec(url)?.[1] ?? []);
  assert.deepEqual(ofTables.sort(), ["descriptor/name.ts", "descriptor/seal.ts"]);
});

Deno.test("release --dry-run shows what would go live, in each version that --due would make", async () => {
  using temp = tempFolder();
  const { catalog, sealing } = await started(temp.path, "--embargo");
  const on = (day) => ({ env: { ANNALS_NOW: `2026-01-0${day}T00:00:00Z` } });
  await ok([...sealing(MARCH, {}), "--release-at", "2026-01-03T00:00:00Z"], on(2));
  await ok([...sealing(APRIL, {}), "--release-at", "2026-01-04T00:00:00Z", "--label", "april"], on(2));
  const before = filesOf(catalog);
  const due = ["release", catalog, "--due"];
  assert.match((await ok([...due, "--dry-run"], on(2))).stdout, /no edition is due/);
  assert.match((await ok([...due, "--dry-run"], on(5))).stdout, /^Would make version 4[^]*version 5[^]*1 revised/);
  const rehearsed = await json([...due, "--dry-run"], on(5));
  assert.deepEqual([rehearsed.committed, rehearsed.dry_run], [false, true]);
  const [[first], [second]] = [rehearsed.earlier[0].products, rehearsed.products];
  assert.deepEqual([first.replaces, first.files, first.tables], [null, [{ change: "added", path: "index.csv" }], []]);
  assert.deepEqual([second.replaces, second.tables[0].added, second.tables[0].changed], [first.edition_id, 1, 1]);
  assert.deepEqual(filesOf(catalog), before);

  await ok(due, on(3));
  const named = await json(["release", catalog, "prices", "april", "--dry-run"], on(3));
  assert.deepEqual([named.committed, named.products], [false, rehearsed.products]);
  const real = await json(due, on(5));
  assert.deepEqual([real.committed, real.changes, real.products], [true, rehearsed.changes, undefined]);
});

Deno.test("release --dry-run is refused where the release would be", async () => {
  using temp = tempFolder();
  const { catalog, sealing } = await started(temp.path, "--embargo");
  const { changes: [{ edition_id }] } = await json(sealing(MARCH));
  Deno.removeSync(`${catalog}/products/prices/${edition_id}/index.csv`);
  const { code, stderr } = await annals(["release", catalog, "prices", "--dry-run"]);
  assert.equal(code, 3);
  assert.match(stderr, /does not verify/);
});
