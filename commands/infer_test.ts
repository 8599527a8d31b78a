import assert from "node:assert/strict";
import { annals, ok, tempFolder, writeFiles } from "../tools/testing/cli.ts";

async function inferred(files, ...flags) {
  using temp = tempFolder();
  const { stdout, stderr } = await ok(["infer", writeFiles(`${temp.path}/My Data`, files), ...flags]);
  const descriptor = JSON.parse(stdout);
  return { ...descriptor, ...descriptor.resources[0], package: descriptor.name, stderr };
}

Deno.test("infer gives each column the narrowest type that all its rows have", async () => {
  const rows = Array.from({ length: 9000 }, (_, n) => `0${n},NA,2024,2024-01-05,2024-01,03/04/2024,true,${n},1,\n`);
  const text = `code,area,year,day,month,typed,ok,count,late,none\n${rows.join("")}7,FR,2025,,,,false,NA,1.5,\n`;
  const { package: name, path, schema } = await inferred({
    "data/t.csv": text,
    "notes.md": "",
    "datapackage.json": "",
  });
  assert.deepEqual([name, path], ["my-data", "data/t.csv"]);
  assert.equal(
    schema.fields.map(({ type }) => type).join(" "),
    "string string year date yearmonth string boolean integer number any",
  );
  assert.deepEqual([schema.missingValues, schema.fields[1].missingValues], [["", "NA"], [""]]);
  assert.deepEqual(schema.primaryKey, ["code"]);
});

Deno.test("infer writes down the dialect and the marks of a spreadsheet's export", async () => {
  const text = Uint8Array.from("Preise\r\nort;wert\r\nKöln;1.234,5\r\nUlm;2,25\r\n", (one) => one.charCodeAt(0));
  const { dialect, encoding, schema } = await inferred({ "t.csv": text }, "--encoding", "windows-1252");
  assert.deepEqual([dialect.delimiter, dialect.headerRows, encoding], [";", [2], "windows-1252"]);
  assert.deepEqual(schema.fields[1], { name: "wert", type: "number", decimalChar: ",", groupChar: "." });
});

Deno.test("infer says why a table has no key, or cannot pass", async () => {
  const { schema, stderr } = await inferred({ "t.csv": "area,value\nFR,1\nFR,2\nDE\n" });
  assert.equal(schema.primaryKey, undefined);
  assert.match(stderr, /line 4 has fewer cells[^]*lines 2 and 3 have the same area/);
});

Deno.test("infer names the cell that keeps a column of figures from being numbers", async () => {
  const { schema, stderr } = await inferred({
    "t.csv": "area;value;size\nA;1,5;1\u00a0200\nB;2,5;3\nC;3;4\nD;4;5\nE;#DIV/0!;6\n",
  });
  assert.deepEqual(schema.fields.map(({ type, groupChar }) => groupChar ?? type), ["string", "string", "\u00a0"]);
  assert.match(stderr, /"value" seems to hold figures, and is a string since line 6 has "#DIV\/0!"/);
});

Deno.test("infer gives --key to the tables that have its columns, and a name of its own to each", async () => {
  const files = { "a/t.csv": "area,sex,value\nFR,F,1\n", "b/t.csv": "code,name\nFR,France\n" };
  const { resources } = await inferred(files, "--key", "AREA,sex");
  assert.deepEqual(resources.map(({ name, schema }) => [name, ...schema.primaryKey]), [
    ["t", "area", "sex"],
    ["t-2", "code"],
  ]);
  using temp = tempFolder();
  assert.equal((await annals(["infer", writeFiles(`${temp.path}/a`, files), "--key", "gone"])).code, 2);
  const { code, stderr } = await annals(["infer", writeFiles(`${temp.path}/b`, { "notes.md": "" })]);
  assert.equal(code, 3);
  assert.match(stderr, /it has no CSV, TSV or Parquet file/);
});
