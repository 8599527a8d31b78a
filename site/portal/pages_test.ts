import assert from "node:assert/strict";
import { citationsOf } from "./citations.ts";
import { plainText, prose } from "./markdown.ts";
import { revisionTexts } from "./numbers.ts";
import { editionPage, frontPage, productLine, productPage } from "./pages.ts";
import { linkFrom } from "./paths.ts";
import { changesText, licencesOf } from "./words.ts";

const PORTAL = {
  title: "Open data",
  url: "https://data.example.org/",
  description: null,
  publisher: "Prices Office",
  contact: null,
  licence: "CC-BY-4.0",
  verifierKey: null,
};
const WORDS = { title: "Prices & rents", keywords: [], licenses: [{ name: "CC0-1.0" }], contributors: [], sources: [] };
const EDITION = {
  id: "0001",
  label: "2024-03",
  productId: "cpi",
  state: "live",
  live: [{ from: "2024-04-17T07:00:00Z", until: null }],
  notes: null,
  withdrawn: null,
  changes: null,
  words: WORDS,
  files: [{ name: "a b.csv", sizeBytes: 9, sha256: "ab", path: "products/cpi/0001/a b.csv" }],
  fileCount: 1,
  sizeBytes: 9,
  manifestSha256: "cd",
  previous: null,
  next: null,
  commit: null,
};
const productOf = (current) => ({ id: "cpi", current, editions: [current], tables: [] });
const jsonLdIn = (page) => JSON.parse(/<script type="application\/ld\+json">(.*?)<\/script>/s.exec(page)[1]);
const textIn = (page) => page.split("<main")[1].replace(/<[^>]*>/g, "").replace(/\s+/g, " ");

Deno.test("every Dataset has a name, and a description of 50 to 5,000 characters", () => {
  for (
    const words of [null, { ...WORDS, description: "Short" }, { ...WORDS, description: "Long text. ".repeat(900) }]
  ) {
    for (const portal of [PORTAL, { ...PORTAL, title: null, publisher: null, url: null }]) {
      const product = productOf({ ...EDITION, words });
      const catalog = jsonLdIn(frontPage(portal, { products: [productLine(product)], news: [] }));
      const pages = [productPage(portal, product), editionPage(portal, product.current)];
      for (const { "@type": type, name, description } of [...pages.map(jsonLdIn), catalog.dataset[0]]) {
        assert.ok(type === "Dataset" && name && description.length >= 50 && description.length <= 5000, description);
      }
    }
  }
});

Deno.test("the JSON-LD has an edition's own address, licence and downloads", () => {
  const { url, license, creator, distribution: [download] } = jsonLdIn(editionPage(PORTAL, EDITION));
  assert.deepEqual([url, license, creator[0].name, download.contentUrl, download.encodingFormat], [
    "https://data.example.org/data/cpi/0001/index.html",
    "https://creativecommons.org/publicdomain/zero/1.0/",
    "Prices Office",
    "https://data.example.org/products/cpi/0001/a%20b.csv",
    "text/csv",
  ]);
  assert.equal(licencesOf(PORTAL, { words: null })[0].url, "https://creativecommons.org/licenses/by/4.0/");
});

Deno.test("a citation has the edition's own address and licence, in each form", () => {
  const { text, bibtex, ris } = citationsOf(PORTAL, EDITION);
  const url = "https://data.example.org/data/cpi/0001/index.html";
  assert.equal(
    text,
    `Prices Office (2024). Prices & rents, edition 2024-03, 17 April 2024 [Data set]. Licence: CC0-1.0. ${url}`,
  );
  assert.ok(bibtex.includes("title     = {{Prices \\& rents}}") && bibtex.includes(`url       = {${url}}`), bibtex);
  assert.ok(ris.startsWith("TY  - DATA\n") && ris.includes(`\nUR  - ${url}\n`) && ris.endsWith("\nER  - "), ris);
});

