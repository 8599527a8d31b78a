import assert from "node:assert/strict";
import { ok } from "../../tools/testing/cli.ts";
import { contract, ROOM, SCAN, type Tamper, TestRun } from "../../tools/testing/review/room.ts";

const isAlderTransfer = ({ kind, input }) =>
  kind === "maker" && input.lens.id === "transfer" && input.unit_id.startsWith("family");

const BAD_MAKERS: Record<string, [code: string, tamper: (answer, run: TestRun) => unknown]> = {
  "leaves an issue out": ["coverage", (a) => a.results.pop()],
  "answers an issue twice": ["coverage", (a) => a.results.push(a.results[0])],
  "answers an issue of its own": ["coverage", (a) => a.results.push({ ...a.results[0], issue_id: "price" })],
  "quotes another unit's words": ["quote-not-found", (a) => a.results[1].quote = "the sole carrier in Maine"],
  "cites another unit's document": [
    "identity",
    (a, run) => Object.assign(a.results[1], { document_id: run.id("cedar/services.txt"), quote: "the sole carrier" }),
  ],
  "finds an issue without a quote": ["quote-unsupported", (a) => a.results[1].quote = null],
  "gives a wrong unit id": ["identity", (a) => a.unit_id = "family-0"],
  "rules on privilege": ["schema", (a) => a.privilege_ruling = "not-privileged"],
};

for (const [fault, [code, tamper]] of Object.entries(BAD_MAKERS)) {
  Deno.test(`a maker that ${fault} leaves its issues unresolved, with the reason`, async () => {
    using run = await TestRun.planned();
    const status = await run.work((answer, job) => isAlderTransfer(job) && void tamper(answer, run));
    assert.deepEqual(status.rejected.problems, { [code]: 3 });
    assert.deepEqual(status.results, { unresolved: 3, present: 2, absent: 7 });
    const open = run.json("findings.json").findings.filter(({ status }) => status === "unresolved");
    assert.ok(open.every(({ assessment, reason }) => assessment === null && /no valid answer/.test(reason)));
  });
}

const BAD_CHECKERS: Record<string, [RegExp, Tamper]> = {
  "refutes": [/the checker refuted it/, (a) => void (a.verdict = "refuted")],
  "cannot tell": [/the checker could not tell/, (a) => void (a.verdict = "unresolved")],
  "gives a wrong finding id": [/named another job or document/, (a) => void (a.finding_id = "finding-0")],
  "makes a person's ruling": [/not in the form asked for/, (a) => void (a.ruling = "present")],
};

for (const [fault, [reason, tamper]] of Object.entries(BAD_CHECKERS)) {
  Deno.test(`a checker that ${fault} leaves the finding unresolved`, async () => {
    using run = await TestRun.planned();
    const status = await run.work((answer, job) => job.kind === "checker" && tamper(answer, job));
    assert.deepEqual(status.results, { present: 2, absent: 9, unresolved: 1 });
    await run.ok("report");
    assert.match(run.text("report/findings.csv"), reason);
  });
}

Deno.test("a finding whose checker is absent is unresolved, until one confirms it", async () => {
  using run = await TestRun.planned();
  await assert.rejects(run.work((_, { kind }) => kind === "checker" && Promise.reject(new Error("power cut"))));
  assert.equal((await run.ok("report")).coverage.results.unresolved, 1);
  assert.match(run.text("report/findings.csv"), /Assignment,unresolved,,no checker has answered/);
  await run.work();
  assert.match(run.text("report/findings.csv"), /Assignment,present,high/);
  const inputs = Object.keys(run.sent.at(-1)!.input).sort();
  assert.deepEqual(inputs, ["claim", "documents", "family", "finding_id", "issue", "job_id", "purpose"]);
});

