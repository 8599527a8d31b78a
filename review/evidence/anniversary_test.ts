import assert from "node:assert/strict";
import { ScriptedRun, standingRoom, SUPPLY } from "../../tools/testing/review/standing.ts";
import { anniversariesIn } from "./anniversary.ts";

Deno.test("an Nth anniversary is N years, unless the end is only counted from it", () => {
  const cases = {
    "ends on the first anniversary of the date of this Agreement": [1],
    "until the THIRD (3RD)\nANNIVERSARY of the Closing": [3],
    "the 10th anniversary": [10],
    "the 2nd (second) year anniversary": [2],
    "the twenty-first anniversary": [21],
    "the twenty fifth annual anniversary": [25],
    "the thirtieth anniversary": [30],
    "the day before the fifth anniversary": [5],
    "the first anniversary, or if renewed the twelfth anniversary": [1, 12],
    "the sixth monthly anniversary": [],
    "the sixth (6th) month anniversary": [],
    "the day immediately preceding the fifth anniversary": [5],
    "the December 31 following the third anniversary": [],
    "the end of the calendar year of the third anniversary": [],
    "one (1) day after the third anniversary": [],
    "30 days prior to the third anniversary": [],
    "each anniversary of the first day": [],
    "ninety (90) days after the first anniversary": [],
    "the last day of the month in which the fifth anniversary falls": [],
  };
  for (const [quote, years] of Object.entries(cases)) assert.deepEqual(anniversariesIn(quote), years, quote);
});

Deno.test("a reader may give an anniversary as that many years, and as no other period", async () => {
  const quote = "This Agreement ends on the first anniversary of the date of this Agreement";
  const text = new TextDecoder().decode(standingRoom("terminated")[SUPPLY] as Uint8Array);
  const periods = ["2 years", "1 month", "1 year"];
  using run = await ScriptedRun.read({ [SUPPLY]: text.replace(/This Agreement runs for[^.]*/, quote) }, (answer) => {
    answer.standing.term = { kind: "fixed", quote, ends: null, period: periods.shift(), starts: answer.dated };
  });
  assert.deepEqual(periods, []);
  await run.review();
  const { standing, term_ends } = run.result("governing-law");
  assert.deepEqual([standing, term_ends], ["expired", "2022-03-01"]);
});
