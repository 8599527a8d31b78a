import assert from "node:assert/strict";
import { cpSync, existsSync } from "node:fs";
import { startAzurite } from "../../tools/testing/azurite.ts";
import { copySample, filesOf } from "../../tools/testing/catalogs.ts";
import { annals, ok, PROJECT, spawn, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import { pageHashes, withoutPages } from "../../tools/testing/portal.ts";
import { DAY, HOUR, Rig, rootAt } from "../../tools/testing/rig.ts";
import { generateSigner, parseSigner } from "../anchor/keys.ts";
import * as lib from "../../mod.ts";

/** A catalog and its copy on disk, worked on through the command line. */
async function onDisk(top) {
  const [catalog, site, key] = ["catalog", "site", "key"].map((name) => `${top}/${name}`);
  await ok(["init", catalog]);
  const verifier = (await ok(["keygen", "example.org", key])).stdout.trim();
  const seal = (label, files, product = "p") =>
    ok(["seal", catalog, product, writeFiles(`${top}/${label}`, files), "--label", label]);
  const publish = async (...flags) => (await ok(["publish", catalog, site, "--json", ...flags])).json();
  const texts = (folder) =>
    Object.fromEntries(
      Array.from(filesOf(`${site}/${folder}`), ([name, bytes]) => [name, new TextDecoder().decode(bytes)]),
    );
  const codes = async (...flags) =>
    (await annals(["verify", site, "--json", ...flags])).json().findings.map(({ code }) => code);
  return { catalog, site, key, verifier, seal, publish, texts, codes };
}

async function fails(argv, code, why) {
  const ran = await annals(argv);
  assert.equal(ran.code, code, `${argv.join(" ")}: ${ran.stderr}`);
  assert.match(ran.stderr, why);
}

const put = (path, text) => {
  Deno.removeSync(path);
  return Deno.writeTextFileSync(path, text);
};
const chainOf = async (store) =>
  (await (await lib.History.open(store)).versions()).map(({ record_sha256 }) => record_sha256);

Deno.test("latest/ has the live edition's files and no others, and no content is stored twice", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, texts, codes } = await onDisk(temp.path);
  const first = { "same.csv": "same", "a/b.csv": "one", "c": "file", "manifest.json": "mine" };
  await seal("one", first);
  await publish();
  assert.deepEqual(texts("latest/p"), first);
  const second = { "same.csv": "same", "a": "now a file", "c/d é.csv": "two" };
  await seal("two", second);
  assert.equal((await publish()).copied_bytes, "now a filetwo".length);
  assert.deepEqual(texts("latest/p"), second);
  const { nlink, ino } = Deno.statSync(`${site}/latest/p/same.csv`);
  assert.ok(Deno.build.os === "windows" || nlink === 3);
  for (const [name] of filesOf(`${catalog}/products`)) {
    assert.ok(!ino || Deno.statSync(`${catalog}/products/${name}`).ino !== ino);
  }

  await ok(["rollback", catalog, "p"]);
  await publish();
  assert.deepEqual([texts("latest/p"), await codes()], [first, []]);
  await ok(["withdraw", catalog, "p", "one"]);
  await publish();
  assert.deepEqual([existsSync(`${site}/latest/p`), await codes()], [false, []]);
});

Deno.test("verify notices a changed, missing or added file in latest/, and --refresh mends it", async () => {
  using temp = tempFolder();
  const { site, seal, publish, codes } = await onDisk(temp.path);
  await seal("one", { "a.csv": "a", "b.csv": "b" });
  await publish();
  put(`${site}/latest/p/a.csv`, "x");
  Deno.removeSync(`${site}/latest/p/b.csv`);
  writeFiles(`${site}/latest`, { "p/c.csv": "c", "q/d.csv": "d" });
  assert.deepEqual(await codes(), Array(4).fill("latest-wrong"));
  // Saying that a publish was cut short excuses only what one could have left.
  Deno.removeSync(`${site}/SITE`);
  assert.deepEqual((await codes()).sort(), ["latest-behind", ...Array(3).fill("latest-wrong")]);
  await publish("--refresh");
  assert.deepEqual(await codes(), []);
});

