import assert from "node:assert/strict";
import { ok, tempFolder } from "../../tools/testing/cli.ts";
import { axeFindings, charted, hosted, PORTAL_TEST, portalIn, visiting } from "../../tools/testing/visitor.ts";
import { frontPage } from "./pages.ts";

const PHONE = { viewport: { width: 360, height: 740 } };
const PRICES = "data/prices/index.html";
const DESCRIPTOR = JSON.stringify({
  title: "Consumer prices",
  description: "What households pay, by region.\n\n## Method\n\nSee [the notes](https://example.org/).",
  keywords: ["inflation"],
  resources: [{ name: "index", path: "index.csv" }],
});

/** The north's January is `north`, and every other figure stays as it is. */
function prices(months, north) {
  const rows = Array.from({ length: months }, (_, n) => [
    `2024-0${n + 1},01,North,${n === 0 ? north : 101 + n},0.5`,
    `2024-0${n + 1},99,Total,${200 + n},1.5`,
  ]);
  return {
    "index.csv": `month,region,region_name,value,weight\n${rows.flat().join("\n")}\n`,
    "datapackage.json": DESCRIPTOR,
  };
}

const said = async (page, selector) => (await page.innerText(selector)).replace(/\s+/g, " ").trim();
const valuesOf = async (page) =>
  (await page.locator(".account tbody tr").allInnerTexts()).map((row) => row.split(/\s+/));

