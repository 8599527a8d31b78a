import assert from "node:assert/strict";
import { contract, TestRun } from "../../tools/testing/review/room.ts";

const CLAUSES = [
  "4.1 Payment. The Buyer pays in thirty days.",
  "4.2 Limit. No party's liability exceeds $500,000.",
  "5.1 Transfers. Neither party may assign without consent.",
];

Deno.test("an absence goes to a person where a later document deletes or adds a clause on the subject", async () => {
  const changes = [
    "It amends the Supply Agreement dated March 1, 2021.",
    "Section 4.2 is deleted in its entirety.",
    "Section 4.1 is replaced by: The Buyer pays in sixty days.",
    "A new Section 9 is added: The Supplier is the exclusive source of flour.",
  ];
  using run = await TestRun.planned({
    "supply.txt": contract("Supply Agreement", { body: CLAUSES.join("\n\n") }),
    "first.txt": contract("First Amendment", { date: "June 2, 2022", body: changes.join("\n\n") }),
  });
  await run.work(({ results = [] }) => {
    for (const result of results) {
      Object.assign(result, { status: "absent", document_id: null, quote: null, band: null, value: null });
    }
  });
  await run.ok("report");
  const rows = ["liability-cap", "exclusivity", "assignment", "governing-law"]
    .map((issue) => run.row({ path: "supply.txt", issue }));
  assert.deepEqual(rows.map(({ status }) => status), ["unresolved", "unresolved", "absent", "absent"]);
  assert.match(rows[0].second_look, /delete or add a clause/);
  assert.match(run.text("gates/gate-3.html"), /See the later words.*<mark>Section 4.2 is deleted in its entirety/s);

  await run.confirm(3, (form) => form.findings = [{ finding_id: rows[0].finding_id, ruling: "absent", band: null }]);
  assert.equal(run.row({ path: "supply.txt", issue: "liability-cap" }).status, "absent");
});
