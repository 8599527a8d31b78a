// Compares `seal` and `infer` with the Python library's `frictionless validate`.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { dirname } from "node:path";
import { gzipSync } from "node:zlib";
import { parquetWriteBuffer } from "hyparquet-writer";
import { MemoryStore } from "../../lib/store/memory.ts";
import { init } from "../../lib/write/init.ts";
import { ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { needs } from "../../tools/testing/tools.ts";
import { sealChanged } from "./seal.ts";

const FRICTIONLESS = needs("frictionless");

/** What `frictionless validate` says of each folder. One process does them all, since each takes a second to start. */
function verdictsOf(folders) {
  const script = `import json, os, sys, frictionless
def verdict(folder):
    os.chdir(folder)
    report = frictionless.validate("datapackage.json", type="package")
    return [str(error) for error in report.flatten(["type", "note"])]
print(json.dumps([verdict(folder) for folder in sys.argv[1:]]))`;
  const python = `${dirname(Deno.realPathSync(FRICTIONLESS.path))}/python`;
  const { stdout, stderr, success } = new Deno.Command(python, { args: ["-c", script, ...folders] }).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
  return JSON.parse(new TextDecoder().decode(stdout));
}

async function codesOf(folder) {
  const store = new MemoryStore();
  await init(store, { actor: "test" });
  const options = { actor: "test", sources: [{ productId: "p", folder }] };
  const problems = await sealChanged(store, options).then(() => [], (error) => error.problems ?? Promise.reject(error));
  return [...new Set(problems.map(({ code }) => code))].join();
}

const PAIR = [{ name: "id", type: "string" }, { name: "n", type: "integer" }];
const described = (resources, files) => ({ "datapackage.json": JSON.stringify({ name: "p", resources }), ...files });
const table = (text, schema = {}, more = {}) =>
  described([{ name: "t", path: "t.csv", schema: { fields: PAIR, ...schema }, ...more }], {
    [more.path ?? "t.csv"]: text,
  });
const cells = (field, ...texts) =>
  table(`id,x\n${texts.map((text, at) => `r${at},"${text.replaceAll('"', '""')}"\n`).join("")}`, {
    fields: [PAIR[0], { name: "x", ...field }],
  }, { dialect: { delimiter: "," } });
const referring = (text, reference = { resource: "codes", fields: "id" }) =>
  described([
    { name: "t", path: "t.csv", schema: { fields: PAIR, foreignKeys: [{ fields: "id", reference }] } },
    { name: "codes", path: "codes.csv", schema: { fields: PAIR } },
  ], { "t.csv": text, "codes.csv": "id,n\na,1\nb,2\n" });

const SOUND = "id,n\na,1\nb,2\n";
const inParts = (second) =>
  described([{ name: "t", path: ["1.csv", "2.csv"], schema: { fields: PAIR, primaryKey: "id" } }], {
    "1.csv": SOUND,
    "2.csv": second,
  });
const digest = (algorithm) => createHash(algorithm).update(SOUND).digest("hex");
const latin1 = (text) => Uint8Array.from(text, (character) => character.charCodeAt(0));
const utf16 = (text) => new Uint8Array(Uint16Array.from(`\ufeff${text}`, (one) => one.charCodeAt(0)).buffer);
const parquet = (data) =>
  new Uint8Array(parquetWriteBuffer({
    columnData: [{ name: "id", data: ["a", "b"], type: "STRING" }, { name: "n", data, type: "INT32" }],
  }));

