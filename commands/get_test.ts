import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { existsSync, readdirSync } from "node:fs";
import { faultInNames } from "../lib/base/destination.ts";
import { aboutOf } from "../lib/format/description.ts";
import * as lib from "../lib/mod.ts";
import { startAzurite } from "../tools/testing/azurite.ts";
import { copySample, filesOf } from "../tools/testing/catalogs.ts";
import { annals, ok, spawn, tempFolder, writeFiles } from "../tools/testing/cli.ts";
import { staticHost } from "../tools/testing/proxy.ts";
import { hashOf } from "../tools/testing/rig.ts";
import { changeByte, published, RELEASES, textsOf } from "../tools/testing/releases.ts";

const ignore = Deno.build.os === "windows";
const on = (day) => ({ env: { ANNALS_NOW: `${day}T00:00:00Z` } });
const large = (sizeBytes) => new Uint8Array(sizeBytes).map((_, i) => i * 7 + (i >> 12));

Deno.test("get gives each release by name and by date, from every store, before and after expiry", async () => {
  using t = tempFolder();
  await using azurite = await startAzurite();
  const { catalog } = await published(t.path);
  let count = 0;
  for (const isExpired of [false, true]) {
    for (const day of isExpired ? ["2025-09-01", "2025-09-03"] : []) {
      await ok(["prune", catalog, "--retire-after", "1d", "--keep-versions", "2"], on(day));
    }
    assert.equal(existsSync(`${catalog}/inventory/000000000003.json`), !isExpired);
    await using host = await staticHost(filesOf(catalog));
    const azure = `${azurite.origin}${await azurite.container(filesOf(catalog))}?${azurite.sas("rl")}`;
    for (const location of [catalog, host.origin, azure]) {
      for (const { label, day, files } of RELEASES) {
        for (const naming of [[`cpi@${label}`], ["cpi", "--at", day]]) {
          const out = `${t.path}/out${count++}`;
          await ok(["get", location, ...naming, "-o", out]);
          assert.deepEqual(textsOf(out), files);
          assert.equal((await ok(["cat", location, ...naming, "table.csv"])).stdout, files["table.csv"]);
        }
      }
    }
  }
});

Deno.test("get gives a StatCat edition with its shared files", async () => {
  using t = tempFolder();
  copySample(`${t.path}/c`);
  const { edition_id } = (await ok(["get", `${t.path}/c`, "007", "-o", `${t.path}/out`, "--json"])).json();
  const stored = textsOf(`${t.path}/c/products/007`);
  assert.deepEqual(textsOf(`${t.path}/out`), {
    [`t/${edition_id}.csv`]: stored[`data/t/${edition_id}.csv`],
    "table.csv": stored[`${edition_id}/table.csv`],
  });
});

Deno.test("one product reads the same by its own records as from the whole rebuilt version", async () => {
  using t = tempFolder();
  const versions = copySample(`${t.path}/c`);
  await ok(["migrate", `${t.path}/c`]);
  for (const day of ["2030-01-01", "2030-01-03"]) await ok(["expire", `${t.path}/c`, "--keep-versions", "2"], on(day));
  const history = await lib.History.open(new lib.DiskStore(`${t.path}/c`));
  const products = history.head.root().block(lib.PRODUCTS).values();
  for (const { restore_epoch, seq } of versions) {
    const when = lib.parseWhen(`${restore_epoch}:${seq}`);
    const snapshot = await history.snapshot(when);
    for (const { product_id } of products) {
      const { id, root } = snapshot;
      const whole = { id, header: root.header, about: aboutOf(root), editions: await snapshot.editionsOf(product_id) };
      const one = await history.product(product_id, when);
      assert.deepEqual({ ...one, about: await one.about() }, { ...whole, damage: [] });
    }
  }
});

