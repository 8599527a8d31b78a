import assert from "node:assert/strict";
import { BROWSER_TEST, inBrowser, served } from "../../tools/testing/review/browser.ts";
import { TestRun } from "../../tools/testing/review/room.ts";

Deno.test("a lawyer adds, changes and removes issues in a form", BROWSER_TEST, async () => {
  using run = await TestRun.planned();
  await run.work();
  const before = run.json("review-plan.json").framework;
  await using server = await served(run);
  await inBrowser(async (page) => {
    const plan = () => page.getByText("Plan a sample with it").click();
    const planned = async () => {
      await Promise.all([page.waitForURL(server.url), plan()]);
      const { framework } = run.json("review-plan.json");
      await page.getByText("The framework's issues").click();
      return framework;
    };
    const issue = (name: string) => page.locator("details", { has: page.locator("summary", { hasText: name }) });
    await page.goto(`${server.url}framework.html`);
    assert.deepEqual(await planned(), before, "a form that was left alone changes nothing");

    await page.getByText("Add an issue").first().click();
    await page.keyboard.type("Audit <rights>");
    const added = issue("Audit <rights>");
    await added.getByLabel("Question").fill("May a party inspect the other's books?");
    await added.getByLabel("What counts").fill("A right to inspect books\n\n A right to visit a site ");
    await added.getByLabel("high if").fill("At any time");
    await added.getByLabel("medium if").fill("On notice");
    await added.getByLabel("low if").fill("  ");
    await added.getByLabel("Value to give").selectOption("choice");
    await added.getByLabel("Which value").fill("Who may audit");
    await added.getByLabel("The choices").fill("Buyer\nMutual: each, either");
    await page.reload();
    await added.locator("summary").click();
    await plan();
    assert.equal(await page.evaluate(() => document.activeElement.name), "low", "a blank field is shown");
    await page.keyboard.type("Once a year");
    await issue("Assignment").locator("summary").click();
    await issue("Assignment").getByLabel("high if").fill("Any consent is needed");
    await issue("Termination for").locator("summary").click();
    await issue("Termination for").getByText("Remove this issue").click();

    const [control, assignment] = before.lenses[0].issues;
    const audit = {
      id: "audit-rights",
      name: "Audit <rights>",
      question: "May a party inspect the other's books?",
      counts: ["A right to inspect books", "A right to visit a site"],
      does_not_count: [],
      bands: { high: "At any time", medium: "On notice", low: "Once a year" },
      value: {
        type: "choice",
        description: "Who may audit",
        choices: ["Buyer", { name: "Mutual", words: ["each", "either"] }],
      },
    };
    const issues = [control, { ...assignment, bands: { ...assignment.bands, high: "Any consent is needed" } }, audit];
    const lenses = [{ ...before.lenses[0], issues }, before.lenses[1]];
    assert.deepEqual(await planned(), { ...before, version: `${before.version}, edit 1`, lenses });
    run.sent.length = 0;
    await run.work();
    const asked = run.sent.filter(({ kind }) => kind === "maker").map(({ input }) => input.lens.id);
    assert.deepEqual([...new Set(asked)], [before.lenses[0].id], "only the changed lens is asked again");

    await page.getByLabel("Name of the framework").fill("Ours");
    await run.ok("plan", "commercial-diligence");
    await plan();
    await page.getByText(/another framework has been planned.*entries are kept/).waitFor();
    await page.reload();
    await page.getByText("Planning with yours replaces it").waitFor();
    const { name, lenses: kept } = await planned();
    assert.deepEqual([name, kept], ["Ours", lenses]);
  });
});
