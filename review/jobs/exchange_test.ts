import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { readdirSync } from "node:fs";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { Framework } from "../framework/framework.ts";
import { contract, ROOM, SCAN, TestRun } from "../../tools/testing/review/room.ts";
import { standIn } from "../../tools/testing/review/stand_in.ts";

const readJson = (path: string) => JSON.parse(Deno.readTextFileSync(path));

function save(run: TestRun, name: string, content: string | Uint8Array): string {
  return `${writeFiles(`${run.top}/answers`, { [name]: content })}/${name}`;
}

Deno.test("jobs and submit give the same files as a worker does", async () => {
  using direct = await TestRun.scanned();
  await direct.work();
  using run = await TestRun.scanned();
  for (let files; (files = (await run.ok("jobs", "--out", `${run.top}/jobs`)).files).length > 0;) {
    const answers = files.map(readJson).map((job, i) => save(run, `${i}.json`, JSON.stringify(standIn(job))));
    await run.ok("submit", ...answers);
  }
  assert.deepEqual(readdirSync(`${run.top}/jobs`), []);
  assert.equal(run.text("artifacts.json"), direct.text("artifacts.json"));
});

Deno.test("submit keeps the valid answers, says why it rejects others, and counts a file once", async () => {
  using run = await TestRun.scanned();
  const [first, second, third] = (await run.ok("jobs", "--out", `${run.top}/jobs`)).files.map(readJson);
  const invented = { ...standIn(second), title: { value: "Lease", quote: "This Lease" } };
  const files = [
    save(run, "utf-16.json", Buffer.from("\ufeff" + JSON.stringify(standIn(first)), "utf16le")),
    save(run, "invented.json", JSON.stringify(invented)),
    save(run, `${third.job_id}.json`, "I cannot help with that."),
    save(run, "stray.json", '{"job_id": "reader-1"}'),
  ];
  const result = await run.try("submit", ...files);
  assert.equal(result.code, 1);
  assert.match(result.stdout, /invented.json\n {2}title: the quote is not in the document/);
  assert.match(result.stdout, /1 accepted, 3 rejected/);

  const again = (await run.try("submit", ...files, "--json")).json();
  assert.deepEqual(again.submitted.map(({ result }) => result), [
    "already-accepted",
    "rejected",
    "rejected",
    "rejected",
  ]);
  assert.deepEqual(again.rejected, { attempts: 2, problems: { "quote-not-found": 1, "not-json": 1 } });

  const other = save(run, "other.json", JSON.stringify({ ...standIn(first), doc_type: "exhibit" }));
  assert.match((await run.try("submit", other)).stdout, /has another answer/);
});

Deno.test("submit passes over the answers of earlier rounds, even after the plan has changed", async () => {
  using run = await TestRun.planned();
  const answerAll = async () =>
    (await run.ok("jobs", "--out", `${run.top}/jobs`)).files.map(readJson).map((job) =>
      save(run, `${job.job_id}.json`, JSON.stringify(standIn(job)))
    );
  const [unsent, ...sent] = await answerAll();
  await run.ok("submit", ...sent);
  await run.ok("plan", "--client", "Another Client, Inc.");
  const fresh = await answerAll();

  const result = await run.try("submit", ...sent, ...fresh);
  assert.equal(result.code, 0);
  assert.match(result.stdout, new RegExp(`^${fresh.length} accepted, 0 rejected, ${sent.length} accepted before`));

  const edited = save(run, "edited.json", JSON.stringify({ ...readJson(sent[0]), results: [] }));
  const outside = save(run, "outside.json", '{"job_id": "../../x"}');
  const stale = await run.try("submit", unsent, edited, outside);
  assert.equal(stale.stdout.match(/names no current job/g).length, 3);
});

Deno.test("a job as text holds its document without escapes, and names its page images", async () => {
  using run = await TestRun.scanned({ "a.txt": ROOM["cedar/services.txt"]!, "secret-name.png": SCAN });
  const { files } = await run.ok("jobs", "--out", `${run.top}/jobs`, "--format", "text");
  const texts = files.map((file) => Deno.readTextFileSync(file)).join("");
  assert.match(texts, /\(the "Parties"\)\.\n/);
  assert.doesNotMatch(texts, /secret-name/);
  const image = texts.match(/in the file (\S+)/)[1];
  assert.deepEqual(Deno.readFileSync(`${run.top}/jobs/${image}`), new Uint8Array(SCAN as Uint8Array));
});

