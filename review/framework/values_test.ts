import assert from "node:assert/strict";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import type { ValueSpec } from "./framework.ts";
import { parseValue, statesValue } from "./values.ts";

const choices = ["Notice", { name: "Consent", words: ["consent", "approval"] }];

/** The value as it is shown, if the quote states it. */
function stated(type: ValueSpec["type"], written: string, quote: string): string | null {
  const spec = { type, description: "", choices };
  const value = parseValue(spec, written);
  return value && statesValue(quote, { spec, value }) ? value.text : null;
}

const CASES: [ValueSpec["type"], string, string, string | null][] = [
  ["period", "30 days", "on thirty (30) days' notice", "30 days"],
  ["period", "30 days", "a 30-day notice", "30 days"],
  ["period", "180 days", "one hundred and eighty calendar\ndays", "180 days"],
  ["period", "forty-five days", "45 (forty-five) days", "45 days"],
  ["period", "1 year", "a year's notice", "1 year"],
  ["period", "12 months", "twelve (12) full months", "12 months"],
  ["period", "5 business days", "five Working Days", "5 business days"],
  ["period", "10 days", "between five and ten days", "10 days"],
  ["period", "5 days", "five business days", null],
  ["period", "30 days", "within 130 days", null],
  ["period", "20 days", "one hundred twenty days", null],
  ["period", "5 years", "for 2.5 years", null],
  ["period", "1 year", "twelve months", null],
  ["period", "30 days", "30 months, or 60 days", null],
  ["period", "30 days or 60 days", "30 days or 60 days", null],
  ["sum", "$1,500,000", "not exceed US$1.5 million", "$1,500,000"],
  ["sum", "USD 1000000", "One Million Dollars", "$1,000,000"],
  ["sum", "$250,000", "two hundred fifty thousand U.S. dollars", "$250,000"],
  ["sum", "EUR 250,000.50", "250.000,50 €", "€250,000.50"],
  ["sum", "£2m", "GBP 2,000,000.00", "£2,000,000"],
  ["sum", "CHF 10,000", "CHF 10'000", "CHF 10,000"],
  ["sum", "$0.125", "at $0.125 a unit", "$0.125"],
  ["sum", "$100", "$100,000", null],
  ["sum", "$5", "$5 million", null],
  ["sum", "$100,000", "€100,000", null],
  ["sum", "$100,000", "C$100,000", null],
  ["sum", "$100,000", "$100,000 Canadian dollars", null],
  ["sum", "$100,000", "CAD $100,000", null],
  ["sum", "100000", "$100,000", null],
  ["date", "2024-03-01", "until the 1st day of March, 2024", "2024-03-01"],
  ["date", "2024-03-02", "until March 1, 2024", null],
  ["date", "09/12/24", "until 09/12/24", null],
  ["choice", "consent", "needs the prior approval of Buyer", "Consent"],
  ["choice", "Notice", "needs the prior approval of Buyer", null],
  ["choice", "Fee", "needs a fee", null],
  ["text", "Texas", "the laws of the State of TEXAS, without", "Texas"],
  ["text", "Kansas", "the laws of Arkansas", null],
  ["text", "a ".repeat(50), "a ".repeat(50), null],
];

Deno.test("a value counts only if its quote states it, in any usual spelling", () => {
  for (const [type, written, quote, shown] of CASES) {
    assert.equal(stated(type, written, quote), shown, `${written} in ${quote}`);
  }
});

const LAW = { path: "supply.txt", issue: "governing-law" };
const SUPPLY = {
  "supply.txt": contract("Supply Agreement", {
    body: "8.1 Exit.\nTermination for convenience. Buyer may leave on 90 days of notice, with consent.\n\n" +
      "8.2 Law.\nGoverning law. Texas law governs this contract.",
  }),
};

Deno.test("the report gives values and clauses, and makers and checkers are told the client", async () => {
  using run = await TestRun.planned(SUPPLY, ["--client", "Birch Foods LLC"]);
  await run.work();
  await run.ok("report");
  assert.deepEqual([run.row(LAW).value, run.row(LAW).clause, run.row(LAW).value_from], ["Texas", "8.2", "quote"]);
  const { value } = run.json("findings.json").findings.find(({ issue_id }) => issue_id === "termination").assessment;
  assert.deepEqual(value, { type: "period", text: "90 days", amount: 90, unit: "day" });
  const [maker, checker] = run.sent.slice(-2).map(({ input }) => input);
  assert.deepEqual([maker.client, checker.client, checker.claim.value], [
    "Birch Foods LLC",
    "Birch Foods LLC",
    "90 days",
  ]);
  assert.ok(run.sent.at(-2).schema.properties.results.items.required.includes("value"));

  const again = (await run.ok("plan", "commercial-diligence")).plan;
  assert.deepEqual([again.makers.to_send, again.client_units], [0, 1], "the client stays until it is changed");
  assert.equal((await run.ok("plan", "--client", "Alder Mills")).plan.makers.to_send, 2);
});

Deno.test("a value that its quote lacks is rejected, and no word meant for the model reaches the reader", async () => {
  using run = await TestRun.planned(SUPPLY);
  await run.work((answer, { input }) => input.lens?.id === "exposure" && void (answer.results[2].value = "Ohio"));
  assert.match(
    run.sent.findLast(({ kind }) => kind === "maker").failed_checks[0],
    /results\[2\]: the quote does not contain the value/,
  );
  await run.ok("report");
  assert.deepEqual([run.row(LAW).status, run.row(LAW).value], ["unresolved", ""]);
  for (const path of [...run.paths("report/").filter((path) => /html|csv/.test(path)), ...run.paths("gates/")]) {
    assert.doesNotMatch(run.text(path), /results\[/, path);
  }
});

Deno.test("a model's range or fraction is no value, and its finding stands", async () => {
  for (const [written, shown] of [["30-60 days", ""], ["half a year", ""], ["sixty (60) days' notice", "60 days"]]) {
    const body = `Termination for convenience. Buyer may leave on ${written}.`;
    using run = await TestRun.planned({ "supply.txt": contract("Supply Agreement", { body }) });
    await run.work((answer) => {
      for (const result of answer.results ?? []) if (result.issue_id === "termination") result.value = written;
    });
    await run.ok("report");
    const { status, value } = run.row({ ...LAW, issue: "termination" });
    assert.deepEqual([status, value], ["present", shown]);
  }
});

Deno.test("a checker that confirms an issue in a lower band leaves it present, in that band", async () => {
  using run = await TestRun.planned(SUPPLY);
  await run.work((answer, { kind }) => kind === "checker" && void (answer.band = "medium"));
  await run.ok("report");
  const { status, band, value } = run.row({ ...LAW, issue: "termination" });
  assert.deepEqual([status, band, value], ["present", "medium", "90 days"]);
  assert.match(run.text("report/report.html"), /Checker \(present, but medium\)/);
});
