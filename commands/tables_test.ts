// `diff` and `revisions`, as a user runs them.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { walkFolder } from "../lib/base/folder_walk.ts";
import { localSource, openTable } from "../tables/table.ts";
import { annals, PROJECT } from "../tools/testing/cli.ts";
import { Random } from "../tools/testing/random.ts";
import { tableCatalog as catalog } from "../tools/testing/table_catalog.ts";
import { cellsOf, plainValue, revise, saved, tableOf } from "../tools/testing/tables.ts";
import { needs } from "../tools/testing/tools.ts";

const MAY = "quarter,growth\n2025Q1,0.7\n";
const AUGUST = "quarter,growth\n2025Q1,0.5\n2025Q2,0.3\n";
const NOVEMBER = "quarter,growth\n2025Q1,0.50\n2025Q2,0.4\n2025Q3,0.1\n";

async function gdp() {
  const c = await catalog("2025-05-13T06:00:00Z");
  for (const [text, label] of [[MAY, "may"], [AUGUST, "august"], [NOVEMBER, "november"]]) {
    await c.seal(text, label);
    c.wait(90);
  }
  return c;
}

Deno.test("diff of one product compares what is live with what was, or with what waits", async () => {
  using c = await gdp();
  assert.match(
    (await c.run("diff", "gdp")).stdout,
    /^From gdp august .* to gdp november .*\n.*\n {4}1 row added, 0 removed, 1 revised\n {4}key: quarter \(inferred\)\n {4}growth: 1 figure changed\n {6}2025Q2: 0.3 -> 0.4 \(\+0.1\)\n$/,
  );
  const labels = async (...args) => {
    const { from, to } = (await c.run("diff", ...args, "--json")).json();
    return `${from.label} ${to.label}`;
  };
  assert.equal(await labels("gdp@august"), "may august");
  assert.equal(await labels("gdp", "--at", "2025-09-01"), "may august");
  assert.equal(await labels("gdp@may", "gdp@previous"), "may august");
  assert.match((await c.run("diff", "gdp@may")).stderr, /none was live before it/);
  assert.match((await c.run("diff", "gdp@pending")).stderr, /no edition waits for release/);
  await c.write("rollback", "gdp", "-m", "wrong");
  assert.equal(await labels("gdp"), "november august");
  await c.write("embargo", "on");
  await c.seal(`${AUGUST}2025Q3,0.2\n`, "previous");
  assert.equal(await labels("gdp@pending"), "august previous");
  assert.equal(await labels("gdp@may", "gdp@previous"), "may previous");
});

Deno.test("diff checks a folder, with --strict, --key, --cells and --json", async () => {
  using c = await gdp();
  const next = c.folder({ "gdp.csv.gz": gzipSync(`${NOVEMBER}2025Q3,0.2\n`) });
  const { table } = (await c.run("diff", "gdp", next, "--json")).json().files.find(({ table }) => table);
  assert.deepEqual([table.key, table.added, table.warnings[0].code], [["quarter"], 1, "duplicate-key"]);
  assert.equal((await c.run("diff", "gdp", next)).code, 0);
  assert.equal((await c.run("diff", "gdp", next, "--strict")).code, 3);
  assert.equal((await c.run("diff", "gdp", next, "--strict", "--key", "Quarter,growth")).code, 0);
  assert.match(
    (await c.run("diff", "gdp", next, "--key", "year")).stderr,
    /has no column "year". It has quarter, growth/,
  );
  const cells = await c.run("diff", "gdp", next, "--cells", "gdp.csv", "--strict");
  assert.deepEqual([cells.code, cells.stdout], [3, "change,quarter,column,old,new\nadded,2025Q3,growth,,0.2\n"]);

  const windows = c.folder({ "gdp.csv": Buffer.from(`${NOVEMBER}Año,1\n`, "latin1") });
  assert.match((await c.run("diff", "gdp", windows)).stdout, /warning: Cannot read .*gdp.csv, line 5: it is not UTF-8/);
  assert.match((await c.run("diff", "gdp", windows, "--cells", "gdp.csv", "--encoding", "cp1252")).stdout, /added,Año/);
});

Deno.test("the newest descriptor's key serves the editions before it", async () => {
  using c = await gdp();
  const schema = { fields: [{ name: "quarter" }, { name: "growth" }], primaryKey: ["quarter", "growth"] };
  const descriptor = JSON.stringify({ resources: [{ name: "gdp", path: "gdp.csv", schema }] });
  await c.seal({ "gdp.csv": NOVEMBER, "datapackage.json": descriptor }, "described");
  assert.match((await c.run("diff", "gdp@august")).stdout, /key: quarter, growth \(from the descriptor\)/);
  assert.equal((await c.run("revisions", "gdp", "--json")).json().key_source, "descriptor");
});