Deno.test("a folder comes back as it was sealed, with a manifest.json of its own at any depth", async () => {
  using t = tempFolder();
  await ok(["init", `${t.path}/c`]);
  const folders = [["manifest.json", "a"], ["files/manifest.json"], ["files/a"], ["files/manifest.json", "b"]];
  for (const [i, names] of folders.entries()) {
    const files = Object.fromEntries(names.map((name) => [name, `${i} ${name}`]));
    await ok(["seal", `${t.path}/c`, `p@${i}`, writeFiles(`${t.path}/in${i}`, files)]);
    await ok(["get", `${t.path}/c`, `p@${i}`, "-o", `${t.path}/out${i}`]);
    assert.deepEqual(textsOf(`${t.path}/out${i}`), files);
    writeFiles(`${t.path}/out${i}`, { ".git/HEAD": "", ".DS_Store": "" });
    assert.deepEqual((await ok(["diff", `${t.path}/c`, `p@${i}`, `${t.path}/out${i}`, "--json"])).json().files, []);
    assert.equal((await ok(["cat", `${t.path}/c`, `p@${i}@live`, names[0]])).stdout, files[names[0]]);
  }
});

Deno.test("a REF is a label, live, or an unambiguous start or end of an id, and never embargoed by default", async () => {
  using t = tempFolder();
  const { catalog, ids } = await published(t.path);
  const cat = (name) => annals(["cat", catalog, name, "table.csv"]);
  await ok(["retire", catalog, "cpi", "jan"]);
  for (const ref of ["jan", ids[0], ids[0].slice(-8), ids[0].slice(-6).toUpperCase(), ids[0].slice(0, 8)]) {
    assert.equal((await cat(`cpi@${ref}`)).stdout, RELEASES[0].files["table.csv"], ref);
  }
  for (const name of [`cpi@${ids[0].slice(-2)}`, "cpi@june", "jobs", "jobs@jan"]) {
    assert.equal((await cat(name)).code, 3);
  }
  assert.equal((await cat("cpi@")).code, 2);

  await ok(["embargo", catalog, "on"]);
  const secret = writeFiles(`${t.path}/secret`, { "table.csv": "secret" });
  for (const product of ["cpi", "jobs"]) await ok(["seal", catalog, product, secret, "--label", "apr"]);
  for (const name of ["cpi", "cpi@live"]) assert.equal((await cat(name)).stdout, RELEASES[2].files["table.csv"]);
  assert.deepEqual([(await cat("jobs")).code, (await cat("jobs")).stdout], [3, ""]);
  assert.match((await cat("cpi@apr")).stderr, /cpi@apr is embargoed/);

  await ok(["release", catalog, "cpi@apr"]);
  assert.equal((await annals(["withdraw", catalog, "jobs"])).code, 2);
  await ok(["withdraw", catalog, "jobs@apr"]);
  await ok(["reinstate", catalog, "cpi", "jan"]);
  await ok(["rollback", catalog, "cpi", "--to", ids[0].slice(-8), "--if-live", "apr"]);
  assert.equal((await cat("cpi")).stdout, RELEASES[0].files["table.csv"]);

  await ok(["correct", catalog, "--from", "2"]);
  assert.equal((await cat("jobs@apr")).stdout, "secret");
  await ok(["embargo", catalog, "off"]);
  const twins = [];
  for (const text of ["a", "b"]) {
    const folder = writeFiles(`${t.path}/${text}`, { "table.csv": text });
    twins.push((await ok(["seal", catalog, "twins", folder, "--json"])).json().changes.at(-1).edition_id);
  }
  assert.match((await cat(`twins@${twins[0].slice(0, 4)}`)).stderr, /could be any of/);
});

