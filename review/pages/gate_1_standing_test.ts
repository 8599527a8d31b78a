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

const cardOf = (page, path: string) => page.locator(".document", { has: page.locator(".file", { hasText: path }) });

/** A room in which every answer about the notice is rejected. */
function withUnreadNotice(more = {}): Promise<ScriptedRun> {
  return ScriptedRun.read({ ...standingRoom("terminated"), ...more }, (answer) => {
    if (answer.doc_type === "notice") answer.title.quote = "words that it lacks";
  });
}

Deno.test("a new link starts as the document implies, and never as the last one was left", BROWSER_TEST, async () => {
  const draft = "Supply Agreement (draft 3).txt";
  using run = await ScriptedRun.read({ ...standingRoom("terminated"), [draft]: standingRoom("draft")[draft] });
  await using server = await served(run);
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-1.html`);
    await cardOf(page, "Notice.txt").getByText("Link to…").click();
    assert.equal(await page.inputValue("[name=relation]"), "terminates");
    assert.match(await page.locator(".target", { hasText: draft }).innerText(), /Draft, not reviewed/);
    assert.match(await page.locator(".target", { hasText: SUPPLY }).innerText(), /Signed/);
    await page.click("#cancel");
    await cardOf(page, draft).getByText("Link to…").click();
    await page.fill("#search", "executed");
    await page.click("#add");
    assert.equal(await page.innerText("#objection"), "Choose how it is linked.");
    await page.click("#cancel");

    const marks = () => page.locator(".family .evidence > .tag").allInnerTexts();
    assert.deepEqual(await marks(), ["Proposed", "Proposed"]);
    await record(page);
    assert.deepEqual(await marks(), ["Confirmed", "Confirmed"]);
  });
});

Deno.test("a document whose read failed can be opened at Gate 1, and a held one cannot", BROWSER_TEST, async () => {
  using run = await withUnreadNotice({ "memo.txt": "PRIVILEGED AND CONFIDENTIAL\n\nOur advice is to settle." });
  await using server = await served(run);
  await inBrowser(async (page) => {
    await page.goto(`${server.url}gate-1.html`);
    const card = cardOf(page, "Notice.txt");
    assert.equal(await card.locator(".signing").innerText(), "Signing was not read");
    assert.equal(await cardOf(page, "memo.txt").getByLabel("Open the document").count(), 0);
    await page.goto(server.url + await card.getByLabel("Open the document").getAttribute("href"));
    assert.match(await page.innerText("main"), /This is the text as annals read it.*terminates that agreement/s);
  });
});

Deno.test("a failed read is not called undone once a person has given its details", async () => {
  using run = await withUnreadNotice();
  assert.match((await run.try("status")).stdout, /The work is not done/);
  await run.confirm(1, (form) => form.details = [{ id: run.id("Notice.txt"), doc_type: "notice", title: "Notice" }]);
  await run.rescan({ "Amendment 1.txt": standingRoom("draft")["Amendment 1.txt"] });
  assert.equal((await run.answer()).next, "gate-1");
  const { stdout } = await run.try("status");
  assert.doesNotMatch(stdout, /The work is not done/);
  assert.match(stdout, /Parked: Notice.txt: no valid answer.*; its details were given by A. Tester/);
});
