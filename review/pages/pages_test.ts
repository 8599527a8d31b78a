import assert from "node:assert/strict";
import { BROWSER_TEST, findingOn, inBrowser, save, saveAndConfirm, visit } from "../../tools/testing/review/browser.ts";
import { contract, ROOM, SCAN, TestRun } from "../../tools/testing/review/room.ts";

const MARKUP = `=1+1 </script><img src=x onerror="document.title='run'"> needs consent`;
const HOSTILE = {
  ...ROOM,
  "cedar/services.txt": contract("Services Agreement", {
    parties: "Cedar <b> Inc. and Dogwood LLC",
    body: `Exclusivity. ${MARKUP}`,
  }),
};
const MEMO =
  "Note to the board\n\nPrivileged & Confidential\n\nWe should settle this claim soon, for several reasons.\n";
const ASSIGNMENT = { path: "alder/supply.txt", issue: "assignment" };
const LAW = { path: "alder/supply.txt", issue: "governing-law" };

/** A sample with one unresolved finding and one hold. */
async function atGate3(): Promise<TestRun> {
  const run = await TestRun.planned({ ...ROOM, "memo.txt": MEMO });
  await run.work((answer, { kind }) => kind === "checker" && void (answer.verdict = "refuted"));
  return run;
}

Deno.test("a lawyer regroups a family and corrects a scan on Gate 1's page", BROWSER_TEST, async () => {
  using run = await TestRun.scanned({ ...HOSTILE, "scan.png": SCAN });
  await run.work();
  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-1.html");
    const tree = await page.locator(".family h4").allTextContents();
    assert.deepEqual(tree, ["SUPPLY AGREEMENT", "FIRST AMENDMENT", "STATEMENT OF WORK"]);
    assert.equal(await page.locator(".family .proposed").count(), 2);
    assert.match(
      (await page.locator(".family .link blockquote").first().textContent())!,
      /June 2, 2022.*It amends.*WITNESS/s,
    );
    assert.match(await page.innerText("main"), /Parked files.*empty\.txt\s+it is empty/s);
    assert.match((await page.textContent("#alone"))!, /Cedar <b> Inc/);

    await page.locator(".link", { hasText: "Is an order under" }).getByText("Remove link").click();
    await page.locator(".document", { hasText: "alder/order.txt" }).getByText("Link to…").click();
    await page.selectOption("[name=relation]", "schedule-of");
    await page.fill("#search", "cedar");
    await page.click("#add");
    assert.equal(await page.locator(".family").count(), 2);
    await page.getByLabel("Title", { exact: true }).fill("Ninth Amendment");
    await page.reload();
    assert.equal(await page.locator(".family").count(), 2, "a reload keeps what was entered");

    await page.getByLabel("Date", { exact: true }).fill("0024-09-12");
    await page.click("#save");
    assert.equal(await page.isVisible("#review"), false, "the year 24 is not saved");
    await page.getByLabel("Date", { exact: true }).fill("2024-09-12");
    assert.match((await saveAndConfirm(page, run)).join("\n"), /The scan scan.png: corrected and confirmed/);
    const { title, dated, parties } = run.metadata("scan.png");
    assert.deepEqual([title, dated, parties], ["Ninth Amendment", "2024-09-12", [
      "Alder Mills, Inc.",
      "Birch Foods LLC",
    ]]);

    await page.reload();
    assert.equal(await page.getByText("Not recorded yet").filter({ visible: true }).count(), 0);
    await saveAndConfirm(page, run);
  });
  const edges = run.json("families.confirmed.json").families.flatMap(({ edges }) => edges);
  const origins = edges.map(({ relation, provenance }) => `${relation} ${provenance}`).sort();
  assert.deepEqual(origins, ["amends rule", "amends rule", "schedule-of person"]);
});

