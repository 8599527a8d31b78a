import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { spawn, writeFiles } from "../../tools/testing/cli.ts";
import { contract, ROOM, STAND_IN, TestRun } from "../../tools/testing/review/room.ts";

const ONE = { "cedar/services.txt": ROOM["cedar/services.txt"]! };
const SCRIPT = new URL("../../tools/testing/review/faulty_worker.ts", import.meta.url);
const DENO = `"${Deno.execPath()}" run -A --no-check --no-config`;
const EVERY_JOB = "job_id";

/** A command that `sh` and `cmd.exe` read alike. */
const faulty = (...args: string[]) => [DENO, ...[fileURLToPath(SCRIPT), ...args].map((arg) => `"${arg}"`)].join(" ");

Deno.test("a command runs in an empty folder, even when its path is relative", async () => {
  using run = await TestRun.scanned(ONE);
  writeFiles(run.top, { "my worker.ts": `import "${SCRIPT}";` });
  const result = await spawn(["review", "run", "run", "--worker", `${DENO} "my worker.ts" crash never-said`], {
    cwd: run.top,
  }).done;
  assert.match(result.stderr, /reader jobs: 1\/1 done, 0 parked, ETA 0s/);
  assert.equal(run.metadata("cedar/services.txt").status, "model-read");
});

Deno.test("a job at which a command crashes or floods is parked, until it is given another chance", async () => {
  using run = await TestRun.scanned(ONE);
  const crashed = await run.try("run", "--worker", faulty("crash", "Cedar"), "--park-failed");
  assert.equal(crashed.code, 0);
  assert.match(crashed.stderr, /exited with 7 \(out of credit\); parked/);
  const flooded = await run.ok("run", "--worker", faulty("flood", "Cedar"), "--retry-parked", "--park-failed");
  assert.match(flooded.parked_jobs[0].reason, /more than 4 MiB/);
  assert.equal((await run.ok("run", "--worker", STAND_IN)).documents.parked, 1);
  assert.equal((await run.ok("run", "--worker", STAND_IN, "--retry-parked")).documents.accepted, 1);
});

Deno.test("one job that fails among others is parked, and the run says that its work is not done", async () => {
  using run = await TestRun.scanned();
  const { code, stdout, stderr } = await run.try("run", "--worker", faulty("excuse", "Cedar"));
  assert.equal(code, 0);
  assert.match(stderr, /\(Invalid API key\); parked/);
  assert.match(stdout, /The work is not done, since 1 job failed/);
});

const BROKEN: Record<string, [command: string, said: RegExp]> = {
  "crashes at every job": [faulty("crash", EVERY_JOB), /exited with 7 \(out of credit\)/],
  "prints nothing": [faulty("silence", EVERY_JOB), /printed nothing/],
  "prints an error and exits with 0": [faulty("excuse", EVERY_JOB), /any job answered.*\(Invalid API key\)/],
  "does so only at real jobs": [faulty("excuse", "WITNESS"), /failed at 4 real jobs in a row.*\(Invalid API key\)/],
  "crashes only at real jobs": [faulty("crash", "WITNESS"), /4 real jobs.*\(out of credit\).*--park-failed/],
  "does not exist": ["no-such-worker", /no-such-worker/],
  "exits with 1, as cmd.exe does for one that does not exist,": ["exit 1", /exited with 1/],
};

for (const [fault, [command, said]] of Object.entries(BROKEN)) {
  Deno.test(`a command that ${fault} stops the run, and costs no attempt`, async () => {
    using run = await TestRun.scanned();
    const result = await run.try("run", "--worker", command);
    assert.equal(result.code, 4);
    assert.match(result.stderr, said);
    assert.deepEqual(run.paths("attempts"), []);
    assert.equal((await run.work()).documents.accepted, 4);
  });
}

Deno.test("a command that hangs is ended, with what it started", async () => {
  using run = await TestRun.scanned(ONE);
  writeFiles(run.top, { alive: "" });
  const result = await run.try("run", "--timeout", "1", "--worker", faulty("hang", EVERY_JOB, run.top));
  assert.deepEqual([result.code, run.paths("attempts")], [4, []]);
  assert.match(result.stderr, /did not answer in time/);
  await sleep(200);
  const beats = Deno.readTextFileSync(`${run.top}/alive`);
  await sleep(200);
  assert.equal(Deno.readTextFileSync(`${run.top}/alive`), beats);
});

Deno.test("a run is locked while it works, and after a kill it repeats no valid job", async () => {
  const names = ["Alpha", "Beta", "Gamma", "Delta"];
  using run = await TestRun.scanned(Object.fromEntries(names.map((n) => [`${n}.txt`, contract(`${n} Agreement`)])));
  writeFiles(run.top, { calls: "" });
  const { child, done } = spawn([
    "review",
    "run",
    run.folder,
    "--jobs",
    "1",
    "--worker",
    faulty("stall", EVERY_JOB, run.top),
  ]);
  while (Deno.readTextFileSync(`${run.top}/calls`).length < 3) await sleep(20);
  assert.match((await spawn(["review", "run", run.folder]).done).stderr, /Cannot lock/);
  assert.equal((await run.ok("status")).jobs.reader.accepted, 2);
  child.kill("SIGKILL");
  await done;
  assert.equal((await run.work()).documents.accepted, 4);
  assert.equal(run.sent.length, 2);
});
