import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { zipSync } from "fflate";
import { toBytes } from "../../lib/base/bytes.ts";
import { ok, writeFiles } from "../../tools/testing/cli.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { RunFiles } from "../base/files.ts";

const ADVISED = { ...ROOM, "alder/amendment.txt": `${ROOM["alder/amendment.txt"]}\nMy legal advice is to settle.\n` };
const ALDER_WORDS = /legal advice|may assign|Ohio law|Birch Foods|Supply Agreement|First Amendment|Master Contract/i;

/** Everything that a run shows or hands on, as opposed to its working files. */
async function outputs(run: TestRun): Promise<string> {
  const printed = [];
  for (const command of ["report", "status", "run", "verify", "jobs"]) {
    for (const flags of [[], ["--json"]]) printed.push(await run.try(command, ...flags));
  }
  const paths = ["report/", "gates/", "findings.json", "checker-", "coverage", "review-plan", "journal"];
  const files = paths.flatMap((prefix) => run.paths(prefix)).map((path) => run.text(path));
  return [...printed.map(({ stdout, stderr }) => stdout + stderr), ...files].join("\n");
}

Deno.test("one candidate holds its whole unit out of every output, until a person releases it", async () => {
  using run = await TestRun.planned(ADVISED);
  const status = await run.work();
  assert.deepEqual([status.results.held, status.jobs.checker], [6, undefined]);
  const shown = await outputs(run);
  assert.doesNotMatch(shown, ALDER_WORDS);
  assert.match(shown, /sole carrier in Maine/);

  const ledger = run.text("findings.json") + run.text("held/findings.json");
  assert.equal((await run.confirm(3, (form) => form.privilege[0].ruling = "not-privileged")).jobs.checker.pending, 1);
  await run.work();
  assert.match(run.text("report/report.html"), /Neither party may assign/);
  assert.equal(run.text("findings.json") + run.text("held/findings.json"), ledger);

  await run.confirm(3, (form) => form.privilege[0].ruling = "privileged");
  assert.doesNotMatch(await outputs(run), ALDER_WORDS);
});

Deno.test("a unit that was ruled privileged is not sent again under a later plan", async () => {
  using run = await TestRun.planned(ADVISED);
  await run.work();
  await run.confirm(3, (form) => form.privilege[0].ruling = "privileged");
  await run.confirm(2, (form) => form.ruling = "approve");
  await run.ok("plan", "commercial-diligence", "--tier", "full");
  const before = run.sent.length;
  assert.equal((await run.work()).results.withheld, 6);
  assert.doesNotMatch(JSON.stringify(run.sent.slice(before)) + await outputs(run), ALDER_WORDS);
});

Deno.test("a flag in a rejected answer holds the unit, even under a later plan", async () => {
  using run = await TestRun.planned();
  const status = await run.work((answer, { input, failed_checks }) => {
    if (input.unit_id?.startsWith("family") && failed_checks.length === 0) {
      answer.privilege_candidates = [{ document_id: run.id("alder/order.txt"), quote: "words that are not there" }];
    }
  });
  assert.equal(status.results.held, 6);
  await run.ok("plan", "commercial-diligence", "--unit", "alder/supply.txt");
  assert.deepEqual((await run.work()).results, { held: 6 });
});

Deno.test("a privilege legend holds a document that no model flags, and a clause about privilege does not", async () => {
  const body = "Disclosure under this Agreement waives no attorney-client privilege or other protection that a party " +
    "may have in the material that it discloses.";
  using run = await TestRun.planned({
    "memo.txt":
      "Note to the board\n\nPrivileged & Confidential\n\nWe should settle this claim soon, for several reasons.\n",
    "nda.txt": contract("Secrecy Agreement", { body }),
  });
  await run.work();
  assert.deepEqual(run.json("gates/gate-3.json").privilege, [{
    about: "memo.txt",
    document_id: run.id("memo.txt"),
    ruling: null,
  }]);
});

Deno.test("a legend in a page's header or footer holds a long document, and a clause's heading does not", async () => {
  const filler = "We should settle this claim soon, for several reasons.\n".repeat(60);
  const clause = "Attorney-Client Privilege\nEach party shall keep\nprivileged and confidential\nmaterial safe.";
  using run = await TestRun.planned({
    "footer.txt": `Note to the board\n\n${filler}\nPRIVILEGED & CONFIDENTIAL\tPage 1 of 2\n`,
    "header.txt": `Note to the chair\n\n${filler}\nConfidential – Attorney-Client Privileged Communication\n`,
    "nda.txt": contract("Secrecy Agreement", { body: filler + clause }),
  });
  assert.deepEqual(run.json("review-plan.json").legends.sort(), [run.id("footer.txt"), run.id("header.txt")].sort());
});

