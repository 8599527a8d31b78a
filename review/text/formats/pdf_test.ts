import assert from "node:assert/strict";
import { PAGE_PICTURE, pdfOf, showText, streamOf } from "../../../testdata/review-formats/build.ts";
import { scanOf } from "../../../tools/testing/review/scans.ts";
import { extract } from "../extract.ts";
import { locateQuote } from "../receipt.ts";

const fixture = (name) => Deno.readFileSync(new URL(`../../../testdata/review-formats/${name}`, import.meta.url));
const at = (x, y, text, size = 10) => showText(text, y).replace("10 Tf 72", `${size} Tf ${x}`);
const lines = (x, y, texts) => texts.map((text, i) => at(x, y - 12 * i, text));
const FORM = "/Subtype /Form /BBox [0 0 612 792] /Resources << /Font << /F 3 0 R >> >>";

/** Checks a PDF's words, whatever the space between them, and its flags. */
async function assertReads(pdf, text, flags = []) {
  const { surface } = await extract(pdf);
  assert.deepEqual([surface.text.replace(/\s+/g, " "), surface.flags], [text, flags]);
}

const LEFT = [
  "Buyer may assign this Agreement to",
  "any Affiliate without the consent of",
  "the Supplier or its lenders.",
];
const RIGHT = [
  "Supplier shall not sell the Goods to",
  "any other person in the Territory or",
  "to a person who resells there.",
];
const BOTH = [...LEFT, ...RIGHT].join(" ");

Deno.test("lines are read from the top down, in whatever order they were drawn", async () => {
  const texts = ["7.2 It may be ended:", "(a) on notice; or", "(b) for breach.", "7.3 Some terms survive."];
  const drawn = lines(72, 700, texts);
  for (const order of [[0, 3, 1, 2], [3, 2, 1, 0], [1, 2, 0, 3]]) {
    await assertReads(pdfOf([order.map((i) => drawn[i]).join("")]), texts.join(" "));
  }
  const [marks, items] = [
    lines(72, 700, ["(a)", "(b)"]).join(""),
    lines(110, 700, ["on notice", "for breach"]).join(""),
  ];
  for (const page of [marks + items, items + marks]) await assertReads(pdfOf([page]), "(a) on notice (b) for breach");
  const [labels, values] = [lines(72, 700, ["Buyer:", "Seller:"]), lines(200, 700, ["Alder Ltd", "Birch LLC"])];
  await assertReads(pdfOf([[...labels, ...values].join("")]), "Buyer: Alder Ltd Seller: Birch LLC");
});

Deno.test("a line that is drawn twice is read once", async () => {
  const page = at(72, 700, "Any Party may, in doubt") + at(72, 688, "withdraw.") + at(72.2, 700, "Any Party may");
  await assertReads(pdfOf([page]), "Any Party may, in doubt withdraw.");
});

Deno.test("columns are read one after the other, between a heading and a footer", async () => {
  const [left, right] = [lines(72, 700, LEFT), lines(320, 700, RIGHT)];
  const around = at(200, 720, "GENERAL TERMS OF SALE AND SUPPLY") + at(72, 650, "Form 12");
  for (const body of [[...left, ...right], [...right, ...left], left.flatMap((line, i) => [line, right[i]])]) {
    await assertReads(pdfOf([around + body.join("")]), `GENERAL TERMS OF SALE AND SUPPLY ${BOTH} Form 12`);
  }
  const { surface } = await extract(fixture("two-column-by-row.pdf"));
  assert.ok(
    locateQuote(surface, "to an Affiliate without the consent of Supplier. 9. Exclusivity. Supplier shall not sell"),
  );
});

Deno.test("a table is read by rows, with each wrapped cell whole", async () => {
  const row = (y, term, cell) => at(72, y, term) + lines(180, y, cell).join("") + at(450, y - 12, "$5");
  const text = `Assignment ${LEFT.join(" ")} $5 Exclusivity ${RIGHT.join(" ")} $5`;
  const rows = row(700, "Assignment", LEFT) + row(664, "Exclusivity", RIGHT);
  await assertReads(pdfOf([rows]), text);
  await assertReads(pdfOf([at(200, 620, "Note") + rows]), `${text} Note`);
  const byColumn = [lines(72, 700, ["Bolts", "Nuts"]), lines(200, 700, ["10", "20"]), lines(300, 700, ["$1", "$2"])];
  assert.equal((await extract(pdfOf([byColumn.flat().join("")]))).surface.text, "Bolts\t10\t$1\nNuts\t20\t$2");
});