Deno.test("coverage is certified only after a full tier and every gate, and a ruling leaves the ledger alone", async () => {
  using run = await TestRun.planned();
  const refute: Tamper = (answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted");
  const labels = async () => (await run.ok("report")).coverage.labels;
  assert.equal((await run.try("report")).code, 3);
  assert.equal((await run.work(refute)).next, "gate-2");
  assert.match((await run.try("plan", "commercial-diligence", "--tier", "full")).stderr, /has not passed Gate 2/);
  assert.match((await run.submitForm(2)).stderr, /has no ruling/);
  await run.confirm(2, (form) => form.ruling = "approve");

  await run.ok("plan", "commercial-diligence", "--tier", "full");
  assert.equal((await run.work(refute)).next, "gate-3");
  assert.deepEqual(await labels(), ["deterministic-visible-text", "script-verified"]);
  assert.doesNotMatch(run.text("report/report.html"), /coverage-certified/);
  assert.match((await run.submitForm(3, (form) => form.findings[0].ruling = "present")).stderr, /must have a band/);

  const ledger = run.text("findings.json");
  const ruled = await run.confirm(3, (form) => Object.assign(form.findings[0], { ruling: "present", band: "medium" }));
  assert.deepEqual([ruled.next, ruled.results], ["report", { present: 3, absent: 9, parked: 6 }]);
  assert.equal(run.text("findings.json"), ledger);
  assert.ok((await labels()).includes("coverage-certified"));
  assert.match(run.text("report/report.html"), /Ruled present by A. Tester/);
  assert.equal((await run.ok("verify")).ok, true);

  await run.ok(
    "plan",
    "commercial-diligence",
    "--tier",
    "targeted",
    "--unit",
    "cedar/services.txt",
    "--lens",
    "exposure",
  );
  assert.deepEqual((await run.ok("status")).results, { present: 1, absent: 2 });
  assert.ok(!(await labels()).includes("coverage-certified"));
});

Deno.test("a unit that a person gave an unreadable member is never absent", async () => {
  using run = await TestRun.scanned();
  await run.work();
  const edge = { src: run.id("empty.txt"), dst: run.id("cedar/services.txt"), relation: "amends" };
  await run.confirm(1, (form) => form.edges.push(edge));
  await run.ok("plan", "commercial-diligence", "--unit", "empty.txt");
  assert.deepEqual((await run.work()).results, { present: 1, unresolved: 5 });
});

Deno.test("an amendment whose contract is missing is never absent", async () => {
  using run = await TestRun.planned({ "amendment.txt": ROOM["alder/amendment.txt"]! });
  assert.deepEqual((await run.work()).results, { unresolved: 6 });
});

Deno.test("a quote from a scan goes to a person, and is never called verified", async () => {
  using run = await TestRun.planned({ "scan.png": SCAN });
  const status = await run.work((answer, { input }) => {
    const claim = { status: "present", band: "low", quote: "as the picture says", position_after_amendments: "None." };
    Object.assign(answer.results[0], claim, { document_id: input.documents[0].document_id });
  });
  assert.deepEqual(status.results, { unresolved: 6 });
  assert.deepEqual((await run.ok("report")).coverage.labels, []);
  assert.match(run.text("report/findings.csv"), /as the picture says,image-read/);
  assert.doesNotMatch(run.text("report/report.html") + run.text("report/findings.csv"), /script-verified/);
});

Deno.test("a long unit is split with its amendments in every part, or else parked in sight", async () => {
  const filler = Array.from({ length: 900 }, (_, i) => `Clause ${i} is about deliveries and nothing else.`).join(
    "\n\n",
  );
  const long = contract("Supply Agreement", { body: `${filler}\n\nAssignment. Nobody may assign without consent.` });
  using run = await TestRun.planned({ ...ROOM, "alder/supply.txt": long }, ["--max-chars", "20000"]);
  assert.deepEqual((await run.work()).results, { present: 2, absent: 10 });
  const parts = run.sent.filter(isAlderTransfer).map(({ input }) => input.documents.map(({ text }) => text).join("\n"));
  assert.equal(parts.length, 3);
  assert.ok(parts.every((text) => text.includes("FIRST AMENDMENT") && text.length <= 20_002));
  assert.ok(filler.split("\n\n").every((clause) => parts.some((text) => text.includes(clause))));
  assert.match(JSON.stringify(run.sent.at(-1)!.input.documents), /Nobody may assign/);

  using two = await TestRun.planned({
    ...ROOM,
    "alder/supply.txt": long,
    "alder/order.txt": ROOM["alder/order.txt"] + filler,
  });
  const flags = ["--max-chars", "20000", "--unit", "alder/order.txt", "--unit", "cedar/services.txt"];
  assert.match((await two.ok("plan", "commercial-diligence", ...flags)).plan.parked[0].reason, /needs --max-chars \d+/);
  assert.equal((await two.work()).results.parked, 6);
});

Deno.test("of parts that find the same band, the one that quotes the contract's own clause leads", async () => {
  const filler = Array.from({ length: 900 }, (_, i) => `Clause ${i} is about deliveries and nothing else.`);
  const own = "This Agreement is governed by the law of Ohio.";
  const amendments = "This Amendment is governed by the law of Ohio.";
  using run = await TestRun.planned({
    "supply.txt": contract("Supply Agreement", { body: [...filler, own].join("\n\n") }),
    "first.txt": contract("First Amendment", {
      date: "June 2, 2022",
      body: `It amends the Supply Agreement dated March 1, 2021.\n\n${amendments}`,
    }),
  }, ["--max-chars", "20000"]);
  await run.work((answer, { kind, input }) => {
    const result = kind === "maker" && answer.results.find(({ issue_id }) => issue_id === "governing-law");
    if (!result) return;
    const quote = input.documents.some(({ text }) => text.includes(own)) ? own : amendments;
    const { document_id } = input.documents.find(({ text }) => text.includes(quote));
    Object.assign(result, { status: "present", band: "low", quote, document_id, position_after_amendments: "None." });
  });
  const { assessment, other_passages } = run.json("findings.json").findings.find((one) =>
    one.issue_id === "governing-law"
  );
  assert.deepEqual([assessment.passage, ...other_passages].map(({ quote }) => quote), [own, amendments]);
});

Deno.test("a faulty framework is refused with the place of the fault", async () => {
  using run = await TestRun.planned();
  const { framework } = run.json("review-plan.json");
  const plan = () => {
    Deno.writeTextFileSync(`${run.top}/f.json`, "\ufeff" + JSON.stringify(framework));
    return run.try("plan", `${run.top}/f.json`);
  };
  assert.equal((await plan()).code, 0);
  framework.lenses[1].issues[0].id = "assignment";
  assert.match((await plan()).stderr, /two issues have the same id/);
  delete framework.lenses[0].issues[2].bands.low;
  assert.match((await plan()).stderr, /lenses\[0\].issues\[2\].bands.low: expected string/);
});

Deno.test("padding does not make one word a long enough quote", async () => {
  using run = await TestRun.planned();
  await run.work((answer) => {
    for (const result of answer.results ?? []) result.quote &&= result.quote.split(" ")[0] + "\u200b".repeat(20);
  });
  assert.deepEqual(run.json("findings.json").findings.filter(({ status }) => status === "present"), []);
});

Deno.test("an unchanged copy of the built-in framework keeps its approval at Gate 2", async () => {
  using run = await TestRun.planned();
  await run.work();
  await run.confirm(2, (form) => form.ruling = "approve");
  await ok(["review", "contracts", `${run.top}/kit`]);
  const planned = await run.try("plan", `${run.top}/kit/commercial-diligence.json`, "--tier", "full");
  assert.equal(planned.code, 0, planned.stderr);
});
