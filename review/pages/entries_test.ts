/** What a person enters on a page is what is recorded, under their name. */

import assert from "node:assert/strict";
import { BROWSER_TEST, findingOn, inBrowser, record, served } from "../../tools/testing/review/browser.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";

const MEMO =
  "Note to the board\n\nPrivileged & Confidential\n\nWe should settle this claim soon, for several reasons.\n";
const EXIT = "Termination for convenience. Buyer may leave on 90 days of notice, with consent.";
const FILES = {
  "supply.txt": contract("Supply Agreement", { body: `${EXIT}\n\nGoverning law. Ohio law governs it.` }),
};
const NOTICE = { path: "supply.txt", issue: "termination" };
const LAW = { path: "supply.txt", issue: "governing-law" };

/** A run with a report, in which the notice period was refuted. */
async function refuted(): Promise<TestRun> {
  const run = await TestRun.planned(FILES);
  await run.work((answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted"));
  await run.ok("report");
  return run;
}

Deno.test("neither Back nor another tab or browser brings back a draft over a later ruling", BROWSER_TEST, async () => {
  using run = await TestRun.scanned({ ...FILES, "memo.txt": MEMO });
  await run.work();
  await using server = await served(run);
  await inBrowser(async (page, context) => {
    const [tab, other] = [await context.newPage(), await context.browser()!.newPage()];
    const memo = (on) => on.locator(`.entry[data-kind=privilege][data-key="${run.id("memo.txt")}"]`);
    for (const one of [other, page]) {
      await one.goto(`${server.url}gate-1.html`);
      if (await memo(one).locator(".opener").count()) await memo(one).locator(".opener").click();
      await memo(one).getByLabel("Not privileged").check();
    }
    await tab.goto(page.url());
    await page.getByText("← Overview").click();
    await page.getByText("Gate 1:").click();
    await memo(page).getByLabel("Privileged: withhold").check();
    await page.click("#save");
    assert.match(await page.innerText("#changes"), /Privilege in memo.txt\s+Ruling: none → Privileged: withhold/);
    await page.click("#back");
    await Promise.all([record(page), tab.waitForEvent("load")]);
    await page.goBack();
    await page.goBack();

    await other.click("#save");
    await other.fill("#by", "B. Tester");
    await other.click("#record");
    await other.getByText("A. Tester has since decided otherwise about privilege in memo.txt").waitFor();
    await other.reload();
    assert.match(await other.innerText("#set-aside"), /“Not privileged” is set aside, because A. Tester has since/);
    for (const one of [page, tab, other]) {
      await one.getByText("Privileged: ruled by A. Tester").first().waitFor();
      assert.match(await record(one), /^Nothing has changed/);
    }
  });
  assert.equal(run.paths("decisions/").length, 1);
});

Deno.test(
  "two people enter different fields of one item, and each keeps theirs under their name",
  BROWSER_TEST,
  async () => {
    using run = await refuted();
    await using server = await served(run);
    await inBrowser(async (page, context) => {
      const other = await context.browser()!.newPage();
      for (const one of [page, other]) await one.goto(`${server.url}gate-3.html`);
      await findingOn(page, NOTICE).getByLabel("Present, low").check();
      await findingOn(other, NOTICE).getByLabel("Note").fill("Ask the seller.");
      await record(page);
      await record(other, "B. Tester");
      await findingOn(page, NOTICE).getByLabel("Value").fill("60 days");
      await findingOn(page, LAW).getByText("Correct or annotate…").click();
      await findingOn(page, LAW).getByLabel("Value").fill("Utah");
      await record(page, "C. Tester");

      await page.goto(`${server.url}report.html`);
      const byIssue = (issue) => page.locator(`.issue[data-column=${issue}] tr`).innerText();
      assert.match(
        await byIssue("termination"),
        /Ruled present by A. Tester. Value given as 60 days by C. Tester. Note by B. Tester: Ask the seller./,
      );
      assert.match(await byIssue("governing-law"), /value corrected\s+Value given as Utah by C. Tester.\s*$/);
      assert.match(await findingOn(page, LAW).innerText(), /The model's reading \(low, Ohio\)/);

      for (const [one, label, text] of [[page, "Title", "Flour Agreement"], [other, "Date", "2020-01-02"]] as const) {
        await one.goto(`${server.url}gate-1.html`);
        await one.getByText("Correct details…").click();
        await one.getByLabel(label, { exact: true }).fill(text);
      }
      await record(page);
      await record(other, "B. Tester");

      for (const one of [page, other]) await one.goto(`${server.url}gate-2.html`);
      await page.getByLabel("Revise it").check();
      await record(page);
      await Promise.all([other.waitForEvent("load"), other.evaluate("dispatchEvent(new Event('focus'))")]);
      assert.ok(await other.getByLabel("Revise it").isChecked(), "a page catches up when a person comes back to it");
      await other.getByLabel("Note").fill("Add audit rights.");
      await record(other, "B. Tester");
      assert.match(await other.innerText("main"), /A. Tester asked for .* revised. Note by B. Tester: Add audit/);
      assert.match(await other.innerText("main"), /Note changed: Add audit rights.\s+B. Tester/);
    });
    assert.match((await run.try("status")).stdout, /A. Tester asked .* revised.* B. Tester: Add audit/);
    const { title, dated, corrected_by } = run.metadata("supply.txt");
    assert.deepEqual([title, dated, corrected_by], ["Flour Agreement", "2020-01-02", "A. Tester and B. Tester"]);
    const { ruled_by, valued_by, noted_by } = run.row(NOTICE);
    assert.deepEqual([ruled_by, valued_by, noted_by], ["A. Tester", "C. Tester", "B. Tester"]);
    assert.match(run.text("report/findings.xlsx"), /s reading \(low, Ohio\): It says/);
    assert.match(run.text("report/findings.xlsx"), /Value given as Utah by C. Tester/);
  },
);

Deno.test("a value is kept, taken whole or refused, cleared, and given back to the model", BROWSER_TEST, async () => {
  using run = await refuted();
  await using server = await served(run);
  const valued = () => [run.row(NOTICE).value, run.row(NOTICE).value_from];
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-3.html`);
    const value = findingOn(page, NOTICE).getByLabel("Value");
    await findingOn(page, NOTICE).getByLabel("Present, high").check();
    await record(page);
    assert.deepEqual(valued(), ["90 days", "quote"]);
    for (const text of ["30-60 days", "half a year"]) {
      await value.fill(text);
      await page.click("#save");
      assert.match(await value.evaluate((input) => input.validationMessage), /one number and a unit/);
      assert.equal(await page.isVisible("#review"), false);
      const { stderr } = await run.submitForm(3, (form) => form.findings[0].value = text);
      assert.match(stderr, /must be one number and a unit/);
    }
    await value.fill("");
    assert.match(await record(page), /value cleared/);
    assert.deepEqual([valued(), await value.inputValue()], [["", "ruling"], ""]);
    await value.fill("90 days");
    assert.match(await record(page), /the model's value restored/);
    assert.deepEqual(valued(), ["90 days", "quote"]);
  });
});

Deno.test("two runs on one port share nothing, even if they are of the same files", BROWSER_TEST, async () => {
  using first = await refuted();
  using second = await refuted();
  await inBrowser(async (page) => {
    let port = 0;
    for (const [run, shown, typed] of [[first, "", "One."], [second, "", "Two."], [first, "One.", ""]] as const) {
      await using server = await served(run, { port });
      port = server.port;
      await page.goto(`${server.url}gate-3.html`);
      const note = findingOn(page, NOTICE).getByLabel("Note");
      assert.deepEqual([await note.inputValue(), await page.innerText("#set-aside")], [shown, ""]);
      await note.fill(typed);
    }
  });
});

Deno.test("links that make a circle are refused, on the page and in a form", BROWSER_TEST, async () => {
  using run = await TestRun.scanned(ROOM);
  await run.work();
  const link = (src, relation, dst) => ({ src: run.id(src), dst: run.id(dst), relation });
  const back = [link("alder/supply.txt", "amends", "alder/amendment.txt")];
  const round = [
    link("alder/supply.txt", "schedule-of", "cedar/services.txt"),
    link("cedar/services.txt", "amends", "alder/amendment.txt"),
  ];
  for (const links of [back, round]) {
    assert.match((await run.submitForm(1, (form) => form.edges.push(...links))).stderr, /make a circle/);
  }
  await using server = await served(run);
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-1.html`);
    await page.locator(".document", { hasText: "alder/supply.txt" }).getByText("Link to…").click();
    await page.selectOption("[name=relation]", "amends");
    await page.fill("#search", "amendment");
    await page.keyboard.press("Enter");
    assert.match(await page.innerText("#objection"), /circle with: alder\/amendment.txt amends alder\/supply.txt/);
    await page.click("#cancel");
    await page.locator(".link", { hasText: /Amends SUPPLY/ }).getByText("Remove link").click();
    await page.locator(".document", { hasText: "alder/supply.txt" }).getByText("Link to…").click();
    await page.selectOption("[name=relation]", "amends");
    await page.fill("#search", "amendment");
    await page.keyboard.press("Enter");
    assert.match(await record(page), /"alder\/supply.txt amends alder\/amendment.txt": added/);
  });
});
