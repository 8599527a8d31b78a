import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { Random } from "../tools/testing/random.ts";
import { cellsOf, memorySource, tableOf } from "../tools/testing/tables.ts";
import { MAX_CELL_BYTES, MAX_RECORD_BYTES } from "./scanner.ts";
import { openTable } from "./table.ts";

const CLEAN = [["area", "value"], ["Zürich", "1.5"], ["a,b", "2"]];
const read = async (content, spec?, name?) => {
  const table = await openTable(memorySource(content, name, 3), spec);
  return [table.columns, ...await cellsOf(table)];
};

Deno.test("a table reads the same however it was saved", async () => {
  const csv = 'area,value\nZürich,1.5\n"a,b",2\n';
  for (
    const content of [
      csv,
      "\ufeff" + csv.replaceAll("\n", "\r\n"),
      csv.replaceAll("\n", "\r").trimEnd(),
      "area;value\nZürich;1.5\n\n;\na,b;2\n",
      "sep=|\narea|value\nZürich|1.5\na,b|2\n",
      `Prices by area,\n,\n${csv}`,
      `# made on 1 May\nPrices\n\n${csv}`,
      'area, value\nZürich, 1.5\n"a,b", "2"\n',
      '" area ","value"\n"Zürich","1.5"\n"a,b" ,"2"',
      Buffer.from("\ufeff" + csv, "utf16le"),
      gzipSync(csv),
      Buffer.concat([gzipSync(csv.slice(0, 14)), gzipSync(csv.slice(14))]),
    ]
  ) assert.deepEqual(await read(content), CLEAN, String(content));
  assert.deepEqual(await read("area\tvalue\nZürich\t1.5\na,b\t2\n", {}, "t.tsv"), CLEAN);
  assert.deepEqual(await read(Buffer.from(csv, "latin1"), { encoding: "windows-1252" }), CLEAN);
});

Deno.test("a declared dialect is followed", async () => {
  const fields = [{ name: "area" }, { name: "value" }];
  const dialect = { delimiter: ":", quoteChar: "'", escapeChar: "\\", commentChar: "%", header: false };
  assert.deepEqual(await read("%no\nZürich:1.5\n'a\\,b':2\n", { dialect, fields }), CLEAN);
  assert.deepEqual((await read("x,y\na,b\n1,2\n3,4\n", { dialect: { headerRows: [1, 2] } }))[0], ["x a", "y b"]);
});

Deno.test("every cell has a column, and a header that is short of one is still the header", async () => {
  assert.deepEqual((await read("a,A,,b\n1,2,3,4,5\n6,7,8,9,0\n"))[0], ["a", "A (2)", "column 3", "b", "column 5"]);
});

Deno.test("records and their lines are right across any chunks", async () => {
  const random = new Random(3);
  const rows = Array.from({ length: 30_000 }, (_, i) => [`r${i}`, random.pick(["é€😀", 'q"q', "x\r\ny", "", "z"])]);
  const text = "a,b\r\n" + rows.map(([a, b]) => `${a},"${b.replaceAll('"', '""')}"\r\n`).join("");
  const table = await openTable(memorySource(text, "t.csv", 101));
  const found = (await Array.fromAsync(table.rows())).flat();
  assert.ok(!table.isSampleWhole);
  assert.deepEqual(found.map(({ cells }) => cells), rows);
  assert.equal(found.at(-1).line, text.slice(0, text.lastIndexOf("r29999")).split("\n").length);
});

Deno.test("what cannot be read names the file, the line and the cause", async () => {
  const refuses = (content, message, name?) =>
    assert.rejects(async () => await cellsOf(await openTable(memorySource(content, name))), message);
  await refuses('a,b\n1,2\n3,"open\n4,5\n', /t\.csv, line 3: a quote is opened and never closed/);
  await refuses('a,b\n1,"x\n2,"y"\n', /line 2: text follows a closing quote/);
  await refuses(Buffer.from("a,b\n1,2\nMüller,3\n", "latin1"), /line 3: it is not UTF-8/);
  await refuses(Buffer.from(`a,b\n${"1,2\n".repeat(1e5)}Müller,3\n`, "latin1"), /line 100002: it is not UTF-8/);
  await refuses(Buffer.from("a,b\n1,2\n", "utf16le"), /UTF-16 with no byte order mark/);
  await refuses(`a,b\n1,${"x".repeat(MAX_CELL_BYTES + 1)}\n`, /line 2: cell 2 is longer than the limit/);
  await refuses(`a,b\n${",".repeat(30_000)}x\n`, /line 2: the row has more than the limit/);
  await refuses(gzipSync("a,b\n1,2\n").subarray(0, 15), /cannot be unzipped/);
  await refuses("a,b\n1,2\n", /t\.parquet: it is not sound Parquet/, "t.parquet");
});

Deno.test("a line with no end is refused before much of it is read", async () => {
  let sizeBytes = 0;
  const chunks = function* () {
    for (const chunk = new Uint8Array(65_536).fill(0x78);; sizeBytes += chunk.length) yield chunk;
  };
  await assert.rejects(openTable({ name: "t.csv", chunks }), /line 1: the row is longer than the limit/);
  assert.ok(sizeBytes < 3 * MAX_RECORD_BYTES);
});

Deno.test("Parquet's numbers, decimals and times are read exactly", async () => {
  const optional = (name, more) => ({ name, repetition_type: "OPTIONAL", ...more });
  const elements = [
    optional("big", { type: "INT64" }),
    optional("single", { type: "FLOAT" }),
    optional("money", { type: "INT64", converted_type: "DECIMAL", scale: 2, precision: 18 }),
    optional("at", { type: "INT64", converted_type: "TIMESTAMP_MICROS" }),
    optional("text", { type: "BYTE_ARRAY", converted_type: "UTF8" }),
  ];
  const data = [[2n ** 60n + 1n, 1n], [0.1, null], [-900719925474099301n, null], [1_000_001n, null], ['a,"b"', null]];
  const bytes = parquetWriteBuffer({
    schema: [{ name: "root", num_children: 5 }, ...elements],
    columnData: elements.map(({ name }, at) => ({ name, data: data[at] })),
  });
  assert.deepEqual(await cellsOf(await openTable(memorySource(new Uint8Array(bytes), "t.parquet"))), [
    ["1152921504606846977", "0.1", "-9007199254740993.01", "1970-01-01T00:00:01.000001Z", 'a,"b"'],
    ["1", "", "", "", ""],
  ]);
});

Deno.test("an empty file is a table with nothing in it", async () => {
  const table = await tableOf("");
  assert.deepEqual([table.columns, await cellsOf(table)], [[], []]);
});
