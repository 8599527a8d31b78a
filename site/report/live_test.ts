import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import { generate, PYTHON } from "../../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { exported } from "../../tools/testing/export.ts";
import { Random } from "../../tools/testing/random.ts";
import { column, commandsOn, IN_BROWSER, inReport, withPage } from "../../tools/testing/report.ts";
import { EDITION } from "../../tools/testing/rig.ts";

const [START, DAY] = [Date.UTC(2025, 0, 20), 86400e3];
const dayAt = (ms: number) => new Date(ms).toISOString().slice(0, 10);

/** For each day, the rows of "Live on" as "product edition since", or null where the page will not say. */
function liveOn(page: Page, days: string[]): Promise<(string[] | null)[]> {
  return page.evaluate(`${JSON.stringify(days)}.map((day) => {
    date.value = day;
    date.dispatchEvent(new Event("input"));
    if (!live.querySelector("header .note").textContent) return null;
    return Array.from(live.querySelectorAll("tbody tr"), ({ cells }) =>
      [cells[0].textContent, cells[1].firstChild.title, cells[2].textContent].join(" ")).sort();
  })`);
}

async function shownAt(catalog: string, when: string): Promise<string[] | null> {
  const shown = await annals(["show", catalog, "--at", when, "--json"]);
  return shown.code === 3
    ? null
    : shown.json().live.map(({ product_id, edition_id, state_changed_at }) =>
      `${product_id} ${edition_id} ${state_changed_at.slice(0, 19).replace("T", " ")}`
    ).sort();
}

/** Random commands, some of which are refused. It gives the instants of those that were not, and their kinds. */
async function randomHistory(folder: string, random: Random) {
  const catalog = `${folder}/catalog`;
  const [instants, kinds] = [[] as string[], new Set<string>()];
  let nowMs = START;
  const run = async (command: string, ...rest: string[]) => {
    const now = new Date(nowMs += random.pick([1, 7, 24, 60])! * 3600e3).toISOString();
    const { code, stderr } = await annals([command, catalog, ...rest], { env: { ANNALS_NOW: now } });
    assert.ok(code === 0 || code === 3, stderr);
    if (code === 0) {
      instants.push(now);
      kinds.add(command);
    }
  };
  await run("init");
  for (let step = 0; step < 45; step++) {
    const product = random.pick(["a", "b", "c"])!;
    if (step % 15 === 6) cpSync(catalog, `${folder}/backup${step}`, { recursive: true });
    if (step % 15 === 12) {
      for (const name of ["inventory", "CURRENT", "catalog.json"]) {
        Deno.removeSync(`${catalog}/${name}`, { recursive: true });
        cpSync(`${folder}/backup${step - 6}/${name}`, `${catalog}/${name}`, { recursive: true });
      }
      await run("restore");
    }
    const seal = () => run("seal", product, writeFiles(`${folder}/data`, { "t.csv": `${step}` }));
    const correct = () => run("correct", "--from", random.pick(instants.slice(-8))!);
    const others = [["release"], ["release"], ["rollback"], ["withdraw", "live"]].map(([command, ...ref]) => () =>
      run(command!, product, ...ref)
    );
    await random.pick([
      seal,
      seal,
      seal,
      seal,
      correct,
      correct,
      ...others,
      () => run("embargo", random.pick(["on", "off"])!),
    ])!();
  }
  return { catalog, instants, kinds };
}

