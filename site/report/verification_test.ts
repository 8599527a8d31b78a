import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { text } from "node:stream/consumers";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { EXAMPLE, exported } from "../../tools/testing/export.ts";
import { FaultyStore } from "../../tools/testing/faults.ts";
import { commandsOn } from "../../tools/testing/report.ts";
import { Rig } from "../../tools/testing/rig.ts";
import * as lib from "../../mod.ts";

/** The verdict's tone and title, and its section as plain text. */
function verdictIn(page: string) {
  const [section, tone, title] = /<section id="verification" class="card (\w+)">.*?<h2>(.*?)<.*?<\/section>/s.exec(
    page,
  )!;
  return { head: `${tone}: ${title}`, text: section.replace(/<[^>]*>/g, " ") };
}

async function expiredCatalog(folder: string): Promise<string> {
  const on = commandsOn(`${folder}/catalog`);
  await on("01-01", "init");
  for (const day of ["01-02", "01-03", "01-04", "01-05"]) {
    await on(day, "seal", "prices", writeFiles(`${folder}/data`, { "t.csv": day }));
  }
  await on("06-01", "expire", "--keep-versions", "2");
  return `${folder}/catalog`;
}

Deno.test("whatever is changed or deleted, the page is written, with verify's verdict and exit code", async () => {
  using temp = tempFolder();
  const sound = await expiredCatalog(temp.path);
  const [catalog, out] = [`${temp.path}/copy`, `${temp.path}/report.html`];
  const green = await exported(sound, ["--format", "html"]);
  assert.equal(verdictIn(green).head, "good: History and data verified");
  const subjects = new Set<string>();
  for (const [name, bytes] of [...filesOf(sound)].filter(([name]) => name !== "LOCK")) {
    for (const content of [null, bytes.subarray(0, bytes.length >> 1)]) {
      cpSync(sound, catalog, { recursive: true });
      Deno.removeSync(`${catalog}/${name}`);
      if (content) Deno.writeFileSync(`${catalog}/${name}`, content);
      Deno.writeTextFileSync(out, green);
      const verified = await annals(["verify", catalog, "--json"]);
      assert.equal((await annals(["export", catalog, "-o", out])).code, verified.code, name);
      const { head, text } = verdictIn(Deno.readTextFileSync(out));
      assert.equal(head === "bad: Verification failed", verified.code === 1, name);
      for (const { severity, code } of verified.json().findings) assert.ok(text.includes(`${severity}: ${code}`), name);
      if (verified.code === 1) subjects.add(/A check failed on the (\w+)/.exec(text)![1]!);
      Deno.removeSync(catalog, { recursive: true });
    }
  }
  assert.deepEqual([...subjects].sort(), ["catalog", "chain", "editions", "log", "stored"]);
});

Deno.test("the verdict itself says when the data was not checked, or there are no records", async () => {
  const { head } = (await ok(["verify", EXAMPLE, "--skip-files", "--json"])).json();
  const verdict = verdictIn(await exported(EXAMPLE, ["--format", "html", "--skip-files"]));
  assert.equal(verdict.head, "warn: History verified; data not checked");
  assert.match(verdict.text, /has its hash \(12 of 12\)[^]*Not checked[^]*manifests and files/);
  assert.ok(verdict.text.includes(head.record_sha256));
  const unrecorded = verdictIn(await exported(`${PROJECT}testdata/statcat`, ["--format", "html", "--skip-files"]));
  assert.equal(unrecorded.head, "warn: Consistent, with no stored records; data not checked");
  assert.doesNotMatch(unrecorded.text, /chain of hashes|rebuilt from/);
});

