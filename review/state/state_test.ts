import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { ROOM, TestRun } from "../../tools/testing/review/room.ts";
import { standIn } from "../../tools/testing/review/stand_in.ts";
import { pendingJob } from "../jobs/dispatch.ts";
import { writeJobs } from "../jobs/exchange.ts";
import { type Job, jobOf } from "../jobs/job.ts";
import { work } from "../run/advance.ts";
import { loadSession, withSession } from "./session.ts";
import { stateOf } from "./state.ts";

Deno.test("a job that draws on a held document is neither written nor sent, though its stage let it through", async () => {
  using run = await TestRun.planned();
  const held = run.id("alder/amendment.txt");
  await withSession({ folder: run.folder }, async (session) => {
    session.holds.add(held);
    // A faulty plan: the makers' stage looks for holds among a unit's members, but the family still has the amendment.
    const plan = session.reviewPlan!;
    delete plan.as_of;
    for (const unit of plan.units) unit.members = unit.members.filter((id) => id !== held);
    const state = await stateOf(session);
    const [leaking, free] = [true, false].map((is) =>
      state.pending.find((task) => task.drawsOn.includes(held) === is)!
    );
    const refusal = { failure: "refused", message: /job maker-.* draws on alder\/amendment.txt, which is held/ };
    const { answers } = session;
    await assert.rejects(pendingJob(leaking!, answers), refusal);
    assert.match(JSON.stringify(await pendingJob(free!, answers)), /sole carrier/);

    const folder = `${run.top}/jobs`;
    await assert.rejects(writeJobs(state.pending, { answers, folder, format: "text" }), refusal);
    const out = readdirSync(folder).map((name) => readFileSync(`${folder}/${name}`, "utf8"));
    const worker = (job: Job): Promise<string> => {
      out.push(JSON.stringify(job));
      return Promise.resolve(JSON.stringify(standIn(job)));
    };
    await assert.rejects(work(session, { worker, source: "test", concurrency: 4, timeoutMs: 60_000, state }), refusal);
    assert.doesNotMatch(out.join(), /First Amendment/i);
  });
});

Deno.test("a job draws on just the documents that it names", async () => {
  using run = await TestRun.planned();
  await run.work();
  const ids = Object.keys(ROOM).map((path) => run.id(path));
  const kinds = new Set<string>();
  for (const task of (await stateOf(await loadSession(run.folder))).tasks.values()) {
    const job = JSON.stringify(await jobOf(task, []));
    assert.deepEqual(task.drawsOn.toSorted(), ids.filter((id) => job.includes(id)).sort(), task.id);
    kinds.add(task.contract.kind);
  }
  assert.deepEqual([...kinds], ["reader", "resolver", "maker", "checker"]);
});