/** For each field: cells that it takes, and cells that it refuses, each in a package of its own. */
const FIELDS = [
  [{ type: "integer" }, ["1", "-2", "+3", " 4 ", "007", "12345678901234567890", ""], ["1.0", "1e3", "NA", "1 2"]],
  [{ type: "integer", bareNumber: false }, ["€12", "12%"], ["none"]],
  [{ type: "number" }, ["1.50", ".5", "5.", "-1E-3", "NaN", "INF", "-inf"], ["1,5", "1.2.3", "5%", "0x10", "-"]],
  [{ type: "number", decimalChar: ",", groupChar: "." }, ["1.234,5", "2"], ["1,2,3"]],
  [{ type: "number", decimalChar: "," }, ["1,5"], ["1.5"]],
  [{ type: "number", missingValues: [".."] }, ["..", "1"], [""]],
  [{ type: "boolean" }, ["true", "FALSE", "1", "0"], ["yes", "tRue"]],
  [{ type: "boolean", trueValues: ["Y"], falseValues: ["N"] }, ["Y", "N"], ["true"]],
  [{ type: "date" }, ["2024-02-29", "2024-1-5"], ["2023-02-29", "2024-13-01", "01/02/2024", "2024-01"]],
  [{ type: "date", format: "%d %b %y" }, ["5 Jan 24", "31 DEC 99"], ["31 Apr 24", "2024-01-05"]],
  [{ type: "datetime" }, ["2024-01-05T10:00:00Z", "2024-01-05 10:00:00.25+01:00"], ["2024-01-05", "2024-01-05T10:00"]],
  [{ type: "time" }, ["23:59:59"], ["25:00:00", "10:00"]],
  [{ type: "time", format: "%I:%M %p" }, ["9:30 pm"], ["13:30 pm"]],
  [{ type: "year" }, ["2024"], ["24", "2024.0"]],
  [{ type: "yearmonth" }, ["2024-03"], ["2024-13", "2024"]],
  [{ type: "duration" }, ["P1Y2M", "PT1.5S"], ["1 day", "P"]],
  [{ type: "array" }, ["[1]"], ["{}", "[1"]],
  [{ type: "object" }, ['{"a": 1}'], ["[]"]],
  [{ type: "geopoint" }, ["90.5, 45"], ["190,0", "1"]],
  [{ type: "string", format: "email" }, ["a@example.org"], ["a"]],
  [{ type: "string", format: "uri" }, ["https://example.org"], ["example"]],
  [{ type: "string", format: "uuid" }, ["0192e7a4-5b1c-4d2e-8f3a-1b2c3d4e5f60"], ["0192"]],
];
const CONSTRAINED = [
  [{ type: "string", constraints: { required: true } }, ["a"], [""]],
  [{ type: "number", constraints: { minimum: 0, maximum: 1.5 } }, ["0", "1.50", ""], ["-0.1", "2"]],
  [{ type: "date", constraints: { minimum: "2024-01-10" } }, ["2024-01-10"], ["2024-1-9"]],
  [{ type: "datetime", constraints: { maximum: "2024-01-01T00:00:00Z" } }, ["2024-01-01T01:00:00+01:00"], [
    "2024-01-01T00:00:00-00:30",
  ]],
  [{ type: "string", constraints: { minLength: 2, maxLength: 2 } }, ["ab", "😀😀"], ["a", "abc"]],
  [{ type: "string", constraints: { pattern: "\\w+\\-\\d" } }, ["Zürich-1"], ["a-12", " a-1"]],
  [{ type: "string", constraints: { enum: ["A", "B"] } }, ["A", "B"], ["a"]],
  [{ type: "integer", constraints: { enum: [1, 2] } }, ["01", "2"], ["3"]],
];
const casesOf = (code) => ([field, taken, refused]) => [
  [JSON.stringify(field), "", cells(field, ...taken)],
  ...refused.map((text) => [`${JSON.stringify(field)} ${text}`, code, cells(field, taken[0], text)]),
];

