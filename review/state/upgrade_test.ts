/** Each `testdata/review-VERSION` is a run that that version made, with decisions at all gates. Never make one again. */

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { PROJECT } from "../../tools/testing/cli.ts";
import { contract, TestRun } from "../../tools/testing/review/room.ts";

const ASSIGNMENT = { path: "alder/supply.txt", issue: "assignment" };
const RESULTS = { absent: 29, present: 4, unresolved: 3, withheld: 12, parked: 6 };

function released(version = "0.1.0"): TestRun {
  const run = new TestRun();
  cpSync(`${PROJECT}testdata/review-${version}`, run.top, { recursive: true });
  return run;
}

const given = (run: TestRun) =>
  ["decisions/", "checkpoints/"].flatMap((top) => run.paths(top)).map((path) => run.text(path));

Deno.test("a run of 0.1.0 opens with its answers and decisions, and verify says what it could not repeat", async () => {
  using run = released();
  const [paths, stored] = [run.paths(), given(run)];
  const status = await run.ok("status");
  assert.deepEqual([status.next, status.results, status.outdated_scan], ["report", RESULTS, true]);
  const verified = await run.ok("verify");
  assert.ok(verified.labels.includes("coverage-certified"));
  assert.match(verified.not_repeated.join("\n"), /The reading of forms\/watermark.pdf.*The making of .*report.html/s);
  assert.deepEqual(run.paths(), paths);

  assert.match(run.text("report/report.html"), /Ruritania/, "0.1.0 quoted the attachment of a privileged e-mail");
  await run.ok("report");
  const report = run.text("report/report.html");
  assert.doesNotMatch(report + run.text("report/findings.csv"), /Ruritania|draft\.txt/);
  for (
    const words of ["Consent is customary.", "Ask the seller.", "Rulings on privilege", "earlier plan, by annals 0.1.0"]
  ) {
    assert.ok(report.includes(words), words);
  }
  assert.deepEqual([run.row(ASSIGNMENT).band, run.row(ASSIGNMENT).ruled_by], ["medium", "A. Tester"]);
  assert.equal(run.metadata("alder/scan.png").title, "Ninth Amendment");
  assert.doesNotMatch((await run.ok("verify")).not_repeated.join("\n"), /The making of/);
  assert.deepEqual([(await run.ok("status")).results, given(run)], [RESULTS, stored]);
});

Deno.test("verify still finds an edited file or a changed source in a run of 0.1.0", async () => {
  using run = released();
  run.edit("report/findings.csv", ["present", "absent"]);
  Deno.writeTextFileSync(`${run.room}/cedar/services.txt`, "Another text.");
  const { faults } = (await run.try("verify", "--json")).json();
  assert.deepEqual(faults.map(({ code }) => code), ["source", "artifact"]);
});

Deno.test("a run of 0.1.0 is scanned again and goes on, and pays only for what now reads otherwise", async () => {
  using run = released();
  await run.rescan({ "late.txt": contract("Loan Agreement", { parties: "Oak LLC and Pine LLC" }) });
  await run.work();
  await run.confirm(1);
  const { plan } = await run.ok("plan");
  assert.ok(plan.makers.reused >= 4 && plan.rulings.kept >= 4, JSON.stringify(plan));
  await run.work();
  const asked = run.sent.filter(({ kind }) => kind === "maker" || kind === "checker");
  assert.doesNotMatch(JSON.stringify(asked), /Cedar Labs|Ruritania/);
  await run.ok("report");
  assert.equal(run.row(ASSIGNMENT).ruling_note, "Consent is customary.");
  assert.equal(run.metadata("alder/scan.png").title, "Ninth Amendment");
  assert.deepEqual((await run.ok("verify")).not_repeated, []);
});

const RESULTS_OF_0_2 = { absent: 19, present: 5, withheld: 6, parked: 6 };

function assertDecisionsOf02(run: TestRun): void {
  const { band, ruled_by, ruling_note } = run.row(ASSIGNMENT);
  assert.deepEqual([band, ruled_by, ruling_note], ["medium", "A. Tester", "Consent is customary."]);
  assert.equal(run.row({ path: "elm/lease.txt", issue: "termination" }).value, "45 days");
  assert.equal(run.row({ path: "board/advice.eml", issue: "exclusivity" }).status, "withheld");
  assert.equal(run.row({ path: "board/notice.txt", issue: "exclusivity" }).status, "absent");
  const report = run.text("report/report.html");
  for (const words of ["Warehouse Lease", "Ask the seller.", "The sample reads well.", "Alder Mills, Inc."]) {
    assert.ok(report.includes(words), words);
  }
  assert.doesNotMatch(report, /Ruritania/);
  assert.equal(run.metadata("alder/scan.png").title, "Ninth Amendment");
  assert.equal(run.metadata("alder/second.jpg").dated, "2023-08-04");
}

Deno.test("a run of 0.2.0 opens with its answers and decisions, and needs no job and no gate again", async () => {
  using run = released("0.2.0");
  const [paths, stored] = [run.paths(), given(run)];
  const status = await run.ok("status");
  assert.deepEqual([status.next, status.results, status.lapsed_rulings], ["report", RESULTS_OF_0_2, 0]);
  assert.ok((await run.ok("verify")).labels.includes("coverage-certified"));
  assert.deepEqual(run.paths(), paths);

  await run.ok("report");
  assertDecisionsOf02(run);
  const verified = await run.ok("verify");
  assert.ok(verified.labels.includes("coverage-certified"));
  assert.doesNotMatch(verified.not_repeated.join("\n"), /The making of/);
  assert.deepEqual(given(run), stored);
});

Deno.test("a run of 0.2.0 is scanned again, keeps its decisions, and asks only about the late file", async () => {
  using run = released("0.2.0");
  await run.rescan({ "late.txt": contract("Loan Agreement", { parties: "Oak LLC and Pine LLC" }) });
  await run.work();
  await run.confirm(1, ({ scans }) => scans.forEach((scan) => scan.ruling = "confirm"));
  await run.ok("plan");
  await run.work();
  // A second look at what an amendment may have changed is a check that 0.2.0 never made.
  const repeated = run.sent.filter(({ input }) => !input.second_look && !JSON.stringify(input).includes("Oak LLC"));
  assert.deepEqual(repeated, []);
  await run.ok("report");
  assertDecisionsOf02(run);
  assert.deepEqual((await run.ok("verify")).not_repeated, []);
});

Deno.test("a recognised scan of 0.2.0 waits for a person after the next scan, unless one has corrected it", async () => {
  for (const title of [null, "Amendment Two"]) {
    using run = released("0.2.0");
    await run.ok("run");
    if (title) await run.confirm(1, (form) => form.details = [{ id: run.id("alder/second.jpg"), title }]);
    await run.rescan({});
    await run.work();
    assert.equal(run.metadata("alder/second.jpg")?.title ?? null, title);
  }
});
