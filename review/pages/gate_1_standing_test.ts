import assert from "node:assert/strict";
import { BROWSER_TEST, inBrowser, record, served } from "../../tools/testing/review/browser.ts";
import { ScriptedRun, standingRoom, SUPPLY } from "../../tools/testing/review/standing.ts";

Deno.test("a person corrects a signing and a term at Gate 1, and waives a gap", BROWSER_TEST, async () => {
  using run = await ScriptedRun.read(standingRoom("missing-amendment"));
  await using server = await served(run);
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-1.html`);
    const card = page.locator(`.document[data-key="${run.id(SUPPLY)}"]`);
    await card.getByText("Correct the signing…").click();
    await card.getByLabel("Unsigned").check();
    await card.getByText("Correct the term…").click();
    await card.getByLabel("It was terminated").check();
    await card.getByLabel("Date", { exact: true }).fill("2024-12-31");
    await page.getByText("Rule on it…").first().click();
    await page.getByLabel("Does not exist").check();
    await record(page);
    assert.match(await card.innerText(), /Unsigned, ruled by A. Tester.*from 31 December 2024, as ruled by A. Tester/s);
  });
  const [{ term, gaps }] = run.json("standing.json").units;
  assert.deepEqual([term.kind, term.ends], ["terminated", "2024-12-31"]);
  assert.deepEqual(gaps.map(({ waived_by }) => waived_by), ["A. Tester", null]);
});

Deno.test("Gate 1 lists what has come since it was confirmed, linked or not", BROWSER_TEST, async () => {
  const { "Notice.txt": notice, ...room } = standingRoom("terminated");
  using run = await ScriptedRun.read(room);
  assert.doesNotMatch(run.text("gates/gate-1.html"), /New since/);
  await run.confirm(1);
  const stray = "NOTICE\n\nMay 5, 2024\n\nHarbor Foods, Inc. tells Northwind Markets LLC to stop.\n\nBy: /s/ Tom Beck";
  await run.rescan({ "Notice.txt": notice, "stray.txt": stray });
  await run.answer();
  await using server = await served(run);
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-1.html`);
    const rows = page.locator("section", { hasText: "New since the last confirmation" }).locator("tbody tr");
    assert.deepEqual((await rows.allInnerTexts()).map((row) => row.trim().replace(/\s+/g, " ")).sort(), [
      `Notice.txt A new document. A new link: it terminates ${SUPPLY}.`,
      "stray.txt A new document. It is in no family.",
    ]);
    await record(page);
    assert.equal(await rows.count(), 0);
  });
});

Deno.test("the overview sets and moves the day on which standing is stated", BROWSER_TEST, async () => {
  using run = await ScriptedRun.read(standingRoom("terminated"));
  await run.confirm(1);
  await using server = await served(run);
  await inBrowser(async (page) => {
    const date = page.getByLabel("State what is in force");
    await page.goto(server.url);
    await date.fill("2024-07-31");
    await page.reload();
    await page.getByText("Make the plan").click();
    await page.getByText("on 2024-07-31: 1 in force").waitFor();
    await run.answer();
    await run.confirm(2, (form) => form.ruling = "approve");
    await page.reload();
    await page.getByText("Standing is still stated as of 31 July 2024").waitFor();
    await page.getByText("Plan with another framework, client or date").click();
    assert.equal(await date.inputValue(), "2024-07-31");
    await date.fill("");
    await page.getByText("Make the plan").click();
    await page.getByText(": 1 terminated").waitFor();
  });
});
