import assert from "node:assert/strict";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import { AS_SIGNED, ScriptedRun, standingRoom, SUPPLY } from "../../tools/testing/review/standing.ts";

const DRAFT = "Supply Agreement (draft 3).txt";

const outcome = ({ status, band, value }) => [status, band, value].filter(Boolean).join(" ");
const isCertified = (run) => run.json("coverage.json").labels.includes("coverage-certified");
const textOf = (bytes) => new TextDecoder().decode(bytes);

Deno.test("the signed contract heads its family, its draft is set aside, and a deleted cap is a finding", async () => {
  using run = await ScriptedRun.read(standingRoom("draft"));
  const gate = run.text("gates/gate-1.html");
  assert.match(gate, /Only in this version.*any other grocer in the United States.*\$5,000,000.*\$500,000/s);
  assert.match(gate, /Draft, not reviewed/);
  assert.match(run.json("gates/gate-1.json").terms[0].about, /executed.*runs to 1 March 2028/);
  await run.review();

  const issues = ["termination", "liability-cap", "governing-law", "exclusivity"];
  assert.deepEqual(issues.map((issue) => outcome(run.result(issue))), [
    "present high 10 days",
    "deleted high",
    "present low Texas",
    "present medium",
  ]);
  const cap = run.result("liability-cap");
  assert.deepEqual([cap.standing, cap.signing, cap.term_ends, cap.not_reviewed], [
    "in-force",
    "signed",
    "2028-03-01",
    DRAFT,
  ]);
  assert.match(run.result("governing-law").second_look, /side letter/);
  assert.match(cap.quote, /deleted in its entirety/);
  assert.match(cap.supporting_quotes, /^clause: “Each party's total.*§ 4\.1, script-verified\)$/);
  assert.match(run.result("change-of-control").supporting_quotes, /^definition: “includes any merger/);
  for (const path of ["report/report.html", "report/findings.xlsx"]) {
    for (const words of [/Deleted, high/, /In force/, /shall not exceed \$500,000/]) {
      assert.match(run.text(path), words);
    }
  }

  const reviewing = run.sent.filter(({ kind }) => kind === "maker" || kind === "checker");
  assert.doesNotMatch(JSON.stringify(reviewing), /5,000,000|\.txt/);
  for (const { input: { family, documents } } of reviewing) {
    assert.deepEqual(family.documents.map(({ kind, signing, links }) => [kind, signing, links[0]?.relation]), [
      ["agreement", "signed", undefined],
      ["amendment", "signed", "amends"],
      ["side-letter", "signed", "side-letter-to"],
    ]);
    assert.equal(documents[0].document_id, run.id(SUPPLY));
  }
  assert.ok(isCertified(run));
  assert.ok((await run.ok("verify")).ok);
});

Deno.test("a change of link or of signing asks the makers again, and undoing it costs nothing", async () => {
  using run = await ScriptedRun.read(standingRoom("superseded"));
  await run.review();
  await run.confirm(1, (form) => form.edges[0].relation = "related");
  assert.equal(await run.replanned(), 2);
  await run.confirm(1, (form) => form.edges[0].relation = "amends");
  assert.equal(await run.replanned(), 0);

  const id = run.id("Amendment 1.txt");
  assert.equal((await run.confirm(1, (form) => form.signatures = [{ id, ruling: "draft" }])).next, "plan");
  assert.equal(await run.replanned(), 2);
  assert.match(run.result("governing-law").second_look, /does not bind/);
  assert.match(run.text("report/report.html"), /Draft, ruled by A. Tester/);
  await run.confirm(1, (form) => form.signatures = [{ id, ruling: "none" }]);
  assert.equal(await run.replanned("--as-of", "2026-05-05"), 0);
});

Deno.test("a notice joins the contract that it terminates, which is in force only until then", async () => {
  using run = await ScriptedRun.read(standingRoom("terminated"));
  await run.review();
  const row = run.result("governing-law");
  assert.deepEqual([row.standing, row.as_of, row.term_ends], ["terminated", "2025-01-01", "2024-08-01"]);
  assert.match(row.standing_quote, /with effect from August 1, 2024/);
  assert.equal(run.row({ path: "Notice.txt", issue: "governing-law" }), undefined);
  for (const path of ["report/report.html", "report/findings.xlsx"]) {
    assert.match(run.text(path), /Terminated with effect from 1 August 2024/);
  }
  await run.replanned("--as-of", "2024-07-31");
  assert.equal(run.result("governing-law").standing, "in-force");
  assert.match((await run.try("plan", "--as-of", "31/7/2024")).stderr, /--as-of must be a date/);
});

Deno.test("a person's ruling on a term stands until a document joins the unit", async () => {
  const { "Notice.txt": notice, ...room } = standingRoom("terminated");
  using run = await ScriptedRun.read(room);
  await run.review("2030-01-01");
  assert.equal(run.result("governing-law").standing, "expired");
  const undated = await run.submitForm(1, (form) => form.terms[0].ruling = "fixed");
  assert.match(undated.stderr, /needs the date on which it ends/);
  await run.confirm(1, (form) => form.terms[0].ruling = "continuing");
  await run.replanned();
  const { standing, standing_basis } = run.result("governing-law");
  assert.deepEqual([standing, standing_basis], ["in-force", "It runs until a party ends it, as ruled by A. Tester."]);

  await run.rescan({ "Notice.txt": notice });
  await run.answer();
  await run.confirm(1);
  await run.replanned();
  assert.equal(run.result("governing-law").standing, "terminated");
});

Deno.test("recited amendments are gaps from the scan on, and stand beside each result until they are waived", async () => {
  using scanned = await TestRun.scanned(standingRoom("missing-amendment"), []);
  assert.deepEqual(
    scanned.json("gap-report.json").absent.map(({ why, reference }) => [why, reference.title, reference.dated]),
    [
      ["recited", "Amendment No. 1", "2023-06-15"],
      ["recited", "Amendment No. 2", "2024-01-08"],
    ],
  );

  using run = await ScriptedRun.read(standingRoom("missing-amendment"));
  assert.match(run.text("gates/gate-1.html"), /Gaps in families.*Amendment No. 1, dated 15 June 2023/s);
  await run.review();
  assert.equal((await run.ok("status")).families.absent, 2);
  for (const issue of ["governing-law", "exclusivity"]) {
    assert.equal(run.result(issue).gaps, "Amendment No. 1, dated 15 June 2023; Amendment No. 2, dated 8 January 2024");
  }
  const report = run.text("report/report.html");
  assert.equal(report.match(/Not complete\. The room lacks/g).length, 6);
  assert.match(report, /This review is not complete.*Amendments to request/s);
  assert.match(run.text("report/findings.xlsx"), /This review is not complete.*recites it/s);
  assert.equal(run.sent.at(-1).input.family.missing.length, 2);
  assert.ok(!isCertified(run));
  await run.replanned("--as-of", "2030-01-01");
  assert.match(run.result("exclusivity").standing_basis, /unless a missing instrument extends it/);

  await run.confirm(1, (form) => form.gaps.forEach((row) => row.ruling = "not-needed"));
  await run.replanned();
  assert.deepEqual([run.result("exclusivity").gaps, isCertified(run)], ["", true]);
  assert.match(run.text("report/report.html"), /8 January 2024: ruled not needed by A. Tester/);
});

Deno.test("a locked amendment is to be requested, and its family is not complete", async () => {
  using run = await ScriptedRun.read(standingRoom("locked-amendment"));
  await run.review();
  assert.equal(run.result("governing-law").gaps, "A readable copy of Supply Agreement Amendment 1.pdf");
  assert.equal((await run.ok("status")).families.absent, 1);
  assert.match(run.text("report/findings.xlsx"), /A readable copy of Supply Agreement Amendment 1.pdf/);
  assert.doesNotMatch(JSON.stringify(run.sent), /Amendment 1\.pdf/);
  assert.ok(!isCertified(run));
});

Deno.test("answers that quote clauses which an amendment replaces get a checker whatever their band", async () => {
  using run = await ScriptedRun.read(standingRoom("superseded"));
  run.scripts = [AS_SIGNED];
  await run.review();
  for (const [issue, clause] of [["termination", "3.2"], ["liability-cap", "4.1"], ["governing-law", "5.2"]]) {
    const { status, checker_verdict, second_look } = run.result(issue);
    assert.deepEqual([status, checker_verdict], ["unresolved", "refuted"], issue);
    assert.match(second_look, /a later document/);
    const { mentions } = run.sent.find(({ input }) => input.issue?.id === issue).input.second_look;
    assert.deepEqual(mentions.map(({ quote }) => quote.slice(0, 11)), [`Section ${clause}`]);
  }
  assert.deepEqual([run.result("change-of-control").status, run.result("change-of-control").second_look], [
    "present",
    "",
  ]);
  assert.ok(!isCertified(run));

  const { finding_id } = run.result("liability-cap");
  await run.confirm(3, (form) => form.findings = [{ finding_id, ruling: "deleted", band: "high" }]);
  assert.equal(outcome(run.result("liability-cap")), "deleted high");
});

Deno.test("each supporting quote is checked, and a value must be what the quotes say together", async () => {
  using run = await ScriptedRun.read(standingRoom("superseded"));
  await run.review("2025-01-01", ({ results }, { failed_checks }) => {
    if (!results || failed_checks.length > 0) return;
    for (const result of results) {
      if (result.issue_id === "termination") result.value = "180 days";
      if (result.issue_id === "liability-cap") result.supporting[0].quote = "Liability shall not exceed $9.";
    }
  });
  const failed = run.sent.flatMap(({ failed_checks }) => failed_checks).sort().join("\n");
  assert.match(failed, /supporting\[0\]: the quote is not in the document/);
  assert.match(failed, /the quote does not contain the value/);
  assert.equal(outcome(run.result("termination")), "present high 10 days");
});

Deno.test("a draft of another date is grouped by its text, and a skipped number is a gap", async () => {
  const room = standingRoom("draft");
  using run = await ScriptedRun.read({
    [SUPPLY]: room[SUPPLY],
    [DRAFT]: textOf(room[DRAFT]).replace("March 1", "February 9"),
    "second.txt": textOf(room["Amendment 1.txt"]).replace(/(no\.) 1/gi, "$1 2"),
  });
  const [{ head, members, gaps }, ...others] = run.json("standing.json").units;
  assert.deepEqual([head, others], [run.id(SUPPLY), []]);
  assert.deepEqual(members.filter(({ is_set_aside }) => is_set_aside).map(({ id }) => id), [run.id(DRAFT)]);
  assert.deepEqual(gaps.map(({ why, title }) => [why, title]), [["skipped", "Amendment No. 1"]]);
});

Deno.test("a banked contract whose term no pattern settles has that alone read", async () => {
  const body = "This Agreement runs for two years, and then renews automatically.";
  const room = Object.fromEntries(
    ["Ash", "Elm", "Oak", "Yew"].map((
      name,
    ) => [`${name}.txt`, contract("Supply Agreement", { parties: `${name} Mills, Inc. and Birch Foods LLC`, body })]),
  );
  using run = await TestRun.scanned(room, []);
  const term = { kind: "continuing", quote: "renews automatically", ends: null, period: null, starts: null };
  await run.work((answer, { kind }) => kind === "term" && Object.assign(answer, { term }));
  const asked = run.sent.filter(({ kind }) => kind === "term").map(({ input }) => input.document_id);
  assert.equal(asked.length, run.json("read-results.json").counts.banked);
  assert.ok(asked.length > 0);
  for (const { head, term } of run.json("standing.json").units) {
    assert.equal(term.kind, asked.includes(head) ? "continuing" : "extendable");
  }
});

Deno.test("an earlier amendment that has no number fills one skipped number", async () => {
  const body = "It amends the Supply Agreement dated March 1, 2021.";
  using run = await TestRun.scanned({
    "supply.txt": contract("Supply Agreement"),
    "first.txt": contract("Amendment", { date: "June 2, 2022", body }),
    "third.txt": contract("Third Amendment", { date: "June 2, 2024", body }),
  });
  await run.work();
  assert.deepEqual(run.json("gap-report.json").absent.map(({ reference }) => reference.title), ["Amendment No. 2"]);
});

Deno.test("an amendment that is recited by its date alone is not also a skipped number", async () => {
  const body = "It amends the Supply Agreement dated March 1, 2021";
  const room = {
    "supply.txt": contract("Supply Agreement"),
    "second.txt": contract("Second Amendment", {
      date: "June 2, 2024",
      body: `${body}.\n\nThat was amended by an Amendment dated June 2, 2022.`,
    }),
  };
  const first = { "first.txt": contract("Amendment", { date: "June 2, 2022", body: `${body}.` }) };
  for (const [files, wanted] of [[{ ...room, ...first }, []], [room, ["2022-06-02"]]]) {
    using run = await TestRun.scanned(files);
    await run.work();
    assert.deepEqual(run.json("gap-report.json").absent.map(({ reference }) => reference.dated), wanted);
  }
});

Deno.test("a plan counts a held file as held, and gives it no standing", async () => {
  const memo = "PRIVILEGED AND CONFIDENTIAL\n\nOur advice is to settle the claim before the summer.";
  using run = await ScriptedRun.read({ ...standingRoom("terminated"), "memo.txt": memo });
  await run.confirm(1);
  const { stdout } = await run.try("plan", "commercial-diligence", "--as-of", "2025-01-01");
  assert.match(stdout, /1 to review \(0 split into parts\), 0 parked, 1 held\nStanding +on 2025-01-01: 1 terminated\n/);
});
