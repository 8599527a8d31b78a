import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { generate, PYTHON } from "../../tools/testing/catalogs.ts";
import { ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { copyExample, EXAMPLE } from "../../tools/testing/export.ts";
import { column, commandsOn, IN_BROWSER, inReport } from "../../tools/testing/report.ts";
import { EDITION } from "../../tools/testing/rig.ts";

const productsIn = (page: Page) => page.locator("#data .entry > summary b").allTextContents();

Deno.test("the report marks events, draws states, searches, and keeps text as text", IN_BROWSER, async () => {
  using temp = tempFolder();
  const catalog = copyExample(temp.path);
  const markup = `</script><!--<img src=x onerror="alert(1)"> Révision`;
  await ok(["expire", catalog, "--keep-versions", "2", "-m", markup], { env: { ANNALS_NOW: "2025-06-01T00:00:00Z" } });
  await inReport([catalog], async (page) => {
    const count = (selector: string) => page.locator(selector).count();
    const marks = ["checkpoint", "restore", "expiry"].map((mark) => count(`#timeline .chart .${mark}`));
    assert.deepEqual(await Promise.all(marks), [3, 1, 1]);
    await page.locator("#products summary").first().click();
    const states = ["live", "withdrawn", "retired", "superseded", "live", "withdrawn", "live"];
    assert.deepEqual(await column(page, "#products", 1), states);
    assert.equal(await count("#products details[open] .bar"), states.length);

    await page.fill("#query", "ANALYST");
    assert.deepEqual(await column(page, "#versions", 1), ["9", "8", "6"]);
    await page.selectOption("#field", "reason");
    assert.deepEqual(await column(page, "#versions", 1), []);
    await page.fill("#query", "revision");
    assert.deepEqual([await column(page, "#versions", 5), await count("img")], [[markup], 0]);

    const terms = await page.locator("#terms dt").allTextContents();
    assert.deepEqual(["root", "leaf", "seal", "rollback"].filter((term) => !terms.includes(term)), []);
    const background = () => page.evaluate("getComputedStyle(document.body).backgroundColor");
    await page.emulateMedia({ colorScheme: "dark" });
    assert.equal(await background(), "rgb(17, 21, 27)");
    await page.emulateMedia({ colorScheme: "dark", media: "print" });
    assert.equal(await background(), "rgb(255, 255, 255)");
  });
});

Deno.test("the page's words find things, rows name their products, and Back keeps the view", IN_BROWSER, async () => {
  using temp = tempFolder();
  const on = commandsOn(`${temp.path}/catalog`);
  const folder = (name, file = "index.csv") => writeFiles(`${temp.path}/${name}`, { [file]: `${name}\n` });
  await on("01-06", "init");
  await on("02-03", "seal", "prices", folder("jan"), "jobs", folder("q4", "employment.csv"));
  await on("03-03", "seal", "prices", folder("feb"), "--label", "feb");
  await on("04-01", "seal", "prices", folder("mar"), "--label", "mar");
  await on("04-01", "rollback", "prices", "-m", "Misplaced decimal point");
  await on("04-02", "seal", "prices", folder("mar-fixed"), "--label", "mar-fixed");
  await on("04-22", "embargo", "on");
  await on("04-30", "seal", "jobs", folder("q1", "employment.csv"), "prices", folder("apr"));
  await on("05-02", "release", "prices");
  await inReport([`${temp.path}/catalog`], async (page) => {
    const view = async () => [(await column(page, "#versions", 1)).join(), (await productsIn(page)).join()];
    const searches = {
      "prices rollback": ["5", "prices"],
      "jobs rollback": ["", ""],
      "withdrawn": ["5", "prices"],
      "2025-04-01": ["5,4", "prices"],
      "employment.csv": ["", "jobs"],
      "prices@mar-fixed": ["9,6", "prices"],
      "decimal misplaced": ["5", "prices"],
    };
    for (const [query, expected] of Object.entries(searches)) {
      await page.fill("#query", query);
      assert.deepEqual(await view(), expected, query);
    }
    assert.match((await column(page, "#versions", 6))[0]!, /prices feb superseded → live.*prices mar live → withdrawn/);

    await page.fill("#date", "2025-03-15");
    const state = async () => [
      await page.inputValue("#query"),
      await page.inputValue("#date"),
      await view(),
      await page.innerText("#live"),
    ];
    const before = await state();
    await page.goto("about:blank");
    await page.goBack();
    assert.deepEqual(await state(), before);
    await page.click("nav a[href='#versions']");
    await page.fill("#query", "jobs");
    await page.fill("#date", "2025-06-01");
    await page.goBack();
    assert.deepEqual(await state(), before);

    await page.fill("#query", "");
    await page.setViewportSize({ width: 360, height: 700 });
    const overflows = await page.evaluate(`[...document.querySelectorAll("td, summary, code")]
      .filter((part) => part.getBoundingClientRect().right > innerWidth).length`);
    assert.deepEqual([overflows, await page.evaluate("document.documentElement.scrollWidth")], [0, 360]);
    const row = page.locator("#versions tr", { hasText: "Misplaced" });
    assert.match(await row.innerText(), /2025-04-01 09:00:00[^]*rollback[^]*Misplaced decimal point/);
    assert.ok((await row.boundingBox())!.height < 250);
    assert.ok((await page.locator("#live .ref").first().boundingBox())!.height < 25);
  });
});

Deno.test(
  "a withheld reason says so, and a released edition has its description unless it goes back under embargo",
  IN_BROWSER,
  async () => {
    using temp = tempFolder();
    const on = commandsOn(`${temp.path}/catalog`);
    await on("03-01", "init");
    await on("03-02", "embargo", "on");
    await on("03-03", "seal", "prices", EDITION, "-m", "March figures");
    await on("03-04", "release", "prices");
    await inReport(
      [`${temp.path}/catalog`],
      async (page) => assert.match(await page.innerText("#data"), /March figures/),
    );
    await on("03-05", "seal", "jobs", EDITION);
    await on("03-06", "correct", "--from", "3", "-m", "Jobs too");
    await inReport([`${temp.path}/catalog`], async (page) => {
      assert.deepEqual(await column(page, "#versions", 5), ["withheld", "", ""]);
      await page.click(".earlier summary");
      assert.match(await page.innerText(".earlier .edition"), /^A correction .* took this edition back/);
      assert.doesNotMatch(await page.content(), /March figures/);
    });
  },
);

Deno.test("a large report draws a page at a time, and prints every product and what was opened", {
  ...IN_BROWSER,
  ignore: IN_BROWSER.ignore || PYTHON.ignore,
}, async () => {
  using temp = tempFolder();
  generate(`${temp.path}/catalog`, ["--products", "700", "--versions", "40", "--batch", "9"]);
  await inReport([`${temp.path}/catalog`], async (page) => {
    assert.ok(await page.locator("*").count() < 3000);
    const opened = ["#data .entry", "#products details", "#versions details"];
    for (const part of opened) await page.locator(`${part} > summary`).first().click();
    const texts = () => Promise.all(opened.map((part) => page.locator(`${part}[open]`).allTextContents()));
    assert.match((await page.textContent("#versions summary"))!, /editions of \d+, \d+ and \d+ more products/);
    const before = await texts();
    await page.evaluate("dispatchEvent(new Event('beforeprint'))");
    assert.deepEqual([new Set(await productsIn(page)).size, await texts()], [700, before]);
    assert.equal(await page.locator("#versions .pager").count(), 0);
    await page.evaluate("dispatchEvent(new Event('afterprint'))");
    assert.deepEqual([(await productsIn(page)).length, await texts()], [20, before]);

    await page.locator("#products").getByRole("button", { name: "Last" }).click();
    assert.equal(await page.textContent("#products .pager span"), "Showing 691 to 700 of 700");
    await page.locator("#products").getByRole("button", { name: "14104893" }).click();
    assert.deepEqual([await column(page, "#live", 1), await productsIn(page)], [["14104893"], ["14104893"]]);
  });
});

Deno.test("a report with no versions says so", IN_BROWSER, async () => {
  await inReport([EXAMPLE, "--until", "2001-01-01"], async (page) => {
    assert.equal(await page.textContent("#timeline .body"), "This report has no versions.");
  });
});
