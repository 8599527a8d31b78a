import assert from "node:assert/strict";
import { writeFiles } from "../../tools/testing/cli.ts";
import { contract, ROOM, SCAN, TestRun } from "../../tools/testing/review/room.ts";

const ASSIGNMENT = { path: "alder/supply.txt", issue: "assignment" };

async function withOpenFinding(): Promise<TestRun> {
  const run = await TestRun.planned();
  await run.work((answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted"));
  await run.ok("report");
  return run;
}

function handIn(run: TestRun, form: object) {
  return run.try(
    "confirm",
    `${writeFiles(run.top, { "mine.json": JSON.stringify(form) })}/mine.json`,
    "--by",
    "B. Tester",
  );
}

Deno.test("a form changes only what it states, says what that was, and cannot undo what it did not see", async () => {
  using run = await withOpenFinding();
  const older = run.json("gates/gate-3.json");
  const edit = async (change: object) =>
    (await run.confirm(3, (form) => Object.assign(form.findings[0], change))).changes;
  assert.deepEqual(await edit({ note: "Ask." }), ["Assignment in alder/supply.txt: note recorded"]);
  assert.equal((await run.ok("status")).unruled.findings, 1);
  assert.deepEqual(await edit({ ruling: "present", band: "low" }), [
    "Assignment in alder/supply.txt: ruled present, low",
  ]);
  assert.deepEqual(await edit({ ruling: "present", band: "low" }), []);
  await edit({ ruling: "absent" });

  Object.assign(older.findings[0], { ruling: "present", band: "low", note: "Ask." });
  const refused = await handIn(run, older);
  assert.deepEqual([refused.code, /A. Tester has since decided otherwise/.test(refused.stderr)], [3, true]);
  assert.deepEqual([run.row(ASSIGNMENT).status, run.row(ASSIGNMENT).ruling_note], ["absent", "Ask."]);
  assert.deepEqual(await edit({ ruling: "none" }), ["Assignment in alder/supply.txt: ruling withdrawn"]);
  assert.deepEqual([run.row(ASSIGNMENT).status, run.row(ASSIGNMENT).ruling_note], ["unresolved", "Ask."]);
});

Deno.test("a row that makes no sense is refused, and nothing of its form is recorded", async () => {
  using run = await withOpenFinding();
  const notice = run.row({ ...ASSIGNMENT, issue: "termination" }).finding_id;
  const faults: [object, RegExp][] = [
    [{ ruling: "absent", band: "low" }, /must have a band if it is ruled present/],
    [{ band: "low" }, /must have a band if it is ruled present/],
    [{ ruling: "present", band: "low", value: "30 days" }, /takes no value/],
    [{ finding_id: notice, ruling: "present", band: "low", value: "soon" }, /must be one number and a unit/],
    [{ finding_id: notice, value: "30 days" }, /must be ruled present/],
    [{ finding_id: "finding-0", ruling: "absent" }, /is no finding of the run/],
  ];
  for (const [change, message] of faults) {
    const { stderr } = await run.submitForm(3, (form) => {
      form.privilege.push({ document_id: run.id("empty.txt"), ruling: "not-privileged" });
      Object.assign(form.findings[0], change);
    });
    assert.match(stderr, message);
  }
  assert.equal(run.paths("decisions/").length, 1);
});

Deno.test("an older form for Gate 1 cannot take a link back, and a scan's correction needs no ruling", async () => {
  using run = await TestRun.scanned({ ...ROOM, "scan.png": SCAN });
  await run.work();
  const older = run.json("gates/gate-1.json");
  await run.confirm(1, (form) => form.edges.pop());
  assert.match((await handIn(run, older)).stderr, /has since decided otherwise about the link/);

  assert.match((await run.submitForm(1, (form) => form.scans[0].dated = "0024-09-12")).stderr, /year of four digits/);
  await run.confirm(1, (form) => form.scans[0].title = "Ninth Amendment");
  assert.equal(run.metadata("scan.png").title, "Ninth Amendment");
});

Deno.test("a form that was filled in where it lies is kept when annals replaces it", async () => {
  using run = await withOpenFinding();
  run.edit("gates/gate-3.json", ['"note": ""', '"note": "Half done."']);
  const { stderr } = await run.submitForm(1, (form) => form.edges.pop());
  assert.match(run.text(/is in (\S+)/.exec(stderr)![1]!), /Half done/);

  run.edit("gates/gate-1.json", [/"edges": \[.*?\]/s, '"edges": []']);
  const confirmed = await run.try("confirm", `${run.folder}/gates/gate-1.json`, "--by", "A. Tester");
  assert.deepEqual([confirmed.code, confirmed.stderr, run.paths("discarded/").length], [0, "", 1]);
});

Deno.test("a unit is named after the contract in force, not the one that it superseded", async () => {
  using run = await TestRun.scanned({
    ...ROOM,
    "alder/restated.txt": contract("Restated Agreement", { date: "May 1, 2024" }),
  });
  await run.work();
  const ends = { src: run.id("alder/restated.txt"), dst: run.id("alder/supply.txt") };
  await run.confirm(1, (form) => form.edges.push({ ...ends, relation: "supersedes" }, { ...ends, relation: "amends" }));
  await run.ok("plan", "commercial-diligence");
  await run.work();
  await run.ok("report");
  assert.equal(run.row({ ...ASSIGNMENT, path: "alder/restated.txt" }).contract, "RESTATED AGREEMENT");
});

Deno.test("the missing instruments follow a person's links, and each count is that of the list", async () => {
  const amendment = (title: string, date: string) =>
    contract(title, { date, parties: "Elm LLC and Fir LLC", body: "It amends the Office Lease dated May 20, 2016." });
  using run = await TestRun.scanned({
    ...ROOM,
    "elm/first.txt": amendment("First Amendment", "June 1, 2018"),
    "elm/second.txt": amendment("Second Amendment", "June 1, 2019"),
  });
  await run.work();
  const link = (src: string, dst: string) => ({ src: run.id(src), dst: run.id(dst), relation: "amends" });
  const missingAfter = async (change: (form) => void) => {
    const { families } = await run.confirm(1, change);
    await run.ok("plan", "commercial-diligence");
    await run.work();
    await run.ok("report");
    const report = run.text("report/report.html");
    const names = [...report.matchAll(/class="card missing">\s*<h4>([^,<]*)/g)].map((match) => match[1]).sort();
    const headline = Number(/referred to, not found<\/dt>\s*<dd>(\d+)/.exec(report)![1]);
    assert.deepEqual([families.absent, headline], [names.length, names.length]);
    return names;
  };
  assert.deepEqual(await missingAfter(() => {}), ["Office Lease"]);
  assert.deepEqual(await missingAfter((form) => form.edges = []), [
    "Master Contract",
    "Office Lease",
    "Supply Agreement",
  ]);
  const between = link("elm/second.txt", "elm/first.txt");
  const restored = link("alder/amendment.txt", "alder/supply.txt");
  assert.deepEqual(await missingAfter((form) => form.edges = [between, restored]), ["Master Contract", "Office Lease"]);
  assert.deepEqual(await missingAfter((form) => form.edges.push(link("elm/first.txt", "cedar/services.txt"))), [
    "Master Contract",
  ]);
});

Deno.test("a run has no empty folder, which a seal would have to drop", async () => {
  using run = await TestRun.scanned();
  await run.work(() => run.sent.length === 2 ? "no answer" : undefined, 1);
  assert.match(run.text("journal.jsonl"), /"rejected"/);
  const folders = [...Deno.readDirSync(run.folder)].filter(({ isDirectory }) => isDirectory);
  assert.deepEqual(folders.filter(({ name }) => run.paths(`${name}/`).length === 0), []);
});