Deno.test("a page reads the same however it is turned, with its strikes", async () => {
  const page = [...lines(320, 500, RIGHT), ...lines(72, 500, LEFT), at(72, 400, "Hidden"), "72 402.5 31 0.6 re f"].join(
    "",
  );
  const turns = { 0: "1 0 0 1 0 0", 90: "0 1 -1 0 612 0", 180: "-1 0 0 -1 612 792", 270: "0 -1 1 0 0 792" };
  for (const [degrees, matrix] of Object.entries(turns)) {
    for (const keys of ["", `/Rotate ${degrees}`]) {
      const covered = `${at(72, 300, "Covered")}70 297 50 13 re f`;
      await assertReads(pdfOf([`${matrix} cm ${page} ${covered}`], keys), BOTH, ["redline"]);
    }
  }
});

Deno.test("a filled field stands in its sentence, whoever draws it", async () => {
  const { surface } = await extract(fixture("filled-fields.pdf"));
  assert.ok(locateQuote(surface, "Buyer may terminate on 90 days of notice. 5. Supplier may terminate on 10 days"));

  const page = showText("Notice is ______ days.");
  const place = "/Subtype /Widget /F 4 /Rect [115 697 145 710]";
  const drawing = (text) => streamOf(text, FORM.replace("612 792", "30 13"));
  const cases = [
    [`<< ${place} /FT /Tx /T (n) /V (90) >>`],
    [`<< ${place} /FT /Tx /T (n) /V (90) /AP << /N @1 >> >>`, drawing("/Tx BMC EMC")],
    [`<< ${place} /FT /Tx /T (n) /V (90.0) /AP << /N @1 >> >>`, drawing(at(2, 4, "90"))],
    [`<< ${place} /Parent @1 >>`, "<< /FT /Ch /T (n) /V (90) /Kids [@0] >>"],
    [`<< ${place.replace("Widget", "FreeText")} /Contents (90) >>`],
    [`<< ${place.replace("Widget", "Stamp")} /AP << /N @1 >> >>`, drawing(at(2, 4, "90"))],
  ];
  for (const objects of cases) {
    for (
      const catalog of objects[0].includes("Parent")
        ? ["/AcroForm << /Fields [@1] >>"]
        : ["", "/AcroForm << /Fields [@0] >>"]
    ) {
      await assertReads(pdfOf([page], "/Annots [@0]", { catalog, objects }), "Notice is 90 days.");
    }
  }
  const hidden = { objects: [cases[0][0].replace("/F 4", "/F 2")] };
  await assertReads(pdfOf([page], "/Annots [@0]", hidden), "Notice is ______ days.");
});

Deno.test("a box shows whether it is ticked, as a field, a drawing or a symbol", async () => {
  assert.match((await extract(fixture("checkbox-form.pdf"))).surface.text, /☐ Exclusive\s+☒ Non-exclusive$/);
  const labels = at(90, 700, "Sole") + at(90, 680, "Shared");
  const frames = "72 699 9 9 re S 72 679 9 9 re S ";
  for (const mark of ["73 683 m 76 680 l 80 687 l S", "73 680 m 80 687 l 73 687 m 80 680 l S", "74 681 5 5 re f"]) {
    await assertReads(pdfOf([labels + frames + mark]), "☐ Sole ☒ Shared");
  }
  await assertReads(pdfOf([`${labels}72 699 6 6 re f`]), "Sole Shared");
  const radio = (y, state) => `<< /Subtype /Widget /F 4 /Rect [72 ${y} 81 ${y + 9}] /Parent @2 /AS /${state} >>`;
  const objects = [radio(699, "Off"), radio(679, "b"), "<< /FT /Btn /Ff 32768 /T (r) /V /b /Kids [@0 @1] >>"];
  const more = { catalog: "/AcroForm << /Fields [@2] >>", objects };
  await assertReads(pdfOf([labels], "/Annots [@0 @1]", more), "☐ Sole ☒ Shared");
  const symbols = (at(72, 700, "\xa8") + at(72, 680, "\xfe")).replaceAll("/F", "/W");
  const fonts = "/W << /Subtype /TrueType /BaseFont /Wingdings-Regular /Encoding /WinAnsiEncoding >>";
  await assertReads(pdfOf([symbols + labels], "", { fonts }), "☐ Sole ☒ Shared");
});

