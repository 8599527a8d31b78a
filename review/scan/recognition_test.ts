import assert from "node:assert/strict";
import { encode } from "jpeg-js";
import UTIF from "utif2";
import { PAGE_PICTURE, pdfOf, showText } from "../../testdata/review-formats/build.ts";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import { rasterOf, scanOf } from "../../tools/testing/review/scans.ts";
import { hexOf, RunFiles } from "../base/files.ts";
import { extract } from "../text/extract.ts";
import { Unreadable } from "../text/unreadable.ts";
import { recognisePages } from "./recognition.ts";

const fixture = (name) => Deno.readFileSync(new URL(`../../testdata/review-formats/${name}`, import.meta.url));
const CLAUSE = "The Supplier shall not assign this Agreement to a rival.";
const typed = (text) => text.split("\n").map((line, i) => showText(line, 600 - 14 * i)).join("");

/** The manifest row and the text of each file of a room. */
async function scanned(files) {
  using run = await TestRun.scanned(files);
  const textOf = (row) => row.text_sha256 && run.json(`text/${hexOf(row.id)}.json`).text.replace(/\s+/g, " ");
  return Object.fromEntries(
    run.json("manifest.json").documents.map((row) => [row.path, { ...row, text: textOf(row) }]),
  );
}

Deno.test("a scanned contract of 40 pages gets findings, whose quotes are labelled and never verified", async () => {
  const opening = contract("Supply Agreement").split("\n\n").slice(0, 2).join("\n");
  const [first, last] = await Promise.all(
    [opening, "Governing law. Ohio law governs this contract."].map((text) => scanOf(typed(text))),
  );
  using run = await TestRun.planned({ "scan.pdf": pdfOf([first, ...Array(38).fill(PAGE_PICTURE), last]) });
  assert.equal(run.json("image-review.json").scans[0].proposal.dated, "2021-03-01");
  assert.deepEqual((await run.work()).results, { present: 1, unresolved: 5 });
  assert.deepEqual(run.sent.flatMap(({ images }) => images), []);

  const { coverage } = await run.ok("report");
  assert.deepEqual([coverage.quotes, coverage.labels], [{ in_text: 0, from_images: 0, recognised: 1 }, []]);
  assert.match(run.text("findings.json"), /"recognised": true/);
  assert.match(run.text("report/findings.csv"), /Ohio law governs this contract\.,recognised,scan\.pdf,40,/);
  assert.match(run.text("report/report.html"), /page 40 · recognised text/);
  assert.doesNotMatch(run.text("report/report.html") + run.text("report/findings.csv"), /script-verified/);
  const { ok, recognised_quotes, labels } = await run.ok("verify");
  assert.deepEqual([ok, recognised_quotes, labels], [true, 1, []]);
});

Deno.test("a stamped scan is read with its stamp, and nothing is absent from it", async () => {
  using run = await TestRun.planned({ "scan.pdf": fixture("scan-vdr-legend.pdf") });
  assert.equal((await run.work()).results.absent, undefined);
  const { text } = run.json(`text/${hexOf(run.id("scan.pdf"))}.json`);
  assert.match(text, /^DocuSign Envelope[^]+Affiliate without the\nconsent of Supplier[^]+forward this page\.$/);
});

Deno.test("a scan is read whichever way up it lies, and as any kind of picture", async () => {
  const texts = [CLAUSE, "The Buyer shall pay each invoice within thirty days.", "Either party may end it on notice."];
  const page = typed(texts.join("\n"));
  const raster = await rasterOf(page);
  const files = {
    "askew.pdf": pdfOf([await scanOf(`0.9994 0.035 -0.035 0.9994 30 0 cm ${page}`)]),
    "turned.pdf": pdfOf([await scanOf(page, 2)], "/Rotate 90"),
    "inverted.pdf": pdfOf([await scanOf(page, 2)]),
    "sideways.jpg": encode(await rasterOf(page, 1), 80).data,
    "uncompressed.tif": new Uint8Array(UTIF.encodeImage(raster.data, raster.width, raster.height)),
  };
  for (const [path, { readability, flags, text }] of Object.entries(await scanned(files))) {
    assert.deepEqual([readability, flags, text], ["scanned", ["recognised"], texts.join(" ")], path);
  }
});

Deno.test("a TIFF has pages, in every common compression", async () => {
  const { "a.tif": { format, pages, text } } = await scanned({ "a.tif": fixture("compressions.tif") });
  const clauses = [1, 2, 3, 4, 5, 6, 7, 8].map((number) => `Clause ${number}. ${CLAUSE}`);
  assert.deepEqual([format, pages, text], ["tiff", 8, clauses.join(" ")]);
});

Deno.test("a picture that cannot be opened is parked with the cause", async () => {
  const { readability, reason } = await extract(fixture("compressions.tif").slice(0, -2000));
  assert.deepEqual([readability, reason], ["corrupt", "it is a truncated or damaged TIFF"]);
  const rows = await scanned({ "a.gif": "GIF89a", "a.png": Uint8Array.of(0x89, 0x50, 0x4e, 0x47, 13, 10, 26, 10, 0) });
  assert.match(rows["a.gif"].reason, /it is a picture; save it as/);
  assert.deepEqual([rows["a.png"].readability, rows["a.png"].reason], [
    "corrupt",
    "it is a damaged picture, on page 1",
  ]);
});

Deno.test("only the scanned pages of a document are labelled, and a page of scribbles is flagged", async () => {
  const scribbles = Array.from({ length: 400 }, (_, i) => `${72 + i} ${500 + (i * i) % 23} ${i ? "l" : "m"} `).join("");
  const pages = [typed("First page."), typed("Second page."), await scanOf(typed(CLAUSE))];
  const rows = await scanned({ "a.pdf": pdfOf(pages), "b.pdf": pdfOf([...pages, await scanOf(`${scribbles}S`)]) });
  assert.deepEqual([rows["a.pdf"].readability, rows["a.pdf"].flags], ["native", ["recognised"]]);
  assert.equal(rows["a.pdf"].text, `First page. Second page. ${CLAUSE}`);
  assert.deepEqual(rows["b.pdf"].flags, ["image-pages", "recognised"]);
});

Deno.test("an interrupted scan keeps its recognised pages, but not one that was stopped or edited", async () => {
  using temp = tempFolder();
  const asked = [];
  const answer = (
    _,
    { number },
  ) => {
    asked.push(number);
    return number === 3 ? new Unreadable("suspect", "slow") : `Page ${number}`;
  };
  const recognising = { pool: { limits: { threads: 1 }, run: answer }, run: new RunFiles(temp.path), onPages() {} };
  const document = { id: `sha256:${"a".repeat(64)}`, bytes: new Uint8Array(), pages: [1, 2, 3] };
  const first = await recognisePages(recognising, document);
  assert.deepEqual([first.recognised, first.failure.message], [{ 1: "Page 1", 2: "Page 2" }, "slow, on page 3"]);
  const path = `recognised/${hexOf(document.id)}-2.json`;
  writeFiles(temp.path, { [path]: Deno.readTextFileSync(`${temp.path}/${path}`).replace("Page", "Cage") });
  asked.length = 0;
  assert.deepEqual((await recognisePages(recognising, document)).recognised, first.recognised);
  assert.deepEqual(asked.sort(), [2, 3]);
});
