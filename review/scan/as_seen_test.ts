/** Files whose text once differed from what a reader sees, through `review scan`. */

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import german from "@tesseract.js-data/deu";
import { unzipSync } from "fflate";
import { docxOf, emailOf, msgOf, paragraph, zipOf } from "../../testdata/review-formats/build.ts";
import { annals, writeFiles } from "../../tools/testing/cli.ts";
import { assertReads, fixture, read } from "../../tools/testing/review/reading.ts";
import { TestRun } from "../../tools/testing/review/room.ts";
import { hexOf } from "../base/files.ts";
import { hasOtherLanguage } from "../text/language.ts";
import { readSource } from "./source.ts";

const roomOf = (...names: string[]) => Object.fromEntries(names.map((name) => [name, fixture(name)]));

/** Each row of a run's manifest, with its text, by its path. */
function rowsOf(run: TestRun) {
  const textOf = (row) => row.text_sha256 && run.json(`text/${hexOf(row.id)}.json`).text.replace(/\s+/g, " ");
  return Object.fromEntries(
    run.json("manifest.json").documents.map((row) => [row.path, { ...row, text: textOf(row) }]),
  );
}

/** "契約期間は一年間とします。" in Shift JIS. */
const JAPANESE = Buffer.from("8c5f96f18afa8ad482cd88ea944e8ad482c682b582dc82b78142", "hex");

/** A ZIP whose one member has these bytes for a name, as Windows writes it. */
function legacyZip(name: Buffer): Uint8Array {
  const standIn = "n".repeat(name.length);
  const zip = Buffer.from(zipOf({ [standIn]: "Terms." })).toString("latin1");
  return Buffer.from(zip.replaceAll(standIn, name.toString("latin1")), "latin1");
}

Deno.test("forms on one template, and Hebrew and Arabic, are read as they are printed", async () => {
  using run = await TestRun.scanned(roomOf("orders.pdf", "rtl.pdf"));
  const { "orders.pdf": orders, "rtl.pdf": rtl } = rowsOf(run);
  for (const sum of ["12,000", "48,000", "7,500"]) {
    assert.ok(orders.text.includes(`may not cancel it, and shall not pay less than ${sum}`), sum);
  }
  assert.equal(orders.text.match(/ORDER FORM This order is placed/g).length, 3);
  for (const words of ["החברה Alder Mills רשאית", "ההסכם (סעיף 12).", "درهم خلال 30", "لا يجوز للمستأجر"]) {
    assert.ok(rtl.text.includes(words), words);
  }
  assert.deepEqual([orders.flags, rtl.flags], [[], ["right-to-left"]]);
});

Deno.test("a message and the names in a ZIP are read in their legacy encodings, and flagged", async () => {
  using run = await TestRun.scanned(roomOf("notice.msg", "gbk.zip", "sjis.zip"));
  const rows = rowsOf(run);
  assert.deepEqual(Object.keys(rows).filter((path) => path.includes("/")), [
    "gbk.zip/采购合同/保密协议.txt",
    "gbk.zip/采购合同/补充协议一.txt",
    "sjis.zip/契約書/ソフト使用許諾.txt",
    "sjis.zip/契約書/料金表.txt",
  ]);
  assert.match(rows["notice.msg"].text, /^Subject: 賃貸借契約の解約について 契約期間は一年間とします。/);
  for (const name of ["notice.msg", "gbk.zip", "sjis.zip"]) assert.deepEqual(rows[name].flags, ["guessed-encoding"]);
  const asBefore = { ...rows["sjis.zip/契約書/料金表.txt"], path: "sjis.zip/î_û±Åæ/ù┐ïαò/.txt" };
  assert.equal((await readSource(run.room, asBefore)).length, asBefore.bytes, "a name that 0.2.0 stored still opens");
});

Deno.test("a ZIP's names are read in the code pages of DOS too, and a short one makes up no folder", async () => {
  const names = {
    "Kündigung Müller.txt": "4b816e646967756e67204d816c6c65722e747874",
    "Résiliation générale.txt": "528273696c696174696f6e2067826e8272616c652e747874",
    "Договор аренды.txt": "84aea3aea2aee020a0e0a5ada4eb2e747874",
    "料金表.txt": "97bf8be0955c2e747874",
  };
  for (const [name, hex] of Object.entries(names)) {
    const { attachments: [member], surface } = await read(legacyZip(Buffer.from(hex, "hex")));
    assert.deepEqual([member.name, member.folders, surface.flags], [name, [], ["guessed-encoding"]]);
  }
  assert.deepEqual((await read(zipOf({ "Kündigung.txt": "Terms." }))).surface.flags, []);
});