Deno.test("the mirror of a published copy is a site too, and keeps what is expunged until it is told", async () => {
  using temp = tempFolder();
  const { catalog, site, key, verifier, seal, publish } = await onDisk(temp.path);
  const mirror = `${temp.path}/mirror`;
  const holdsFirst = () => [...filesOf(mirror).values()].some((bytes) => new TextDecoder().decode(bytes) === "first");
  for (const label of ["first", "second"]) {
    await seal(label, { "a.csv": label });
    if (label === "second") await ok(["expunge", catalog, "p@first", "-m", "Mistake", "--yes"]);
    await publish("--key", key);
    await ok(["mirror", site, mirror]);
    assert.equal(Deno.readTextFileSync(`${mirror}/latest/p/a.csv`), label);
    assert.ok(holdsFirst() && existsSync(`${mirror}/index.html`));
  }
  await ok(["mirror", site, mirror, "--expunge"]);
  assert.deepEqual([holdsFirst(), (await ok(["verify", mirror, "--verifier", verifier, "--json"])).json().findings], [
    false,
    [],
  ]);
});

Deno.test("a container is published to with copies on the server, and from", async () => {
  await using azurite = await startAzurite();
  using temp = tempFolder();
  const { catalog, site, key, verifier, seal } = await onDisk(temp.path);
  const container = await azurite.container();
  const url = `${azurite.origin}${container}/site?${azurite.containerSas(container)}`;
  for (const files of [{ "a.csv": "one", "b/c.csv": "same", "d.csv": "gone" }, { "a.csv": "two", "b/c.csv": "same" }]) {
    await seal(files["a.csv"], files);
    const { copied_bytes } = (await ok(["publish", catalog, url, "--key", key, "--json"])).json();
    assert.equal(copied_bytes, files["d.csv"] ? 11 : 3);
  }
  assert.deepEqual((await ok(["verify", url, "--verifier", verifier, "--json"])).json().findings, []);
  const store = await lib.openStore(url);
  const live = (await store.list("products/p")).at(-1).name;
  assert.deepEqual(
    await store.copy([{ from: `products/p/${live}/a.csv`, to: "latest/p/a.csv", sizeBytes: 3 }], { replace: true }),
    [true],
  );

  const source = url.replace("/site?", "/source?");
  await ok(["mirror", catalog, source]);
  await fails(["publish", source, url.replace("/site?", "/source/public?")], 3, /outside the other/);
  await ok(["publish", source, site]);
  assert.deepEqual(await chainOf(new lib.DiskStore(site)), await chainOf(store));
});

Deno.test("only publish commits to a copy, and it can be pruned and repaired", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes, texts } = await onDisk(temp.path);
  for (const label of ["one", "two", "three"]) await seal(label, { "a.csv": label });
  await ok(["retire", catalog, "p", "one"]);
  await publish();
  const before = filesOf(site);
  const writers = [
    ["seal", "p", `${temp.path}/one`],
    ["rollback", "p"],
    ["retire", "p", "two"],
    ["reinstate", "p", "one"],
    ["release", "--due"],
    ["embargo", "on"],
    ["correct", "--from", "2"],
    ["restore"],
    ["migrate", "--hand-back"],
    ["prune", "--retire-after", "1s"],
    ["expunge", "p@two", "-m", "why", "--yes"],
  ];
  for (const [name, ...args] of writers) await fails([name, site, ...args], 3, /it is a published copy/);
  assert.deepEqual(filesOf(site), before);

  await ok(["config", site, "keep_versions", "2"]);
  await ok(["config", site, "archive", "on"]);
  for (const days of [40, 41]) {
    await ok(["prune", site], { env: { ANNALS_NOW: new Date(Date.now() + days * 864e5).toISOString() } });
  }
  assert.equal(Object.keys(texts("products")).length, 4);
  assert.equal((await ok(["cat", site, "p@one", "a.csv"])).stdout, "one");
  Deno.removeSync(`${site}/catalog.json`);
  await fails(["publish", catalog, site], 1, /annals repair/);
  await ok(["repair", site]);
  await fails(["embargo", site, "on"], 3, /it is a published copy/);

  await ok(["reinstate", catalog, "p", "one"]);
  await ok(["rollback", catalog, "p", "--to", "one"]);
  await publish();
  assert.deepEqual([texts("latest/p"), Object.keys(texts("products")).length, await codes()], [
    { "a.csv": "one" },
    6,
    [],
  ]);
});

Deno.test("an expunge is carried over, also into packs, and what was expunged first is never copied", async () => {
  using temp = tempFolder();
  const { catalog, site, seal, publish, codes } = await onDisk(temp.path);
  for (const label of ["one", "two", "three"]) await seal(label, { "a.csv": label, "names.csv": `personal ${label}` });
  await ok(["retire", catalog, "p", "one"]);
  await publish();
  await ok(["config", site, "archive", "on"]);
  await ok(["prune", site]);
  await seal("four", { "names.csv": "personal four" });
  await seal("five", { "a.csv": "five" });
  for (const label of ["one", "two", "three", "four"]) {
    await ok(["expunge", catalog, `p@${label}`, "names.csv", "-m", "Court order", "--yes"]);
  }
  await publish();
  assert.deepEqual(
    [...filesOf(site)].filter(([name, bytes]) =>
      name.endsWith("names.csv") || new TextDecoder().decode(bytes).includes("personal")
    ),
    [],
  );
  assert.deepEqual(await codes(), []);
  await fails(["cat", site, "p@one", "names.csv"], 3, /Court order/);
  assert.equal((await ok(["cat", site, "p@one", "a.csv"])).stdout, "one");
});

