import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { BROWSER_TEST, inBrowser } from "../../tools/testing/review/browser.ts";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import { standIn } from "../../tools/testing/review/stand_in.ts";
import { WorkerFailure } from "../jobs/job.ts";
import { Desk } from "./desk.ts";
import { serve } from "./serve.ts";

const SEVEN = Object.fromEntries([..."abcdefg"].map((name) => [`${name}.txt`, contract(`${name} Agreement`)]));
const answer = (job) => JSON.stringify(standIn(job));

/** A served run, whose model does what `model.reply` says at the time. */
async function serving(run: TestRun) {
  const model = { reply: answer as (job, signal) => unknown, sent: [] as string[] };
  const worker = async (job, signal) => {
    model.sent.push(job.job_id);
    return await model.reply(job, signal);
  };
  const dispatch = { worker, source: "test", concurrency: 2, timeoutMs: 600_000 };
  const desk = new Desk({ folder: run.folder, dispatch });
  const { url, server } = await serve(desk, { port: 0 });
  return { model, desk, url, [Symbol.asyncDispose]: () => server.shutdown() };
}

const pressMain = (page, text) => page.locator(".card .primary", { hasText: text }).click();

Deno.test("a worker that fails is quoted, and the main button tries again", BROWSER_TEST, async () => {
  await inBrowser(async (page) => {
    const faults = {
      "every job": () => true,
      "real jobs": (job) => job.job_id !== "reader-control",
      "one job": (job) => job.input.text.startsWith("C "),
    };
    for (const [which, fails] of Object.entries(faults)) {
      using run = await TestRun.scanned(SEVEN, which === "one job" ? ["--expand-bank"] : []);
      await using server = await serving(run);
      server.model.reply = (job) => fails(job) ? "Invalid API key" : answer(job);
      await page.goto(server.url);
      await pressMain(page, "Send the jobs");
      await page.locator(".card .primary", { hasText: "Try again" }).waitFor();
      assert.match(await page.innerText("#message"), /Invalid API key/, which);
      assert.doesNotMatch(await page.innerText("main"), /audit failed/, which);
      assert.equal(await page.locator(".card .primary").count(), 1, which);
      assert.equal(await page.getByText("Go on without the jobs").count(), which === "real jobs" ? 1 : 0, which);
      server.model.reply = answer;
      await pressMain(page, "Try again");
      await page.locator(".card .primary", { hasText: "Check the families" }).waitFor();
      assert.equal((await run.ok("status")).documents.parked, 0, which);
    }
  });
});

Deno.test("a sample whose makers failed is not called reviewed", BROWSER_TEST, async () => {
  using run = await TestRun.planned();
  await using server = await serving(run);
  server.model.reply = (job) => job.kind === "maker" ? "Out of credit" : answer(job);
  await inBrowser(async (page) => {
    await page.goto(server.url);
    await pressMain(page, "Send the jobs");
    await page.getByText("Go on without the jobs that fail").click();
    await page.getByText("The work is not done, since 4 jobs failed").waitFor();
    assert.deepEqual(await page.locator(".card .primary").allInnerTexts(), ["Try again"]);
    assert.doesNotMatch(await page.innerText("main"), /The sample is reviewed/);
  });
});

Deno.test("the page says what the jobs wait for, and Stop ends them", BROWSER_TEST, async () => {
  using run = await TestRun.scanned();
  await using server = await serving(run);
  const signals: AbortSignal[] = [];
  const limit = { kind: "limited", detail: "Slow down", retryAfterMs: 59_000 } as const;
  const waits = [
    [(_, signal) => new Promise(() => signals.push(signal)), /Waiting for the model's answer to 2 jobs/],
    [
      () => Promise.reject(new WorkerFailure("a rate limit", limit)),
      /Paused: a rate limit \(Slow down\); waiting 59 s/,
    ],
  ] as const;
  await inBrowser(async (page) => {
    await page.goto(server.url);
    for (const [reply, words] of waits) {
      server.model.reply = reply;
      await pressMain(page, "Send the jobs");
      await page.getByText(words).waitFor();
      await page.getByRole("button", { name: "Stop" }).click();
      await page.getByText("Stopped. The answers so far are kept").waitFor();
    }
  });
  assert.deepEqual([signals.map(({ aborted }) => aborted), run.paths("attempts")], [[true, true], []]);
});

Deno.test("a save does not wait for the jobs under way, and none of them is sent twice", async () => {
  using run = await TestRun.planned();
  await using server = await serving(run);
  const { desk, model } = server;
  const { promise, resolve } = Promise.withResolvers<void>();
  model.reply = (job) => promise.then(() => answer(job));
  desk.actions.get("start")!({});
  while (model.sent.length < 2) await sleep(5);
  const privilege = [{ document_id: run.id("empty.txt"), ruling: "privileged" }];
  const form = { gate: 3, plan_id: "", privilege, findings: [] };
  assert.match(await desk.actions.get("confirm")!({ form, by: "A. Tester" }), /^Recorded/);
  resolve();
  while (desk.activity.isWorking) await sleep(5);
  assert.deepEqual(model.sent, [...new Set(model.sent)]);
  assert.equal((await run.ok("status")).next, "gate-2");
});

Deno.test("Send sends nothing if the plan is no longer the one that was shown", BROWSER_TEST, async () => {
  using run = await TestRun.planned();
  await using server = await serving(run);
  await inBrowser(async (page) => {
    await page.goto(server.url);
    await run.ok("plan", "--client", "Birch Foods LLC");
    await pressMain(page, "Send the jobs");
    await page.getByText("The plan has changed since it was shown").waitFor();
  });
  assert.deepEqual(server.model.sent, []);
});

Deno.test(
  "a revision that corrects only the client, typed before a reload, leads to Gate 2",
  BROWSER_TEST,
  async () => {
    using run = await TestRun.planned();
    await run.work();
    const revise = (form) => Object.assign(form, { ruling: "revise", note: "We act for Birch." });
    await run.confirm(2, revise);
    await using server = await serving(run);
    await inBrowser(async (page) => {
      await page.goto(server.url);
      await page.locator("select[name=framework]").selectOption("last");
      await page.getByLabel("Client").fill("Birch Foods LLC");
      await page.reload();
      await pressMain(page, "Make the plan");
      await pressMain(page, "Send the jobs");
      await pressMain(page, "Judge the framework");
      await page.getByLabel("Approve it").waitFor();
      assert.equal(await page.locator("input:checked[value=revise]").count(), 0);
    });
    assert.equal(run.json("review-plan.json").client, "Birch Foods LLC");
    assert.equal((await run.confirm(2, revise)).next, "plan", "the same request can be made of the new sample");
  },
);