Deno.test("text that is not in the encoding that its file names is flagged, and nothing is absent from it", async () => {
  const english = "The terms are below. ".repeat(20);
  const files = {
    "a.rtf": Buffer.concat([
      Buffer.from(`{\\rtf1\\ansi ${english}${JAPANESE.toString("hex").replace(/../g, "\\'$&")}}`),
    ]),
    "b.eml":
      "From: a@example.com\nTo: b@example.com\nMIME-Version: 1.0\nSubject: Terms\nContent-Transfer-Encoding: base64\n\n" +
      Buffer.concat([Buffer.from(english), JAPANESE]).toString("base64"),
  };
  using run = await TestRun.planned(files);
  for (const { path, flags } of Object.values(rowsOf(run))) assert.deepEqual(flags, ["garbled"], path);
  assert.equal((await run.work()).results.absent, undefined);

  const named = Buffer.from(emailOf("See it.", [[`${JAPANESE.toString("latin1")}.txt`, "Terms."]]), "latin1");
  assert.deepEqual((await read(named)).surface.flags, ["guessed-encoding"]);
  await assertReads(
    Buffer.from("<html><meta charset=iso-8859-2><p>The buyer is Wa\xb3\xeasa.</p>", "latin1"),
    "The buyer is Wałęsa.",
  );
  const page = await read(msgOf({ "10130102": Buffer.concat([Buffer.from("<p>"), JAPANESE, JAPANESE]) }));
  assert.deepEqual([page.surface.text.includes("契約期間"), page.surface.flags], [true, ["guessed-encoding"]]);
  const quoted = await read(msgOf({ "1000001E": Buffer.from("The \x93Goods\x94 are sold.", "latin1") }));
  assert.deepEqual([quoted.surface.text.includes("“Goods”"), quoted.surface.flags], [true, []]);
});

Deno.test("a scan in another language is flagged, until the run is given that language's model", async () => {
  using run = await TestRun.planned(roomOf("german.tif"));
  assert.deepEqual(rowsOf(run)["german.tif"].flags, ["recognised", "other-language"]);
  assert.equal((await run.work()).results.absent, undefined);
  await run.rescan({}, ["--ocr-model", `${german.langPath}_best_int/deu.traineddata.gz`]);
  await run.rescan({});
  const { flags, text } = rowsOf(run)["german.tif"];
  assert.deepEqual([flags, text.includes("Kündigungsfrist beträgt fünf Monate")], [["recognised"], true]);
  assert.equal((await run.ok("verify")).ok, true);

  writeFiles(run.top, { "fra.traineddata": "Not a model", "model.bin": "" });
  for (const [name, cause] of [["fra.traineddata", /not a model for/], ["model.bin", /named for its language/]]) {
    const { code, stderr } = await annals([
      "review",
      "scan",
      run.room,
      run.folder,
      "--ocr-model",
      `${run.top}/${name}`,
    ]);
    assert.deepEqual([code, cause.test(stderr), run.paths("ocr-models")], [2, true, ["ocr-models/deu.traineddata"]]);
  }
});

Deno.test("foreign names do not make a page foreign, and one foreign half does", () => {
  const english = "The tenant shall pay the rent on the first day of each month, and may not assign this lease. "
    .repeat(4);
  const french = "Le locataire paie le loyer le premier jour de chaque mois, et ne peut pas sous-louer les lieux. "
    .repeat(4);
  assert.equal(hasOtherLanguage(`${english} Société Générale des Eaux, Rue de la Paix, Düsseldorf`), false);
  assert.deepEqual([hasOtherLanguage(english + french), hasOtherLanguage(english + french, ["fra"])], [true, false]);
});

Deno.test("an Office file's parts are found by its relationships, wherever they lie", async () => {
  using run = await TestRun.scanned(roomOf("fees.xlsx"));
  assert.equal(rowsOf(run)["fees.xlsx"].text, "Sheet Annual fee 12000");
  const parts = unzipSync(docxOf(paragraph("The terms.")));
  const moved = (xml: string | Uint8Array) =>
    zipOf({
      "_rels/.rels": Buffer.from(parts["_rels/.rels"]).toString().replace("word/document", "/my%20files/main"),
      "my files/main.xml": xml,
    });
  await assertReads(moved(parts["word/document.xml"]), "The terms.");
  assert.equal((await read(moved("<p:presentation/>"))).readability, "unsupported");
});