/** A name, the codes with which `seal` refuses it, and its files. */
const AGREED = [
  ...FIELDS.flatMap(casesOf("type")),
  ...CONSTRAINED.flatMap(casesOf("constraint")),
  ["sound", "", table(SOUND, { primaryKey: "id" }, { bytes: SOUND.length, hash: digest("md5") })],
  ["a mark and CRLF", "", table(`\ufeff${SOUND.replaceAll("\n", "\r\n")}`)],
  ["no rows", "", table("id,n\n")],
  ["semicolons", "", table("id;n\na;1\n", {}, { dialect: { delimiter: ";" } })],
  ["tabs", "", table("id\tn\na\t1\n", {}, { path: "t.tsv" })],
  ["gzip", "", table(gzipSync(SOUND), {}, { path: "t.csv.gz" })],
  ["Parquet", "", table(parquet([1, 2]), { primaryKey: "n" }, { path: "t.parquet" })],
  ["Latin-1", "", table(latin1("id,n\né,1\n"), {}, { encoding: "iso-8859-1" })],
  ["no header", "", table("a,1\n", {}, { dialect: { header: false } })],
  ["a declared title", "", table(`Title,\n${SOUND}`, {}, { dialect: { headerRows: [2] } })],
  ["a row of units", "", table("id,n\ncode,kg\na,1\n", {}, { dialect: { commentRows: [2] } })],
  ["comments", "", table(`${SOUND}# a note\n`, {}, { dialect: { commentChar: "#" } })],
  ["missing values", "", table("id,n\na,NA\n", { missingValues: ["NA"] })],
  ["unique but for gaps", "", cells({ type: "string", constraints: { unique: true } }, "", "", "a")],
  ["a foreign key", "", referring("id,n\na,1\n,2\na,3\n")],
  ["a file that is no table", "", described([{ name: "notes", path: "notes.md" }], { "notes.md": "Notes" })],
  ["a schema in a file", "type", {
    ...table("id,n\na,x\n", {}, { schema: "schema.json" }),
    "schema.json": JSON.stringify({ fields: PAIR }),
  }],
  ["no such file", "missing-file", described([{ name: "t", path: "gone.csv" }], {})],
  ["a column gone", "missing-column", table("id\na\n")],
  ["a column more", "extra-column", table("id,n,m\na,1,2\n")],
  ["a column twice", "extra-column", table("id,n,n\na,1,2\n")],
  ["a column renamed", "missing-column,extra-column", table("id,m\na,1\n")],
  ["columns in another order", "column-order", table("n,id\n1,a\n")],
  ["any order", "", table("n,id\n1,a\n", { fieldsMatch: "equal" })],
  ["a subset", "", table("id,n,m\na,1,2\n", { fieldsMatch: "subset" })],
  ["no subset", "missing-column", table("id,m\na,1\n", { fieldsMatch: "subset" })],
  ["a superset", "", table("id\na\n", { fieldsMatch: "superset" })],
  ["no field at all", "missing-column", table("x,y\na,1\n", { fieldsMatch: "partial" })],
  ["on an exclusive bound", "constraint", cells({ type: "number", constraints: { exclusiveMinimum: 0 } }, "0")],
  ["two parts", "", inParts("id,n\nc,3\n")],
  ["a key in two parts", "duplicate-key", inParts("id,n\nb,3\n")],
  ["an empty file", "missing-column", table("")],
  ["a short row", "missing-cell", table(`${SOUND}c\n`)],
  ["a long row", "extra-cell", table(`${SOUND}c,3,4\n`)],
  ["a duplicate key", "duplicate-key", table(`${SOUND}"a",3\n`, { primaryKey: ["id"] })],
  ["a duplicate key in Parquet", "duplicate-key", table(parquet([1, 1]), { primaryKey: "n" }, { path: "t.parquet" })],
  ["no key", "constraint", table(`${SOUND},3\n`, { primaryKey: ["id"] })],
  ["not unique", "duplicate-key", cells({ type: "string", constraints: { unique: true } }, "a", "b", "a")],
  ["a broken foreign key", "foreign-key", referring("id,n\na,1\nc,2\n")],
  ["a foreign key to nothing", "descriptor", referring(SOUND, { resource: "gone", fields: "id" })],
  ["another size", "size", table(SOUND, {}, { bytes: 3 })],
  ["another hash", "hash", table(`${SOUND}c,3\n`, {}, { hash: `sha256:${digest("sha256")}` })],
  ["not UTF-8", "unreadable", table(latin1("id,n\né,1\n"), {}, { encoding: "utf-8" })],
  ["not JSON", "descriptor", { "datapackage.json": "{" }],
  ["no resources", "descriptor", { "datapackage.json": "{}" }],
  ["no name", "descriptor", table(SOUND, {}, { name: undefined })],
  ["no path", "descriptor", described([{ name: "t" }], {})],
  ["a path that leaves", "descriptor", described([{ name: "t", path: "../t.csv" }], {})],
  ["an unknown type", "descriptor", cells({ type: "text" }, "a")],
  ["a key that is no field", "descriptor", table(SOUND, { primaryKey: "code" })],
  ["a pattern on a number", "descriptor", cells({ type: "number", constraints: { pattern: "1" } }, "1")],
];