Deno.test("a report on one product checks its files, and says that it checked no others", async () => {
  const rig = await Rig.grown(4);
  rig.objects.delete(rig.paths(/^products\/b\/.*manifest/)[0]!);
  const of = async (productId: string) =>
    verdictIn(await text((await lib.exportHistory(rig.store, { format: "html", productId })).chunks()));
  assert.equal((await of("a")).head, "good: History and this product's data verified");
  assert.match((await of("a")).text, /Not checked[^]*products other than/);
  assert.equal((await of("b")).head, "bad: Verification failed");
});

Deno.test("an anchor is checked in every format, and the verdict says how far it reaches", async () => {
  using temp = tempFolder();
  const catalog = await expiredCatalog(temp.path);
  const [key, anchor, cut] = ["key", "anchor.txt", "cut"].map((name) => `${temp.path}/${name}`);
  const verifier = (await ok(["keygen", "example.org", key!])).stdout.trim();
  cpSync(catalog, cut!, { recursive: true });
  await commandsOn(catalog)("06-02", "rollback", "prices");
  Deno.writeTextFileSync(anchor!, (await ok(["anchor", catalog, "--key", key!])).stdout);
  const flags = ["--anchor", anchor!, "--verifier", verifier, "--format"];
  const covered = verdictIn(await exported(catalog, [...flags, "html"]));
  assert.match(covered.text, /up to version 6 is the one that example.org\S* signed/);
  assert.doesNotMatch(covered.text, /cut short|the anchor ends/);
  await commandsOn(catalog)("06-03", "rollback", "prices");
  assert.match(verdictIn(await exported(catalog, [...flags, "html"])).text, /Not checked[^]*versions after 6/);

  const [page, turtle] = [
    await annals(["export", cut!, ...flags, "html"]),
    await annals(["export", cut!, ...flags, "turtle"]),
  ];
  assert.deepEqual([page.code, turtle.code, turtle.stdout], [1, 1, ""]);
  assert.match(verdictIn(page.stdout).text, /failed on the anchor[^]*anchor-mismatch/);
  const unanchored = await annals(["export", catalog, "--verifier", verifier, "--format", "html"]);
  assert.deepEqual([unanchored.code, verdictIn(unanchored.stdout).head], [1, "bad: No anchor to check"]);
  assert.match(unanchored.stdout, /id="data"[^]*prices/);
  assert.doesNotMatch(verdictIn(unanchored.stdout).text, /damaged/);
  assert.match(unanchored.stderr, /has no anchor.txt/);
  assert.ok(page.stdout.indexOf('id="verification"') < page.stdout.indexOf('id="data"'));
});

Deno.test("a verification that is handed over is not made again, and the verdict says how far it went", async () => {
  const rig = await Rig.grown(5);
  const pin = await lib.pinOf(await lib.verifyChain(rig.store, { holdsRecords: true }), rig.options);
  await rig.expire();
  await rig.grow(1);
  const cases = [
    [{}, "good: History and data verified", /files of every edition/],
    [{ depth: "head" }, "warn: History partly verified; data not checked", /has its hash \(1 of 6\)/],
    [
      { pin, readsWhole: true },
      "good: New versions and their data verified",
      /extends version 5[^]*edition that a new version changes/,
    ],
  ] as const;
  for (const [options, head, detail] of cases) {
    const verified = await lib.verifyChain(rig.store, { ...options, holdsRecords: true });
    const read: string[] = [];
    const store = new FaultyStore(rig.store, { intercept: ({ path }) => void read.push(path) });
    verified.scan.store = store;
    const made = await lib.exportHistory(store, { format: "html", verified });
    const page = await text(made.chunks());
    assert.deepEqual([verdictIn(page).head, made.versions], [head, 6]);
    assert.match(verdictIn(page).text, detail);
    assert.doesNotMatch(page, /"expiries":\[\]/);
    const ofEditions = read.filter((path) => path.startsWith("products/"));
    assert.deepEqual(new Set(ofEditions.map((path) => path.split("/").at(-1))), new Set(["manifest.json"]));
  }
  const partial = await lib.verifyChain(rig.store, { pin, holdsRecords: true });
  await assert.rejects(lib.exportHistory(rig.store, { format: "html", verified: partial }), { failure: "usage" });
});