Deno.test("the contracts hold each prompt and schema, a usable framework, and what must be disclosed", async () => {
  using temp = tempFolder();
  await ok(["review", "contracts", temp.path]);
  assert.deepEqual(readdirSync(`${temp.path}/prompts`).sort(), [
    "checker.md",
    "maker.md",
    "reader.md",
    "resolver.md",
    "term.md",
  ]);
  assert.equal(readJson(`${temp.path}/schemas/maker.schema.json`).additionalProperties, false);
  assert.equal(Framework.parse(readJson(`${temp.path}/commercial-diligence.json`)).lenses.length, 2);
  assert.match(Deno.readTextFileSync(`${temp.path}/PROCEDURE.md`), /These checks were not done/);
  assert.equal((await annals(["review", "contracts", temp.path])).code, 3);
});

Deno.test("a model that repeats a wrong answer has its job parked, so that the rounds end", async () => {
  using run = await TestRun.scanned();
  const [job] = (await run.ok("jobs", "--out", `${run.top}/jobs`)).files.map(readJson);
  const attempts = [];
  for (const second of [1, 1, 2, 2, 3, 4]) {
    const file = save(run, `${job.job_id}.json`, "I cannot help with that.");
    Deno.utimeSync(file, second, second);
    attempts.push((await run.try("submit", file, "--json")).json().rejected.attempts);
  }
  assert.deepEqual(attempts, [1, 1, 2, 2, 3, 3]);
  assert.deepEqual((await run.ok("status")).parked_jobs.map(({ job_id }) => job_id), [job.job_id]);
});

/** A run with banked contracts whose terms no pattern settles. */
function withTermJobs(more = ""): Promise<TestRun> {
  const body = `This Agreement runs for two years, and then renews automatically.${more}`;
  const supply = (name: string) =>
    contract("Supply Agreement", { parties: `${name} Mills, Inc. and Birch Foods LLC`, body });
  return TestRun.scanned(
    Object.fromEntries(["Ash", "Elm", "Oak", "Yew"].map((name) => [`${name}.txt`, supply(name)])),
    [],
  );
}

Deno.test("a term job is withdrawn, with its file, while its document is held", async () => {
  using run = await withTermJobs();
  const folder = `${run.top}/jobs`;
  const job = (await run.ok("jobs", "--out", folder)).files.map(readJson).find(({ kind }) => kind === "term");
  const { document_id } = job.input;
  const rule = (ruling: string) => {
    const form = { ...run.json("gates/privilege.json"), privilege: [{ document_id, ruling }] };
    return run.ok("confirm", save(run, "form.json", JSON.stringify(form)), "--by", "A. Tester");
  };
  await rule("privileged");
  const { files } = await run.ok("jobs", "--out", folder);
  assert.equal(readdirSync(folder).length, files.length);
  assert.ok(!readdirSync(folder).includes(`${job.job_id}.job.json`));
  assert.equal((await run.work()).next, "gate-1");
  assert.ok(run.sent.every(({ input }) => input.document_id !== document_id));

  await rule("not-privileged");
  await run.ok("jobs", "--out", folder);
  assert.ok(readdirSync(folder).includes(`${job.job_id}.job.json`));
});

Deno.test("a term job that failed is work that is not done", async () => {
  using run = await withTermJobs();
  await run.work((answer, { kind }) => kind === "term" && Object.assign(answer, { term: "none" }));
  assert.match((await run.try("status")).stdout, /The work is not done, since \d jobs? failed/);
});

Deno.test("a banked contract with a privilege legend is in no job", async () => {
  using run = await withTermJobs("\n\nPRIVILEGED AND CONFIDENTIAL\nATTORNEY-CLIENT COMMUNICATION");
  const { documents, held_files } = await run.work();
  assert.deepEqual([documents.banked, held_files.length, run.sent], [2, 4, []]);
});