Deno.test("a changed byte at any link gives exit 1, and none of the file", async () => {
  using t = tempFolder();
  const { catalog, ids } = await published(t.path);
  const names = [...filesOf(catalog).keys()];
  const root = JSON.parse(Deno.readTextFileSync(`${catalog}/inventory/000000000002.json`));
  const record = names.find((name) => name.startsWith("history/0/000000000002."));
  const edition = `products/cpi/${ids[0]}`;
  const links = [
    record,
    "inventory/000000000002.json",
    root.products.cpi.leaf,
    `${edition}/manifest.json`,
    `${edition}/table.csv`,
  ];
  for (const [i, path] of links.entries()) {
    const undo = changeByte(`${catalog}/${path}`);
    const printed = await annals(["cat", catalog, "cpi", "--at", "2", "table.csv"]);
    assert.deepEqual([printed.code, printed.stdout], [1, ""], path);
    const out = writeFiles(`${t.path}/out${i}`, {});
    assert.equal((await annals(["get", catalog, "cpi", "--at", "2", "-o", out])).code, 1, path);
    const { "table.csv": _, ...sound } = RELEASES[0].files;
    assert.deepEqual(textsOf(out), i === 4 ? sound : {});
    undo();
  }
  changeByte(`${catalog}/inventory/000000000004.json`);
  const older = await annals(["cat", catalog, "cpi", "table.csv"]);
  assert.deepEqual([older.code, older.stdout], [1, ""]);
});

Deno.test("cat gives exact bytes of a large file, even if it changes once it has been checked", async () => {
  using t = tempFolder();
  const bytes = large(33 * 1024 * 1024);
  await ok(["init", `${t.path}/c`]);
  await ok(["seal", `${t.path}/c`, "p", writeFiles(`${t.path}/in`, { big: bytes })]);
  assert.equal(hashOf((await spawn(["cat", `${t.path}/c`, "p", "big"]).done).bytes), hashOf(bytes));

  const history = await lib.History.open(await lib.openStore(`${t.path}/c`));
  const edition = await lib.findEdition(history, { productId: "p" });
  const chunks = [];
  for await (const chunk of lib.catFile(history.store, { edition, path: "big" })) {
    if (chunks.push(chunk.slice()) === 1) changeByte(`${t.path}/c/products/p/${edition.edition_id}/big`);
  }
  assert.equal(hashOf(Buffer.concat(chunks)), hashOf(bytes));
  const damaged = await annals(["cat", `${t.path}/c`, "p", "big"]);
  assert.deepEqual([damaged.code, damaged.bytes.length], [1, 0]);
});

Deno.test("a manifest whose names lead outside, or collide, writes nothing", async () => {
  using t = tempFolder();
  const store = new lib.MemoryStore();
  for (
    const paths of [["../up"], [`${t.path}/absolute`], ["a\\..\\b"], ["C:x"], ["a", "a"], ["a/b", "a"], ["\ud800"]]
  ) {
    const files = ["fine", ...paths].map((path) => ({
      path,
      size: 0,
      root: "edition",
      digests: { sha256: hashOf("") },
    }));
    const id = { product_id: "p", edition_id: "e" };
    const manifest = Buffer.from(JSON.stringify({ format_version: "3.0", ...id, schema_version: "1", files }));
    await store.replace("products/p/e/manifest.json", manifest);
    const edition = { ...id, manifest_sha256: hashOf(manifest) };
    await assert.rejects(lib.getFiles(store, { edition, folder: `${t.path}/out` }), { failure: "damaged" });
    assert.deepEqual(readdirSync(t.path), []);
  }
  assert.equal(faultInNames(["a/b", "a/c/d", "A", "a.b"]), null);
});

Deno.test("get picks paths, keeps what is right, and replaces only with --force", async () => {
  using t = tempFolder();
  const { catalog } = await published(t.path);
  const [out, { files }] = [`${t.path}/out`, RELEASES[2]];
  await ok(["get", catalog, "cpi", "./docs/", "-o", out]);
  assert.deepEqual(Object.keys(textsOf(out)), Object.keys(files).filter((name) => name.startsWith("docs/")));
  assert.equal((await annals(["get", catalog, "cpi", "doc", "-o", out])).code, 3);
  assert.equal((await annals(["cat", catalog, "cpi", "docs"])).code, 3);

  const before = textsOf(writeFiles(out, { "table.csv": "mine", other: "mine" }));
  assert.equal((await annals(["get", catalog, "cpi", "-o", out])).code, 3);
  assert.deepEqual(textsOf(out), before);
  const { written, kept } = (await ok(["get", catalog, "cpi", "-o", out, "--force", "--json"])).json();
  assert.deepEqual([written, kept], [2, 1]);
  assert.deepEqual(textsOf(out), { ...files, other: "mine" });
  assert.equal(Deno.statSync(`${out}/table.csv`).nlink ?? 1, 1);
  assert.equal((await annals(["get", catalog, "cpi", "-o", `${catalog}/products/new`])).code, 3);
  assert.ok(!existsSync(`${catalog}/products/new`));
});

