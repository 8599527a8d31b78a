import assert from "node:assert/strict";
import { writeFiles } from "../../tools/testing/cli.ts";
import { BROWSER_TEST, inBrowser, record, saveAndConfirm, visit } from "../../tools/testing/review/browser.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { Desk } from "./desk.ts";
import { serve } from "./serve.ts";

const LATE = { "late.txt": contract("Loan Agreement", { parties: "Oak LLC and Pine LLC" }) };
const CEDAR = "cedar/services.txt";

async function reported(): Promise<TestRun> {
  const run = await TestRun.planned();
  await run.work();
  await run.confirm(2, (form) => form.ruling = "approve");
  await run.ok("plan", "--tier", "full");
  await run.ok("report");
  return run;
}

/** Hands in a form that was made earlier, with `path` ruled privileged. */
function hold(run: TestRun, form: object, path = CEDAR) {
  const privilege = [{ document_id: run.id(path), ruling: "privileged" }];
  writeFiles(run.top, { "form.json": JSON.stringify({ ...form, privilege }) });
  return run.try("confirm", `${run.top}/form.json`, "--by", "A. Tester");
}

const showing = (run: TestRun) =>
  run.paths().filter((path) =>
    /^(report|last-report|gates|findings)/.test(path) && /sole carrier/.test(run.text(path))
  );

Deno.test("when a late file arrives, the status says so, and a hold is recorded before any scan", async () => {
  using run = await reported();
  assert.equal((await run.ok("status")).finished, true);
  writeFiles(run.room, LATE);
  const { stdout } = await run.try("status");
  assert.match(stdout, /The room has changed: late.txt/);
  assert.doesNotMatch(stdout, /Every gate is passed/);
  assert.equal((await hold(run, run.json("gates/gate-3.json"))).code, 0);
  assert.deepEqual(showing(run), []);
  assert.doesNotMatch(run.text("coverage.json"), /coverage-certified/);
});

for (const gate of ["gate-1", "gate-3"]) {
  Deno.test(`a hold in an earlier form of ${gate} is recorded while a late file waits for its reader`, async () => {
    using run = await reported();
    const form = run.json(`gates/${gate}.json`);
    await run.rescan(LATE);
    assert.deepEqual(showing(run).length, 3, "the last report has its words");
    assert.equal((await hold(run, form)).code, 0);
    assert.deepEqual(showing(run), []);
    assert.equal((await hold(run, run.json("gates/privilege.json"), "late.txt")).code, 0);
    assert.equal((await run.try("jobs")).stdout, "");
  });
}

Deno.test("a form that is out of date is still refused for its other entries, and its hold stands", async () => {
  using run = await reported();
  const details = [{ id: run.id(CEDAR), doc_type: "other", title: "A note", dated: null, parties: [] }];
  const form = { ...run.json("gates/gate-1.json"), details };
  await run.rescan(LATE);
  const { code, stderr } = await hold(run, form);
  assert.deepEqual([code, showing(run)], [3, []]);
  assert.match(stderr, /The rulings of privileged in it were recorded/);
});

Deno.test("the overview tells of a late file, and leads to a page that holds any file", BROWSER_TEST, async () => {
  using run = await reported();
  writeFiles(run.room, LATE);
  const { url, server } = await serve(new Desk({ folder: run.folder, dispatch: null }), { port: 0 });
  await inBrowser(async (page) => {
    await page.goto(url);
    assert.match(await page.innerText("main"), /The room has changed: late.txt/);
    assert.doesNotMatch(await page.innerText("main"), /Every gate is passed/);
    await page.getByText("Hold or release a file").click();
    const row = page.locator(".member", { hasText: CEDAR });
    await row.getByText("Hold…").click();
    await row.getByLabel("Privileged: withhold").check();
    assert.match(await record(page), /services.txt: privileged/);
    assert.deepEqual(showing(run), []);
  }).finally(() => server.shutdown());
});

Deno.test("a file with a legend is released from its page, straight after the scan", BROWSER_TEST, async () => {
  using run = await TestRun.scanned({
    ...ROOM,
    "memo.txt": "Attorney work product\n\nWe should settle this claim soon.\n",
  });
  await inBrowser(async (page) => {
    await visit(page, run, "gates/privilege.html");
    const card = page.locator(".card", { hasText: "It bears a privilege legend." });
    await card.getByLabel("Not privileged").check();
    assert.deepEqual(await saveAndConfirm(page, run), ["Privilege in memo.txt: not privileged"]);
  });
  assert.match((await run.try("jobs")).stdout, /We should settle/);
});

Deno.test("a hold that is handed in while another command runs jobs stops the next of them", async () => {
  using run = await TestRun.scanned();
  await run.ok("run");
  let refusal, last;
  const status = await run.work(async (_, { input }) => {
    if (last) return;
    last = Object.keys(ROOM).find((path) => path !== "empty.txt" && run.id(path) !== input.document_id);
    refusal = await hold(run, run.json("gates/privilege.json"), last);
  }, 1);
  assert.match(refusal.stderr, /are held from now on/);
  assert.deepEqual([refusal.code, status.held_files, status.documents.accepted], [4, [last], 3]);
  assert.ok(!JSON.stringify(run.sent).includes(run.id(last)));
});
