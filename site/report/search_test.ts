/** What a reader of the report is led to: by a search, by a date, and by the warnings on an edition. */

import assert from "node:assert/strict";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { column, commandsOn, IN_BROWSER, inReport } from "../../tools/testing/report.ts";
import { hashOf } from "../../tools/testing/rig.ts";

/** Prices has v1 to v11, of which v11 was rolled back. The one edition of "many files" has 1,100 files. */
async function catalogIn(folder: string) {
  const catalog = `${folder}/catalog`;
  const on = commandsOn(catalog);
  await on("01-01", "init");
  const many = Object.fromEntries(Array.from({ length: 1100 }, (_, i) => [`part-${1000 + i}.csv`, "x"]));
  await on("01-02", "seal", "many files", writeFiles(`${folder}/many`, many), "--label", "first one");
  for (let n = 1; n <= 11; n++) {
    const data = writeFiles(`${folder}/data`, { "prices.csv": `prices ${n}`, "notes.txt": `notes ${n}` });
    await on(`02-${10 + n}`, "seal", "prices", data, "--label", `v${n}`);
  }
  await on("03-01", "rollback", "prices", "-m", "Misplaced decimal");
  return { catalog, on };
}

Deno.test("a search opens what it names, at the top, and Live on says what it leaves out", IN_BROWSER, async () => {
  using temp = tempFolder();
  const { catalog } = await catalogIn(temp.path);
  await inReport([catalog], async (page) => {
    const url = page.url();
    const shown = (selector) => page.locator(`${selector}:visible`).allTextContents();
    const cited = async () => (await shown("#data .citation")).map((text) => /, ([^,]+), released/.exec(text)[1]);
    const topOf = async (selector) => (await page.locator(`${selector}:visible`).first().boundingBox()).y;
    const manifest = /[0-9a-f]{64}/.exec(await page.locator(".citation").last().textContent())[0];
    const searches = {
      "prices@v9": ["v9"],
      "prices@v1": ["v1"],
      "prices@live": ["v10"],
      "prices@v99": [],
      "many files@first one": ["first one"],
      [manifest]: ["v10"],
      [hashOf("notes 10").toUpperCase()]: ["v10"],
      [hashOf("notes 3").slice(0, 8)]: ["v3"],
    };
    for (const [query, labels] of Object.entries(searches)) {
      await page.goto(`${url}?query=${encodeURIComponent(query)}`);
      assert.deepEqual(await cited(), labels, query);
      if (labels.length > 0) assert.ok(await topOf("#data .files") < 600, query);
    }
    assert.deepEqual(await shown(".files td bdi"), ["notes.txt"]);

    await page.fill("#query", "part-2099");
    assert.deepEqual(await shown(".matches"), ["The search finds 1 file here. Not in the table: part-2099.csv"]);
    await page.fill("#query", "part-1999");
    assert.deepEqual(await shown(".files td bdi"), ["part-1999.csv"]);
    for (const query of ["rolled back", "misplaced", await page.locator("#verification dd").last().textContent()]) {
      await page.fill("#query", query);
      assert.deepEqual(await column(page, "#versions", 1), ["14"], query);
      assert.ok(await topOf("#versions tbody tr") < 500, query);
    }

    assert.match(await page.innerText("#live header"), /1 of 2 editions.*The search for .* leaves out the rest/);
    await page.click("#live .note button");
    assert.deepEqual([await column(page, "#live", 1), await cited()], [["many files", "prices"], ["first one", "v10"]]);
    assert.equal((await shown(".files td bdi")).length, 1002);
    await page.fill("#date", "2030-01-01");
    assert.match(await page.innerText("#live"), /when this report was made \(00:00\)[^]*2 editions/);
    await page.fill("#date", "2030-01-02");
    assert.deepEqual(await column(page, "#live", 1), []);
    assert.match(await page.innerText("#live"), /made on 2030-01-01, so it cannot say/);
  });
});

Deno.test("an edition that was taken back keeps its warning, until it is live again", IN_BROWSER, async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const on = commandsOn(catalog);
  const seal = (day, label) => on(day, "seal", "p", writeFiles(`${temp.path}/d`, { t: label }), "--label", label);
  await on("01-01", "init");
  await seal("01-02", "sound");
  await seal("01-03", "wrong");
  await on("01-04", "rollback", "p");
  await seal("01-05", "doubted");
  await on("01-06", "rollback", "p");
  await on("01-07", "correct", "--from", "2025-01-05");
  await seal("01-08", "current");
  await seal("01-09", "mistake");
  await on("01-10", "correct", "--from", "2025-01-08");
  await on("06-01", "prune", "--retire-after", "1d");
  for (const flags of [[], ["--since", "2025-01-09"]]) {
    await inReport([catalog, ...flags], async (page) => {
      const said = {};
      for (const label of ["sound", "wrong", "doubted", "mistake"]) {
        await page.fill("#query", `p@${label}`);
        said[label] = await page.locator(".earlier .gone").allTextContents();
      }
      assert.deepEqual(said, {
        sound: [],
        wrong: ["withdrawn, retired", "This edition was withdrawn, and should not be used."],
        doubted: [],
        mistake: ["removed", "A correction or a restore took this edition back, and it should not be used."],
      });
    });
  }
});
