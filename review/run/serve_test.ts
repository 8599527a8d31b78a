import assert from "node:assert/strict";
import { request } from "node:http";
import { setTimeout as sleep } from "node:timers/promises";
import { annals, writeFiles } from "../../tools/testing/cli.ts";
import { BROWSER_TEST, findingOn, inBrowser, opened, record } from "../../tools/testing/review/browser.ts";
import { contract, ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { standIn } from "../../tools/testing/review/stand_in.ts";
import { Desk, type DeskOptions } from "./desk.ts";
import { serve } from "./serve.ts";

const MEMO =
  "Note to the board\n\nPrivileged & Confidential\n\nWe should settle this claim soon, for several reasons.\n";
const ASSIGNMENT = { path: "alder/supply.txt", issue: "assignment" };
const EXCLUSIVITY = { path: "cedar/services.txt", issue: "exclusivity" };
const LAW = { path: "alder/supply.txt", issue: "governing-law" };

/** A server in this process, and a way to send it any request. */
async function serving(run: TestRun, dispatch: DeskOptions["dispatch"] = null) {
  const desk = new Desk({ folder: run.folder, dispatch });
  const { url, server } = await serve(desk, { port: 0 });
  const { origin, port, pathname } = new URL(url);
  const ask = (path: string, { body, headers = {} }: { body?: unknown; headers?: object } = {}) =>
    new Promise<{ status: number; text: string }>((resolve, reject) => {
      const text = typeof body === "string" || body === undefined ? body : JSON.stringify(body);
      const sent = text === undefined ? {} : { origin, "content-length": new Blob([text]).size };
      const all = Object.fromEntries(Object.entries({ ...sent, ...headers }).filter(([, value]) => value !== null));
      const method = text === undefined ? "GET" : "POST";
      const options = { host: "127.0.0.1", port, method, headers: all, agent: false };
      request({ ...options, path: path.startsWith("/") ? path : pathname + path }, async (response) => {
        resolve({ status: response.statusCode!, text: (await Array.fromAsync(response)).join("") });
      }).on("error", reject).end(text);
    });
  return { desk, url, ask, [Symbol.asyncDispose]: () => server.shutdown() };
}

Deno.test(
  "a review goes from a scan to a report in the browser, with a reload, a second tab and a restart",
  BROWSER_TEST,
  async () => {
    using run = await TestRun.scanned({ ...ROOM, "memo.txt": MEMO });
    let server = await opened(run);
    try {
      await inBrowser(async (page, context) => {
        const press = async (...texts: string[]) => {
          for (const text of texts) {
            await page.locator("a, button").filter({ hasText: text, visible: true }).first().click();
          }
        };
        await page.goto(server.url);
        await press("Send the jobs", "Check the families");
        const cedar = page.locator(".document", { hasText: "cedar/services.txt" });
        await cedar.getByText("Correct details…").click();
        await cedar.getByLabel("Title").fill("Carriage Agreement");
        await page.reload();
        await page.click("#save");
        await page.click("#record");
        assert.equal(run.paths("decisions").length, 0, "nothing is recorded without a name");
        await page.click("#back");
        assert.match(await record(page), /The families: confirmed. The details of cedar\/services.txt: corrected/);

        await press("Overview");
        await page.getByLabel("Client").fill("Alder Mills, Inc.");
        await press("Make the plan", "Send the jobs", "Judge the framework");
        await page.getByLabel("Approve it").check();
        await record(page);
        await press("Overview", "Plan the whole room", "Rule on what is open");

        const other = await context.newPage();
        await other.goto(page.url());
        await findingOn(other, EXCLUSIVITY).getByText("Correct or annotate…").click();
        await findingOn(other, EXCLUSIVITY).getByLabel("Present, high").check();
        await findingOn(page, ASSIGNMENT).getByText("Correct or annotate…").click();
        await findingOn(page, ASSIGNMENT).getByLabel("Note").fill("Ask for the consent.");
        await page.getByLabel("Privileged: withhold").check();
        await other.locator("[value=privileged]:checked").waitFor();
        const [message] = await Promise.all([record(page), other.waitForEvent("load")]);
        assert.match(message, /memo.txt: privileged.*Next comes the report/);
        assert.match(message, /Assignment in alder\/supply.txt: note recorded/);
        assert.match(await findingOn(other, EXCLUSIVITY).innerText(), /Ruled present by A. Tester/);
        await other.close();

        await findingOn(page, LAW).getByText("Correct or annotate…").click();
        await findingOn(page, LAW).getByLabel("Note").fill("Typed before the restart.");
        await server.kill();
        await page.click("#save");
        await page.click("#record");
        await page.getByText(/annals is not running.*Your entries are kept/).waitFor();
        server = await opened(run);
        await page.click("#save");
        await page.click("#record");
        await page.getByText(/This address is not valid.*Your entries are kept/).waitFor();
        await page.goto(`${server.url}gate-3.html`);
        assert.match(await record(page), /^Recorded. Governing law in alder\/supply.txt: note recorded. Next/);
        await press("Overview", "Write the report", "Read the report");
        await page.locator(".matrix").waitFor();
        const report = await page.innerText("main");
        for (
          const words of [
            "For Alder Mills, Inc.",
            "Carriage Agreement",
            "Ask for the consent.",
            "Typed before the restart.",
            "Ruled present by A. Tester",
            "coverage-certified",
          ]
        ) {
          assert.ok(report.includes(words), words);
        }

        writeFiles(run.room, { "late.txt": contract("Loan Agreement", { parties: "Elm LLC and Fir LLC" }) });
        await press("Overview", "Scan the room again", "Send the jobs");
        await page.getByText("Read the last report").waitFor();
        await press("Check the families");
        await record(page);
        await press("Overview", "Make the full plan again");
        await page.getByText("4 of 6 maker answers, and 3 rulings").waitFor();
        await press("Send the jobs", "Write the report", "Read the report");
        await page.getByText("New in this report.").waitFor();
      });
    } finally {
      await server.kill().catch(() => {});
    }
    assert.deepEqual([run.row(EXCLUSIVITY).band, (await run.ok("verify")).ok], ["high", true]);
  },
);

Deno.test("only a page with the token, the right host and the right origin can use the server", async () => {
  using run = await TestRun.scanned();
  await run.work();
  await using server = await serving(run);
  const body = { form: run.json("gates/gate-1.json"), by: "A. Tester" };
  const refused: [number, string, object?][] = [
    [403, "/"],
    [403, "/gate-1.html"],
    [403, `/${"0".repeat(32)}/confirm`, { body }],
    [403, "gate-1.html", { headers: { host: "rebound.example" } }],
    [403, "gate-1.html", { headers: { origin: "https://other.example" } }],
    [403, "confirm", { body, headers: { host: "rebound.example" } }],
    [403, "confirm", { body, headers: { origin: "http://127.0.0.1:1" } }],
    [403, "confirm", { body, headers: { origin: "null" } }],
    [403, "confirm", { body, headers: { origin: null } }],
    [403, "../manifest.json"],
    [404, "manifest.json"],
    [404, "..%2Fmanifest.json"],
    [404, "confirm"],
    [404, "constructor", { body }],
    [400, "confirm", { body: "{" }],
    [400, "confirm", { body: { ...body, by: " " } }],
    [400, "plan", { body: { framework: { name: "Half" } } }],
    [409, "report", { body: {} }],
    [409, "start", { body: {} }],
  ];
  for (const [status, path, options] of refused) {
    const response = await server.ask(path, options);
    assert.equal(response.status, status, `${path} ${JSON.stringify(options)?.slice(-80)}`);
    assert.doesNotMatch(response.text, /Alder/);
  }
  assert.deepEqual(run.paths("decisions"), []);
  assert.match((await server.ask("gate-1.html")).text, /Alder/);
  assert.equal((await server.ask("confirm", { body })).status, 200);
  assert.equal((await run.ok("plan", "commercial-diligence")).next, "jobs", "other commands work beside it");

  const taken = await run.try("open", "--port", new URL(server.url).port);
  assert.deepEqual([taken.code, (await annals(["review", "open", `${run.top}/none`])).code], [3, 2]);
});

Deno.test("a hold that is saved while the jobs run is recorded at once, and its unit is not sent", async () => {
  using run = await TestRun.planned();
  const sent: string[] = [];
  let release = () => {};
  const held = new Promise<void>((resolve) => release = resolve);
  const worker = async (job) => {
    sent.push(job.input.unit_id);
    await held;
    return JSON.stringify(standIn(job));
  };
  await using server = await serving(run, { worker, source: "test", concurrency: 1, timeoutMs: 60_000 });
  await server.ask("start", { body: {} });
  while (sent.length === 0) await sleep(5);
  const privilege = [{ document_id: run.id("alder/order.txt"), ruling: "privileged" }];
  const saving = server.desk.actions.get("confirm")!({
    form: { gate: 3, plan_id: "", privilege, findings: [] },
    by: "A. Tester",
  });
  release();
  assert.match(await saving, /^Recorded/);
  while (server.desk.activity.isWorking) await sleep(5);
  assert.deepEqual(sent.map((unit) => unit.split("-")[0]), ["document", "document"]);
  const status = await run.ok("status");
  assert.deepEqual([status.next, status.results.withheld, status.rejected.attempts], ["gate-2", 6, 0]);
});

Deno.test(
  "a framework that must be revised is downloaded, edited and planned from the overview",
  BROWSER_TEST,
  async () => {
    using run = await TestRun.planned();
    await run.work();
    await run.confirm(2, (form) => Object.assign(form, { ruling: "revise", note: "Ask about the courts." }));
    await using server = await serving(run);
    await inBrowser(async (page) => {
      await page.goto(server.url);
      await page.getByText("Ask about the courts.").waitFor();
      const [download] = await Promise.all([
        page.waitForEvent("download"),
        page.getByText("download the framework").click(),
      ]);
      const text = Deno.readTextFileSync(await download.path());
      const plan = async (content: string) => {
        await page.getByLabel("Framework file").setInputFiles(
          `${writeFiles(run.top, { "mine.json": content })}/mine.json`,
        );
        await page.getByText("Make the plan").click();
      };
      await plan(text.slice(0, -9));
      await page.getByText("Cannot use mine.json: it is not JSON").waitFor();
      await plan("\ufeff" + text.replace("Which law governs", "Which law and which courts govern"));
      await page.getByText("2 of 4 maker answers").waitFor();
    });
  },
);
