import assert from "node:assert/strict";
import { withoutFurniture } from "./furniture.ts";

const NAMES = ["alder", "birch", "cedar", "dogwood", "elm", "fir"];
/** A page's worth of a sentence that runs on to the next. */
const body = (name) =>
  Array.from({ length: 20 }, (_, i) => `${name} ${"and so on ".repeat(5 + i % 3)}${name}${i}`).join("\n");
const linesLeft = (pages) =>
  withoutFurniture(pages).join("\n").split("\n").filter((line) => line && !line.includes("and so on"));
const printed = (dress) => NAMES.map((name, i) => dress(body(name), i + 1));

Deno.test("page numbers go, in every usual form, at the file's breaks or at the typist's", () => {
  for (const form of ["#", "- # -", "Page # of 6", "A-#", "[#]", "#/6"]) {
    const pages = printed((text, n) => `${text}\n\n${form.replace("#", n + 10)}`);
    assert.deepEqual(linesLeft(pages), [], form);
    assert.deepEqual(linesLeft([pages.join("\n\n")]), [], form);
  }
});

Deno.test("a running head stays where it starts, and a footer where it ends", () => {
  const pages = printed((text, n) => `Supply Agreement\n\n${text}\n\n${n}\nConfidential\nALD-00${n + 40}`);
  assert.deepEqual(linesLeft(pages), ["Supply Agreement", "Confidential", "ALD-0046"]);
  assert.deepEqual(linesLeft(printed((text) => `Terms of sale\n\n${text}`)), ["Terms of sale"]);
  assert.match(withoutFurniture(pages)[0], /^Supply Agreement/);
  assert.match(withoutFurniture(pages)[5], /ALD-0046$/);
  assert.match(withoutFurniture(printed((text) => `${text}\n\nPrivileged and Confidential`))[0], /Privileged/);
});

Deno.test("what only looks like furniture stays", () => {
  const kept = [
    (text, n) => `Exhibit ${n}\n\n${text}`,
    (text) => `${text}\n\nTitle: President`,
    (text) => `${text}\n\n[***]`,
    (text) => `${text}\nincurred in providing\nthe service`,
    (text, n) => `${text}\n\n${n * 30}\n\n${text}`,
    (text, n) => n === 3 ? `${text}\n\n1\n\n2\n\n3\n\n4\n\n${text}` : text,
  ];
  for (const dress of kept) assert.deepEqual(withoutFurniture(printed(dress)), printed(dress));
  const forms = Array(4).fill(body("form"));
  assert.deepEqual(withoutFurniture(forms), forms);
});

Deno.test("forms on one template keep every line of their bodies", () => {
  const forms = (dress) => NAMES.map((name, i) => dress(`The site is at ${name}, whatever it uses.`, i + 1));
  const kept = [
    (own) => `ORDER FORM\nThe Customer pays no less than\n${own}`,
    (own) => `ORDER FORM\n\nThe price includes all taxes.\n\n${own}`,
    (own) => `${own}\n\nTHE CUSTOMER MAY NOT CANCEL.`,
    (own) => `Fee: $5,000\nTerm: 12 Months\n\n${own}\n\nAuto-Renewal: Yes`,
    (own, n) => `Order ${n}\n\n${own}\n\nSeats: ${10 + n}`,
    (own) => `${own}\n\nThe Customer keeps the prices confidential.`,
  ];
  for (const dress of kept) assert.deepEqual(withoutFurniture(forms(dress)), forms(dress));
  const twoSided = NAMES.flatMap((
    name,
  ) => [`${body(name)}\n\nThe Customer pays`, `no less than\n\n${body(`${name}s`)}`]);
  assert.deepEqual(withoutFurniture(twoSided), twoSided);
});
