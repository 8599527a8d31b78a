import assert from "node:assert/strict";
import { amendmentNumber, findRecitals } from "./recitals.ts";
import { findSigning } from "./signing.ts";
import { areNear, sketchOf } from "./sketch.ts";
import { dateAfterPeriod } from "./standing.ts";
import { findTerm } from "./term.ts";

Deno.test("a signature outweighs a legend, and a blank counts only where ink would have been seen", () => {
  const cases = [
    ["By: /s/ Ann Reyes\n\nBy: /s/ Tom Beck", "signed"],
    ["DRAFT\n\nLease\n\nBy: /s/ Ann Reyes", "signed"],
    ["/s/ Ann Reyes\nBy: __________\n\nBy: __________ /s/ Tom Beck", "signed"],
    ["By: /s/ Ann Reyes\n\nEXHIBIT A\n\nBy: __________", "signed"],
    ["By: /s/ Ann Reyes\nName: Ann Reyes\n\nBy: __________", "unsigned"],
    ["Lease\n\nBy: __________", "unsigned"],
    ["Seller's counsel: for discussion purposes only\n\nLease\n\nBy: __________", "draft"],
    ["Draft of 3 May\n\nLease", "draft"],
    ["SIGHT DRAFT\n\nPay to the order of", undefined],
    ["Draft Beer Supply Agreement\n\nNo draft binds the parties.", undefined],
  ];
  for (const [text, wanted] of cases) assert.equal(findSigning(text, { mayHideInk: false })?.value, wanted, text);
  assert.equal(findSigning("Lease\n\nBy: __________", { mayHideInk: true }), null);
});

Deno.test("a pattern fixes a term only if nothing in it is left open", () => {
  const cases = [
    ["This Agreement runs for seven years.", "fixed 2028-03-01"],
    ["The term of this Lease shall be eighteen (18) months from the date hereof.", "fixed 2022-09-01"],
    ["This Agreement shall continue until June 30, 2025.", "fixed 2025-06-30"],
    ["This Agreement runs for two years. It then renews for one more.", "extendable 2023-03-01"],
    ["This Agreement shall continue until June 30, 2025, and from year to year thereafter.", "extendable 2025-06-30"],
    ["This Agreement runs for two years from the first delivery.", null],
    ["This Agreement shall continue until June 30, 2025 or the last delivery, whichever is later.", null],
    ["During the term of this Agreement and for two years more, Buyer shall keep records.", null],
  ];
  for (const [text, wanted] of cases) {
    const term = findTerm(text, "2021-03-01");
    assert.equal(term && `${term.kind} ${term.ends}`, wanted, text);
  }
  assert.deepEqual(["1 month", "90 days", "5 business days"].map((period) => dateAfterPeriod("2024-01-31", period)), [
    "2024-02-29",
    "2024-04-30",
    null,
  ]);
});

Deno.test("recitals name earlier amendments, and never the document itself", () => {
  const titles = [
    "Twenty-First Amendment",
    "Amendment #2 to Lease",
    "Amendment Three",
    "4th Amendment",
    "Amendment 2024",
  ];
  assert.deepEqual(titles.map(amendmentNumber), [21, 2, 3, 4, null]);
  const text = 'This Third Amendment (this "Amendment") amends the Lease dated May 1, 2019, as amended by the First ' +
    "Amendment to Lease dated as of June 2, 2020, an Amendment dated July 3, 2021 and the Second Amendment.";
  const found = findRecitals(text, { title: "Third Amendment", dated: "2024-01-01" });
  assert.deepEqual(found.map(({ title, dated }) => [title, dated]), [
    ["First Amendment", "2020-06-02"],
    ["Amendment", "2021-07-03"],
    ["Second Amendment", null],
  ]);
});

Deno.test("a text is near a lightly edited version of itself, and not near another", () => {
  const words = (from, count) => Array.from({ length: count }, (_, i) => `w${(from + i) * 7919 % 10007}`).join(" ");
  const sketch = sketchOf(words(0, 2000));
  assert.ok(areNear(sketch, sketchOf(`DRAFT\n${words(0, 1800).toUpperCase()}, ${words(5000, 150)}`)));
  assert.ok(!areNear(sketch, sketchOf(words(1700, 2000))));
  assert.ok(!areNear(sketch, undefined));
});