Deno.test("a clause is quoted across a page break, without its watermark, footer or page number", async () => {
  const { surface } = await extract(fixture("watermark.pdf"));
  const clause = "if Supplier undergoes a change of control without the consent of Buyer.";
  assert.equal(locateQuote(surface, clause).quote.replace(/\s+/g, " "), clause);

  const pages = [LEFT.slice(0, 2), [LEFT[2], ...RIGHT]].map((texts, i) =>
    at(72, 760, "Supply Agreement") + lines(72, 500, texts).join("") + at(80, 480, "DRAFT", 60) +
    at(300, 40, `- ${i + 1} -`)
  );
  await assertReads(pdfOf(pages), `Supply Agreement ${BOTH} DRAFT`);
});

Deno.test("text that cannot be seen is left out, and flagged", async () => {
  const [kept, other] = [showText("Kept"), showText("Hidden", 600)];
  const hidden = [
    `${other}q 1 g 70 597 40 13 re f Q`,
    `${other}q 14 w 70 603 m 110 603 l S Q`,
    `${other}q 40 0 0 13 70 597 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID 00> EI Q`,
    `70 597 40 13 re f ${other}`,
    `0 0 1 rg 70 597 40 13 re f ${other}`,
    `q 0 690 612 30 re W n ${other} Q`,
    `/OC /Off BDC ${other} EMC`,
    "/Layered Do",
  ];
  const more = {
    catalog: "/OCProperties << /OCGs [@0 @1] /D << /OFF [@0] >> >>",
    resources: "/Properties << /Off @0 /On @1 >> /XObject << /Layered @2 >>",
    objects: ["<< /Type /OCG /Name (Old) >>", "<< /Type /OCG /Name (New) >>", streamOf(other, `${FORM} /OC @0`)],
  };
  for (const operators of hidden) await assertReads(pdfOf([kept + operators], "", more), "Kept", ["redline"]);
  const replaced = [
    `/OC /Off BDC ${other} EMC /OC /On BDC ${showText("Shown", 600)} EMC`,
    `${hidden[0]} ${showText("Shown", 600)}`,
  ];
  for (const operators of replaced) await assertReads(pdfOf([kept + operators], "", more), "Kept Shown", ["redline"]);
  const square = "/Annots [<< /Subtype /Square /F 4 /Rect [68 595 112 612] /IC [0 0 0] >>]";
  await assertReads(pdfOf([kept + other], square), "Kept", ["redline"]);
});

Deno.test("a black bar in a sentence is marked, whether or not words lie under it", async () => {
  const [around, bar] = [at(72, 600, "It shall") + at(130, 600, "pay."), "103 597 24 12 re f "];
  await assertReads(pdfOf([around + bar]), "It shall [redacted] pay.");
  await assertReads(pdfOf([around + at(108, 600, "not") + bar]), "It shall [redacted] pay.", ["redline"]);
  await assertReads(pdfOf([`${around}${bar}1 g ${at(108, 600, "not")}`]), "It shall not pay.");
});

Deno.test("text stays under a highlight, a clear tint or a redaction that is only proposed", async () => {
  const shown = showText("Shown", 600);
  const resources = "/ExtGState << /Tint << /ca 0.3 >> >>";
  await assertReads(pdfOf([`${shown}/Tint gs 1 1 0 rg 70 597 40 13 re f`], "", { resources }), "Shown");
  for (const type of ["Highlight", "Redact"]) {
    const mark =
      `/Annots [<< /Subtype /${type} /F 4 /Rect [70 597 110 610] /QuadPoints [70 610 110 610 70 597 110 597] >>]`;
    await assertReads(pdfOf([shown], mark), "Shown");
  }
});

Deno.test("a comment beside the page is left out, and flagged", async () => {
  const note = "/Annots [<< /Subtype /Text /F 4 /Rect [0 0 9 9] /Contents (Ask for more) >>]";
  await assertReads(pdfOf([showText("Shown")], note), "Shown", ["comments"]);
});

