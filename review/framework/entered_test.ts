import assert from "node:assert/strict";
import { enteredValue } from "./entered.ts";

const entered = (type, written) => enteredValue({ type, description: "", choices: ["Consent"] }, written)?.text ?? null;

Deno.test("a typed value is taken whole, and so is the spelling in which it is shown", () => {
  const taken = {
    period: [
      [" 30  Days", "30 days"],
      ["thirty (30) days", "30 days"],
      ["one hundred and eighty days", "180 days"],
      ["forty-five working days", "45 business days"],
      ["a year", "1 year"],
      ["2.5 years", "2.5 years"],
    ],
    sum: [
      ["US$1.5 million", "$1,500,000"],
      ["$1.125m", "$1,125,000"],
      ["250.000,50 €", "€250,000.50"],
      ["CAD $100,000", "CAD 100,000"],
      ["CHF 10'000", "CHF 10,000"],
      ["one million five hundred thousand dollars", "$1,500,000"],
      ["$0.125", "$0.125"],
    ],
    date: [["1 March 2024", "2024-03-01"], ["March 1, 2024", "2024-03-01"], ["13/01/2024", "2024-01-13"]],
    choice: [["consent", "Consent"]],
    text: [["England and Wales (in part)", "England and Wales (in part)"]],
  };
  for (const [type, cases] of Object.entries(taken)) {
    for (const [written, shown] of cases) {
      assert.deepEqual([entered(type, written), entered(type, shown)], [shown, shown]);
    }
  }
});

Deno.test("a typed value that says more, or could mean two things, is refused", () => {
  const refused = {
    period: "30-60 days|30 to 60 days|half a year|one and a half years|1½ years|1 1/2 years|at least 30 days|-5 days|" +
      "30 days after closing|twenty-thirty days|one-two years|thirty (60) days|1 year and 6|10 clear days|1.500 days",
    sum: "$1-2 million|up to $500|$500 a day|half a million dollars|$5 trillion|2x $100|-$100|($100)|$1.125|$100+|" +
      "$100 or €100|R$100|€100 dollars|$1.2345 million",
    date: "before 2024-03-01|1-5 March 2024|2024-03-01 or later|01/02/2024|1-Mar-70|2024-02-30",
    choice: "Consent, mostly",
    text: ` |${"a".repeat(81)}`,
  };
  for (const [type, cases] of Object.entries(refused)) {
    for (const written of cases.split("|")) assert.equal(entered(type, written), null, written);
  }
});