/** Each name is in the docs' table of differences. */
const DIFFERENT = [
  ["An empty row", "", table("id,n\na,1\n,\nb,2\n")],
  ["Empty cells after the last column", "", table("id,n,\na,1,\n")],
  ["A column's name in another case", "", table("ID,N\na,1\n")],
  ["Capitals or spaces in a resource's name", "", table(SOUND, {}, { name: "The table" })],
  ["`1` and `01` in a key", "", table("id,n\na,1\nb,01\n", { primaryKey: "n" })],
  ["A date in the format `any`", "", cells({ type: "date", format: "any" }, "soon")],
  ["Inline `data`", "", described([{ name: "t", data: [["id", "n"], ["a", "x"]], schema: { fields: PAIR } }], {})],
  ["`groupChar` in an integer", "", cells({ type: "integer", groupChar: "," }, "1,000")],
  ["`1_000` as a number", "type", cells({ type: "integer" }, "1_000")],
  ["A quote that is never closed", "unreadable", table('n,id\n1,a\n2,"b\n', { fields: PAIR.toReversed() })],
  ["An encoding that is not declared", "unreadable", table(latin1("id,n\nZürich et Genève,1\n"))],
  ["`uniqueKeys`", "duplicate-key", table("id,n\na,1\nb,1\n", { uniqueKeys: [["n"]] })],
  ["`exclusiveMinimum`", "", cells({ type: "number", constraints: { exclusiveMinimum: 0 } }, "1")],
];

const written = (root, cases) => cases.map(([, , files], at) => writeFiles(`${root}/${at}`, files));

Deno.test("seal refuses each broken package for its own reason, and takes each sound one", async () => {
  using temp = tempFolder();
  const cases = [...AGREED, ...DIFFERENT];
  const wrong = [];
  for (const [at, folder] of written(temp.path, cases).entries()) {
    const [[name, expected], codes] = [cases[at], await codesOf(folder)];
    if (codes !== expected) wrong.push(`${name}: ${codes || "taken"}`);
  }
  assert.deepEqual(wrong, []);
});

Deno.test("frictionless agrees with seal, but for the differences that the docs name", FRICTIONLESS, () => {
  using temp = tempFolder();
  const cases = [...AGREED, ...DIFFERENT];
  const verdicts = verdictsOf(written(temp.path, cases));
  const differing = cases.filter(([, codes], at) => (codes === "") !== (verdicts[at].length === 0));
  assert.deepEqual(differing.map(([name]) => name), DIFFERENT.map(([name]) => name));
  const docs = Deno.readTextFileSync(`${PROJECT}docs/publisher/descriptors.md`);
  assert.deepEqual(DIFFERENT.map(([name]) => name).filter((name) => !docs.includes(`| ${name}`)), []);
});

Deno.test("frictionless and seal both accept what infer prints", FRICTIONLESS, async () => {
  using temp = tempFolder();
  const rows = "area,year,day,at,ok,value\nNA,2023,2024-01-05,2024-01-05T10:00:00Z,true,1.5\nFR,2024,,,false,NA\n";
  const saved = {
    "Plain Café.csv": rows,
    "mark.csv": `\ufeff${rows.replaceAll("\n", "\r\n")}`,
    "wide.csv": utf16(rows),
    "zipped.csv.gz": gzipSync(rows),
    "tabs.tsv": rows.replaceAll(",", "\t"),
    "spaced.csv": rows.replaceAll(",", ", "),
    "comma.csv": "area;value\nFR;1.234,5\nDE;2,25\n",
    "title.csv": `Prices by area\n\n${rows}\n,,,,,\n`,
    "numbered.csv": '"","area","value"\n"1","FR",1\n"2","DE",2\n',
    "twice.csv": "area,value,value\nFR,1,2\n",
    "wider.csv": "month,value\n2024-01,1,2\n2024-02,3,4\n",
    "trailing.csv": "area,value,\nFR,1,\nDE,2,\n",
    "repeated.csv": "area,value\nFR,1\nFR,2\n",
    "header.csv": "area,value\n",
    "table.parquet": parquet([1, null]),
  };
  const folders = Object.entries(saved).map(([name, bytes], at) => writeFiles(`${temp.path}/${at}`, { [name]: bytes }));
  for (const folder of folders) {
    writeFiles(folder, { "datapackage.json": (await ok(["infer", folder])).stdout });
    assert.equal(await codesOf(folder), "", folder);
  }
  const names = Object.keys(saved);
  assert.deepEqual(verdictsOf(folders).flatMap((errors, at) => errors.map((error) => `${names[at]}: ${error}`)), []);
});
