import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import * as lib from "../../mod.ts";
import { generateSigner } from "../../lib/anchor/keys.ts";
import { filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import {
  isDerived,
  linksIn,
  marked,
  monthlyDescriptor,
  monthlyTable,
  pageHashes,
  unpacked,
} from "../../tools/testing/portal.ts";
import { DAY, Rig } from "../../tools/testing/rig.ts";
import { siteOnDisk } from "../../tools/testing/site.ts";

const url = "https://example.org/stats/";

/** A catalog and its copy in memory. */
async function inMemory(top) {
  const [source, site, signer] = [new Rig(), new Rig(), await generateSigner("example.org")];
  await lib.init(source.store, source.options);
  let count = 0;
  const seal = async (productId, files, more = {}) => {
    source.nowUs += DAY;
    const sources = [{ productId, folder: writeFiles(`${top}/${count++}`, files) }];
    await lib.seal(source.store, { ...source.options, force: true, sources, ...more });
  };
  const publish = (store = site.store, more = {}) =>
    lib.publish(source.store, store, { ...source.options, signer, url, ...more });
  const expunge = async (label, paths) => {
    const catalog = await lib.History.open(source.store);
    const { edition_id } = (await lib.listEditions(catalog)).find((edition) => edition.label === label);
    await lib.expunge(source.store, { ...source.options, productId: "p", ref: edition_id, paths, reason: "Order" });
  };
  return { source, site, seal, publish, expunge };
}

/** Calls `check` with a copy of `rig` for each write at which `run` can be killed. */
async function killedAtEachWrite(rig, run, check) {
  for (let at = 0;; at++) {
    const copy = rig.copy();
    let left = at;
    const dying = new FaultyStore(copy.store, {
      intercept: (one) => writes(one) && left-- === 0 ? "crash" : undefined,
    });
    await run(dying).catch((error) => assert.match(error.message, /injected fault/));
    if (left >= 0) return assert.ok(at > 10);
    await check(copy, at);
  }
}

Deno.test("nothing derived tells of an edition under embargo, wherever a run is killed", async () => {
  using temp = tempFolder();
  const { source, site, seal, publish } = await inMemory(temp.path);
  await seal("p", { "prices.csv": monthlyTable(3), "datapackage.json": monthlyDescriptor() });
  await publish();
  await seal("p", { "prices.csv": monthlyTable(4), "datapackage.json": monthlyDescriptor() });
  await lib.setEmbargo(source.store, { ...source.options, embargo: true });
  const secret = {
    "prices.csv": monthlyTable(5, () => "777.4242"),
    "777.4242.csv": "a,b\nx,1\n",
    "datapackage.json": monthlyDescriptor({ title: "Title 777.4242" }),
  };
  await seal("p", secret, { label: "777.4242", reason: "Notes 777.4242" });
  await seal("777.4242", secret);
  await killedAtEachWrite(site, publish, async (copy, at) => {
    assert.deepEqual(await marked(copy.objects, "777.4242"), [], `at ${at}`);
    assert.deepEqual(await copy.errors(), [], `at ${at}`);
  });
  await publish();
  assert.deepEqual(await marked(site.objects, "777.4242"), []);

  await lib.release(source.store, { ...source.options, productId: "p" });
  await publish();
  const told = await marked(site.objects, "777.4242");
  for (const name of ["index.html", "feed.xml", "editions.csv", "datapackage.json", "revisions/prices.csv.parquet"]) {
    assert.ok(told.includes(`data/p/${name}`), name);
  }
  for (const path of ["index.html", "feed.xml", "catalog.ttl"]) assert.ok(told.includes(path), path);
});

Deno.test("what was derived from a file goes before the file does, on the site and in its mirror", async () => {
  using temp = tempFolder();
  const { site, seal, publish, expunge } = await inMemory(temp.path);
  const files = (months, figure, title) => ({
    "prices.csv": monthlyTable(months, (area, month) => area === "north" && month === 0 ? figure : undefined),
    "datapackage.json": monthlyDescriptor({ title }),
  });
  await seal("p", files(2, 1.5, "Prices"), { label: "one" });
  const names = "name,month,pay\nx777.4242,2020-01,1.5\nx777.4242,2020-02,2.5\n";
  await seal("p", { ...files(3, "777.4242", "Prices 777.4242"), "names.csv": names }, { label: "two" });
  await publish();
  const mirror = new Rig();
  const follow = (store) => lib.mirror(site.store, store, { actor: "test", expunge: true });
  await follow(mirror.store);
  assert.deepEqual(pageHashes(mirror.objects), pageHashes(site.objects));
  const before = await marked(site.objects, "777.4242");
  for (
    const path of ["index.html", "catalog.ttl", "data/p/revisions/names.csv.parquet", "data/p/revisions/names.csv.json"]
  ) {
    assert.ok(before.includes(path), path);
  }

  await seal("p", files(4, 2.5, "Prices"), { label: "three" });
  const unfinished = site.copy();
  await expunge("two", ["prices.csv", "names.csv", "datapackage.json"]);
  const sources = before.filter((path) => path.startsWith("products/"));
  const goesFirst = (run) => async (copy, at) => {
    const left = await marked(copy.objects, "777.4242");
    const isWhole = sources.every((path) => left.includes(path));
    assert.deepEqual(isWhole ? [] : left.filter((path) => isDerived(path)), [], `at ${at}`);
    await run(copy.store);
    assert.deepEqual([await marked(copy.objects, "777.4242"), await copy.errors()], [[], []], `after ${at}`);
    assert.deepEqual(pageHashes(copy.objects), pageHashes(site.objects), `after ${at}`);
  };
  await publish();
  await killedAtEachWrite(unfinished, publish, goesFirst(publish));
  await killedAtEachWrite(mirror, follow, goesFirst(follow));
  const rows = (await unpacked(site.objects)).get("data/p/revisions/prices.csv.parquet");
  assert.match(rows, /"index":"1.5".*"label":"one".*"index":"2.5".*"label":"three"/);
});

Deno.test("a file that a killed run wrote, and that no list names, goes with its source", async () => {
  using temp = tempFolder();
  const { source, site, seal, publish, expunge } = await inMemory(temp.path);
  await seal("p", { "prices.csv": monthlyTable(2) });
  await publish();
  await seal("p", { "prices.csv": monthlyTable(2), "names.csv": "name,pay\nx777.4242,1.5\n" }, { label: "two" });
  const killed = [];
  await killedAtEachWrite(site, publish, (copy) => killed.push(copy));
  await seal("p", { "prices.csv": monthlyTable(3) });
  await expunge("two", ["names.csv"]);
  for (const [at, copy] of killed.entries()) {
    await publish(copy.store);
    copy.nowUs = source.nowUs;
    assert.deepEqual([await marked(copy.objects, "777.4242"), await copy.errors()], [[], []], `after ${at}`);
  }
});

Deno.test("a run writes what changed, and leaves what a first run would", async () => {
  using temp = tempFolder();
  const { source, site, seal, publish } = await inMemory(temp.path);
  for (const months of [2, 3, 4]) {
    for (const id of ["p", "q"]) {
      await seal(id, { "prices.csv": monthlyTable(months), "areas.csv": "area,size\na,1.5\n" });
    }
    await publish();
  }
  await seal("p", { "prices.csv": monthlyTable(5), "areas.csv": "area,size\na,1.5\n" });
  const watched = new FaultyStore(site.store);
  await publish(watched);
  const touched = watched.operations.filter(({ path }) => path.startsWith("data/")).map(({ path }) => path);
  assert.deepEqual(touched.filter((path) => !path.startsWith("data/p/") || path.includes("areas")), []);
  assert.equal(touched.filter((path) => /^data\/p\/.+\/index\.html$/.test(path)).length, 2);
  const idle = new FaultyStore(site.store);
  await publish(idle);
  assert.deepEqual(idle.operations.filter(writes), []);

  await seal("é", { "prices.csv": monthlyTable(2), "datapackage.json": monthlyDescriptor({ title: "Preise für 人" }) });
  await publish();
  await site.store.replace("catalog.ttl", new Uint8Array(site.objects.get("catalog.ttl").length));
  await seal("q", { "prices.csv": monthlyTable(6) });
  await publish();
  await lib.rollback(source.store, { ...source.options, productId: "p", reason: "Too soon" });
  await publish();
  const fresh = new Rig();
  await publish(fresh.store, { withWithdrawn: true });
  assert.deepEqual(pageHashes(site.objects), pageHashes(fresh.objects));
  assert.equal(site.paths(/^derived\//).length, 4);
});

Deno.test("verify checks each derived file, under the key too, and mirror refuses a wrong one", async () => {
  using temp = tempFolder();
  const { site, key, verifier, seal, publish, codes } = await siteOnDisk(temp.path);
  await seal("one", { "prices.csv": monthlyTable(3) });
  await publish("--key", key, "--url", url);
  const before = filesOf(site);
  const derived = [...before.keys()].filter((path) => isDerived(path) && path !== "404.html");
  assert.ok(derived.length >= 14, String(derived));
  for (const path of derived) {
    Deno.writeTextFileSync(`${site}/${path}`, " ", { append: true });
    assert.deepEqual(await codes(), ["derived-wrong"], path);
    Deno.writeFileSync(`${site}/${path}`, before.get(path));
  }

  Deno.writeTextFileSync(`${site}/data/p/index.html`, "Other figures");
  assert.equal((await annals(["mirror", site, `${temp.path}/mirror`])).code, 1);
  assert.ok(!filesOf(`${temp.path}/mirror`).has("data/p/index.html"));
  // Neither of these is signed, so neither is an excuse.
  writeFiles(site, { "derived/unfinished": "" });
  Deno.writeTextFileSync(
    `${site}/SITE`,
    Deno.readTextFileSync(`${site}/SITE`).replace(/"derived": "\w+"/, '"derived": null'),
  );
  const checked = await annals(["verify", site, "--verifier", verifier]);
  assert.deepEqual([checked.code, /data\/p\/index.html/.test(checked.stdout)], [1, true]);

  await publish("--key", key, "--refresh");
  await ok(["mirror", site, `${temp.path}/mirror`]);
  for (const place of [site, `${temp.path}/mirror`]) {
    assert.deepEqual((await ok(["verify", place, "--verifier", verifier, "--json"])).json().findings, []);
    assert.deepEqual(pageHashes(filesOf(place)), pageHashes(before));
  }
});

Deno.test("after a year of releases, rollbacks and prune, no link is dead and every URL still answers", async () => {
  using temp = tempFolder();
  const [catalog, site] = [`${temp.path}/catalog`, `${temp.path}/site`];
  let day = 0;
  const run = (...argv) => ok(argv, { env: { ANNALS_NOW: new Date(Date.UTC(2025, 0, 1 + day)).toISOString() } });
  await run("init", catalog);
  await run("config", catalog, "keep_versions", "2");
  const ever = new Set();
  for (let month = 1; month <= 12; month++) {
    day += 28;
    const table = monthlyTable(month, (_, at) => at === month - 2 ? month + 0.25 : undefined);
    const files = {
      "prices.csv": table,
      [`extra ${month % 5} é#.csv`]: "a,b\nx,1.5\n",
      "datapackage.json": monthlyDescriptor(),
    };
    await run("seal", catalog, "prices", writeFiles(`${temp.path}/${month}`, files), "--label", `m${month}`);
    await run("publish", catalog, site, "--url", url);
    if (month === 1) await run("config", site, "keep_versions", "2");
    if (month % 4 === 0) await run("rollback", catalog, "prices", "-m", "A wrong weight");
    for (const _ of ["mark", "sweep"]) {
      day++;
      await run("prune", catalog, "--retire-after", "40d");
      await run("publish", catalog, site);
      await run("prune", site);
    }
    const texts = await unpacked(site);
    const links = linksIn(texts, url);
    assert.ok(links.size > 10 + month);
    assert.deepEqual(
      [...links].filter(([to]) => !texts.has(to) && !texts.has(`${to}/index.html`)),
      [],
      `month ${month}`,
    );
    for (const path of texts.keys()) if (/^(products|data|assets)\/|^[^/]*\.(html|xml|ttl)$/.test(path)) ever.add(path);
    assert.deepEqual([...ever].filter((path) => !texts.has(path)), [], `month ${month}`);
  }
  assert.ok([...filesOf(catalog).keys()].some((path) => path.endsWith(".pack")));
  assert.match((await run("config", site, "archive")).stdout, /off/);

  const missing = () => [...ever].filter((path) => !existsSync(`${site}/${path}`));
  const pruneTwice = async () => {
    for (const _ of ["mark", "sweep"]) {
      day++;
      await run("prune", site);
    }
  };
  await run("config", site, "archive", "on");
  await pruneTwice();
  assert.ok(missing().length > 20);
  await run("publish", catalog, site, "--refresh");
  const packed = await unpacked(site);
  assert.deepEqual([...linksIn(packed, url)].filter(([to]) => to.startsWith("products/") && !packed.has(to)), []);
  await run("config", site, "archive", "off");
  await run("publish", catalog, site, "--refresh");
  await pruneTwice();
  assert.deepEqual(missing(), []);
  await run("verify", site);
});

Deno.test("--refresh unpacks all but an edition that was expunged whole, whose pack may be past mending", async () => {
  for (const isDamaged of [false, true]) {
    using temp = tempFolder();
    const [catalog, site] = [`${temp.path}/catalog`, `${temp.path}/site`];
    let day = 0;
    const env = () => ({ ANNALS_NOW: new Date(Date.UTC(2025, 0, day += 2)).toISOString() });
    const run = (...argv) => ok(argv, { env: env() });
    const pathsIn = (pattern) => [...filesOf(site).keys()].filter((path) => pattern.test(path)).sort();
    await run("init", catalog);
    for (const label of ["old", "new"]) {
      for (const id of ["gone", "kept"]) {
        const folder = writeFiles(`${temp.path}/${id}-${label}`, { [`${label}.txt`]: `${id} ${label}` });
        await run("seal", catalog, id, folder, "--label", label);
      }
    }
    await run("publish", catalog, site, "--url", url);
    const kept = pathsIn(/^products\/kept\//);
    await run("prune", catalog, "--retire-after", "1d");
    await run("publish", catalog, site);
    await run("config", site, "archive", "on");
    for (const _ of ["mark", "sweep"]) await run("prune", site);
    assert.deepEqual(pathsIn(/^products\/.*old.txt$/), []);
    if (isDamaged) {
      const [pack] = pathsIn(/^archive\/gone\/.*pack$/);
      Deno.removeSync(`${site}/${pack}`);
      Deno.writeTextFileSync(`${site}/${pack}`, "spoilt");
    }

    await run("expunge", catalog, "gone@old", "-m", "Order", "--yes");
    await run("config", site, "archive", "off");
    const { code, stderr } = await annals(["publish", catalog, site, "--refresh"], { env: env() });
    assert.equal(code, isDamaged ? 1 : 0);
    assert.equal(/pack is damaged, and may still hold expunged content/.test(stderr), isDamaged);
    assert.deepEqual(pathsIn(/^products\/kept\//), kept);
    assert.deepEqual(pathsIn(/^products\/gone\/.*old.txt$/), []);
    const texts = await unpacked(site);
    assert.deepEqual([...linksIn(texts, url)].filter(([to]) => to.startsWith("products/") && !texts.has(to)), []);
    if (!isDamaged) await run("verify", site);
  }
});
