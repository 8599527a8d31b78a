import assert from "node:assert/strict";
import { pdfOf, showText } from "../../testdata/review-formats/build.ts";
import { BROWSER_TEST, findingOn, inBrowser, served } from "../../tools/testing/review/browser.ts";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import { ScriptedRun, standingRoom, SUPPLY } from "../../tools/testing/review/standing.ts";

const typed = (text: string) => text.split(/\n+/).map((line, i) => showText(line, 700 - 30 * i)).join("");

Deno.test("every quote opens its source with the passage marked, until its unit is held", BROWSER_TEST, async () => {
  using run = await ScriptedRun.read(standingRoom("draft"));
  await run.review();
  assert.doesNotMatch(run.text("report/report.html"), /href="source/, "a page that is a file has no dead link");
  await using server = await served(run);
  await inBrowser(async (page, context) => {
    const quotes = new Map<string, string>();
    for (const name of ["gate-1.html", "report.html"]) {
      await page.goto(server.url + name);
      const found = await page.$$eval(
        "figure",
        (all) => all.map((one) => [one.querySelector("a.source").href, one.querySelector("mark").textContent]),
      );
      for (const [address, quote] of found) quotes.set(address, quote);
    }
    for (const words of [/^Each party's total/, /deleted in its entirety/, /seven/, /\/s\//]) {
      assert.ok([...quotes.values()].some((quote) => words.test(quote)), String(words));
    }
    const link = findingOn(page, { path: SUPPLY, issue: "liability-cap" }).getByLabel("Open the source").nth(1);
    const [source] = await Promise.all([context.waitForEvent("page"), link.click()]);
    assert.equal(await source.innerText("h1"), SUPPLY);
    for (const [address, quote] of quotes) {
      await source.goto(address);
      assert.deepEqual(await source.locator("mark").allTextContents(), [quote]);
    }

    const [first] = quotes.keys();
    assert.equal((await source.goto(first.replace(/end=\d+/, "end=99999999"))).status(), 400);
    assert.equal((await source.goto(first.replace(/text=\w+/, "text=0"))).status(), 409);
    await run.confirm(3, (form) => form.privilege = [{ document_id: run.id("Amendment 1.txt"), ruling: "privileged" }]);
    for (const address of quotes.keys()) {
      assert.match(await (await fetch(address)).text(), /^Cannot show the source: it is held[^<]*$/);
    }
  });
});

Deno.test("a quote of a PDF is marked on its page as that is printed", BROWSER_TEST, async () => {
  const opening = contract("Supply Agreement").replace(" by and", "\nby and");
  const second =
    "Payment is due in thirty days.\n\nGoverning law. Ohio law governs this contract.\n\nA <b>last</b> line.";
  using run = await TestRun.planned({ "supply.pdf": pdfOf([opening, second].map(typed)) });
  await run.work();
  await using server = await served(run);
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-2.html`);
    const link = findingOn(page, { path: "supply.pdf", issue: "governing-law" }).locator("a.source");
    await page.goto(server.url + await link.getAttribute("href"));
    assert.equal(await page.innerText("h2"), "Page 2 of 2");
    assert.match(await page.innerText("mark"), /Ohio law governs/);
    assert.match(await page.innerText(".words"), /A <b>last<\/b> line/);
    assert.equal(await page.locator(".printed span").count(), 1);
    const darkest = await page.evaluate(() => {
      const [image, mark] = [document.querySelector("img"), document.querySelector(".printed span")];
      const canvas = new OffscreenCanvas(image.width, image.height).getContext("2d");
      canvas.drawImage(image, 0, 0, image.width, image.height);
      return Math.min(
        ...canvas.getImageData(mark.offsetLeft, mark.offsetTop, mark.offsetWidth, mark.offsetHeight).data,
      );
    });
    assert.ok(darkest < 200, "the mark lies on print");
    await page.getByText("← Page 1").first().click();
    await page.getByText("Page 1 of 2").waitFor();
    assert.equal(await page.locator("mark, .printed span").count(), 0);

    Deno.removeSync(`${run.room}/supply.pdf`);
    await page.reload();
    assert.match(await page.innerText("main"), /cannot be shown as it is printed.*SUPPLY AGREEMENT/s);
  });
});
