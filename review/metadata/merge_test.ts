import assert from "node:assert/strict";
import { annals, ok, writeFiles } from "../../tools/testing/cli.ts";
import { contract, ROOM, SCAN, TestRun } from "../../tools/testing/review/room.ts";
import { auditOf } from "./read_plan.ts";

const BANKABLE = Object.fromEntries(Array.from({ length: 11 }, (_, i) => [
  `${i}.txt`,
  `SUPPLY AGREEMENT\n\nThis Supply Agreement is made as of March ${i + 1}, 2021 by and between Alder Mills, Inc. and ` +
  `Birch Foods LLC (the "Parties").\n\n1. Supply. Alder shall supply flour.\n\nIN WITNESS WHEREOF, the Parties have ` +
  "signed.\n\nAlder Mills, Inc.\nBy: /s/ President\n\nBirch Foods LLC\nBy: /s/ Manager\n",
]));

Deno.test("a scan alone proposes families, and calls nothing canonical", async () => {
  using run = await TestRun.scanned();
  await run.ok("run");
  assert.deepEqual([run.json("families.json").canonical, run.json("gap-report.json").basis], [false, "regex"]);
  assert.deepEqual([...run.paths("metadata/"), ...run.paths("gates/gate")], []);
});

Deno.test("a part of the bank is audited by value, and the rest is never sent", async () => {
  using run = await TestRun.scanned(BANKABLE, []);
  const status = await run.work((answer) => {
    answer.title.value = "supply agreement";
    answer.parties.reverse();
  });
  assert.deepEqual(status.documents, { planned: 11, accepted: 2, banked: 9, deferred: 0, parked: 0, pending: 0 });
  assert.equal(run.sent.length, 2);
  assert.equal(run.paths("metadata/").filter((path) => run.json(path).status === "regex-banked").length, 9);
});

for (const [fault, tamper] of Object.entries({ disagrees: (a) => void a.parties.pop(), fails: () => "noise" })) {
  Deno.test(`an audit that ${fault} voids the bank until it is expanded`, async () => {
    using run = await TestRun.scanned(BANKABLE, []);
    const status = await run.work((answer, job) => job.job_id === run.sent[0]!.job_id && tamper(answer));
    assert.equal(status.next, "expand-bank");
    assert.equal(status.audit_failures.length, 1);
    assert.deepEqual([...run.paths("metadata/"), ...run.paths("edge-plan")], []);

    await ok(["review", "scan", run.room, run.folder, "--expand-bank"]);
    const before = run.sent.length;
    const expanded = await run.work();
    assert.equal(run.sent.length - before, 9);
    assert.deepEqual([expanded.next, expanded.documents.banked], ["gate-1", 0]);
  });
}

Deno.test("the audit draws a tenth, and adding files never draws a document that was there before", () => {
  const ids = Array.from({ length: 2_000 }, (_, i) => `sha256:${i}`);
  for (let count = 2; count < 120; count++) {
    const [before, after] = [auditOf(ids.slice(0, count)), auditOf(ids.slice(0, count + 2))];
    assert.ok(before.length >= 2);
    assert.deepEqual(after.filter((id) => !before.includes(id) && ids.indexOf(id) < count), []);
  }
  assert.ok(Math.abs(auditOf(ids).length - 200) < 40);
});

Deno.test("a failed audit stands when added files take its place in the draw", async () => {
  const [first, second] = [Object.entries(BANKABLE).slice(0, 2), Object.entries(BANKABLE).slice(2)];
  using run = await TestRun.scanned(Object.fromEntries(first), []);
  assert.equal((await run.work((answer) => void answer.parties.pop())).audit_failures.length, 2);
  writeFiles(run.room, Object.fromEntries(second));
  await ok(["review", "scan", run.room, run.folder]);
  const status = await run.work();
  assert.deepEqual([status.next, status.audit_failures.length], ["expand-bank", 2]);
  const failed = run.json("read-results.json").audit_failures.map(({ id }) => id);
  assert.ok(
    run.json("read-plan.json").rows.some((row) => failed.includes(row.id) && row.disposition === "regex-banked"),
  );
});

Deno.test("deferred documents are not read, need express approval, and are no use for diligence", async () => {
  using run = await TestRun.scanned(ROOM, ["--defer-non-unit-metadata"]);
  const { documents } = await run.work();
  assert.deepEqual(documents, { planned: 5, accepted: 0, banked: 0, deferred: 4, parked: 1, pending: 0 });
  assert.deepEqual([run.sent, run.paths("metadata/")], [[], []]);
  assert.match((await run.submitForm(1)).stderr, /4 documents are deferred/);
  await run.confirm(1, (form) => form.approve_deferred = true);
  assert.match((await run.try("plan", "commercial-diligence")).stderr, /needs families/);

  await ok(["review", "contracts", `${run.top}/c`]);
  const path = `${run.top}/c/commercial-diligence.json`;
  Deno.writeTextFileSync(
    path,
    Deno.readTextFileSync(path).replace('"needs_families": true', '"needs_families": false'),
  );
  await run.ok("plan", path);
  assert.equal((await run.work()).results.present, 3);
});

Deno.test("what is read from a scan is canonical only once a person confirms it", async () => {
  using run = await TestRun.scanned({ ...ROOM, "scan.png": SCAN });
  await run.work();
  assert.equal(run.sent.filter(({ images }) => images.length === 1).length, 1);
  assert.equal(run.json("image-review.json").scans[0].proposal.evidence.title.start, null);
  assert.equal((await run.confirm(1)).documents.parked, 2);
  assert.equal(run.metadata("scan.png"), null);

  const status = await run.confirm(
    1,
    ({ scans: [scan] }) => Object.assign(scan, { ruling: "confirm", dated: "2024-05-10" }),
  );
  const record = run.metadata("scan.png");
  assert.deepEqual([record.status, record.dated, record.evidence.dated], [
    "image-read-human-confirmed",
    "2024-05-10",
    null,
  ]);
  assert.equal(status.next, "gate-1", "its link is new, so a person must see it");
  const edge = run.json("families.json").families[0].edges.find(({ src }) => src === run.id("scan.png"));
  assert.deepEqual([edge.provenance, edge.evidence_source, edge.proposed], [
    "rule",
    "image-read-human-confirmed",
    true,
  ]);
  assert.equal((await run.confirm(1)).next, "plan");
});

Deno.test("a file that is added to the room costs one read, and reopens Gate 1", async () => {
  using run = await TestRun.planned();
  Deno.writeTextFileSync(`${run.room}/new.txt`, contract("Loan Agreement", { parties: "Elm LLC and Fir LLC" }));
  await annals(["review", "scan", run.room, run.folder, "--expand-bank"]);
  const before = run.sent.length;
  assert.equal((await run.work()).next, "gate-1");
  assert.equal(run.sent.length - before, 1);
  assert.deepEqual(run.paths("families.confirmed"), []);
  assert.equal((await run.confirm(1)).next, "plan");
});