Deno.test("nothing of a damaged table is printed, at any size", async () => {
  for (const rows of [10, 40_000, 600_000]) {
    using c = await catalog();
    const text = "id,note,value\n" + Array.from({ length: rows }, (_, i) => `r${i},${"x".repeat(45)},1.5\n`).join("");
    await c.seal(`${text}last,,1\n`, "one");
    await c.seal(`${text}last,,22\n`, "two");
    assert.match((await c.run("diff", "gdp", "--cells", "gdp.csv")).stdout, /\nchanged,last,value,1,22\n$/);
    const { path } = walkFolder(c.catalog).find(({ sizeBytes }) => sizeBytes === text.length + 9);
    Deno.chmodSync(path, 0o644);
    for (const last of ["last,,99\n", 'last,,"9\n']) {
      Deno.writeTextFileSync(path, text + last);
      const diff = await c.run("diff", "gdp", "--cells", "gdp.csv");
      assert.deepEqual([diff.code, diff.stdout], [1, ""], diff.stderr);
    }
    Deno.writeTextFileSync(path, `${text}last,,99\n`);
    const { code, stdout, stderr } = await c.run("revisions", "gdp", "--where", "id=last");
    assert.match(stdout, /^id,.*\nlast,,1,2025-01-03T06:00:00Z,2025-01-04T06:00:00Z,.*,one\n$/);
    assert.match(stderr, /there is a gap from 2025-01-04T06:00:00Z on, when two/);
    assert.equal(code, 1);
  }
});

/** Rows as sorted text, by their columns' names, with each value in one spelling. */
function rowsText(columns, rows) {
  const cell = (row, name) => row[columns.findIndex((column) => column.toLowerCase() === name)] ?? "";
  const names = ["area", "period", "note", "extra"];
  return rows.map((row) => JSON.stringify([...names.map((name) => cell(row, name)), plainValue(cell(row, "value"))]))
    .sort();
}

Deno.test("at any instant, the revisions are the table that cat --at gives", async () => {
  for (let seed = 1; seed <= 12; seed++) {
    const random = new Random(seed);
    using c = await catalog();
    let rows = [];
    const next = () => {
      rows = revise(random, rows).map((row) => ({ ...row, extra: random.below(4) ? "" : "p" }));
      return saved(random, rows, ["area", "period", "value", "note", ...random.below(4) ? [] : ["extra"]]);
    };
    const past = c.folder({ "gdp_2024-12-29.csv": next(), "gdp_2024-12-31.csv": next() });
    await c.write("import", "gdp", `${past}/gdp_2024-12-29.csv`, `${past}/gdp_2024-12-31.csv`);
    for (let step = 0; step < 12; step++) {
      const earlier = `e${random.below(step + 1)}`;
      const action = random.pick([
        ["rollback", "gdp", "-m", "wrong"],
        ["embargo", random.pick(["on", "off", "off"])],
        ["release", "gdp"],
        ["retire", "gdp", earlier],
        ["correct", "--from", `${2 + random.below(step + 1)}`, "-m", "wrong"],
        ["expunge", `gdp@${earlier}`, "-m", "private", "--yes"],
      ]);
      // An action that the catalog's rules refuse changes nothing.
      if (random.below(2)) await c.write(...action).catch((error) => assert.doesNotMatch(error.message, /--help/));
      else await c.seal(random.below(8) ? next() : { "readme.txt": `${step}` }, `e${step}`);
    }
    const last = Date.parse(c.now());
    if (seed % 3 === 0) {
      await c.write("config", "archive", "on");
      for (const _ of [1, 2, 3]) {
        c.wait(400);
        await c.write("prune", "--retire-after", "1s");
      }
      assert.ok(walkFolder(c.catalog).some(({ name }) => name.startsWith("archive/")));
    }
    const output = `${c.path}/out.${seed % 2 ? "csv" : "parquet"}`;
    assert.equal((await c.run("revisions", "gdp", "-o", output)).code, 0);
    const table = await openTable(localSource(output));
    const [all, from] = [await cellsOf(table), table.indexOf("valid_from")];
    for (let ms = Date.parse("2024-12-28T06:00:00Z"); ms <= last; ms += 86_400_000) {
      for (const at of [ms - 1, ms]) {
        const cat = await c.run("cat", "gdp", "gdp.csv", "--at", new Date(at).toISOString());
        const live = await tableOf(cat.stdout);
        const known = all.filter((row) => Date.parse(row[from]) <= at && !(Date.parse(row[from + 1]) <= at));
        assert.deepEqual(rowsText(table.columns, known), rowsText(live.columns, await cellsOf(live)), `${seed} ${at}`);
      }
    }
    // A stretch is as long as it can be: none ends just as an equal one begins.
    const edges = (place) => all.map((row) => row[place] + rowsText(table.columns, [row]));
    const starts = new Set(edges(from));
    assert.deepEqual(edges(from + 1).filter((edge) => starts.has(edge)), []);

    const { rows: some } =
      (await c.run("revisions", "gdp", "--where", 'area=the "east"', "--where", "period=2001", "--json")).json();
    const isWanted = (row) => row[table.indexOf("area")] === 'the "east"' && row[table.indexOf("period")] === "2001";
    assert.deepEqual(rowsText(table.columns, some), rowsText(table.columns, all.filter(isWanted)));
  }
});