Deno.test("the portal in a browser", PORTAL_TEST, async (t) => {
  using top = tempFolder();
  const { catalog, site, imported, release, publish } = await portalIn(top.path);
  await imported("prices", { "2024-03-15": prices(2, "100.0"), "2024-04-15": prices(3, "100.4") });
  await release("prices", "wrong", prices(8, "110.0"));
  await ok(["rollback", catalog, "prices", "-m", "Wrong weights"]);
  await release("prices", "final", prices(9, "100.7"));
  await release("régions", "first", { "list.csv": "code,name\n01,North\n" });
  await publish("--with-withdrawn");
  await using host = hosted(site);

  await visiting(host, async (visit) => {
    await t.step("a visitor sees a figure's revisions, and shares the view by its URL", async () => {
      const page = await visit(PRICES, { timezoneId: "America/Los_Angeles" });
      await charted(page);
      assert.equal(await said(page, ".title h3"), "Total");
      await page.getByLabel("region", { exact: true }).selectOption({ label: "North" });
      await charted(page);
      await page.locator(".u-over").click({ position: { x: 2, y: 50 } });
      assert.match(await said(page, ".summary"), /First published as 100, and revised 4 times, by \+0\.7/);
      const values = await valuesOf(page);
      assert.deepEqual(values.map((row) => row.find((cell) => /^1\d\d\.\d$/.test(cell))), [
        "100.7",
        "100.4",
        "110.0",
        "100.4",
        "100.0",
      ]);
      assert.ok(values[2].includes("withdrawn"));
      assert.match(await said(page, ".account .note"), /imported/);
      await page.getByLabel("Compare with edition").selectOption({ label: "2024-03-15" });
      await page.getByLabel("Show", { exact: true }).selectOption("revisions");
      await page.getByRole("button", { name: "Zoom in" }).click();
      const view = await said(page, "#explorer .body");
      assert.match(view, /2024-01 to 2024-03: each edition minus the newest.*Edition 2024-03-15/);

      const shared = await visit(page.url());
      await charted(shared);
      assert.equal(await said(shared, "#explorer .body"), view);
      await shared.getByRole("link", { name: "wrong" }).first().click();
      assert.match(await said(shared, ".banner"), /withdrawn.*Wrong weights/);
    });

    await t.step("the chart and the tabs work by keyboard", async () => {
      const page = await visit(`${PRICES}?series=01&at=2024-01`);
      await charted(page);
      await page.locator(".canvas").press("ArrowRight");
      assert.match(page.url(), /at=2024-02/);
      assert.match(await said(page, ".summary"), /102 This figure has never been revised/);
      await page.getByRole("tab", { name: "pandas" }).press("ArrowLeft");
      // The site has no address of its own, so the page supplies it.
      assert.ok((await said(page, ".panel:not([hidden])")).includes(`annals get ${host.url} prices`));
    });

    await t.step("the chart is on the printed page, from a dark phone too", async () => {
      const page = await visit(PRICES, { ...PHONE, colorScheme: "dark" });
      await charted(page);
      await page.emulateMedia({ media: "print" });
      await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
      const heights = await page.locator("canvas").evaluate((canvas) => [canvas.height, canvas.clientHeight]);
      assert.deepEqual(heights, [300, 300]);
      assert.match(await said(page, ".point"), /208 This figure has never been revised.*final/);
    });

    await t.step("a revision that a page lists has its series' name, and leads to the chart", async () => {
      const page = await visit(PRICES);
      await page.locator("#editions a", { hasText: "2024-04-15" }).click();
      await page.getByRole("link", { name: "2024-01 · North" }).click();
      await charted(page);
      assert.deepEqual([await said(page, ".title h3"), await said(page, ".figure"), await said(page, ".status")], [
        "North",
        "100.7",
        "",
      ]);
    });

    await t.step("a link to a series that is not there says so", async () => {
      const page = await visit(`${PRICES}?series=77&from=soon&at=never&compare=x`);
      await charted(page);
      assert.match(await said(page, ".status"), /not in the data/);
      assert.equal(await said(page, ".title"), "Total value, 2024-01 to 2024-09");
    });

    await t.step("the search heeds keywords, and neither case nor accents", async () => {
      const page = await visit("index.html");
      const found = async (words) => {
        await page.fill("#query", words);
        return await page.locator(".products a:visible").allInnerTexts();
      };
      assert.deepEqual(await found("REGIONS"), ["régions"]);
      assert.deepEqual(await found("nothing like it"), []);
      assert.deepEqual(await found(""), ["Consumer prices", "régions"]);
      assert.deepEqual(await found("households inflation"), ["Consumer prices"]);
      assert.equal(await said(await visit(page.url()), "#count"), "1 data set found");
    });

    const plain = await visit(PRICES, { javaScriptEnabled: false });
    const edition = await plain.locator("#editions a", { hasText: "wrong" }).getAttribute("href");

    await t.step("without scripts, all but the chart is there", async () => {
      assert.equal(await plain.locator("#explorer").isVisible(), false);
      assert.match(
        await said(plain, "main"),
        /needs JavaScript.*North.*index\.csv.*Wrong weights.*import pandas.*read\.csv/,
      );
    });

    await t.step("each kind of page passes axe, wide and light, and dark on a phone, which it fits", async () => {
      for (const options of [{}, { ...PHONE, colorScheme: "dark" }]) {
        const page = await visit("404.html", options);
        for (const path of ["404.html", "index.html", PRICES, `data/prices/${edition}`, "data/régions/index.html"]) {
          await page.goto(host.url + path);
          if (path === PRICES) await charted(page);
          assert.deepEqual(await axeFindings(page), [], path);
          assert.ok(await page.evaluate("document.documentElement.scrollWidth <= innerWidth"), path);
        }
      }
    });

    await t.step("a Parquet file from another run is not drawn", async () => {
      const path = `${site}/data/prices/revisions/index.csv.parquet`;
      const bytes = Deno.readFileSync(path);
      Deno.writeFileSync(path, bytes.subarray(1));
      const page = await visit(PRICES);
      await charted(page);
      assert.match(await said(page, ".status"), /middle of an update/);
      Deno.writeFileSync(path, bytes);
      await page.getByRole("button", { name: "Try again" }).click();
      await charted(page);
      assert.equal(await said(page, ".title h3"), "Total");
    });

    await t.step("among thousands of products, the search finds one that is folded away", async () => {
      const products = Array.from({ length: 7000 }, (_, n) => (
        { id: `p${n}`, title: `Table ${n}`, line: "", keywords: [], updated: null, editions: 1 }
      ));
      Deno.writeTextFileSync(`${site}/many.html`, frontPage({ url: null }, { products, news: [] }));
      const page = await visit("many.html");
      assert.equal(await page.locator(".products li").count(), 7000);
      await page.fill("#query", "table 699");
      assert.equal(await said(page, "#count"), "17 data sets found");
      assert.equal(await page.locator("#results a").first().innerText(), "Table 699");
    });
  });
});