Deno.test("a title cannot end a citation's field, or add one", () => {
  const { bibtex, ris } = citationsOf(PORTAL, { ...EDITION, words: { ...WORDS, title: "a}}, x = \\input\nER  - " } });
  assert.ok(bibtex.includes("{{a\\textbraceright{}\\textbraceright{}, x = \\textbackslash{}input ER -}}"), bibtex);
  assert.equal(ris.match(/^ER/gm).length, 1);
});

Deno.test("an edition that was withdrawn or superseded says so before its title", () => {
  const live = [{ from: "2024-04-17T07:00:00Z", until: "2024-04-18T09:00:00Z", imported: true }];
  const old = { ...EDITION, state: "superseded", live, next: { id: "0002", label: "2024-04" } };
  const before = (edition) => textIn(editionPage(PORTAL, edition).split("<h1")[0]);
  assert.match(before(old), /superseded on 18 April 2024\. Edition 2024-04 took its place/);
  const withdrawn = { ...old, state: "withdrawn", withdrawn: { at: live[0].until, reason: "Wrong weights" } };
  assert.match(before(withdrawn), /withdrawn on 18 April 2024.*Reason: Wrong weights/);
  assert.match(textIn(editionPage(PORTAL, old)), /17 April 2024 imported/);
  assert.doesNotMatch(editionPage(PORTAL, EDITION), /imported|banner/);

  const page = productPage(PORTAL, productOf(withdrawn));
  assert.match(textIn(page), /no current edition.*Wrong weights/);
  assert.doesNotMatch(page, /a%20b\.csv/);
});

Deno.test("Markdown has no raw HTML, no image, and no link that runs or is dead", () => {
  const text =
    "# Head\n\n<b>x</b> ![map](https://example.org/a.png) [a](javascript:x) [b](b.md) [c](https://example.org)";
  assert.equal(
    prose(text).text,
    '<p class="subhead">Head</p>\n<p>&lt;b&gt;x&lt;/b&gt; map a b <a href="https://example.org">c</a></p>',
  );
  assert.equal(plainText("*A* &amp; <b>\n\n- c"), "A & <b> c");
});

Deno.test("changes are told in a sentence", () => {
  const table = { added: 1, revised: 1200, removed: 0, columnsAdded: [], columnsRemoved: [] };
  const told = (changed, tables) => changesText({ files: { added: 0, removed: 0, changed }, tables });
  assert.equal(told(2, [table]), "1 row added and 1,200 revised; 1 other file changed.");
  assert.equal(told(1, [{ ...table, added: 0, revised: 0 }]), "No figure changed.");
  assert.equal(told(0, []), "No file changed.");
});

Deno.test("a revision's figures are grouped and rounded, unless that would misread or hide them", () => {
  const texts = (old, now, difference) => revisionTexts({ key: [], old, new: now, difference });
  assert.deepEqual(texts("29933", "1029968", 1000035), ["29,933", "1,029,968", "+1,000,035"]);
  assert.deepEqual(texts("22.7152628489424", "21.50", -1.2152628489424), ["22.7153", "21.50", "−1.2153"]);
  assert.deepEqual(texts("1.234", "1.236", 2), ["1.234", "1.236", "+2"]);
  assert.deepEqual(texts("0,1", "0,3", 0.3 - 0.1), ["0,1", "0,3", "+0.2"]);
  assert.deepEqual(texts("1.00000000000011", "1.00000010000011", 1e-7), [
    "1.00000000000011",
    "1.00000010000011",
    "+0.0000001",
  ]);
});

Deno.test("a link is relative, and any name stays a name", () => {
  assert.equal(linkFrom("data/a/1/index.html", "data/a/index.html"), "../index.html");
  assert.equal(linkFrom("data/a/index.html", "latest/a/x:#?'.csv"), "../../latest/a/x%3A%23%3F%27.csv");
  assert.equal(linkFrom("data/index.html/index.html", "index.html"), "../../index.html");
});
