import assert from "node:assert/strict";
import { contract, ROOM, type Tamper, TestRun } from "../../tools/testing/review/room.ts";

const LEASE = { parties: "Elm Estates LP and Fir Retail LLC", body: "Change of control. A sale needs consent." };
const FILES = { ...ROOM, "elm/lease.txt": contract("Lease Agreement", LEASE) };
const LATE = {
  "late/loan.txt": contract("Loan Agreement", {
    parties: "Oak LLC and Pine LLC",
    body: "Assignment. It needs consent.",
  }),
  "late/amendment.txt": contract("First Amendment", {
    ...LEASE,
    date: "May 5, 2023",
    body: "It amends the Lease Agreement dated March 1, 2021.",
  }),
};
const ASSIGNMENT = { path: "alder/supply.txt", issue: "assignment" };
const CONTROL = { path: "elm/lease.txt", issue: "change-of-control" };
const LAW = { path: "alder/supply.txt", issue: "governing-law" };
const CAP = { path: "cedar/services.txt", issue: "liability-cap" };

const refute: Tamper = (answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted");
const editLaw = (framework) => framework.lenses[1].issues[2].bands.low = "Any law of a state";

async function rule(run: TestRun, findings: typeof LAW[]): Promise<void> {
  await run.ok("report");
  const rows = findings.map((one) => ({
    finding_id: run.row(one).finding_id,
    ruling: "present",
    band: "medium",
    note: `On ${one.issue}.`,
  }));
  await run.confirm(3, (form) => form.findings = rows);
}

async function approved(files: typeof ROOM, edit = (_framework) => {}): Promise<TestRun> {
  const run = await TestRun.planned(files);
  await run.replan(edit);
  await run.work(refute);
  await run.confirm(2, (form) => form.ruling = "approve");
  await run.ok("plan", "--tier", "full");
  await run.work(refute);
  return run;
}

/** What the jobs since the last call were about. */
function asked(run: TestRun): string[] {
  return run.sent.splice(0).map(({ kind, input }) => {
    const titles = (input.documents ?? [input]).map(({ text }) => text?.split(" ")[0]).sort().join("+");
    return [kind, titles, input.lens?.id ?? input.issue?.id].filter(Boolean).join(" ");
  }).sort();
}

function assertSameResult(run: TestRun, fresh: TestRun): void {
  for (const path of ["report/findings.csv", "findings.json", "checker-results.json", "coverage.json"]) {
    // A fresh run has no ruling that could lapse.
    assert.equal(run.text(path).replace(/"(No longer applies|an earlier ruling)[^"]*"/g, ""), fresh.text(path), path);
  }
}

Deno.test("two late documents raise only their own units' jobs, and the result is that of a fresh run", async () => {
  using run = await approved(FILES);
  await rule(run, [ASSIGNMENT, CONTROL, CAP]);
  await run.ok("report");
  asked(run);

  await run.rescan(LATE);
  assert.deepEqual((await run.work()).report, { path: "last-report/report.html", current: false });
  assert.match(run.text("last-report/report.html"), /On change-of-control/);
  assert.equal((await run.confirm(1)).outdated_plan, "full");
  const { plan } = await run.ok("plan");
  assert.deepEqual([plan.makers, plan.rulings], [{ total: 8, reused: 4, to_send: 4 }, { kept: 2, lapsed: 1 }]);
  await run.work(refute);
  assert.deepEqual(asked(run), [
    "checker FIRST+LEASE change-of-control",
    "checker LOAN assignment",
    "maker FIRST+LEASE exposure",
    "maker FIRST+LEASE transfer",
    "maker LOAN exposure",
    "maker LOAN transfer",
    "reader FIRST",
    "reader LOAN",
  ]);
  for (const _ of ["once", "again"]) {
    await run.ok("report");
    const report = run.text("report/report.html");
    assert.match(
      report,
      /Since the last report.*Now read with late\/amendment.txt.*Change of control: Medium → Unresolved.*New in this report/s,
    );
    assert.match(
      report,
      /no longer apply.*Ruled present \(medium\) by A. Tester.*On change-of-control.*The unit has other documents now/s,
    );
  }
  assert.deepEqual([ASSIGNMENT, CAP, CONTROL].map((one) => run.row(one).ruling_note), [
    "On assignment.",
    "On liability-cap.",
    "",
  ]);
  assert.match(run.text("gates/gate-3.html"), /No longer applies, because the unit has other documents now/);

  using fresh = await approved({ ...FILES, ...LATE });
  await rule(fresh, [ASSIGNMENT, CAP]);
  assertSameResult(run, fresh);
  assert.equal((await run.ok("verify")).ok, true);
});

Deno.test("one edited issue raises only its lens's jobs, and only its own rulings lapse", async () => {
  using run = await approved(FILES);
  await rule(run, [ASSIGNMENT, CONTROL, CAP, LAW]);
  await run.ok("report");
  asked(run);

  await run.replan((framework) => editLaw(framework) && (framework.version = "3"));
  await run.work(refute);
  await run.confirm(2, (form) => form.ruling = "approve");
  assert.deepEqual((await run.ok("plan", "--tier", "full")).plan.rulings, { kept: 3, lapsed: 1 });
  await run.work(refute);
  assert.deepEqual(asked(run), [
    "maker FIRST+STATEMENT+SUPPLY exposure",
    "maker LEASE exposure",
    "maker SERVICES exposure",
  ]);
  await run.ok("report");
  assert.match(run.text("report/report.html"), /Governing law was edited.*On governing-law.*The issue was edited/s);

  using fresh = await approved(FILES, (framework) => editLaw(framework) && (framework.version = "3"));
  await rule(run, [LAW]);
  await rule(fresh, [ASSIGNMENT, CONTROL, CAP, LAW]);
  assertSameResult(run, fresh);
});

Deno.test("answers and rulings outlast the sample, a new link, and its removal", async () => {
  using run = await TestRun.planned(FILES);
  await run.work(refute);
  await rule(run, [ASSIGNMENT, CONTROL]);
  await run.confirm(2, (form) => form.ruling = "approve");
  asked(run);
  assert.equal((await run.ok("plan", "--tier", "full")).next, "report");
  const csv = run.text("report/findings.csv");

  const link = { src: run.id("cedar/services.txt"), dst: run.id("elm/lease.txt"), relation: "related" };
  await run.confirm(1, (form) => form.edges.push(link));
  await run.ok("plan");
  await run.work(refute);
  assert.deepEqual([asked(run).length, run.row(ASSIGNMENT).ruled_by, run.row(CONTROL).ruled_by], [3, "A. Tester", ""]);

  await run.confirm(1, (form) => form.edges = form.edges.filter(({ relation }) => relation !== "related"));
  assert.equal((await run.ok("plan")).next, "report");
  assert.equal(run.text("report/findings.csv"), csv);
});

Deno.test("a corrected kind of document is asked about again, and decides whether anything is absent", async () => {
  using run = await TestRun.planned({ "lease.txt": FILES["elm/lease.txt"] });
  assert.equal((await run.work()).results.absent, 5);
  const { id, title, dated, parties } = run.metadata("lease.txt");
  await run.confirm(1, (form) => form.details.push({ id, doc_type: "amendment", title, dated, parties }));
  assert.equal((await run.ok("plan")).plan.makers.to_send, 2);
  assert.deepEqual((await run.work()).results, { present: 1, unresolved: 5 });
});