Deno.test("a file that cannot be read leaves the verdict unfinished", async () => {
  const rig = await Rig.grown(3);
  const store = new FaultyStore(rig.store, {
    intercept: ({ path }) => path.endsWith("/manifest.json") ? "refused" : undefined,
  });
  const { ok, reportsDamage, chunks } = await lib.exportHistory(store, { format: "html" });
  assert.deepEqual([ok, reportsDamage, verdictIn(await text(chunks())).head], [
    false,
    false,
    "bad: Verification unfinished",
  ]);
});

Deno.test("a failed report names the damaged products and editions, but none under embargo", async () => {
  using temp = tempFolder();
  const catalog = `${temp.path}/catalog`;
  const on = commandsOn(catalog);
  const seal = (product, label) =>
    on("01-02", "seal", product, writeFiles(`${temp.path}/d`, { t: label }), "--label", label);
  await on("01-01", "init");
  await seal("jobs", "sound");
  await seal("prices", "march");
  await on("01-02", "embargo", "on");
  await seal("jobs", "secret");
  await seal("wages", "hidden");
  for (const [path, bytes] of filesOf(catalog)) {
    if (/^(march|secret|hidden)$/.test(new TextDecoder().decode(bytes))) Deno.removeSync(`${catalog}/${path}`);
  }
  const { code, stdout } = await annals(["export", catalog, "--format", "html"]);
  assert.equal(code, 1);
  assert.match(verdictIn(stdout).text, /Damaged products and editions +prices: march\s+Findings/);
  assert.deepEqual(Array.from(stdout.matchAll(/<bdi>(\w+)<\/bdi> <a class="gone"/g), ([, id]) => id), ["prices"]);
  const open = await annals(["export", catalog, "--format", "html", "--include-embargoed"]);
  assert.match(verdictIn(open.stdout).text, /jobs: secret.*prices: march.*wages: hidden/);
});

Deno.test("a site's verdict fails when publish meets damage, until that is mended, and claims no data unchecked", async () => {
  for (const lost of [/^products\/prices\/.*t.csv$/, /^products\/prices\/.*manifest.json$/]) {
    using temp = tempFolder();
    const [catalog, site] = [`${temp.path}/catalog`, `${temp.path}/site`];
    const on = commandsOn(catalog);
    const verdict = () => verdictIn(Deno.readTextFileSync(`${site}/history.html`));
    await on("01-01", "init");
    await on("01-02", "seal", "prices", writeFiles(`${temp.path}/d`, { "t.csv": "1" }), "--label", "march");
    await on("01-02", "publish", site);
    assert.equal(verdict().head, "good: History and data verified");
    await on("01-03", "describe", `${writeFiles(temp.path, { about: '{"title":"Prices"}' })}/about`);
    await on("01-03", "publish", site);
    assert.equal(verdict().head, "good: New versions verified; no file was checked");

    await ok(["mirror", site, `${temp.path}/mirror`]);
    Deno.removeSync(`${site}/${[...filesOf(site).keys()].find((path) => lost.test(path))}`);
    Deno.removeSync(`${site}/latest/prices/t.csv`);
    assert.equal((await annals(["publish", catalog, site, "--refresh"])).code, 1);
    assert.match(`${verdict().head} ${verdict().text}`, /^bad: Verification failed[^]*prices: march/);
    await on("01-04", "seal", "jobs", writeFiles(`${temp.path}/d`, { "t.csv": "2" }));
    assert.equal((await annals(["publish", catalog, site])).code, 1);
    assert.equal(verdict().head, "bad: Verification failed");
    await ok(["repair", site, "--from", `${temp.path}/mirror`]);
    await on("01-05", "publish", site, "--refresh");
    assert.equal(verdict().head, "good: History and data verified");
  }
});
