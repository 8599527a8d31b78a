import assert from "node:assert/strict";
import { ok } from "../../tools/testing/cli.ts";
import { BROWSER_TEST, findingOn, inBrowser, saveAndConfirm, visit } from "../../tools/testing/review/browser.ts";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import { ScriptedRun, standingRoom, SUPPLY } from "../../tools/testing/review/standing.ts";

const supply = (law: string) => contract("Supply Agreement", { body: `Governing law. ${law} law governs it.` });
const LEASE = contract("Lease Agreement", {
  parties: "Elm LP and Fir LLC",
  body: "Exclusivity. Fir is the only baker.",
});
const LAW = { path: "supply.txt", issue: "governing-law" };

const reportOn = (run: TestRun, day: string) =>
  ok(["review", "report", run.folder], { env: { ANNALS_NOW: `2025-03-${day}T11:00:00Z` } });

async function rule(run: TestRun, finding: typeof LAW, row: object): Promise<void> {
  await run.confirm(3, (form) => form.findings = [{ finding_id: run.row(finding).finding_id, band: null, ...row }]);
}

/** A full review in which a person has corrected the law, with its first report. */
async function corrected(row: object): Promise<TestRun> {
  const run = await TestRun.planned({ "supply.txt": supply("Ohio"), "lease.txt": LEASE });
  await run.work();
  await run.confirm(2, (form) => form.ruling = "approve");
  await run.ok("plan", "--tier", "full");
  await run.confirm(3, (form) => {
    const { finding_id } = run.json("findings.json").findings.find(({ assessment }) => assessment.value);
    form.findings = [{ finding_id, band: null, ...row }];
  });
  await reportOn(run, "03");
  return run;
}

async function changeRoom(run: TestRun, files: Record<string, string>) {
  await run.rescan(files);
  await run.work();
  await run.confirm(1);
  await run.ok("plan");
  return run.work();
}

const LATE = {
  "late.txt": contract("First Amendment", {
    date: "May 5, 2023",
    body: "It amends the Supply Agreement dated March 1, 2021.",
  }),
};

Deno.test("a correction that a late amendment makes lapse is listed at Gate 3", BROWSER_TEST, async () => {
  using run = await corrected({ ruling: null, value: "Utah" });
  const status = await changeRoom(run, LATE);
  assert.deepEqual([status.next, status.unruled.findings, run.json("gates/gate-3.json").findings.length], [
    "gate-3",
    1,
    1,
  ]);
  assert.deepEqual([run.row(LAW).status, run.row(LAW).value], ["unresolved", ""]);
  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-3.html");
    assert.match(await findingOn(page, LAW).innerText(), /No longer applies.*value given as Utah by A. Tester/);
    await findingOn(page, LAW).getByLabel("Present, low").check();
    await saveAndConfirm(page, run);
  });
  assert.equal((await run.ok("status")).next, "report");
});

Deno.test("a lapsed ruling with which the model now agrees, or a note alone, opens no gate", async () => {
  for (const row of [{ ruling: "present", band: "low" }, { ruling: null, note: "Usual." }]) {
    using run = await corrected(row);
    assert.equal((await changeRoom(run, LATE)).next, "report");
  }
});

Deno.test("an overwritten contract is shown before and after, and no later ruling erases that", async () => {
  using run = await corrected({ ruling: "present", band: "high" });
  const words = (pattern: RegExp) => pattern.exec(run.text("report/report.html"))![0].replace(/\s*<[^>]*>\s*/g, " ");
  const changes = () => words(/<h2 id="on-since.*?<\/section>/s);
  assert.match(words(/<header>.*?<h1>/s), /Report 1, of 3 March 2025/);
  assert.match(run.text("report/findings.xlsx"), /Report 1, of 3 March 2025/);

  assert.equal((await changeRoom(run, { "supply.txt": supply("Texas") })).next, "gate-3");
  assert.match(words(/<header>.*?<h1>/s), /Revised since report 1, of 3 March 2025/);
  assert.match(changes(), /High \(Ohio\) → Unresolved. No longer applies.*ruled present, high by A. Tester/);
  await rule(run, LAW, { ruling: "present", band: "medium" });
  await reportOn(run, "10");
  const replaced = /report 1, of 3 March 2025.*supply.txt was replaced.*High \(Ohio\) → Medium \(Texas\)/;
  assert.match(changes(), replaced);
  assert.doesNotMatch(changes(), /New in this report|No longer in the report/);

  for (const [day, band] of [["11", "high"], ["12", "medium"]]) {
    await rule(run, { path: "lease.txt", issue: "exclusivity" }, { ruling: "present", band });
    assert.match(changes(), replaced);
    await reportOn(run, day);
    assert.match(changes(), replaced);
  }
  assert.match(changes(), /report 3, of 11 March 2025.*Exclusivity: High → Medium.*report 1/);
  assert.equal((await run.ok("verify")).ok, true);
});

const wordsOf = (run: TestRun, pattern: RegExp) =>
  pattern.exec(run.text("report/report.html"))![0].replace(/(\s*<[^>]*>\s*)+/g, " ");
const changesOf = (run: TestRun) => wordsOf(run, /<h2 id="on-since.*?<\/section>/s);

Deno.test("a report says what a late notice or a new date did to a unit's standing", async () => {
  const { "Notice.txt": notice, ...room } = standingRoom("terminated");
  using run = await ScriptedRun.read(room);
  await run.review();
  await run.rescan({ "Notice.txt": notice });
  await run.answer();
  await run.confirm(1);
  await run.replanned();
  assert.match(changesOf(run), /Standing: In force → Terminated\./);
  assert.match(changesOf(run), /Term: Its term runs to 1 March 2028 → Terminated with effect from 1 August 2024\./);
  assert.match(wordsOf(run, /<main.*/s), /As of 1 January 2025: Terminated Terminated with effect from 1 August 2024/);

  await run.replanned("--as-of", "2024-07-31");
  assert.match(wordsOf(run, /<header>.*?<h1>/s), /Report 3,/);
  assert.match(changesOf(run), /now stated as of 31 July 2024, and was as of 1 January 2025.*Terminated → In force/);

  await run.confirm(3, (form) => form.privilege = [{ document_id: run.id("Notice.txt"), ruling: "privileged" }]);
  await run.replanned();
  assert.doesNotMatch(changesOf(run), /1 August 2024|Terminated/);
  assert.equal((await run.ok("verify")).ok, true);
});

Deno.test("a report says which gaps have opened or closed, and how a signing has changed", async () => {
  using run = await ScriptedRun.read(standingRoom("missing-amendment"));
  await run.review();
  const { gap_id } = run.json("gates/gate-1.json").gaps[0];
  await run.confirm(1, (form) => form.gaps = [{ gap_id, ruling: "not-needed" }]);
  await run.replanned();
  assert.match(changesOf(run), /1 gap closed\./);
  await run.confirm(1, (form) => {
    form.gaps = [{ gap_id, ruling: "none" }];
    form.signatures = [{ id: run.id(SUPPLY), ruling: "unsigned" }];
  });
  await run.replanned();
  assert.match(changesOf(run), /Signing: Signed → Unsigned\. Now lacks: Amendment No\. \d, dated/);
});

Deno.test("a late draft is not said to be read", async () => {
  const { "Supply Agreement (draft 3).txt": draft, ...room } = standingRoom("draft");
  using run = await ScriptedRun.read(room);
  await run.review();
  await run.rescan({ "draft.txt": draft });
  await run.answer();
  await run.confirm(1);
  await run.replanned();
  assert.match(changesOf(run), /Now has draft.txt, which is not reviewed\./);
});
