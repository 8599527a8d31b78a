import assert from "node:assert/strict";
import { findDates } from "./dates.ts";
import { excerptOf, OMISSION } from "./excerpt.ts";
import { layOut } from "./layout.ts";
import { locateQuote, receiptHolds, supportsDate, supportsName, whyNotFound } from "./receipt.ts";
import { surfaceOf } from "./surface.ts";

const found = (text: string, quote: string) => locateQuote(surfaceOf(text), quote)?.quote ?? null;

Deno.test("a receipt has offsets and a page, and stops holding when any of them is edited", () => {
  const surface = layOut("Cover\fThe Buyer shall pay.");
  const receipt = locateQuote(surface, "buyer shall pay")!;
  assert.deepEqual(receipt, { quote: "Buyer shall pay", start: 11, end: 26, page: 2 });
  assert.ok(receiptHolds(surface, receipt));
  for (const edit of [{ start: 10 }, { end: 27 }, { page: 1 }, { quote: "Buyer shall not" }]) {
    assert.ok(!receiptHolds(surface, { ...receipt, ...edit }));
  }
});

Deno.test("an honest quote survives typography, and the receipt keeps the document's characters", () => {
  for (
    const [text, quote] of [
      ["the “Buyer’s” goods", `the "Buyer's" goods`],
      ["conﬁdential oﬀer", "confidential offer"],
      ["thirty\u00a0days\u200b after", "thirty days after"],
      ["termi-\n   nation fee", "termination fee"],
      ["termi\u00adnation fee", "termination fee"],
      ["non-\nexclusive right", "non-exclusive right"],
      ["Socie\u0301te\u0301 A", "Société A"],
      ["( “ Term ” ) – ends", '("Term") -- ends'],
      ["one\n\n  two 𝐀", "one two A"],
    ]
  ) assert.equal(found(`Before. ${text}. After`, quote!), text);
});

Deno.test("a quote never verifies by leaving out a negation or part of a number", () => {
  const text = "The Buyer shall not assign its non-exclusive licence, is unable to pay $1,500,000, and cannot sue.";
  for (const quote of ["shall ... assign", "shall … assign", "shall [...] assign", "Buyer shall...", "shall assign"]) {
    assert.equal(found(text, quote), null, quote);
  }
  for (const quote of ["exclusive licence", "able to pay", "$1,500", "500,000", "and can", "", " . "]) {
    assert.equal(found(text, quote), null, quote);
  }
  assert.match(whyNotFound("shall … assign"), /ellipsis/);
  assert.equal(found("Fees ... to follow", "fees … to follow"), "Fees ... to follow");
});

Deno.test("a receipt must contain the date that it supports", () => {
  const spellings = [
    "March 4, 2021",
    "4 Mar. 2021",
    "the 4th day of\nMarch, 2021",
    "fourth day of March 2021",
    "2021-03-04",
  ];
  for (
    const quote of [
      ...spellings,
      "3/4/21",
      "04.03.2021",
      "4-Mar-21",
      "MARCH\u00a04th,2021",
      "__4__ day of __March__, 2021",
    ]
  ) {
    assert.ok(supportsDate(quote, "2021-03-04"), quote);
  }
  for (
    const quote of ["March 14, 2021", "March 4, 2022", "March __, 2021", "March 2021", "twenty-fourth of March 2021"]
  ) {
    assert.ok(!supportsDate(quote, "2021-03-04"), quote);
  }
  assert.deepEqual(findDates("February 30, 2021, or section 1.2.3"), []);
});

Deno.test("a receipt must contain the whole party or title that it supports", () => {
  assert.ok(supportsName("between M.J. DEAN &\nSONS, INC., a", "MJ Dean and Sons Inc."));
  assert.ok(supportsName("STATEMENT OF WORK-APPENDIX A", "Statement of Work"));
  assert.ok(supportsName("Acme’s obligations", "Acme"));
  assert.ok(supportsName("O’Brien Ltd", "OBrien Ltd"));
  assert.ok(supportsName("甲方：北京星河有限公司（以下简称甲方）与", "星河有限公司"));
  for (const name of ["Acme LLC", "Acm", "cme Inc", "", "-"]) assert.ok(!supportsName("by Acme Inc.", name), name);
});

Deno.test("an excerpt has the opening and the signature block, even when exhibits follow it", () => {
  const filler = (word: string) => `${word} `.repeat(5_000);
  const text = `TITLE ${filler("terms")}IN WITNESS WHEREOF /s/ A. Signer ${filler("annex")}END`;
  const passages = excerptOf(surfaceOf(text)).split(OMISSION);
  assert.match(passages[0]!, /^TITLE terms/);
  assert.match(passages[1]!, /A\. Signer/);
  assert.ok(passages.join("").length < 16_500 && passages.every((passage) => text.includes(passage)));
  assert.equal(excerptOf(surfaceOf("Short.")), "Short.");
});

Deno.test("the excerpt of a filing shows its contract, however long the report before it", () => {
  const report = "report ".repeat(5_000);
  const parts = [{ type: "10-K", start: 0, end: report.length }, {
    type: "EX-10.1",
    start: report.length,
    end: report.length + 5,
  }];
  assert.ok(excerptOf(surfaceOf(`${report}LEASE`, { parts })).endsWith(`${OMISSION}LEASE`));
});

Deno.test("a quote never stops short of the rest of its last word", () => {
  for (const word of ["can't", "can’t", "can\u00adnot", "can-\n  not", "can\u200bnot"]) {
    assert.equal(found(`The Buyer ${word} assign.`, "The Buyer can"), null, word);
  }
  assert.equal(found("It is subject to a royalty-free licence.", "subject to a royalty"), null);
  assert.equal(found("At the Buyer's cost - not ours.", "the Buyer"), "the Buyer");
  assert.equal(found("At the Buyer's cost - not ours.", "Buyer's cost"), "Buyer's cost");
});

Deno.test("a paragraph can be quoted from its start, although the one before it ends with a hyphen", () => {
  const find = (text, quote) => locateQuote({ text, flags: [], pageStarts: [] }, quote)?.quote;
  assert.equal(find("Contents\n\n-i-\n\nTHIS AGREEMENT is made", "THIS AGREEMENT is"), "THIS AGREEMENT is");
  assert.equal(find("agree as follows-\n\nThe buyer pays", "The buyer pays"), "The buyer pays");
  assert.equal(find("a non-\n\nexclusive licence", "exclusive licence"), undefined);
  assert.equal(find("A NON-\n\nEXCLUSIVE LICENCE", "EXCLUSIVE LICENCE"), undefined);
});