const MARKER = "Zanzibar";
const DRAFT = contract(`${MARKER} Settlement Agreement`, {
  parties: `${MARKER} Ltd and Holly Ltd`,
  body:
    `It amends the ${MARKER} Lease dated May 1, 2019.\n\nAssignment. ${MARKER} may not assign without consent.\n\n` +
    `Governing law. ${MARKER} law governs.`,
});

function email(body: string, attachments: Record<string, string>): string {
  const boundary = `b${Object.keys(attachments).length}`;
  const parts = Object.entries(attachments).map(([name, text]) =>
    `Content-Type: application/octet-stream\nContent-Disposition: attachment; filename="${name}"\n` +
    `Content-Transfer-Encoding: base64\n\n${btoa(text)}`
  );
  return "From: counsel@alder.example\nTo: board@alder.example\nSubject: A note\nMIME-Version: 1.0\n" +
    `Content-Type: multipart/mixed; boundary=${boundary}\n\n` +
    [`Content-Type: text/plain\n\n${body}`, ...parts].map((part) => `--${boundary}\n${part}\n`).join("") +
    `--${boundary}--\n`;
}

/** The marker is in an attachment and its name, in a loose copy of that, and in an attachment's attachment. */
const withAdvice = (body: string) => ({
  ...ROOM,
  "advice.eml": email(body, {
    [`${MARKER}.txt`]: DRAFT,
    [`${MARKER}.bin`]: "",
    "forwarded.eml": email("Here is the other draft.", { "other.txt": DRAFT.replace("Holly", "Ivy") }),
  }),
  "copy.txt": DRAFT,
});

/** The files for people to read that have the marker now. */
function leaks(run: TestRun): string[] {
  const paths = ["report/", "last-report/", "gates/", "findings.json", "checker-", "coverage", "journal"];
  return paths.flatMap((prefix) => run.paths(prefix)).filter((path) => run.text(path).includes(MARKER));
}

/** Lets `action` change the run `count` times, and then fails every change, as if the process had been killed. */
async function killedAfter(count: number, action: () => Promise<unknown>): Promise<boolean> {
  const { write, delete: remove } = RunFiles.prototype;
  const under: Promise<unknown>[] = [];
  const counted = (change: () => Promise<void>) =>
    count-- > 0 ? under[under.push(change()) - 1] : Promise.reject(new Error("killed"));
  RunFiles.prototype.write = function (...args) {
    return counted(() => write.apply(this, args));
  };
  RunFiles.prototype.delete = async function (paths) {
    for (const path of paths) await counted(() => remove.call(this, [path]));
  };
  await action().catch(() => {});
  Object.assign(RunFiles.prototype, { write, delete: remove });
  await Promise.all(under);
  return count < 0;
}

const WAYS_TO_HOLD = {
  "a person": (run: TestRun) => {
    const privilege = [{ document_id: run.id("advice.eml"), ruling: "privileged" }];
    writeFiles(run.top, { "hold.json": JSON.stringify({ ...run.json("gates/gate-3.json"), privilege }) });
    return () => run.try("confirm", `${run.top}/hold.json`, "--by", "A. Tester");
  },
  "a model": async (run: TestRun) => {
    await run.replan((framework) => framework.lenses[0].name = "Exit", "--unit", "advice.eml");
    const flag = [{ document_id: run.id("advice.eml"), quote: "sign the attached draft" }];
    return () => run.work((answer, { kind }) => kind === "maker" && void (answer.privilege_candidates = flag));
  },
};

for (const [who, prepare] of Object.entries(WAYS_TO_HOLD)) {
  Deno.test(`once ${who} holds an e-mail, nothing inside it is in any output, at any kill point`, async () => {
    using original = await TestRun.planned(withAdvice("I think that you should sign the attached draft."));
    await original.work();
    await original.ok("report");
    assert.ok(leaks(original).includes("report/report.html") && leaks(original).includes("last-report/findings.csv"));
    let held = 0;
    for (let count = 0, wasKilled = true; wasKilled; count++) {
      using run = new TestRun();
      cpSync(original.top, run.top, { recursive: true });
      const hold = await prepare(run);
      const before = [...run.paths("decisions/"), ...run.paths("holds/")].length;
      wasKilled = await killedAfter(count, hold);
      if ([...run.paths("decisions/"), ...run.paths("holds/")].length === before) continue;
      held++;
      assert.deepEqual(leaks(run), [], `killed after ${count} changes`);
      if (wasKilled && count % 4 > 0) continue;
      await hold();
      assert.doesNotMatch(await outputs(run), new RegExp(MARKER), `resumed after ${count} changes`);
      assert.deepEqual([leaks(run), (await run.ok("verify")).ok], [[], true]);
    }
    assert.ok(held > 5, `only ${held} kill points came after the hold`);
  });
}

