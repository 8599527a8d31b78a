import assert from "node:assert/strict";
import { contract, TestRun } from "../../tools/testing/review/room.ts";
import { listNames } from "./later.ts";

Deno.test("a clause is named by its number, its parts, its section, a list or a range", () => {
  const names = (numbers) => listNames(numbers, ["3.2(b)", "3.2(b)"]);
  for (
    const numbers of ["3.2", "3.02", "3", "III", "3.2.1", "3.2(a)", "1.1, 2 and 3.2", "2.9 through 3.4", "3.1-3.3"]
  ) {
    assert.ok(names(numbers), numbers);
  }
  for (const numbers of ["3.20", "3.1", "13.2", "IV", "2(3)", "3.1 and 3.3", "3.3 to 5"]) {
    assert.ok(!names(numbers), numbers);
  }
});

Deno.test("an amendment that names a clause by its heading or its section sends a low finding to a checker", async () => {
  const body =
    "1.1 Price. It is fixed.\n\n9.1 Disputes. They go to court.\nGoverning law. Ohio law governs this contract.";
  const amends = "It amends the Supply Agreement dated March 1, 2021.";
  const cases = [["The Governing Law clause is deleted.", 1], ["Section 9 is deleted.", 1], [
    "Section 1.1 is deleted.",
    0,
  ]];
  for (const [change, checkers] of cases) {
    using run = await TestRun.planned({
      "supply.txt": contract("Supply Agreement", { body }),
      "first.txt": contract("First Amendment", { date: "June 2, 2022", body: `${amends} ${change}` }),
    });
    await run.work();
    assert.equal(run.sent.filter(({ kind }) => kind === "checker").length, checkers, change);
  }
});