Deno.test("progress is in bytes", async () => {
  using t = tempFolder();
  const history = await lib.History.open(new lib.DiskStore((await published(t.path)).catalog));
  const edition = await lib.findEdition(history, { productId: "cpi" });
  let last;
  await lib.getFiles(history.store, { edition, folder: `${t.path}/out`, onProgress: (_, now) => last = now });
  assert.deepEqual(last, { done: 23, total: 23, unit: "bytes" });
});

Deno.test("get follows no link that is in the folder already", { ignore }, async () => {
  using t = tempFolder();
  const { catalog } = await published(t.path);
  const outside = writeFiles(`${t.path}/outside`, { file: "mine" });
  for (
    const [name, target, code] of [["docs", outside, 3], [".annals-get", outside, 3], [
      "table.csv",
      `${outside}/file`,
      0,
    ]]
  ) {
    const out = writeFiles(`${t.path}/out-${name}`, {});
    Deno.symlinkSync(target, `${out}/${name}`);
    assert.equal((await annals(["get", catalog, "cpi", "-o", out, "--force"])).code, code);
    assert.deepEqual(textsOf(outside), { file: "mine" });
  }
});

Deno.test("a folder that is named in one step has no damaged file, and nothing of a killed get", async () => {
  using t = tempFolder();
  const [catalog, out] = [`${t.path}/c`, `${t.path}/out`];
  const sound = { "a/1": "one", "a/3": "three", "b/c/1": "four", "b/c/2": "five", "b/1": "six", top: "seven" };
  await ok(["init", catalog]);
  await ok(["seal", catalog, "p", writeFiles(`${t.path}/in`, { ...sound, "a/2": "two" })]);
  const stored = `${catalog}/${[...filesOf(catalog).keys()].find((path) => path.endsWith("/a/2"))}`;
  changeByte(stored);
  writeFiles(out, { ".annals-get/folder-0/1": "half", ".annals-get/folder-0/old": "stale" });
  assert.equal((await annals(["get", catalog, "p", "-o", out])).code, 1);
  assert.deepEqual(textsOf(out), sound);
  Deno.writeTextFileSync(stored, "two");
  await ok(["get", catalog, "p", "-o", out]);
  assert.deepEqual(textsOf(out), { ...sound, "a/2": "two" });
});

Deno.test("a get that fails inside a folder leaves nothing half done, and goes on when it is run again", async () => {
  using t = tempFolder();
  const [catalog, out] = [`${t.path}/c`, `${t.path}/out`];
  const files = { "a/1": "one", "a/2": "two", "b/1": "three", "b/2": "four" };
  await ok(["init", catalog]);
  await ok(["seal", catalog, "p", writeFiles(`${t.path}/in`, files)]);
  const { openSync } = Deno;
  Deno.openSync = (path, options) => {
    if (/folder-1.2$/.test(String(path))) throw new Error("No space left on device");
    return openSync(path, options);
  };
  const { code, stderr } = await annals(["get", catalog, "p", "-o", out]).finally(() => Deno.openSync = openSync);
  assert.equal(code, 4);
  assert.match(stderr, /out.b\/2: No space left/);
  assert.deepEqual([readdirSync(out), textsOf(out)], [["a"], { "a/1": "one", "a/2": "two" }]);
  await ok(["get", catalog, "p", "-o", out]);
  assert.deepEqual(textsOf(out), files);
});