Deno.test("a seal's reason describes its edition, once none of its editions is hidden", async () => {
  using temp = tempFolder();
  const { catalog, site, key, verifier, publish } = await onDisk(temp.path);
  const data = writeFiles(`${temp.path}/data`, { "a.csv": "a" });
  await ok(["embargo", catalog, "on"]);
  await ok(["seal", catalog, "prices", data, "jobs", data, "-m", "Prices and jobs"]);
  const isTold = () =>
    [...filesOf(site).values()].some((bytes) => new TextDecoder().decode(bytes).includes("Prices and jobs"));
  await ok(["release", catalog, "prices"]);
  await publish();
  assert.equal(isTold(), false);
  await ok(["release", catalog, "jobs"]);
  await publish();
  await publish("--key", key);
  const page = Deno.readTextFileSync(`${site}/history.html`);
  for (const part of ["Prices and jobs", 'href="latest/jobs/a.csv"', verifier]) assert.ok(page.includes(part), part);
});

Deno.test("a wrong place, key or source is refused, and nothing is written", async () => {
  using temp = tempFolder();
  const { catalog, site, key, seal, publish } = await onDisk(temp.path);
  const at = (name) => `${temp.path}/${name}`;
  cpSync(catalog, at("old"), { recursive: true });
  await seal("one", { "a.csv": "a" });
  assert.deepEqual([(await publish("--dry-run")).versions, existsSync(site)], [2, false]);
  writeFiles(site, { ".nojekyll": "", CNAME: "example.org" });
  await publish("--key", key);
  await ok(["init", at("other")]);
  await ok(["keygen", "example.org", at("key2")]);
  const before = filesOf(temp.path);
  for (const dest of [catalog, `${catalog}/public/site`, temp.path]) {
    await fails(["publish", catalog, dest], 3, /outside the other/);
  }
  await fails(["publish", catalog, at("one")], 3, /must be empty/);
  await fails(["publish", catalog, at("other")], 3, /publish did not make/);
  await fails(["publish", at("other"), site, "--key", key], 3, /another catalog/);
  await fails(["publish", at("old"), site, "--key", key], 3, /not on the chain.*new, empty place/);
  await fails(["publish", site, at("again")], 3, /is a published copy/);
  await fails(["publish", catalog, site], 2, /with no --key/);
  await fails(["publish", catalog, site, "--key", at("key2")], 3, /To change keys/);
  assert.deepEqual(filesOf(temp.path), before);
  cpSync(key, `${site}/.key`);
  await fails(["publish", catalog, site, "--key", `${site}/.key`], 3, /would be served/);

  Deno.removeSync(`${site}/anchor.txt`);
  await publish("--key", at("key2"));
  assert.ok(existsSync(`${site}/anchor.txt`));
});

Deno.test("a damaged source file or record is not published", async () => {
  const [rig, copy] = [await Rig.grown(3), new Rig()];
  await lib.publish(rig.store, copy.store, rig.options);
  const [before, old] = [new Map(copy.objects), new Set(rig.objects.keys())];
  await rig.seal("new");
  const file =
    rig.paths((path) => !old.has(path) && path.startsWith("products/") && !path.endsWith("manifest.json"))[0];
  const harms = [
    (bad) => bad.write(file, "changed"),
    (bad) => bad.objects.delete(bad.paths(/^products\/new\/.*manifest.json/)[0]),
    (bad) => bad.edit(bad.recordOf(4), ['"kind":"data"', '"kind":"structure"']),
  ];
  for (const harm of harms) {
    const bad = rig.copy();
    harm(bad);
    await assert.rejects(lib.publish(bad.store, copy.store, rig.options), { failure: "damaged" });
    assert.deepEqual(copy.objects, before);
  }
});

