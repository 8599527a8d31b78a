// Tables whose columns, spellings and descriptors change between editions, and the mistakes that publishers make.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parquetWriteBuffer } from "hyparquet-writer";
import { localSource, openTable } from "../tables/table.ts";
import { annals } from "../tools/testing/cli.ts";
import { tableCatalog } from "../tools/testing/table_catalog.ts";
import { cellsOf } from "../tools/testing/tables.ts";

/** A catalog with these editions, labelled e1, e2 and so on. */
async function history(...editions) {
  const c = await tableCatalog();
  for (const [at, files] of editions.entries()) await c.seal(files, `e${at + 1}`);
  const diff = (files, ...flags) => c.run("diff", "gdp", c.folder(files), ...flags);
  const tableDiff = async (files, ...flags) =>
    (await diff(files, "--json", ...flags)).json().files.find(({ path, table }) => table && path.startsWith("gdp"))
      .table;
  const parquet = async (...flags) => {
    await c.run("revisions", "gdp", "-o", `${c.path}/out.parquet`, ...flags);
    return await cellsOf(await openTable(localSource(`${c.path}/out.parquet`)));
  };
  const triangle = async (column, ...flags) => (await c.run("revisions", "gdp", "--triangle", column, ...flags)).stdout;
  return { ...c, diff, tableDiff, parquet, triangle };
}

const described = (text, resource) => ({
  "gdp.csv": text,
  "datapackage.json": JSON.stringify({ resources: [{ name: "gdp", path: "gdp.csv", ...resource }] }),
});
const countsOf = ({ added, removed, changed }) => [added, removed, changed];
const codesOf = ({ warnings }) => warnings.map(({ code }) => code);

Deno.test("Parquet and a triangle spell numbers in one way, and CSV keeps them as written", async () => {
  using c = await history(
    "area,n,value,old\n01,NA,NA,NA\n02,1,1234.5,2.5\n03,1,1,1.5\n",
    "area;n;value\n01;1;7,5\n02;1;1.234,75\n03;1;:\n",
  );
  assert.deepEqual((await c.parquet()).map((row) => row.slice(0, 4).join()), [
    "01,,,",
    "01,1,7.5,",
    "02,1,1234.5,2.5",
    "02,1,1234.75,",
    "03,1,1,1.5",
    "03,1,,",
  ]);
  assert.equal(await c.triangle("value"), "area,e1,e2\n01,,7.5\n02,1234.5,1234.75\n03,1,\n");
  assert.match((await c.run("revisions", "gdp")).stdout, /\n01,NA,NA,NA,.*\n02,1,"1.234,75",/s);
});

Deno.test("a series goes on under a renamed key or figure", async () => {
  const rows = "2021,1.5\n2022,2.5\n2023,3.5\n2024,4.5\n";
  using c = await history(`Year,Average\n${rows}2025,5.5\n`, `period,mean\n${rows}2025,6.5\n`);
  assert.match(await c.triangle("mean"), /^period,e1,e2\n2021,1.5,1.5\n.*\n2025,5.5,6.5\n$/s);
  const { stderr, json } = await c.run("revisions", "gdp", "--where", "period=2025", "--json");
  assert.deepEqual(json().rows.map((row) => row.slice(0, 2).join()), ["2025,5.5", "2025,6.5"]);
  assert.match(stderr, /"period" was called "Year".*"mean" was called "Average"/s);
});

Deno.test("a triangle has no blank keys where the key was replaced", async () => {
  using c = await history("month,value\nJan,1.5\nFeb,2.5\n", "date,value\n2025-01,1.5\n2025-02,2.5\n");
  assert.equal(await c.triangle("value"), "date,month,e1,e2\n,Jan,1.5,\n,Feb,2.5,\n2025-01,,,1.5\n2025-02,,,2.5\n");
});

Deno.test("--strict stops a release that is plainly wrong, and passes a sound one", async () => {
  const regions = ["north", "south", "east", "west"];
  const text = (years, cell = (value, _region, _year) => value) =>
    "region,year,sales,staff\n" + regions.flatMap((region, at) =>
      Array.from({ length: years }, (_, year) => {
        const sales = cell(500.5 + 40 * at + year, region, year);
        return sales === null ? "" : `${region},${2015 + year},${sales},${20.5 + at + year}\n`;
      })
    ).join("");
  using c = await history(text(6));
  const cases = [
    [text(7, (value, _, year) => year === 5 ? value + 2 : value), []],
    [text(7, (value, _, year) => year === 6 ? 1000 * value : value), ["power-of-ten"]],
    [text(7, (value, _, year) => year === 6 ? value / 1000 : value), ["power-of-ten"]],
    [text(7, (value, region, year) => year === 6 && region === "east" ? null : value), ["series-missing"]],
    [text(6, (value, _, year) => year % 2 ? "" : value), ["figures-lost"]],
    [text(6, (value, region) => region === "west" ? 0 : value), ["figures-lost"]],
    [text(7, (value, _, year) => year === 6 ? "" : value), ["figures-lost"]],
    [text(7, (value, _, year) => year === 6 ? 0 : value), ["figures-lost"]],
    [text(6).replace("sales,staff", "staff,sales"), ["columns-swapped"]],
    [text(6, (value) => 3 * value), ["outlier"]],
    [{ "readme.txt": "none" }, ["file-removed"]],
  ];
  for (const [files, codes] of cases) {
    assert.deepEqual(codesOf(await c.tableDiff(files)), codes, files);
    assert.equal((await c.diff(files, "--strict")).code, codes.length > 0 ? 3 : 0);
  }
  assert.equal(codesOf(await c.tableDiff(text(7).replace(/.*\n/, "")))[0], "header-missing");
});

