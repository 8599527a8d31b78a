import assert from "node:assert/strict";
import { readXlsx } from "hucre/xlsx";
import { BROWSER_TEST, findingOn, inBrowser, served, visit } from "../../tools/testing/review/browser.ts";
import { contract, TestRun } from "../../tools/testing/review/room.ts";

const NAMES = Array.from({ length: 30 }, (_, i) => `mill-${10 + i}`);
const FILES = Object.fromEntries(NAMES.map((name) => [
  `${name}.txt`,
  contract("Supply Agreement", {
    parties: `${name === "mill-33" ? "Société" : "Alder"} ${name} LLC and Birch Foods LLC`,
    body: "Assignment. It needs consent.",
  }),
]));

Deno.test("a large room's gates are paged and filtered, and are saved from the keyboard", BROWSER_TEST, async () => {
  using run = await TestRun.planned({ ...FILES, "empty.txt": "" });
  await run.work((answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted"));
  await run.ok("report");
  await using server = await served(run);
  await inBrowser(async (page) => {
    const shown = (selector) => page.locator(selector).filter({ visible: true });
    await page.goto(`${server.url}gate-1.html`);
    assert.equal(await shown(".document").count(), 25);
    await page.fill("#filter-words", "societe birch");
    assert.match(await shown(".document").innerText(), /mill-33.txt/);
    await shown("text=Correct details…").click();
    await page.getByLabel("Title", { exact: true }).fill("Flour Agreement");
    await page.keyboard.press("Enter");
    await page.keyboard.type("A. Tester");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    assert.match(await page.innerText("#hint"), /mill-33.txt: corrected. Next, judge the framework/);
    assert.match(await shown(".document").innerText(), /Flour Agreement/, "a save keeps the filter");
    await page.keyboard.press("Enter");
    await page.getByRole("link", { name: "Judge the framework", exact: true }).click();
    await page.waitForURL(/gate-2/);

    await page.keyboard.press("Tab");
    await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
    assert.equal(await page.evaluate("document.activeElement.id"), "save");
    await page.locator(".matrix tbody tr:visible .cell").last().click();
    assert.ok(await page.isVisible(".finding:target"), "a link leads to its finding, on whichever page");

    await page.goto(`${server.url}gate-3.html`);
    const open = page.locator("section", { has: page.locator("#on-unresolved-findings") });
    const cards = () => open.locator("article:visible .file").allInnerTexts();
    const all = [...await cards()];
    while (await open.getByText("Next").isVisible()) {
      await open.getByText("Next").click();
      all.push(...await cards());
    }
    assert.deepEqual([all, (await cards()).length], [Object.keys(FILES), 10]);
    const last = findingOn(page, { path: "mill-39.txt", issue: "assignment" });
    await last.getByLabel("Absent").check();
    await page.selectOption("#filter-state", "Entered, not recorded");
    assert.equal(await shown(".finding").count(), 1);
    await page.selectOption("#filter-state", "Still to rule on");
    await page.keyboard.press("Control+s");
    assert.match(await page.innerText("#changes"), /Assignment in mill-39.txt/, "also what the page does not show now");
    await Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
    assert.match(await open.locator(".pager").innerText(), /^1 to 10 of 29; the filter leaves out 1/);

    await run.confirm(2, (form) => form.ruling = "approve");
    await run.ok("plan", "--tier", "full");
    await visit(page, run, "report/report.html");
    assert.equal(await shown("article").count(), 31, "the report is whole");
    assert.match(await page.innerText(".figures"), /units held or parked\s+1/);
    const { sheets: [summary] } = await readXlsx(Deno.readFileSync(`${run.folder}/report/findings.xlsx`));
    assert.equal(summary.rows.find(([label]) => label === "Units held or parked")[1], 1);
    assert.equal(await page.getByText("the workbook").getAttribute("href"), "findings.xlsx");
    await page.fill("#filter-words", "mill-12");
    await page.selectOption("#filter-issue", "assignment");
    await page.selectOption("#filter-outcome", "unresolved");
    await page.emulateMedia({ media: "print" });
    assert.equal(
      await page.innerText(".filters"),
      "Filtered by “mill-12”, Assignment, Unresolved. It shows 1 of 186 results.",
    );
  });
});
