/**
 * `deno run -A tools/smoke.ts PROGRAM [PART …]` tries a built annals from an empty folder. It reaches what a build can
 * leave out: embedded data, workers, npm packages and permissions. It needs `git` and `python3`.
 */

import assert from "node:assert/strict";
import { join, resolve } from "node:path";
import { CASES } from "../commands/conformance/cases.ts";
import { toBytes, toText } from "../lib/base/bytes.ts";
import { VERSION } from "../lib/base/version.ts";
import ASSETS from "../site/portal/assets.json" with { type: "json" };
import { docxOf, emailOf, msgOf, paragraph, pdfOfLines, zipOf } from "../testdata/review-formats/build.ts";
import { PROJECT, tempFolder, writeFiles } from "./testing/cli.ts";
import { Repository } from "./testing/git.ts";
import { fixture } from "./testing/review/reading.ts";

const SENTENCE = "This Supply Agreement is made between Alder Mills Ltd and Birch Foods Inc. on 3 March 2024.";

/** Two files of this size are worth two threads. */
const LARGE_FILE_BYTES = 140 * 1024 * 1024;

/** A table of this many rows, of 60 bytes each, is read by a thread of its own. */
const LARGE_TABLE_ROWS = 600_000;

const program = resolve(Deno.args[0] ?? "dist/annals");
using temp = tempFolder();

/** Runs annals, and returns what it printed. */
function annals(argv: string[], { exitCode = 0 }: { exitCode?: number } = {}): string {
  console.log(`annals ${argv.join(" ")}`);
  const { code, stdout } = new Deno.Command(program, { args: argv, cwd: temp.path, stderr: "inherit" })
    .outputSync();
  assert.equal(code, exitCode, `the exit code is ${code}, after this output:\n${toText(stdout)}`);
  return toText(stdout);
}

const read = (path: string): string => Deno.readTextFileSync(join(temp.path, path));

function tryDemos(): void {
  annals(["demo", "demo"]);
  assert.match(read("demo/site/data/retail/index.html"), /Retail sales by region/);
  assert.match(read("demo/site/history.html"), /November figures/);
  assert.match(annals(["review", "demo", "review-demo"]), /^Labels: .*script-verified/m);
}

function tryEmbeddedData(): void {
  assert.equal(annals(["--version"]), `annals ${VERSION}\n`);
  const results = annals(["conformance"]);
  assert.match(results, /^OK: (\d+) of \1 cases passed$/m);
  // An old runtime skips some cases, and must say which and why.
  assert.equal(results.match(/^(pass {2}\S+|skip {2}\S+: .+)$/gm)!.length, CASES.length);
  for (const line of results.match(/^(skip|OK:) .*/gm)!) console.log(line);
  assert.ok(JSON.parse(annals(["schema", "record"])).properties.root_sha256);
}

/** From a past in Git and in dated files, by way of a descriptor and Parquet, to a portal. */
function tryTables(): void {
  const table = (...growth: number[]): string =>
    `quarter,growth\n${growth.map((figure, i) => `2024Q${i + 1},${figure}\n`).join("")}`;
  const repository = new Repository(join(temp.path, "repository"));
  repository.commit("2024-05-15", { "gdp.csv": table(0.7) });
  repository.commit("2024-08-14", { "gdp.csv": table(0.5, 0.3) });
  writeFiles(temp.path, { "dated/jobs_2024-05-15.csv": table(1.5), "next/gdp.csv": table(0.5, 0.4, 0.1) });
  annals(["init", "tables"]);
  annals(["import", "tables", "gdp", "--git", "repository"]);
  annals(["import", "tables", "jobs", "dated"]);
  assert.equal(annals(["cat", "tables", "jobs", "jobs.csv", "--at", "2024-06-01"]), table(1.5));

  const descriptor = JSON.parse(annals(["infer", "next"]));
  assert.deepEqual(descriptor.resources[0].schema.primaryKey, ["quarter"]);
  const described = JSON.stringify({ ...descriptor, description: "It is **invented**." });
  writeFiles(temp.path, { "next/datapackage.json": described });
  writeFiles(join(temp.path, "broken"), { "datapackage.json": described, "gdp.csv": `${table(0.5)}2024Q2,soon\n` });
  annals(["seal", "tables", "gdp", "broken"], { exitCode: 3 });
  annals(["seal", "tables", "gdp", "next"]);
  assert.match(annals(["diff", "tables", "gdp"]), /2024Q2: 0\.3 -> 0\.4/);

  annals(["revisions", "tables", "gdp", "-o", "gdp.parquet"]);
  annals(["seal", "tables", "parquet", "gdp.parquet"]);
  const readBack = annals(["revisions", "tables", "parquet", "--key", "quarter,growth"]);
  assert.deepEqual(
    readBack.match(/^2024Q\d,[\d.]+/gm)!.sort(),
    ["2024Q1,0.5", "2024Q1,0.7", "2024Q2,0.3", "2024Q2,0.4", "2024Q3,0.1"],
  );

  const verifier = annals(["keygen", "example.org", "site.key"]).trim();
  annals(["publish", "tables", "site", "--key", "site.key", "--url", "https://example.org/"]);
  annals(["verify", "site", "--verifier", verifier]);
  assert.match(read("site/data/gdp/index.html"), /It is <strong>invented<\/strong>/);
  assert.match(read("site/data/gdp/revisions/gdp.csv.parquet"), /^PAR1/);
  for (const [name, text] of Object.entries(ASSETS)) {
    if (/\.(js|css)$/.test(name)) assert.equal(read(`site/assets/${name}`), text);
  }
}