Deno.test("a removed link stays under the pointer, and the missing instruments follow it", BROWSER_TEST, async () => {
  const files = Object.fromEntries(["Ash", "Bay", "Box", "Elm", "Fig", "Fir", "Oak", "Yew"].flatMap((name) => {
    const parties =
      `${name} Mills and Bakeries of North America, Inc. and ${name} Wholesale Provisions of the Lakes LLC`;
    const body = "It amends the Supply Agreement dated March 1, 2021.";
    return [
      [`customers/signed originals/2021/${name}/supply.txt`, contract("Supply Agreement", { parties })],
      [`${name}/amendment.txt`, contract("First Amendment", { parties, date: "June 2, 2022", body })],
    ];
  }));
  using run = await TestRun.scanned(files);
  await run.work();
  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-1.html");
    const missing = async () => [
      await page.locator(".missing:visible").count(),
      await page.locator(".figures dd").nth(3).innerText(),
    ];
    assert.deepEqual(await missing(), [0, "0"]);
    const toggle = page.locator(".family").nth(5).locator(".link button");
    await toggle.scrollIntoViewIfNeeded();
    const before = await toggle.boundingBox();
    await toggle.click();
    assert.deepEqual([await toggle.boundingBox(), await toggle.innerText()], [before, "Restore link"]);
    assert.deepEqual(await missing(), [1, "1"]);

    await page.setViewportSize({ width: 400, height: 700 });
    await page.getByText("Link to…").first().click();
    const target = page.locator(".target", { hasText: "2021/Yew/supply.txt" });
    assert.match(await target.innerText(), /Yew Wholesale Provisions of the Lakes LLC/);
    assert.ok(
      await page.locator("#targets").evaluate((list) => list.scrollWidth <= list.clientWidth),
      "nothing is cut off",
    );
    await page.click("#cancel");

    await saveAndConfirm(page, run);
    await page.reload();
    assert.deepEqual(await missing(), [1, "1"]);
    assert.equal((await run.ok("status")).families.absent, 1);
    await page.locator("#removed").getByText("Restore link").click();
    assert.deepEqual(await missing(), [0, "0"]);
  });
});

Deno.test(
  "Gate 1's page corrects and holds any document, and two tabs do not undo each other",
  BROWSER_TEST,
  async () => {
    using run = await TestRun.scanned();
    await run.work();
    await inBrowser(async (page, context) => {
      const other = await context.newPage();
      for (const tab of [page, other]) await visit(tab, run, "gates/gate-1.html");
      await page.locator(".link", { hasText: "Is an order under" }).getByText("Remove link").click();
      await saveAndConfirm(page, run);

      const cedar = other.locator(".document", { hasText: "cedar/services.txt" });
      await cedar.getByText("Correct details…").click();
      await cedar.getByLabel("Title").fill("Carriage Agreement");
      const empty = other.locator(".document", { hasText: "empty.txt" });
      await empty.getByText("Hold…").click();
      await empty.getByLabel("Privileged: withhold").check();
      assert.deepEqual(await saveAndConfirm(other, run, "B. Tester"), [
        "Privilege in empty.txt: privileged",
        "The details of cedar/services.txt: corrected",
      ]);
    });
    const { title, corrected_by, evidence } = run.metadata("cedar/services.txt");
    assert.deepEqual([title, corrected_by, evidence.title, evidence.dated.start > 0], [
      "Carriage Agreement",
      "B. Tester",
      null,
      true,
    ]);
    assert.equal(run.json("families.confirmed.json").families[0].members.length, 2);
  },
);

Deno.test("Gate 1's page saves nothing until the deferred lane is approved", BROWSER_TEST, async () => {
  using run = await TestRun.scanned(ROOM, ["--defer-non-unit-metadata"]);
  await run.work();
  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-1.html");
    await page.click("#save");
    assert.equal(await page.isVisible("#review"), false);
    await page.getByLabel("I approve the deferred lane").check();
    await saveAndConfirm(page, run);
  });
  assert.equal(run.json("families.confirmed.json").deferred, 4);
});