Deno.test("a killed get resumes, after whole files and inside a large one", async () => {
  using t = tempFolder();
  const [catalog, out, big] = [`${t.path}/c`, `${t.path}/out`, large(3_000_000)];
  await ok(["init", catalog]);
  await ok(["seal", catalog, "p", writeFiles(`${t.path}/in`, { big, small: "small" })]);
  await using host = await staticHost(filesOf(catalog));
  const partOf = () =>
    readdirSync(`${out}/.annals-get`).map((name) => `${out}/.annals-get/${name}`)
      .find((path) => Deno.statSync(path).size > 100);

  for (const spoil of [false, true]) {
    const { child, done } = spawn(["get", host.origin, "p", "-o", out]);
    host.fault = async ({ url, headers }, pass) => {
      if (!url.pathname.endsWith("/big")) return await pass();
      if (!headers.range) return { ...await pass(), cutAfterBytes: 2_000_000 };
      while (!existsSync(`${out}/small`)) await new Promise((resolve) => setTimeout(resolve, 10));
      child.kill("SIGKILL");
      await done;
      return null;
    };
    await done;
    assert.ok(!existsSync(`${out}/big`));
    const held = Deno.statSync(partOf()).size;
    if (spoil) changeByte(partOf());

    [host.fault, host.requests.length] = [null, 0];
    await ok(["get", host.origin, "p", "-o", out]);
    const asked = host.requests.filter(({ url }) => /big|small/.test(url.pathname)).map(({ headers }) => headers.range);
    assert.deepEqual(asked, [`bytes=${held}-`, ...spoil ? [undefined] : []]);
    assert.deepEqual(readdirSync(out).sort(), ["big", "small"]);
    assert.equal(hashOf(Deno.readFileSync(`${out}/big`)), hashOf(big));
    Deno.removeSync(out, { recursive: true });
  }
});

Deno.test("the requests for one product do not grow with the products", async () => {
  using t = tempFolder();
  const counts = [];
  for (const products of [2, 40]) {
    const catalog = `${t.path}/c${products}`;
    await ok(["init", catalog], on("2025-01-01"));
    for (const day of ["2025-01-02", "2025-01-03", "2025-01-04", "2025-01-05"]) {
      const folder = writeFiles(`${t.path}/${day}`, { a: day });
      await ok(["seal", catalog, ...Array.from({ length: products }, (_, i) => [`p${i}`, folder]).flat()], on(day));
    }
    for (const day of ["2025-09-01", "2025-09-03"]) await ok(["expire", catalog, "--keep-versions", "2"], on(day));
    await using host = await staticHost(filesOf(catalog));
    await ok(["get", host.origin, "p1", "-o", `${catalog}-now`]);
    await ok(["get", host.origin, "p1", "--at", "2025-01-03", "-o", `${catalog}-then`]);
    assert.deepEqual(textsOf(`${catalog}-then`), { a: "2025-01-03" });
    counts.push(host.requests.length);
  }
  assert.equal(counts[1], counts[0]);
});

Deno.test("thousands of files come out whole when threads share them, and two gets can share a folder", async () => {
  using t = tempFolder();
  const [id, out] = [{ product_id: "p", edition_id: "e" }, `${t.path}/out`];
  const texts = Object.fromEntries(Array.from({ length: 4200 }, (_, i) => [`${i % 7}/${i}`, `${i}`]));
  const files = Object.entries(texts).map(([path, text]) => (
    { path, size: text.length, root: "edition", digests: { sha256: hashOf(text) } }
  ));
  const manifest = JSON.stringify({ format_version: "3.0", ...id, schema_version: "1", files });
  writeFiles(`${t.path}/c/products/p/e`, { ...texts, "manifest.json": manifest });
  const options = { edition: { ...id, manifest_sha256: hashOf(manifest) }, folder: out };
  const store = new lib.DiskStore(`${t.path}/c`);
  const both = await Promise.all([lib.getFiles(store, options), lib.getFiles(store, options)]);
  assert.deepEqual(both.map(({ written }) => written.length).sort(), [0, 4200]);
  assert.deepEqual(textsOf(out), texts);
});