function tryThreadsOnTables(): void {
  const rows = (step: number): string =>
    Array.from({ length: LARGE_TABLE_ROWS }, (_, i) => `${`r${i * step % LARGE_TABLE_ROWS}`.padEnd(55, "x")},1.5\n`)
      .join("");
  annals(["init", "long"]);
  // A step that shares no factor with the number of rows gives the same rows in another order.
  for (const [value, step] of [[1, 1], [2, 1], [3, 7919]] as const) {
    writeFiles(temp.path, { "long-table/t.csv": `id,value\n${rows(step)}z,${value}\n` });
    annals(["seal", "long", "p", "long-table"]);
    const revised = new RegExp(`0 rows added, 0 removed, 1 revised[^]*z: ${value - 1} -> ${value}`);
    if (value > 1) assert.match(annals(["diff", "long", "p"]), revised);
  }
}

function tryThreadsOnVersions(): void {
  const catalog = join(temp.path, "large");
  const args = [
    join(PROJECT, "tools/bench/make_statcat_catalog.py"),
    catalog,
    "--products",
    "4200",
    "--versions",
    "350",
  ];
  assert.ok(new Deno.Command("python3", { args, stderr: "inherit" }).outputSync().success);
  annals(["migrate", "large"]);
  const { head, checked } = JSON.parse(annals(["verify", "large", "--skip-files", "--json"]));
  const truth = JSON.parse(Deno.readTextFileSync(`${catalog}.truth.json`));
  assert.deepEqual([head.root_sha256, checked.rebuilt], [truth.at(-1).root_sha256, truth.length]);
  assert.ok(JSON.parse(annals(["show", "large", "--json"])).live.length > 4000);
}

function tryThreadsOnFiles(): void {
  const content = new Uint8Array(LARGE_FILE_BYTES);
  writeFiles(join(temp.path, "edition"), { a: content, b: content });
  annals(["init", "heavy"]);
  const { changes: [{ edition_id }] } = JSON.parse(annals(["seal", "heavy", "p", "edition", "--json"]));
  writeFiles(join(temp.path, "heavy/products/p", edition_id), { a: content.fill(1), b: content });
  const { findings } = JSON.parse(annals(["verify", "heavy", "--json"], { exitCode: 1 }));
  assert.deepEqual(findings.map(({ code }: { code: string }) => code), ["file-damaged", "file-damaged"]);
}

function tryDocumentReaders(): void {
  const room = {
    "a.pdf": pdfOfLines([SENTENCE, SENTENCE]),
    "b.docx": docxOf(paragraph(SENTENCE)),
    "c.html": `<!doctype html><html><body><p>${SENTENCE}</p></body></html>`,
    "d.eml": emailOf(SENTENCE, []),
    "e.msg": msgOf({ "10130102": toBytes(`<style>b { color: red }</style><p>${SENTENCE}</p>`) }),
    "f.zip": zipOf({ "a/b.txt": SENTENCE }),
    ...Object.fromEntries(
      ["terms.doc", "terms.rtf", "terms.odt", "number-formats.xlsx", "signed-opaque.eml"].map((
        name,
      ) => [name, fixture(name)]),
    ),
    "g.tif": fixture("compressions.tif"),
    "latin-1.txt": Uint8Array.from(`${SENTENCE} Soci\xe9t\xe9 G\xe9n\xe9rale`, (letter) => letter.charCodeAt(0)),
  };
  writeFiles(join(temp.path, "room"), room);
  const { counts } = JSON.parse(annals(["review", "scan", "room", "run", "--json"]));
  assert.equal(counts.native, Object.keys(room).length - 1, JSON.stringify(counts));
  assert.match(annals(["review", "scan", "room", "run"]), /1 recognised/);
}

const PARTS: Record<string, (() => void)[]> = {
  data: [tryEmbeddedData],
  demos: [tryDemos],
  tables: [tryTables],
  threads: [tryThreadsOnVersions, tryThreadsOnFiles, tryThreadsOnTables],
  documents: [tryDocumentReaders],
};

for (const name of Deno.args.length > 1 ? Deno.args.slice(1) : Object.keys(PARTS)) {
  assert.ok(PARTS[name], `The parts are ${Object.keys(PARTS).join(", ")}`);
  for (const part of PARTS[name]) part();
}
console.log(`${program} works.`);