Deno.test("a version that somebody added to the copy is never signed", async () => {
  const [rig, copy, signer] = [await Rig.grown(3), new Rig(), await generateSigner("example.org")];
  await lib.publish(rig.store, copy.store, { ...rig.options, signer });
  const anchor = copy.objects.get("anchor.txt");
  await rig.grow(1);
  copy.objects.delete("anchor.txt");
  await lib.publish(rig.store, copy.store, rig.options);
  copy.objects.set("anchor.txt", anchor);
  const forged = copy.copy();
  forged.edit(forged.recordOf(4), ['"entries":[', '"entries": [']);
  await assert.rejects(
    lib.publish(rig.store, forged.store, { ...rig.options, signer }),
    /does not follow from the source/,
  );
  assert.equal(forged.objects.get("anchor.txt"), anchor);
  await lib.publish(rig.store, copy.store, { ...rig.options, signer });
  assert.match(copy.text("anchor.txt"), /\n4\n/);
});

Deno.test("at every moment of a publish the copy verifies, and a reader with the key gets the old or the new", async () => {
  using temp = tempFolder();
  const [rig, copy, signer] = [await Rig.grown(3), new Rig(), await generateSigner("example.org")];
  await lib.publish(rig.store, copy.store, { ...rig.options, signer });
  for (const text of ["x", "y", "z"]) {
    rig.nowUs += 20 * DAY;
    await lib.seal(rig.store, {
      ...rig.options,
      sources: [{ productId: "a", folder: writeFiles(`${temp.path}/${text}`, { [text]: text }) }],
    });
  }
  const [options, heads, moments] = [{ ...rig.options, signer }, new Set(), []];
  await lib.publish(
    rig.store,
    new FaultyStore(copy.store, { intercept: (one) => void (writes(one) && moments.push(copy.copy())) }),
    options,
  );
  for (const moment of moments) {
    moment.nowUs = rig.nowUs;
    assert.deepEqual(await moment.errors(), []);
    heads.add(
      (await lib.openAnchored(moment.store, { text: moment.text("anchor.txt"), path: "", verifier: signer })).head.id
        .seq,
    );
    await lib.publish(rig.store, moment.store, options);
    const rest = (
      { objects },
    ) => [withoutPages(new Map([...objects].filter(([path]) => !path.endsWith(".jsonl")))), pageHashes(objects)];
    assert.deepEqual(rest(moment), rest(copy));
  }
  assert.deepEqual([...heads], [3, 6]);

  // The other way round: a whole publish at each moment of a verification.
  await rig.grow(3);
  for (let at = 0, isReached = true; isReached; at += 3) {
    const beside = copy.copy();
    isReached = false;
    const intercept = async (_, i) => {
      if (i !== at) return;
      isReached = true;
      await lib.publish(rig.store, beside.store, { ...rig.options, signer });
    };
    assert.equal((await lib.verify(new FaultyStore(beside.store, { intercept }), rig.options)).ok, true, `at ${at}`);
  }
});

Deno.test("a run reads as much of the source, and writes as much, whatever has been published before", async () => {
  const counts = [];
  for (const versions of [7, 70]) {
    const [rig, copy] = [await Rig.grown(versions, HOUR), new Rig()];
    await lib.publish(rig.store, copy.store, rig.options);
    await rig.grow(1, HOUR);
    const [source, dest] = [new FaultyStore(rig.store), new FaultyStore(copy.store)];
    await lib.publish(source, dest, rig.options);
    counts.push([
      source.operations.length,
      dest.operations.filter(writes).length,
      dest.operations.filter(({ name }) => name === "stream").length,
    ]);
  }
  assert.deepEqual(counts[0], counts[1]);
});

Deno.test("a restore that sets a wrong clock right does so in the copy too", async () => {
  const [rig, steps, once] = [await Rig.grown(3), new Rig(), new Rig()];
  const right = rig.nowUs + DAY;
  await rig.grow(1, 3000 * DAY);
  await lib.publish(rig.store, steps.store, rig.options);
  rig.nowUs = right;
  await lib.restore(rig.store, { ...rig.options, redateFrom: lib.parseWhen("4") });
  await rig.grow(2);
  for (const copy of [steps, once]) {
    await lib.publish(rig.store, copy.store, rig.options);
    assert.deepEqual((await copy.verify(rig.options)).findings, []);
    const history = await lib.History.open(copy.store);
    const { restore_epoch, seq } = await history.resolve(lib.parseWhen(new Date(rig.nowUs / 1000).toISOString()));
    assert.deepEqual([restore_epoch, seq], [1, 7]);
  }
  assert.deepEqual(await chainOf(steps.store), await chainOf(once.store));
});