Deno.test("large editions that are each in another order have the revisions of sorted ones", async () => {
  using c = await catalog();
  const [count, note] = [10_007, "x".repeat(900)];
  const wanted = [];
  for (const [edition, stride] of [1, 3001, 4507, 7019, 7019, 2003].entries()) {
    // Row n is revised in edition n, and the last edition's rows are wider than its header.
    const rows = Array.from({ length: count }, (_, at) => (at * stride + 17 * edition) % count)
      .map((n) => `r${n},${note},${n > 0 && n <= edition ? 2.5 : 1.5}${edition === 5 && n === 9000 ? ",late" : ""}\n`);
    await c.seal(`id,note,value\n${rows.join("")}`, `e${edition}`);
    if (edition > 0) wanted.push(`r${edition} 1.5 e0 ended`, `r${edition} 2.5 e${edition} live`);
  }
  const { rows } = (await c.run("revisions", "gdp", "--json")).json();
  const found = rows.map(([id, , value, , , to, , label]) => `${id} ${value} ${label} ${to ? "ended" : "live"}`);
  assert.equal(found.length, count + 6);
  assert.deepEqual(found.filter((row) => !row.endsWith("e0 live")), [
    ...wanted,
    "r9000 1.5 e0 ended",
    "r9000 1.5 e5 live",
  ]);
});

Deno.test("a large table's Parquet is in order of series", async () => {
  using c = await catalog();
  const rows = Array.from({ length: 70_000 }, (_, i) => `${1990 + Math.floor(i / 2000)},s${i % 2000},1.5,x\n`);
  await c.seal(`year,series,value,label\n${rows.join("")}`, "one");
  await c.seal(`year,series,value,label\n${rows.join("").replaceAll("s77,1.5", "s77,2.5")}`, "two");
  await c.run("revisions", "gdp", "-o", `${c.path}/out.parquet`);
  const table = await openTable(localSource(`${c.path}/out.parquet`));
  const order = (await cellsOf(table)).map(([year, series, , , from]) => `${series} ${year} ${from}`);
  assert.deepEqual([order.length, table.columns[3]], [70_035, "table_label"]);
  assert.deepEqual(order, order.toSorted());
  assert.equal((await c.run("revisions", "gdp", "--where", "series=s77", "--json")).json().stretches, 70);
});

const page = Deno.readTextFileSync(`${PROJECT}docs/analyst/revisions.md`).replaceAll("\r\n", "\n");
const blocks = (language) =>
  page.split("```").filter((_, at) => at % 2).flatMap((block) =>
    block.startsWith(`${language}\n`) ? block.slice(language.length + 1) : []
  );

Deno.test("revisions prints what its page shows", async () => {
  using c = await gdp();
  const [series, triangle] = blocks("");
  const shown = await annals(["revisions", c.catalog, "gdp", "--where", "quarter=2025Q1"], { isTerminal: true });
  const withoutIds = (text) => text.replaceAll(/\b[0-9a-f]{8}\b/g, "ID");
  assert.equal(withoutIds(shown.stdout), withoutIds(series));
  assert.equal((await c.run("revisions", "gdp", "--triangle", "growth")).stdout, triangle);
  assert.match((await c.run("revisions", "gdp", "--where", "year=1")).stderr, /Cannot find the column "year"/);
});

for (
  const [language, { path, ignore }, flag] of [
    ["sql", needs("duckdb"), "-c"],
    ["python", needs("python3", ["-c", "import pandas, pyarrow"]), "-c"],
    ["r", needs("Rscript", ["-e", "library(arrow)"]), "-e"],
  ]
) {
  Deno.test(`the page's as-of query in ${language} reads the Parquet`, { ignore }, async () => {
    using c = await gdp();
    await c.run("revisions", "gdp", "-o", `${c.path}/gdp.parquet`);
    const { stdout, stderr } = await new Deno.Command(path, { args: [flag, blocks(language)[0]], cwd: c.path })
      .output();
    const [printed, errors] = [stdout, stderr].map((bytes) => new TextDecoder().decode(bytes));
    assert.deepEqual(printed.match(/2025Q\d|\d\.\d/g), ["2025Q1", "0.7"], errors);
  });
}