Deno.test("a picture with room for a clause is flagged, but not a logo or blank paper", async () => {
  const text = lines(72, 500, LEFT).join("");
  const picture = (size) => PAGE_PICTURE.replace("612 0 0 792 0 0", `${size} 72 600`);
  await assertReads(pdfOf([text + picture("400 0 0 40")]), LEFT.join(" "), ["image-pages"]);
  const strips = Array.from({ length: 30 }, (_, i) => picture("200 0 0 4").replace("600", `${600 + 4 * i}`));
  await assertReads(pdfOf([text + strips.join("")]), LEFT.join(" "), ["image-pages"]);
  await assertReads(pdfOf([text + picture("120 0 0 40")]), LEFT.join(" "));
  await assertReads(pdfOf([PAGE_PICTURE + text]), LEFT.join(" "));
  const letter = (i) => `${72 + 6 * i} 600 m ${`${75 + 6 * i} 608 ${77 + 6 * i} 604 ${76 + 6 * i} 600 c `.repeat(4)}f `;
  const outlines = Array.from({ length: 70 }, (_, i) => letter(i)).join("");
  await assertReads(pdfOf([text + outlines]), LEFT.join(" "), ["image-pages"]);
});

Deno.test("a scan is a scan under any stamp, and so is a page whose letters have no codes", async () => {
  const stamped = await extract(fixture("scan-vdr-legend.pdf"));
  assert.deepEqual([stamped.readability, stamped.pictured], ["scanned", [1]]);
  const scan = await scanOf(lines(72, 500, RIGHT).join(""));
  assert.equal(
    (await extract(pdfOf([scan + at(72, 400, "CONFIDENTIAL, for reviewer 17 alone")]))).readability,
    "scanned",
  );
  const fonts =
    "/U << /Subtype /Type0 /BaseFont /X /Encoding /Identity-H /DescendantFonts [<< /Subtype /CIDFontType2 /BaseFont /X >>] >>";
  const unmapped = `BT /U 10 Tf 72 700 Td <${"0037004b00480003".repeat(10)}> Tj ET`;
  assert.deepEqual((await extract(pdfOf([unmapped], "", { fonts }))).pictured, [1]);
});

Deno.test("the words that came with a scan are used, and marked as recognised", async () => {
  const [pages, scan] = [[LEFT, RIGHT, LEFT.toReversed()], await scanOf(lines(72, 500, LEFT).join(""))];
  const layers = pages.map((texts, page) =>
    lines(72, 500, [...texts, ...texts, ...texts].map((text) => `${text} p${page * 7}`)).join("")
  );
  for (const page of [(layer) => `${scan}3 Tr ${layer}`, (layer) => layer + scan]) {
    const { surface, pictured } = await extract(pdfOf(layers.map(page)));
    assert.deepEqual([surface.flags, surface.recognisedPages, pictured], [["recognised"], [1, 2, 3], []]);
    assert.equal(locateQuote(surface, RIGHT[0]).recognised, true);
  }
});

Deno.test("a dynamic XFA form is parked with the cause", async () => {
  const { readability, reason } = await extract(fixture("xfa-form.pdf"));
  assert.deepEqual([readability, /XFA form/.test(reason)], ["unsupported", true]);
});

Deno.test("the files of a portfolio, and those pinned to a page, are documents", async () => {
  const [inner] = (await extract(fixture("portfolio.pdf"))).attachments;
  assert.equal(inner.name, "supply.pdf");
  assert.match((await extract(inner.bytes)).surface.text, /^SUPPLY AGREEMENT/);
  const pin = (keys) =>
    `/Annots [<< /Subtype /FileAttachment /Rect [0 0 9 9] /FS << /Type /Filespec /F (rider.txt) ${keys} >> >>]`;
  const { attachments } = await extract(
    pdfOf([showText("See")], pin("/EF << /F @0 >>"), { objects: [streamOf("RIDER")] }),
  );
  assert.deepEqual(attachments, [{ name: "rider.txt", bytes: new TextEncoder().encode("RIDER") }]);
  await assertReads(pdfOf([showText("See")], pin("")), "See", ["unread-parts"]);
});
