import assert from "node:assert/strict";
import { pdfOf, showText } from "../../testdata/review-formats/build.ts";
import { BROWSER_TEST, inBrowser, saveAndConfirm, visit } from "../../tools/testing/review/browser.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { scanOf } from "../../tools/testing/review/scans.ts";

const AMENDMENT = [
  "SECOND AMENDMENT",
  "This Second Amendment is made as of August 4, 2023",
  "by and between Alder Mills, Inc. and Birch Foods LLC (the Parties).",
  "It amends the Supply Agreement dated March 1, 2021.",
];

const typed = (lines: string[]) => lines.map((line, i) => showText(line, 700 - 16 * i)).join("");

Deno.test("a recognised scan is canonical only once a person confirms it, beside its pages", BROWSER_TEST, async () => {
  using run = await TestRun.scanned({ ...ROOM, "scan.pdf": pdfOf([await scanOf(typed(AMENDMENT))]) });
  await run.work();
  assert.deepEqual([run.metadata("scan.pdf"), run.json("image-review.json").scans[0].proposal.dated], [
    null,
    "2023-08-04",
  ]);
  assert.ok(run.json("families.json").orphans.includes(run.id("scan.pdf")));
  const { parked_documents } = await run.confirm(1);
  assert.match(parked_documents.find(({ path }) => path === "scan.pdf").reason, /no person has confirmed/);
  assert.equal(run.metadata("scan.pdf"), null);

  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-1.html");
    const card = page.locator(".scan");
    assert.ok(await card.getByAltText("Page 1").evaluate((image) => image.naturalWidth > 500));
    assert.equal(await card.getByLabel("Title").inputValue(), "SECOND AMENDMENT");
    await card.getByLabel("These details are right").check();
    assert.deepEqual(await saveAndConfirm(page, run), ["The scan scan.pdf: confirmed"]);
  });
  assert.equal(run.metadata("scan.pdf").status, "image-read-human-confirmed");
  await run.confirm(1);
  assert.ok(run.json("families.confirmed.json").families[0].members.includes(run.id("scan.pdf")));
  await run.ok("plan", "commercial-diligence");
  await run.work();
  assert.deepEqual(run.sent.flatMap(({ images }) => images), [], "a model is given the text alone");
  assert.ok((await run.ok("verify")).ok);
});

Deno.test("a typed contract waits for a person only if its details come from a scanned page", async () => {
  const [clauses, opening] = [
    typed(["Alder supplies flour to Birch."]),
    typed(contract("Loan Agreement").replace(" by and", "\nby and").split("\n")),
  ];
  using run = await TestRun.scanned({
    "opening.pdf": pdfOf([await scanOf(typed(AMENDMENT)), clauses, clauses]),
    "signatures.pdf": pdfOf([opening, clauses, await scanOf(typed(["Signed for the lender by its president."]))]),
  });
  await run.work();
  assert.deepEqual([run.metadata("opening.pdf"), run.metadata("signatures.pdf").dated], [null, "2021-03-01"]);
});
