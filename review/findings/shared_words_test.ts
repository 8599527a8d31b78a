import assert from "node:assert/strict";
import { pdfOf, showText } from "../../testdata/review-formats/build.ts";
import { ok, writeFiles } from "../../tools/testing/cli.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";

const MARKER = /ZEBRA/i;
const ADVICE = [
  "Exclusivity. Sales to Kroll Grocers since September breach the",
  "Northwind covenant, and we put the exposure at ZEBRA million, with",
  "no cap. It amends the Zebra Lease dated May 1, 2019. Say nothing to",
  "Northwind before the sale of the Toledo warehouse closes.",
];
const LEGEND = "PRIVILEGED AND CONFIDENTIAL";

const mail = (subject: string, body: string) =>
  `From: counsel@alder.example\nTo: board@alder.example\nSubject: ${subject}\n\n${body}\n`;
const MEMO = mail("Exposure", `${LEGEND}\n\n${ADVICE.join(" ")}`);
const COPIES = {
  "forwarded.eml": mail("FW: Exposure", `See below.\n\n> ${ADVICE.join("\n> ")}`),
  "pasted.txt": contract("Board Minutes", {
    body: "It amends the Supply Agreement dated March 1, 2021.\n\n" + ADVICE.slice(0, 2).join(" "),
  }),
  "printed.pdf": pdfOf([ADVICE.map((line, i) => showText(line, 700 - 14 * i)).join("")]),
};

