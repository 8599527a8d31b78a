import assert from "node:assert/strict";
import { text } from "node:stream/consumers";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { exported } from "../../tools/testing/export.ts";
import { staticHost } from "../../tools/testing/proxy.ts";
import { commandsOn, IN_BROWSER, withPage } from "../../tools/testing/report.ts";
import { hashOf, Rig } from "../../tools/testing/rig.ts";
import * as lib from "../../mod.ts";

const isWindows = Deno.build.os === "windows";
const PRODUCT = "-it's 50% #1 & $(é)";
const MARKUP = `</script><img src=x onerror="alert(1)">`;
const NAMES = ["a b/#1 50%.csv", "manifest.json", ...isWindows ? [] : [`javascript:"?<b>'.txt`]];

/** A site with a live, a superseded, a partly expunged, a wholly expunged and an archived edition. */
async function site(folder: string) {
  const catalog = `${folder}/catalog`;
  const on = commandsOn(catalog);
  await on("01-01", "init");
  await on("01-01", "describe", `${writeFiles(folder, { about: '{"title":"Prices <i>","licence":"CC0"}' })}/about`);
  for (const [i, label] of ["archived", "gone", "part", "old", "<b>new"].entries()) {
    const data = writeFiles(`${folder}/data`, Object.fromEntries(NAMES.map((name) => [name, `${label} ${name}`])));
    await on(`02-0${i + 1}`, "seal", "--force", "--label", label, "-m", MARKUP, "--", PRODUCT, data);
  }
  await on("03-01", "expunge", "--yes", "-m", "Court order", "--", `${PRODUCT}@gone`);
  await on("03-02", "expunge", "--yes", "-m", MARKUP, "--", `${PRODUCT}@part`, "a b");
  await on("03-03", "retire", "--", PRODUCT, "archived");
  for (const day of ["03-04", "03-09"]) await on(day, "prune", "--retire-after", "900d");
  const hasLatest = (_: string, name: string) => name === NAMES[0];
  const page = await text(
    (await lib.exportHistory(new lib.DiskStore(catalog), { format: "html", site: { hasLatest } })).chunks(),
  );
  writeFiles(catalog, { "index.html": page, [`latest/${PRODUCT}/${NAMES[0]}`]: `<b>new ${NAMES[0]}` });
  return { catalog, host: await staticHost(filesOf(folder)) };
}

/** What each link gives. */
async function targets(links: { evaluateAll }): Promise<string[]> {
  const urls: string[] = await links.evaluateAll((all) => all.map(({ href }) => href));
  return await Promise.all(urls.map(async (url) => (await fetch(url)).text()));
}