Deno.test("Gates 2 and 3 are passed on their pages, and a document's markup stays text", BROWSER_TEST, async () => {
  using run = await TestRun.planned(HOSTILE);
  await run.work((answer, { input }) => input.issue?.id === "assignment" && void (answer.verdict = "refuted"));
  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-2.html");
    await page.click("#save");
    assert.equal(await page.isVisible("#review"), false);
    await page.getByLabel("Revise it").check();
    await page.getByLabel("Note").fill("Add <i>audit</i> rights.");
    await saveAndConfirm(page, run);
    assert.match((await run.try("status")).stdout, /A. Tester asked for the framework to be revised: Add <i>audit/);
    await page.reload();
    assert.match(await page.innerText(".notice"), /A. Tester asked for this framework to be revised. Add <i>audit/);
    await page.getByLabel("Approve it").check();
    await saveAndConfirm(page, run);

    await visit(page, run, "gates/gate-3.html");
    await page.getByLabel("Present, medium").check();
    await page.getByLabel("Note, for the report").fill("Consent is customary.");
    await saveAndConfirm(page, run);

    await run.ok("report");
    await visit(page, run, "report/report.html");
    await page.locator(".matrix a", { hasText: "Medium" }).click();
    assert.match(await page.innerText(":target"), /Ruled present by A. Tester. Consent is customary./);
    assert.ok((await page.locator("mark").allTextContents()).includes(MARKUP));
    assert.match(await page.innerText("main"), /Revision asked for: Add <i>audit/);
    assert.equal(await page.locator("main :is(img, b, i, script)").count(), 0);
  });
  assert.equal((await run.ok("status")).next, "plan-full");
  assert.match(run.text("report/findings.csv"), /,"'=1\+1 <\/script>/);
});

Deno.test("one tab saves again and again, and a note outlives its ruling and a reload", BROWSER_TEST, async () => {
  using run = await atGate3();
  const ruled = async () => {
    await run.ok("report");
    const { status, band, ruled_by, ruling_note } = run.row(ASSIGNMENT);
    return [status, band, ruled_by, ruling_note];
  };
  await inBrowser(async (page) => {
    await visit(page, run, "gates/gate-3.html");
    await page.getByLabel("Privileged: withhold").check();
    assert.deepEqual(await saveAndConfirm(page, run), ["Privilege in memo.txt: privileged"]);

    const finding = findingOn(page, ASSIGNMENT);
    await finding.getByLabel("Note").fill("Ask the seller.");
    await page.evaluate("localStorage.clear()");
    await page.reload();
    assert.deepEqual(await saveAndConfirm(page, run), ["Assignment in alder/supply.txt: note recorded"]);
    assert.deepEqual(await ruled(), ["unresolved", "", "", "Ask the seller."]);

    await finding.getByLabel("Absent").check();
    const older = await save(page, run);
    await finding.getByLabel("Present, low").check();
    await saveAndConfirm(page, run);
    assert.match((await run.try("confirm", older, "--by", "A. Tester")).stderr, /saved later has been recorded/);
    assert.deepEqual(await ruled(), ["present", "low", "A. Tester", "Ask the seller."]);

    await page.reload();
    await finding.getByLabel("Present, high").check();
    await saveAndConfirm(page, run, "B. Tester");
    assert.deepEqual(await ruled(), ["present", "high", "B. Tester", "Ask the seller."]);
    assert.match(run.text("report/report.html"), /Ruled present by B. Tester. Note by A. Tester:/);
  });
});

