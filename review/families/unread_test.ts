import assert from "node:assert/strict";
import { pdfOf, showText } from "../../testdata/review-formats/build.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { scanOf } from "../../tools/testing/review/scans.ts";

const LEGEND = "Privileged & Confidential\n\n";
const AMENDS = "It amends the Supply Agreement dated March 1, 2021.";
const SECRET = "Zebra prices fall by half whenever the quartz harvest fails.";

/** It shares no passage with the room, which would hold more than itself. */
const held = (title: string, parties: string) =>
  `${LEGEND}${title.toUpperCase()}\n\nThis ${title} is dated May 5, 2024 between ${parties}.\n\n${SECRET}\n`;

const gapsOf = (run, path = "alder/supply.txt") => run.row({ path, issue: "governing-law" }).gaps;
const isCertified = (run) => run.json("coverage.json").labels.includes("coverage-certified");

/** Reviews the whole room, and rules on all that Gate 3 lists, with each held file privileged. */
async function review(run: TestRun): Promise<void> {
  await run.ok("plan", "commercial-diligence", "--size", "99");
  await run.work();
  await run.confirm(2, (form) => form.ruling = "approve");
  await run.ok("plan", "--tier", "full");
  await run.confirm(3, ({ privilege, findings }) => {
    for (const row of privilege) row.ruling = "privileged";
    for (const row of findings) row.ruling = "unresolved";
  });
  await run.ok("report");
}

async function reviewed(files: typeof ROOM): Promise<TestRun> {
  const { "alder/order.txt": _, ...room } = ROOM;
  const run = await TestRun.scanned({ ...room, ...files });
  await run.work();
  await run.confirm(1);
  await review(run);
  return run;
}

async function waive(run: TestRun): Promise<void> {
  await run.confirm(1, (form) => form.gaps.forEach((row) => row.ruling = "not-needed"));
  await review(run);
}

Deno.test("a held amendment or notice is a gap in its family, which shows none of its words", async () => {
  for (const title of ["Zebra Amendment", "Notice of Termination"]) {
    using run = await reviewed({ "legal/0042.txt": held(title, "Birch Foods LLC and Alder Mills, Inc.") });
    assert.deepEqual([gapsOf(run), gapsOf(run, "cedar/services.txt"), isCertified(run)], [
      "A review of the held file legal/0042.txt",
      "",
      false,
    ]);
    assert.match(run.text("report/report.html"), /This review is not complete/);
    const outputs = run.paths().filter((path) => !/^(text|regex-metadata)\//.test(path)).map((path) => run.text(path));
    assert.doesNotMatch(JSON.stringify([run.sent, outputs]), /zebra|quartz|2024-05-05|May 2024/i);
    assert.ok((await run.ok("verify")).ok);
    await waive(run);
    assert.deepEqual([gapsOf(run), isCertified(run)], ["", true]);
  }
});

Deno.test("held advice is no gap, and a held amendment that fits no family is one of its own", async () => {
  const parties = "Elm Works, Inc. and Fir Trading LLC";
  using run = await reviewed({
    "alder/memo.txt": `Note to the board\n\n${LEGEND}Alder Mills, Inc. should settle with Birch Foods LLC. ${SECRET}\n`,
    "legal/0042.txt": held("First Amendment", parties),
  });
  assert.deepEqual([gapsOf(run), isCertified(run)], ["", false]);
  assert.deepEqual(run.json("gates/gate-1.json").gaps.map(({ about }) => /0042/.test(about)), [true]);
  await waive(run);
  assert.ok(isCertified(run));
});

Deno.test("a scanned amendment is a gap until a person confirms its reading", async () => {
  const lines = [
    "SECOND AMENDMENT",
    "This Second Amendment is made as of August 4, 2023",
    "by and between Alder Mills, Inc. and Birch Foods LLC (the Parties).",
    AMENDS,
  ];
  const scan = pdfOf([await scanOf(lines.map((line, i) => showText(line, 700 - 16 * i)).join(""))]);
  using run = await reviewed({ "scans/0001.pdf": scan });
  assert.deepEqual([gapsOf(run), isCertified(run)], ["A confirmed reading of scans/0001.pdf", false]);
  await run.confirm(1, (form) => form.scans[0].ruling = "confirm");
  await run.confirm(1);
  await review(run);
  assert.deepEqual([gapsOf(run), isCertified(run)], ["", true]);
});

Deno.test("an amendment that is held after it was read, and before it could be linked, is a gap", async () => {
  const { "alder/order.txt": _, ...room } = ROOM;
  const text = contract("Letter Amendment", { date: "May 5, 2024", body: "It is under the Master Contract." });
  using run = await TestRun.scanned({ ...room, "late.txt": text });
  await assert.rejects(run.work((_, { kind }) => kind === "resolver" && Promise.reject(new Error("stopped"))));
  const form = {
    ...run.json("gates/privilege.json"),
    privilege: [{ document_id: run.id("late.txt"), ruling: "privileged" }],
  };
  Deno.writeTextFileSync(`${run.top}/hold.json`, JSON.stringify(form));
  await run.ok("confirm", `${run.top}/hold.json`, "--by", "A. Tester");
  await run.work();
  const { units } = run.json("standing.json");
  assert.deepEqual(units.flatMap(({ head, gaps }) => gaps.map(({ file }) => [head, file])), [
    [run.id("alder/supply.txt"), run.id("late.txt")],
  ]);
});