Deno.test("a StatCat catalog is published as it is, after migration, and after its collector has run", async () => {
  using temp = tempFolder();
  const [catalog, site, late] = ["catalog", "site", "late"].map((name) => `${temp.path}/${name}`);
  const truth = copySample(catalog);
  await ok(["publish", catalog, site, "--with-withdrawn"]);
  const live = async (place, at) =>
    Object.fromEntries(
      (await ok(["show", place, "--at", at, "--json"])).json().live.map((one) => [one.product_id, one.edition_id]),
    );
  for (const { created_at, live: expected } of truth) assert.deepEqual(await live(site, created_at), expected);
  await ok(["verify", site]);
  await ok(["migrate", catalog]);
  assert.equal((await ok(["publish", catalog, site, "--json"])).json().versions, 0);
  await fails(["publish", `${PROJECT}testdata/statcat-history`, late], 3, /StatCat's own history/);

  const root = JSON.parse((await ok(["show", site, "--root"])).stdout);
  const { product_id, edition_id } = root.retired[0];
  Deno.removeSync(`${catalog}/products/${product_id}/${edition_id}`, { recursive: true });
  assert.equal((await ok(["publish", catalog, late, "--with-withdrawn", "--json"])).json().lost, 1);
  await ok(["verify", late]);
  await fails(["get", late, `${product_id}@${edition_id}`, "-o", `${temp.path}/out`], 3, /before it was published/);
});

Deno.test("a process that is killed leaves a copy that verifies, and two that run at once finish the job", async () => {
  using temp = tempFolder();
  const [catalog, site, once] = ["catalog", "site", "once"].map((name) => `${temp.path}/${name}`);
  copySample(catalog);
  for (const sign of [rootAt(3), "latest"]) {
    const { child, done } = spawn(["publish", catalog, site]);
    let isDone = false;
    done.then(() => isDone = true);
    while (!isDone && !existsSync(`${site}/${sign}`)) await new Promise((resolve) => setTimeout(resolve, 1));
    try {
      child.kill("SIGKILL");
    } catch {
      // It has finished already.
    }
    await done;
    await ok(["verify", site]);
  }
  const runs = await Promise.all([site, site, once].map((dest) => spawn(["publish", catalog, dest]).done));
  assert.deepEqual(runs.map(({ code }) => code), [0, 0, 0]);
  const kept = (folder) => {
    const files = new Map([...filesOf(folder)].filter(([name]) => !/\.tmp$|\.jsonl$/.test(name)));
    return [withoutPages(files), pageHashes(files)];
  };
  assert.deepEqual(kept(site), kept(once));
});

Deno.test("the published format stays as it is", async () => {
  const golden = `${PROJECT}testdata/golden/published`;
  const [source, copy] = [new lib.MemoryStore(filesOf(`${golden}/source`)), new Rig()];
  const signer = await parseSigner(Deno.readTextFileSync(`${golden}/test.key`).trim());
  await lib.publish(source, copy.store, { signer });
  assert.deepEqual(withoutPages(copy.objects), withoutPages(filesOf(`${golden}/copy`)));
});

Deno.test("a run with no new version says so if it signs the copy, or makes its page again", async () => {
  using temp = tempFolder();
  const { catalog, site, key, verifier, seal, publish } = await onDisk(temp.path);
  const said = async (...flags) => (await ok(["publish", catalog, site, "--key", key, ...flags])).stdout;
  await seal("one", { "a.csv": "a" });
  assert.equal((await publish()).signed, false);
  const state = `${site} is at version 2.\n`;
  assert.equal(await said("--dry-run"), `No new version: ${state}Would sign its history, in anchor.txt.\n`);
  assert.equal(
    await said(),
    `No new version: ${state}Signed its history, in anchor.txt.\nReaders check it with --verifier ${verifier}\n`,
  );
  assert.equal(await said(), `Nothing new: ${state}`);
  assert.equal(await said("--refresh"), `Nothing new: ${state}Made latest/ and the pages again.\n`);
  await seal("two", { "a.csv": "b" });
  assert.equal((await publish("--key", key)).signed, true);
});

Deno.test("the notes of an edition that was sealed under embargo are in the copy's log, ls and show", async () => {
  using temp = tempFolder();
  const { catalog, site, publish } = await onDisk(temp.path);
  await ok(["embargo", catalog, "on"]);
  await ok(["seal", catalog, "p", writeFiles(`${temp.path}/data`, { "a.csv": "a" }), "-m", "January"]);
  await ok(["release", catalog, "p"]);
  await publish();
  for (const [name, ...args] of [["log"], ["ls"], ["ls", "p"], ["show"], ["show", "--product", "p"]]) {
    assert.match((await ok([name, site, ...args])).stdout, / January$/m, name);
    assert.match((await ok([name, site, ...args, "--json"])).stdout, /"description": ?"January"/, name);
  }
});