Deno.test('"Live on" is what show --at says, on every day and with any filter', IN_BROWSER, async () => {
  await withPage(async (page) => {
    const seen = new Set<string>();
    for (const seed of [1, 2, 3]) {
      using temp = tempFolder();
      const random = new Random(seed);
      const { catalog, instants, kinds } = await randomHistory(temp.path, random);
      for (const kind of kinds) seen.add(kind);
      const count = Math.ceil((Date.parse(instants.at(-1)!) - START) / DAY) + 3;
      const days = Array.from({ length: count }, (_, i) => dayAt(START + (i - 1) * DAY));
      const truth = [];
      for (const day of days) truth.push(await shownAt(catalog, day));
      const versions = (await ok(["export", catalog, "--format", "csv", "--include-embargoed"])).stdout.split("\r\n")
        .slice(1, -1).map((row) => row.split(",")).map(([epoch, seq, at]) => [`${epoch}:${seq}`, at!]);
      const bound = () =>
        random.pick([random.pick(versions)!, ...[days, instants].map((all) => Array(2).fill(random.pick(all)))])!;

      for (let round = 0; round < 10; round++) {
        const ends = [bound(), bound()].sort((a, b) => a[1] < b[1] ? -1 : 1);
        const [since, until] = ends.map((end) => round > 0 && !random.oneIn(3) ? end : null);
        const product = round > 0 && random.oneIn(3) ? truth.flat().find(Boolean)![0]! : null;
        const flags = Object.entries({ since: since?.[0], until: until?.[0], product })
          .flatMap(([name, value]) => value ? [`--${name}`, value] : []);
        if (random.oneIn(3)) flags.push("--include-embargoed");
        await exported(catalog, [...flags, "-o", `${temp.path}/${round}.html`]);
        await page.goto(pathToFileURL(`${temp.path}/${round}.html`).href);

        const [first, last] = [since?.[1].slice(0, 10) ?? "0", until?.[1].slice(0, 10) ?? "9"];
        const atEnd = until && await shownAt(catalog, until[0]);
        const expected = days.map((day, i) => day < first || day > last ? null : day === last ? atEnd : truth[i])
          .map((rows) => rows && rows.filter((row) => !product || row.startsWith(product)));
        assert.deepEqual(await liveOn(page, days), expected, `seed ${seed}: ${flags.join(" ")}`);
      }
    }
    assert.deepEqual(["correct", "restore", "rollback", "release"].filter((kind) => !seen.has(kind)), []);
  });
});

Deno.test("an edition that a correction put back under embargo is live on its days", IN_BROWSER, async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const on = commandsOn(catalog);
  await on("03-01", "init");
  await on("03-02", "seal", "prices", EDITION, "--label", "feb");
  await on("03-03", "embargo", "on");
  await on("03-04", "seal", "prices", EDITION, "--label", "mar", "--force");
  await on("03-10", "release", "prices");
  await on("03-15", "correct", "--from", "4");
  await inReport([catalog], async (page) => {
    const days = ["2025-03-09", "2025-03-12", "2025-03-16"];
    const rows = await liveOn(page, days);
    assert.deepEqual(rows, await Promise.all(days.map((day) => shownAt(catalog, day))));
    assert.deepEqual(rows.map((row) => row![0]!.slice(-19, -9)), ["2025-03-02", "2025-03-10", "2025-03-02"]);
    assert.deepEqual(await column(page, "#live", 4), ["6 correct"]);
    assert.match((await page.textContent("#data summary"))!, /feb live since 2025-03-02/);
  });
});

Deno.test("a history that starts late says so, and dates what it inherits as show does", {
  ...IN_BROWSER,
  ignore: IN_BROWSER.ignore || PYTHON.ignore,
}, async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const truth = generate(catalog, ["--versions", "60"]);
  await ok(["migrate", catalog, "--start-at", "50"]);
  await inReport([catalog], async (page) => {
    for (const part of [".scope", "#verification"]) {
      assert.match((await page.textContent(part))!, /Versions 1 to 49 are outside the history/);
    }
    const days = [20, 49, 55, 59].map((i) => truth[i]!.created_at.slice(0, 10));
    assert.deepEqual(await liveOn(page, days), await Promise.all(days.map((day) => shownAt(catalog, day))));
  });
});

Deno.test("Live on answers for the time before the history by imported dates, and says so", IN_BROWSER, async () => {
  await inReport([`${PROJECT}testdata/golden/imported/source`], async (page) => {
    const days = await liveOn(page, ["2022-09-30", "2022-10-01", "2023-04-01", "2025-01-03", "2025-01-04"]);
    assert.deepEqual(days.map((rows) => rows?.map((row) => row.split(" ").slice(2).join(" "))), [
      undefined,
      ["2022-10-01 00:00:00 (imported)"],
      ["2023-03-01 09:00:00 (imported)"],
      ["2023-06-01 09:00:00 (imported)"],
      ["2025-01-04 00:00:00"],
    ]);
  });
});
