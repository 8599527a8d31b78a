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