Deno.test("a legend holds what is attached, a ruling is named in the report, and one attachment can be released", async () => {
  using run = await TestRun.planned(withAdvice("PRIVILEGED AND CONFIDENTIAL\n\nYou should sign the attached draft."));
  assert.equal((await run.work()).unruled.privilege, 1);
  assert.doesNotMatch(await outputs(run), new RegExp(MARKER));
  const rule = (path: string, ruling: string) =>
    run.confirm(3, (form) => form.privilege = [{ document_id: run.id(path), ruling }]);
  await rule("advice.eml", "privileged");
  await rule("copy.txt", "not-privileged");
  assert.doesNotMatch(await outputs(run), new RegExp(MARKER));
  assert.match(run.text("report/report.html"), /advice.eml<\/p><\/td><td>Privileged<\/td><td>A. Tester/);
  const row = run.row({ path: "advice.eml", issue: "assignment" });
  assert.deepEqual([row.ruled_by, row.privilege_rulings], ["A. Tester", "Privileged, ruled by A. Tester: advice.eml"]);

  await rule("copy.txt", "released");
  assert.equal((await run.work()).next, "gate-1", "it is read only now");
  await run.confirm(1);
  await run.ok("plan");
  await run.work();
  assert.match(run.text("report/findings.csv"), new RegExp(`${MARKER} may not assign`));
  assert.doesNotMatch(run.text("report/findings.csv"), /Ivy/);
});

Deno.test("a privileged file that is saved again with other bytes is held until a person rules", async () => {
  using run = await TestRun.planned({ ...ROOM, "draft.txt": DRAFT });
  await run.work();
  await run.confirm(3, (form) => form.privilege.push({ document_id: run.id("draft.txt"), ruling: "privileged" }));
  await run.rescan({ "draft.txt": `${DRAFT}\n` });
  await run.work();
  await run.confirm(1);
  await run.ok("plan");
  assert.equal((await run.work()).results.held, 6);
  assert.doesNotMatch(await outputs(run), new RegExp(MARKER));
});

Deno.test("an archive can be held, and its members are held with it", async () => {
  using run = await TestRun.planned({ ...ROOM, "drafts.zip": zipSync({ [`${MARKER}/draft.txt`]: toBytes(DRAFT) }) });
  await run.work();
  const status = await run.confirm(
    3,
    (form) => form.privilege.push({ document_id: run.id("drafts.zip"), ruling: "privileged" }),
  );
  assert.equal(status.results.withheld, 6);
  assert.doesNotMatch(await outputs(run), new RegExp(MARKER));
});

Deno.test("after a rescan, a privileged file is in no new job and no list, and other holds spare the last report", async () => {
  using run = await TestRun.planned(withAdvice("I think that you should sign the attached draft."));
  await run.work();
  await run.confirm(3, (form) => form.privilege.push({ document_id: run.id("advice.eml"), ruling: "privileged" }));
  await run.ok("report");
  writeFiles(run.room, {
    "lease.txt": contract("Settlement Agreement", {
      parties: "Holly Ltd and Yew Ltd",
      body: "It amends the Settlement Agreement dated March 1, 2021.",
    }),
    "memo.txt":
      "Note to the board\n\nPrivileged & Confidential\n\nWe should settle this claim soon, for several reasons.\n",
  });
  const scanned = await ok(["review", "scan", run.room, run.folder, "--expand-bank"]);
  assert.match(scanned.stdout, /Parked: advice.eml\/…/);
  run.sent.length = 0;
  await run.work();
  await run.confirm(1);
  assert.equal((await run.ok("plan")).report.path, "last-report/report.html");
  await run.work();
  assert.doesNotMatch(JSON.stringify(run.sent) + scanned.stdout, new RegExp(MARKER));
});

const MEMO = `Privileged & Confidential\n\nWe should settle the ${MARKER} claim soon, for several reasons.\n`;

Deno.test("a legend is shown at Gate 1, where a ruling keeps its file from every maker", async () => {
  using run = await TestRun.scanned({ ...ROOM, "memo.txt": MEMO });
  assert.deepEqual((await run.work()).held_files, ["memo.txt"]);
  assert.match(run.text("gates/gate-1.html"), /May be privileged/);
  await run.confirm(1, (form) => form.privilege[0].ruling = "privileged");
  await run.ok("plan", "commercial-diligence");
  const before = run.sent.length;
  assert.deepEqual((await run.work()).held_files, []);
  assert.ok(run.sent.length > before && !JSON.stringify(run.sent.slice(before)).includes(MARKER));
});

Deno.test("a sample gives no place to a held unit while there are others", async () => {
  const memos = Object.fromEntries([1, 2, 3, 4, 5, 6].map((n) => [`memo-${n}.txt`, MEMO + n]));
  using run = await TestRun.planned({ ...ROOM, ...memos });
  await run.ok("plan", "commercial-diligence", "--size", "2");
  assert.equal((await run.work()).results.held, undefined);
});