/** Every job sent, everything printed, and every file of the run but those that store a text or an earlier answer. */
async function assertNoMarker(run: TestRun, when: string, { stored = /^(text|regex-metadata)\// } = {}) {
  const files = run.paths().filter((path) => !stored.test(path) && MARKER.test(run.text(path)));
  assert.deepEqual(files, [], when);
  assert.doesNotMatch(JSON.stringify(run.sent), MARKER, when);
  for (const command of ["status", "jobs"]) {
    const { stdout, stderr } = await run.try(command);
    assert.doesNotMatch(stdout + stderr, MARKER, `${command}, ${when}`);
  }
}

const ANSWERED = { stored: /^(text|regex-metadata|checkpoints|decisions|held)\// };

async function rule(run: TestRun, rulings: Record<string, string>) {
  await run.ok("run");
  const privilege = Object.entries(rulings).map(([path, ruling]) => ({ document_id: run.id(path), ruling }));
  writeFiles(run.top, { "form.json": JSON.stringify({ ...run.json("gates/privilege.json"), privilege }) });
  return run.ok("confirm", `${run.top}/form.json`, "--by", "A. Tester");
}

for (const flags of [[], ["--expand-bank"]]) {
  Deno.test(`a memo and its copies are in no job and no output, from the scan on [${flags}]`, async () => {
    using run = new TestRun();
    writeFiles(run.room, { ...ROOM, "memo.eml": MEMO, ...COPIES });
    const { stdout } = await ok(["review", "scan", run.room, run.folder, "--jobs", "1", ...flags]);
    assert.match(stdout, /May be privileged: memo.eml. It bears a privilege legend./);
    for (const path of Object.keys(COPIES)) assert.ok(stdout.includes(`${path}. It shares a passage with memo.eml.`));
    await assertNoMarker(run, "after the scan");
    const steps = {
      "the reads": () => run.work(),
      "Gate 1, unchanged": () => run.confirm(1),
      "the sample": () => run.ok("plan", "commercial-diligence", "--size", "99").then(() => run.work()),
      "Gate 2": () => run.confirm(2, (form) => form.ruling = "approve"),
      "the full review": () => run.ok("plan", "--tier", "full").then(() => run.work()),
      "a report": async () => assert.ok(!(await run.ok("report")).coverage.labels.includes("coverage-certified")),
      "the rulings": () => run.confirm(3, (form) => form.privilege.forEach((row) => row.ruling = "privileged")),
      "the last report": () => run.ok("report"),
    };
    for (const [step, take] of Object.entries(steps)) {
      await take();
      await assertNoMarker(run, `after ${step}`);
    }
    assert.match(run.text("report/findings.xlsx"), /sole carrier in Maine/);
    assert.equal((await run.ok("status")).results.withheld, 24);
    assert.ok((await run.ok("verify")).labels.includes("coverage-certified"));
  });
}

Deno.test("a file that is released is read and reviewed, and so are its copies", async () => {
  using run = await TestRun.planned({ ...ROOM, "memo.eml": MEMO, "forwarded.eml": COPIES["forwarded.eml"] });
  assert.deepEqual((await rule(run, { "memo.eml": "not-privileged" })).held_files, []);
  assert.equal((await run.work()).next, "gate-1");
  await run.confirm(1);
  await run.ok("plan");
  await run.work();
  await run.ok("report");
  assert.match(run.row({ path: "memo.eml", issue: "exclusivity" }).quote, MARKER);
});

Deno.test("a ruling on an unmarked memo takes its copies out of every output, the last report too", async () => {
  using run = await TestRun.planned({ ...ROOM, "memo.eml": MEMO.replace(LEGEND, ""), ...COPIES });
  await run.work();
  await run.ok("report");
  assert.match(run.text("last-report/findings.xlsx"), MARKER);
  assert.deepEqual((await rule(run, { "memo.eml": "privileged" })).held_files, Object.keys(COPIES));
  run.sent.length = 0;
  await run.work();
  await assertNoMarker(run, "after the ruling", ANSWERED);
  assert.match(run.text("gates/gate-3.html"), /It shares a passage with memo.eml/);
  assert.ok((await run.ok("verify")).ok);
});

Deno.test("once a model flags a file, no further job has its words", async () => {
  const advice = `My legal advice is this. ${ADVICE.join(" ")}`;
  using run = await TestRun.planned({ "a.txt": `A note\n\n${advice}`, "b.txt": `Another note\n\n${advice}` });
  run.sent.length = 0;
  const status = await run.work(undefined, 1);
  assert.deepEqual([run.sent.length, status.held_files, status.results], [1, ["a.txt", "b.txt"], { held: 12 }]);
});

Deno.test("a hold outlasts its file: copies stay held when the memo leaves the room", async () => {
  using run = await TestRun.scanned({ ...ROOM, "memo.eml": MEMO });
  Deno.removeSync(`${run.room}/memo.eml`);
  await run.rescan(COPIES);
  const { held_files, held_because } = await run.work();
  assert.deepEqual([held_files, held_because[0]], [Object.keys(COPIES), "It shares a passage with memo.eml."]);
  await assertNoMarker(run, "after the reads");
  assert.ok((await run.ok("verify")).ok);
});

for (const path of ["note.txt", "renamed.txt"]) {
  Deno.test(`nothing is left of a file whose text comes back under a legend, as ${path}`, async () => {
    const note = `A note\n\n${ADVICE.join(" ")}\n`;
    using run = await TestRun.planned({ ...ROOM, "note.txt": note });
    await run.work();
    await run.ok("report");
    const { finding_id } = run.row({ path: "note.txt", issue: "exclusivity" });
    await run.confirm(3, (form) => form.findings = [{ finding_id, ruling: null, band: null, note: "ZEBRA is a lot." }]);
    await run.ok("report");
    Deno.removeSync(`${run.room}/note.txt`);
    await run.rescan({ [path]: `${LEGEND}\n\n${note}` });
    run.sent.length = 0;
    await assertNoMarker(run, "after the scan", ANSWERED);
    await rule(run, { [path]: "privileged" });
    await run.rescan({ "late.txt": contract("Loan Agreement", { parties: "Oak LLC and Pine LLC" }) });
    await run.work();
    await run.confirm(1);
    await run.ok("plan");
    await run.work();
    await run.ok("report");
    await assertNoMarker(run, "after the report", ANSWERED);
  });
}

const CLAUSE = "Neither side is liable for delay caused by fire, flood, strike, embargo or shortage of raw materials.";
const SIGNATURE = "Corporate Department, Alder Mills, 400 Mill Race Road, Suite 12, Dayton, Ohio 45402";

Deno.test("one ruling frees every contract with a quoted clause, and one every mail with a signature", async () => {
  const files = { "memo.eml": `${MEMO}\nThe contract says: "${CLAUSE}"\n\n${SIGNATURE}\n` };
  files["forwarded.eml"] = files["memo.eml"].replace(LEGEND, "See below.");
  for (let n = 10; n < 30; n++) {
    const body = `${`Supplier shall deliver lot ${n} on time. `.repeat(40)}\n\n${CLAUSE}`;
    files[`contract-${n}.txt`] = contract(`Supply Agreement ${n}`, { body });
    files[`mail-${n}.eml`] = mail(`Lunch ${n}`, `Lunch is at ${n}.\n\n${SIGNATURE}`);
  }
  using run = await TestRun.scanned(files);
  const status = await run.ok("status");
  assert.equal(status.jobs.reader, undefined);
  const [lead, ...rest] = status.held_files;
  assert.deepEqual([lead.startsWith("contract-"), rest.length, rest[0], rest[2]], [
    true,
    3,
    "forwarded.eml",
    "memo.eml",
  ]);
  assert.match(status.held_because[0], /frees 19 more files/);
  const rulings = { "memo.eml": "privileged", [lead]: "not-privileged", [rest[1]]: "not-privileged" };
  const ruled = await rule(run, rulings);
  assert.deepEqual([ruled.held_files, ruled.jobs.reader.pending], [["forwarded.eml"], 40]);
  await assertNoMarker(run, "after the rulings");
});

Deno.test("a routine footer, a greeting and an address line are no shared passage", async () => {
  const footer = "Please let me know if you have any questions.\n\nThis message may be privileged and confidential. " +
    "If you are not the intended recipient, please notify the sender immediately and delete all copies.";
  using run = await TestRun.scanned({ "memo.eml": `${MEMO}\n${footer}`, "lunch.eml": mail("Lunch", footer) });
  assert.deepEqual((await run.ok("status")).held_files, ["memo.eml"]);
});

Deno.test("a free contract that is also attached to a privileged mail is cited under its own path", async () => {
  const signed = ROOM["cedar/services.txt"] as string;
  const advice = "From: counsel@alder.example\nSubject: A note\nContent-Type: multipart/mixed; boundary=b\n\n" +
    `--b\nContent-Type: text/plain\n\n${LEGEND}\n\n${ADVICE.join(" ")}\n--b\nContent-Type: application/octet-stream\n` +
    `Content-Disposition: attachment; filename="ZEBRA.txt"\nContent-Transfer-Encoding: base64\n\n${
      btoa(signed)
    }\n--b--\n`;
  using run = await TestRun.scanned({ ...ROOM, "advice.eml": advice });
  await rule(run, { "advice.eml": "privileged", "cedar/services.txt": "released" });
  await run.work();
  await run.confirm(1);
  await run.ok("plan", "commercial-diligence");
  await run.work();
  await run.ok("report");
  const row = run.row({ path: "cedar/services.txt", issue: "exclusivity" });
  assert.deepEqual([row.status, row.quote_file], ["present", "cedar/services.txt"]);
  assert.doesNotMatch(run.text("report/report.html") + run.text("report/findings.xlsx"), /advice.eml\//);
  await assertNoMarker(run, "after the report", { stored: /^(text\/|regex-metadata\/|manifest|decisions)/ });
});

Deno.test("a banked contract stands in for an audited one that is held", async () => {
  const signed =
    "IN WITNESS WHEREOF, the Parties have signed.\n\nAlder Mills, Inc.\nBy: /s/ President\n\nBirch Foods LLC\nBy: /s/ Manager\n";
  const files = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [
    `${n}.txt`,
    `SUPPLY AGREEMENT\n\nThis Supply Agreement is made as of March ${n}, 2021 by and between Alder Mills, Inc. and ` +
    `Birch Foods LLC (the "Parties").\n\n1. Supply. Alder shall supply flour.\n\n${signed}`,
  ]));
  using run = await TestRun.scanned(files, []);
  const audited = run.json("read-plan.json").rows.filter(({ disposition }) => disposition === "regex-audit");
  const isAudited = (path) => audited.some(({ id }) => id === run.id(path));
  await rule(
    run,
    Object.fromEntries(Object.keys(files).map((path) => [path, isAudited(path) ? "privileged" : "not-privileged"])),
  );
  assert.deepEqual([(await run.work()).documents.parked, run.sent.length], [audited.length, 2]);
  assert.ok(run.sent.every(({ input }) => audited.every(({ id }) => id !== input.document_id)));
});