Deno.test("--strict stops swapped headers over figures of the same size", async () => {
  const rows = "a,101.5,108.5\nb,102.5,99.5\nc,103.5,110.5\nd,104.5,97.5\n";
  using c = await history(`area,imports,exports\n${rows}`);
  const { warnings } = await c.tableDiff(`area,exports,imports\n${rows}`);
  assert.deepEqual(warnings.map(({ code }) => code), ["columns-swapped"]);
});

const GERMAN = "Land;Zahl\nBayern;12.400\nBremen;980\nHessen;6.300\n";

Deno.test("points between thousands are not decimals in a table with semicolons", async () => {
  using c = await history(GERMAN);
  const diff = await c.tableDiff(GERMAN.replace("980", "1.020"));
  assert.equal(diff.columns_changed[0].largest[0].difference, 40);
  assert.equal(await c.triangle("Zahl"), "Land,e1\nBayern,12400\nBremen,980\nHessen,6300\n");
  const inferred = await annals(["infer", c.folder(GERMAN)]);
  assert.equal(inferred.json().resources[0].schema.fields[1].groupChar, ".");
  const open = await annals(["infer", c.folder("Land;Zahl\nBayern;12.400\nHessen;6.300\n")]);
  assert.match(open.stderr, /12.400 on line 2 may have a decimal point or a point between thousands/);
});

Deno.test("a first descriptor's number format serves the editions before it", async () => {
  const text = "Land;Zahl\nBayern;12.400\nHessen;6.300\n";
  const fields = [{ name: "Land" }, { name: "Zahl", type: "number", groupChar: ".", decimalChar: "," }];
  const next = described(`${text}Berlin;3.700\n`, { dialect: { delimiter: ";" }, schema: { fields } });
  using c = await history(text);
  const diff = await c.tableDiff(next);
  assert.deepEqual([countsOf(diff), codesOf(diff)], [[1, 0, 0], []]);
  await c.seal(next, "e2");
  assert.equal(await c.triangle("Zahl"), "Land,e1,e2\nBayern,12400,12400\nBerlin,,3700\nHessen,6300,6300\n");
});

Deno.test("codes are text outside the key too, and changed text is shown", async () => {
  const text = "name,iso,zone,zip,note\nNamibia,NA,EMEA,01,a\nCanada,CA,NA,120,NA\n";
  using c = await history(text);
  const changed = async (from, to) => (await c.tableDiff(text.replace(from, to))).changed;
  assert.deepEqual(
    [await changed("a,NA", "a,"), await changed("CA,NA", "CA,"), await changed("01", "1"), await changed("0,NA", "0,")],
    [1, 1, 1, 0],
  );
  assert.match((await c.diff(text.replace("a,NA", "a,"))).stdout, /iso: 1 cell changed\n +Namibia: NA -> \(empty\)\n/);
  assert.deepEqual((await c.parquet()).map((row) => row.slice(1, 4).join()), ["CA,NA,120", "NA,EMEA,01"]);
});

Deno.test("a change that cannot be seen is named", async () => {
  const text = "town,note,value\nZürich,late,1.5\nBern,ok,2.5\n";
  using c = await history(text);
  for (const next of [text.normalize("NFD"), text.replace("Bern", "Bern ")]) {
    assert.deepEqual(codesOf(await c.tableDiff(next)), ["key-respelled"]);
  }
  assert.match((await c.diff(text.replace("late", "late "))).stdout, /Zürich: late -> late , with other spaces/);
});

Deno.test("--encoding is only for the editions that are not UTF-8", async () => {
  const text = "town,value\nZürich,1.5\n";
  using c = await history({ "gdp.csv": Buffer.from(text, "latin1") }, `${text}Genève,2.5\n`);
  assert.equal(await c.triangle("value", "--encoding", "cp1252"), "town,e1,e2\nGenève,,2.5\nZürich,1.5,1.5\n");
  assert.match((await c.run("diff", "gdp", "--encoding", "cp1252")).stdout, /1 row added, 0 removed, 0 revised/);
});