Deno.test(
  "with no script, a site gives its title, licence and live files, and only a site has links",
  IN_BROWSER,
  async () => {
    using temp = tempFolder();
    const { catalog, host } = await site(temp.path);
    await using _ = host;
    await withPage(async (page) => {
      await page.goto(`${host.origin}/catalog/index.html`);
      assert.match(await page.innerText("#top"), /^Prices <i>[^]*Licence: CC0/);
      const [shown, contents] = [await page.innerText("#data"), NAMES.map((name) => `<b>new ${name}`)];
      const wanted = [PRODUCT, MARKUP, ...NAMES, ...contents.map(hashOf), "20 bytes", "<b>new, released 2025-02-05"];
      assert.deepEqual(wanted.filter((part) => !shown.includes(part)), []);
      assert.deepEqual((await targets(page.locator("#data a"))).sort(), [contents[0], ...contents].sort());
      assert.equal(await page.locator("img, #data i, bdi *, #controls:visible").count(), 0);
    }, { javaScriptEnabled: false });
    assert.doesNotMatch(await exported(catalog, ["--format", "html"]), /href="(products|latest)\//);
  },
);

Deno.test("an earlier edition has links, or a command that works, or says that it is gone", IN_BROWSER, async () => {
  using temp = tempFolder();
  const { host } = await site(temp.path);
  await using _ = host;
  await withPage(async (page) => {
    await page.goto(`${host.origin}/catalog/index.html`);
    const entries = await page.locator(".earlier details").all();
    for (const entry of entries) await entry.locator("summary").click();
    const [old, part, gone, archived] = entries;
    const links = async (entry) => (await targets(entry.locator("a"))).sort();
    assert.deepEqual(await links(old), NAMES.map((name) => `old ${name}`).sort());
    assert.deepEqual(await links(part), NAMES.slice(1).map((name) => `part ${name}`).sort());
    assert.deepEqual([await links(gone), await links(archived), await page.locator("img, bdi *").count()], [[], [], 0]);
    assert.match(await part!.innerText(), /50%.csv expunged[^]*Some of its files were expunged by clerk at .*<img/);
    assert.match(await part!.innerText(), /, files expunged/);
    assert.match(await gone!.innerText(), /, expunged/);
    assert.match(await gone!.innerText(), /Its files were expunged by clerk at 2025-03-01\S* Court order/);
    assert.equal(await gone!.locator(".command").count(), 0);
    assert.match(
      await old!.locator(".citation").innerText(),
      /old, released 2025-02-04\..* Licence: CC0\. http.*\/catalog\/$/,
    );
    if (isWindows) return;

    const args = ["-c", `annals() { printf '%s\\n' "$@"; }; ${await archived!.locator(".command").innerText()}`];
    const argv = new TextDecoder().decode(new Deno.Command("sh", { args }).outputSync().stdout).trimEnd().split("\n");
    await ok(argv.map((word) => word === "data" ? `${temp.path}/got` : word));
    assert.equal(Deno.readTextFileSync(`${temp.path}/got/${NAMES[0]}`), `archived ${NAMES[0]}`);
  });
});

Deno.test("editions share the page's room for files, and one that is cut short says where the rest are", async () => {
  using temp = tempFolder();
  const rig = await Rig.grown(2);
  const folder = writeFiles(temp.path, Object.fromEntries(Array.from({ length: 1100 }, (_, i) => [`${i}.csv`, "x"])));
  const listed = async (count: number) => {
    const sources = Array.from({ length: count }, (_, i) => ({ productId: `p${count}-${i}`, folder }));
    await lib.seal(rig.store, { ...rig.options, sources });
    const page = await text(
      (await lib.exportHistory(rig.store, { format: "html", site: {}, skipFiles: true })).chunks(),
    );
    return page.split('<details class="entry"').slice(1).map((entry) => entry.split("</details>")[0]!);
  };
  const rowsIn = (entry: string) => entry.split("<tr><td>").length - 1;
  const [small, large] = await listed(1);
  assert.match(
    large!,
    /1,100 files, 1.1 kB[^]*And 100 more files.*annals ls.*href="products\/p1-0\/[\w-]+\/manifest.json"/,
  );
  const [same, ...others] = (await listed(11)).map(rowsIn);
  assert.deepEqual([rowsIn(large!), same, new Set(others).size], [1000, rowsIn(small!), 1]);
  assert.ok(others[0]! > 700 && others[0]! * 12 <= 10_000);
});

Deno.test("a published page keeps the description of a release that is no longer live", IN_BROWSER, async () => {
  using temp = tempFolder();
  const on = commandsOn(`${temp.path}/catalog`);
  await on("03-01", "init");
  await on("03-02", "embargo", "on");
  for (const [month, reason] of [["03", "March figures"], ["04", "April figures"]]) {
    await on(`${month}-03`, "seal", "prices", writeFiles(`${temp.path}/data`, { "t.csv": month! }), "-m", reason!);
    await on(`${month}-04`, "release", "prices", "-m", "On time");
    await on(`${month}-04`, "publish", `${temp.path}/site`);
  }
  await on(
    "05-01",
    "retire",
    "prices",
    JSON.parse(await on("05-01", "show", "--at", "2025-03-10", "--json")).live[0].edition_id,
  );
  await on("05-01", "publish", `${temp.path}/site`);
  await using host = await staticHost(filesOf(`${temp.path}/site`));
  await withPage(async (page) => {
    await page.goto(`${host.origin}/history.html`);
    await page.click(".earlier summary");
    assert.deepEqual(await page.locator(".edition > .text").allTextContents(), ["April figures", "March figures"]);
    assert.deepEqual(await targets(page.locator("#data a[download]")), ["04", "04"]);
    const pages = await targets(page.locator("#data dd a"));
    assert.deepEqual(pages.map((text) => /\w+ figures/.exec(text)?.[0]), ["April figures", "March figures"]);
    assert.match((await targets(page.locator("#masthead a")))[0]!, /Latest releases/);
    assert.doesNotMatch(await page.innerText("#verification"), /before the history starts/);
  });
});

Deno.test("the report never gives the catalog's licence for an edition that may name its own", async () => {
  using temp = tempFolder();
  const [catalog, on] = [`${temp.path}/catalog`, commandsOn(`${temp.path}/catalog`)];
  await on("03-01", "init");
  await on("03-01", "describe", `${writeFiles(temp.path, { about: '{"licence":"CC0"}' })}/about`);
  const descriptor = JSON.stringify({ licenses: [{ name: "ODbL" }], resources: [{ name: "t", path: "t.txt" }] });
  await on("03-02", "seal", "own", writeFiles(`${temp.path}/own`, { "t.txt": "1", "datapackage.json": descriptor }));
  await on("03-02", "seal", "plain", writeFiles(`${temp.path}/plain`, { "t.txt": "1" }));
  const licencesIn = (page: string) =>
    page.split("<script id=")[0]!.match(/(?<=<span class="citation">).*?<\/span>/g)?.map((one) => /CC0/.test(one));
  const page = await exported(catalog, ["--format", "html"]);
  assert.deepEqual(licencesIn(page), [false, true]);
  assert.match(page, /Licence: CC0, unless an edition names its own/);
  await on("03-03", "publish", `${temp.path}/site`);
  assert.equal(licencesIn(Deno.readTextFileSync(`${temp.path}/site/history.html`)), undefined);
});

Deno.test("beside a portal, only the newest live editions' files are listed, and each links to its page", async () => {
  using temp = tempFolder();
  const [rig, folder] = [new Rig(), writeFiles(temp.path, { "t.txt": "x" })];
  await lib.init(rig.store, rig.options);
  await lib.seal(rig.store, { ...rig.options, sources: [{ productId: "z", folder }] });
  const sources = Array.from({ length: 500 }, (_, i) => ({ productId: `p${i}`, folder }));
  await lib.seal(rig.store, { ...rig.options, sources });
  const report = await lib.exportHistory(rig.store, { format: "html", site: { hasPortal: true }, skipFiles: true });
  const entries = (await text(report.chunks())).match(/<details class="entry"[^]*?<\/details>/g)!;
  assert.deepEqual(entries.filter((entry) => !entry.includes('href="data/') || entry.includes("unreadable")), []);
  assert.deepEqual(entries.flatMap((entry, at) => entry.includes("t.txt") ? [] : at), [500]);
});