Deno.test(
  "any finding can be corrected, and a page that has not seen a ruling cannot undo it",
  BROWSER_TEST,
  async () => {
    using run = await atGate3();
    await inBrowser(async (page, context) => {
      const other = await context.browser()!.newPage();
      for (const tab of [page, other]) {
        await visit(tab, run, "gates/gate-3.html");
        await findingOn(tab, LAW).getByText("Correct or annotate…").click();
      }
      await findingOn(page, LAW).getByLabel("Value").fill("Utah");
      await findingOn(page, LAW).getByLabel("Absent").check();
      await page.click("#save");
      assert.equal(await page.isVisible("#review"), false, "a value of what is absent is not dropped");
      await findingOn(page, LAW).getByLabel("Present, medium").check();
      await saveAndConfirm(page, run);

      await findingOn(other, LAW).getByLabel("Absent").check();
      const refused = await run.try("confirm", await save(other, run), "--by", "B. Tester");
      assert.match(refused.stderr, /A. Tester has since decided otherwise about Governing law in alder\/supply.txt/);
      await run.ok("report");
      assert.deepEqual([run.row(LAW).value, run.row(LAW).value_from], ["Utah", "ruling"]);

      await other.reload();
      assert.match(await findingOn(other, LAW).innerText(), /Ruled present by A. Tester/);
      assert.match(
        await other.innerText("#set-aside"),
        /“Absent” is set aside.*A. Tester has since recorded “Present, medium”/,
      );
      await other.getByText("Use mine").click();
      assert.deepEqual(await saveAndConfirm(other, run, "B. Tester"), [
        "Governing law in alder/supply.txt: ruled absent",
      ]);
    });
  },
);

Deno.test(
  "the report filters by issue and band, and shows fourteen issues whole on paper and on a phone",
  BROWSER_TEST,
  async () => {
    using run = await TestRun.planned();
    await run.replan(
      (framework) => {
        const names =
          "Indemnification Confidentiality Subcontracting Nonsolicitation Representations Reimbursement Insurance Audit";
        const [issue] = framework.lenses[0].issues;
        framework.lenses[0].issues.push(
          ...names.split(" ").map((name) => ({ ...issue, id: name.toLowerCase(), name })),
        );
      },
      "--size",
      "99",
    );
    await run.work();
    await run.ok("report");
    await inBrowser(async (page) => {
      await visit(page, run, "report/report.html");
      assert.match(
        await page.locator(".issue", { hasText: "Which law governs" }).innerText(),
        /SUPPLY AGREEMENT.*Ohio/s,
      );
      await page.selectOption("#filter-outcome", "high");
      assert.deepEqual(await page.locator(".finding:visible h4").allInnerTexts(), ["Assignment High"]);
      await page.selectOption("#filter-outcome", "Present");
      await page.selectOption("#filter-issue", "governing-law");
      assert.deepEqual(await page.locator(".matrix th:visible").allInnerTexts(), ["Contract", "Governing law"]);
      assert.match(
        (await page.locator(".matrix tbody tr:visible").allInnerTexts()).join("|"),
        /^SUPPLY AGREEMENT[^|]*Ohio\s+Low\s*$/,
      );
      await page.selectOption("#filter-outcome", "");
      await page.selectOption("#filter-issue", "");

      // The width of A4 within a browser's margins, then that of a phone.
      for (const [media, width] of [["print", 700], ["screen", 360]] as const) {
        await page.emulateMedia({ media });
        await page.setViewportSize({ width, height: 900 });
        assert.equal(await page.locator(".matrix .cell:visible").count(), 2 * 14);
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, media);
        const broken = await page.locator("th, td").evaluateAll((cells) =>
          cells.flatMap((cell) => {
            const walker = document.createTreeWalker(cell, NodeFilter.SHOW_TEXT);
            const found = cell.scrollWidth > cell.clientWidth + 1 ? [cell.textContent] : [];
            for (let node; (node = walker.nextNode());) {
              for (const { 0: word, index } of node.parentElement.closest(".file") ? [] : node.data.matchAll(/\w+/g)) {
                const range = new Range();
                range.setStart(node, index);
                range.setEnd(node, index + word.length);
                if (range.getClientRects().length > 1) found.push(word);
              }
            }
            return found;
          })
        );
        assert.deepEqual(broken, [], media);
      }
    });
  },
);