Deno.test("a key that gains a dimension has no duplicates", async () => {
  using c = await history("area,year,value\na,2020,1.5\nb,2020,2.5\n");
  const diff = await c.tableDiff("area,year,sex,value\na,2020,f,0.5\na,2020,m,1\nb,2020,f,1\nb,2020,m,1.5\n");
  assert.deepEqual([diff.key.at(-1), codesOf(diff)], ["sex", ["rows-removed"]]);
  assert.match(diff.warnings[0].message, /since the key has gained sex/);
});

Deno.test("messages name what happened", async () => {
  using c = await history("area,year,value\na,2020,1.5\na,2021,2.5\n");
  assert.match((await c.diff("area,year,rate\na,2020,7\na,2021,8\n")).stdout, /in the columns that both have/);
  assert.match((await c.run("revisions", "gdp", "--where", "area=A")).stderr, /no row has area=A/);
  assert.match((await c.run("revisions", "gdp", "gpd.csv")).stderr, /The newest has gdp.csv/);
  assert.match((await c.diff("area\n", "--cells", "gpd.csv")).stderr, /Its tables: gdp.csv/);
  assert.match((await c.run("revisions", "gdp", "--key", "area")).stderr, /the key is not unique/);
});

Deno.test("--where on a figure gives the stretches that the whole table has", async () => {
  using c = await history("area,value\na,1.50\n", "area,value\na,1.5\n", "area,value\na,2\n");
  const rows = async (...flags) => (await c.run("revisions", "gdp", "--json", ...flags)).json().rows;
  assert.deepEqual(await rows("--where", "value=1.50"), (await rows()).slice(0, 1));
});

Deno.test("a Parquet time with no zone is the time that a CSV has", async () => {
  using c = await history("at,value\n2025-03-01 12:30:00,1.5\n");
  const type = { type: "TIMESTAMP", isAdjustedToUTC: false, unit: "MILLIS" };
  const file = parquetWriteBuffer({
    columnData: [{ name: "at", data: [BigInt(Date.parse("2025-03-01T12:30:00Z"))] }, { name: "value", data: [1.5] }],
    schema: [
      { name: "root", num_children: 2 },
      { name: "at", type: "INT64", logical_type: type, repetition_type: "REQUIRED" },
      { name: "value", type: "DOUBLE", repetition_type: "REQUIRED" },
    ],
  });
  assert.deepEqual(countsOf(await c.tableDiff({ "gdp.parquet": new Uint8Array(file) })), [0, 0, 0]);
});

const FIELDS = [{ name: "area", type: "string" }, { name: "low", type: "number" }, { name: "high", type: "number" }];
const TABLE = "area,low,high\na,1,2\n";

Deno.test("seal names the one cause of a refusal, once", async () => {
  using c = await history();
  const refusal = async (files) => (await c.run("seal", "gdp", c.folder(files))).stderr;
  const dialect = { delimiter: "," };
  const stderr = await refusal(described("area;low;high\na;1,5;2\n", { dialect, schema: { fields: FIELDS } }));
  assert.match(stderr, /^gdp: .*separated by ";", and the descriptor says ","\nannals: .*1 problem with [^;]*$/);
  const undeclared = await refusal(described("area;low;high\na;1,5;2\n", { schema: { fields: FIELDS } }));
  assert.match(undeclared, /"1,5" is not of the type number: its marks are not the field's decimalChar/);
  const latin = await refusal(described(Buffer.from(`${TABLE}é,1,2\n`, "latin1"), { schema: { fields: FIELDS } }));
  assert.match(latin, /in datapackage.json, or give --encoding to diff/);
  const skipping = { dialect: { header: false, commentRows: [1] }, schema: { fields: FIELDS } };
  assert.match(await refusal(described("area,high,low\na,2,1\n", skipping)), /skipped has it as column 2/);
});

Deno.test("seal says what a slip in a descriptor leaves unchecked", async () => {
  using c = await history();
  const fields = [FIELDS[0], { ...FIELDS[1], constraints: { max: 0, minimum: null } }, { ...FIELDS[2], maximum: 0 }];
  const files = { ...described(TABLE, { schema: { fields, primarykey: "area" } }), "more.csv": TABLE };
  const { stdout } = await c.seal(files, "slips");
  for (
    const text of [
      '"max", which is none of',
      '"maximum" belongs in "constraints"',
      'is "primaryKey"',
      "more.csv",
      "null",
    ]
  ) {
    assert.match(stdout, new RegExp(`not checked: .*${text}`));
  }
  assert.match((await c.seal(described(TABLE, { Schema: { fields } }), "case")).stdout, /not checked: .* is "schema"/);
  assert.match((await c.diff(TABLE)).stdout, /the descriptor is gone/);
  assert.match((await c.seal(TABLE, "lost")).stderr, /had a datapackage.json, and these files have none/);
});