Deno.test(
  "the chart fetches one series by range, or the whole file once where ranges are ignored",
  PORTAL_TEST,
  async () => {
    using top = tempFolder();
    const { site, release, publish } = await portalIn(top.path);
    const rows = Array.from(
      { length: 200_000 },
      (_, n) => `A${Math.floor(n / 200)},${1801 + n % 200},${n * 7919 % 1_000_003}`,
    );
    await release("p", "1", { "t.csv": `area,year,value\n${rows.join("\n")}\n` });
    await publish();
    await using host = hosted(site);
    const { size } = Deno.statSync(`${site}/data/p/revisions/t.csv.parquet`);
    await visiting(host, async (visit) => {
      for (const ignoresRange of [false, true]) {
        Object.assign(host, { ignoresRange, sent: [] });
        const page = await visit("data/p/index.html?series=A500&at=1801");
        await charted(page);
        assert.equal(await said(page, ".figure"), (100_000 * 7919 % 1_000_003).toLocaleString("en"));
        const fetched = host.sent.filter(({ path }) => path.endsWith(".parquet")).reduce(
          (sum, { bytes }) => sum + bytes,
          0,
        );
        assert.ok(ignoresRange ? fetched === size : fetched < size / 2, `${fetched} of ${size}`);
      }
    });
  },
);

Deno.test("markup in a title, a cell, a label or a file's name stays text", PORTAL_TEST, async () => {
  const marked = (what) => `${what}"'><u id=u>&amp;`;
  const words = (what) => `${marked(what)}</script></title><!--`;
  using top = tempFolder();
  const site = { description: words("about"), publisher: words("office"), contact: words("contact") };
  const portal = await portalIn(top.path, { title: words("site"), licence: words("licence"), site });
  const [file, column] = [`${marked("file")}.csv`, words("column")];
  const fields = [{ name: "year" }, { name: "area" }, {
    name: column,
    type: "number",
    description: words("field"),
    unit: words("unit"),
  }];
  const descriptor = JSON.stringify({
    title: words("title"),
    description: words("description"),
    keywords: [words("keyword")],
    homepage: "javascript:alert(1)",
    sources: [{ title: words("source"), path: 'https://example.org/"><u>' }],
    contributors: [{ title: words("author") }],
    resources: [{ name: "t", title: words("table"), path: file, schema: { fields, primaryKey: ["year", "area"] } }],
  });
  const quoted = (text) => `"${text.replaceAll('"', '""')}"`;
  const cell = quoted(words("cell"));
  for (const n of [1, 2, 3]) {
    const files = {
      [file]: `year,area,${quoted(column)}\n2020,${cell},${n}\n2021,${cell},5\n`,
      "datapackage.json": descriptor,
    };
    await portal.release("p", marked(`label${n}`), files, words("notes"));
  }
  await ok(["rollback", portal.catalog, "p", "-m", words("reason")]);
  await portal.publish("--with-withdrawn");
  await using host = hosted(portal.site);
  await visiting(host, async (visit) => {
    const page = await visit("index.html?q=title");
    const check = async (...texts) => {
      assert.equal(await page.locator('u, a[href^="javascript"]').count(), 0);
      const body = await page.textContent("body");
      for (const text of texts) assert.ok(body.includes(text), text);
      assert.ok((await page.title()).includes(words("site")));
    };
    await check(words("title"), words("office"), words("contact"), marked("label2"), words("reason"));
    await page.click("#results a");
    await charted(page);
    await page.locator(".u-over").hover();
    await check(
      file,
      column,
      words("cell"),
      words("unit"),
      words("notes"),
      words("keyword"),
      words("author"),
      words("licence"),
    );
    assert.equal(await page.textContent(".title h3"), words("cell"));
    assert.equal(JSON.parse(await page.textContent('script[type$="json"]')).name, words("title"));
    await page.locator("#editions a", { hasText: "label3" }).click();
    await page.waitForSelector(".banner");
    await check(file, words("reason"), words("source"), marked("label3"));
    assert.equal(
      (await page.request.get(await page.locator("a.file", { hasText: ".csv" }).evaluate((a) => a.href))).status(),
      200,
    );
    await page.goto(`${host.url}404.html`);
    await check();
  });
});
