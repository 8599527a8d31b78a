import assert from "node:assert/strict";
import { startAzurite } from "../../tools/testing/azurite.ts";
import { annals, ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, stalling, writes } from "../../tools/testing/faults.ts";
import { HOUR, Rig } from "../../tools/testing/rig.ts";
import { sleep } from "../base/concurrent.ts";
import * as lib from "../mod.ts";
import { judgeBy, selectFiles } from "../read/selection.ts";

const isPosix = Deno.build.os !== "windows";
const LARGE = "x".repeat(5000);
const copying = ({ name, path }) => name === "create" && path.startsWith("products/");
const codesOf = async (rig) => (await rig.verify()).findings.map(({ code, severity }) => `${severity} ${code}`);

async function setUp(files, ...flags) {
  const folder = tempFolder();
  const [catalog, source] = [`${folder.path}/catalog`, `${folder.path}/in`];
  writeFiles(source, files);
  await ok(["init", catalog, ...flags]);
  const seal = async (...more) => (await ok(["seal", catalog, "p", source, "--json", ...more])).json();
  const stored = ({ changes }, name) => `${catalog}/products/p/${changes.find(({ from }) => !from).edition_id}/${name}`;
  return { ...folder, catalog, source, seal, stored };
}

Deno.test("seal counts what changed, and does nothing when nothing has", async () => {
  using s = await setUp({ a: "1", b: "2", c: "3", ".env": "KEY=1", ".git/HEAD": "x", ".git/config": "y" });
  await s.seal("--label", "one");
  assert.equal((await s.seal("--label", "one")).committed, false);
  writeFiles(s.source, { b: "4", d: "5" });
  Deno.removeSync(`${s.source}/c`);
  Deno.mkdirSync(`${s.source}/empty`);
  const { stdout } = await ok(["seal", s.catalog, "p", s.source, "--dry-run"]);
  assert.match(stdout, /1 added, 1 changed, 1 removed, 3 left out\n.*added +d\n[^]*\.git\/[^]*\.env[^]*empty\//);
  for (const [label, code] of [["ONE", 3], ["Live", 2], ["a@b", 2], ["", 2]]) {
    assert.equal((await annals(["seal", s.catalog, "p", s.source, "--label", label])).code, code);
  }
  const both = (await ok(["seal", s.catalog, "p", s.source, "q", `${s.source}/a`, "--json"])).json();
  assert.deepEqual([both.seq, both.products.map(({ files }) => files)], [3, [3, 1]]);
  const one = (await ok(["seal", s.catalog, "p", s.source, "q", `${s.source}/b`, "--json"])).json();
  assert.deepEqual(one.changes.map(({ product_id }) => product_id), ["q", "q"]);
  await ok(["retire", s.catalog, "p", "one"]);
  assert.equal((await annals(["seal", s.catalog, "p", s.source, "--force", "--label", "one"])).code, 3);
  assert.equal((await s.seal("--force")).seq, 6);
  assert.deepEqual((await ok(["verify", s.catalog, "--json"])).json().findings, []);
});

Deno.test("a retry under embargo makes no second edition", async () => {
  for (const flags of [[], ["--release-at", "2200-01-01T00:00:00Z"]]) {
    using s = await setUp({ a: "1" }, "--embargo");
    assert.deepEqual([(await s.seal(...flags)).committed, (await s.seal(...flags)).committed], [true, false]);
  }
});

Deno.test("globs choose files, and a wish for one type does not bring litter or secrets", () => {
  using folder = tempFolder();
  const all = [".env.local", ".git/a.csv", ".git/config", ".zarray", "._a.csv", "a.csv", "raw/b.csv", "raw/x/c.tmp"];
  writeFiles(folder.path, Object.fromEntries(all.map((name) => [name, name])));
  const chosen = (filters) => selectFiles(folder.path, filters).files.map(({ name }) => name).join(" ");
  assert.equal(chosen({}), ".zarray a.csv raw/b.csv raw/x/c.tmp");
  assert.equal(chosen({ exclude: ["*.tmp", "/[a-c].csv"] }), ".zarray raw/b.csv");
  assert.equal(chosen({ exclude: ["raw/"] }), ".zarray a.csv");
  assert.equal(chosen({ exclude: ["*"], include: ["*.csv"] }), "a.csv raw/b.csv");
  assert.equal(chosen({ exclude: ["*"], include: ["raw/**/*.csv", ".git/config"] }), ".git/config raw/b.csv");
  assert.equal(chosen({ exclude: ["*"], include: [".git", ".env*"] }), ".env.local .git/a.csv .git/config");
});

Deno.test("names that some system cannot have are refused", { ignore: Deno.build.os !== "linux" }, async () => {
  using s = await setUp({
    "aux.txt": "",
    "at:9": "",
    "D/x": "",
    "d/y": "",
    "\u00e9": "",
    "e\u0301": "",
    "c\ufffd": "",
  });
  const { code, stderr } = await annals(["seal", s.catalog, "p", s.source]);
  assert.equal(code, 3);
  for (const name of ["aux.txt", "at:9", "d", "\u00e9"]) assert.ok(stderr.includes(`"${name}"`), name);
  assert.equal((await s.seal("--force")).products[0].files, 7);
  new Deno.Command("sh", { args: ["-c", `echo > "$(printf 'c\\351')"`], cwd: s.source }).outputSync();
  assert.match((await annals(["seal", s.catalog, "p", s.source, "--force"])).stderr, /not UTF-8/);
});

Deno.test("content is stored once and read-only, and damage is not passed on", { ignore: !isPosix }, async () => {
  using s = await setUp({ a: LARGE, twin: LARGE, b: "sound", c: "old" });
  const first = await s.seal();
  const inode = (sealed, name) => Deno.statSync(s.stored(sealed, name)).ino;
  assert.equal(inode(first, "a"), inode(first, "twin"));
  for (const name of ["a", "manifest.json"]) assert.equal(Deno.statSync(s.stored(first, name)).mode & 0o222, 0);
  Deno.removeSync(s.stored(first, "b"));
  Deno.writeTextFileSync(s.stored(first, "b"), "wrong");
  writeFiles(s.source, { c: "new", moved: LARGE });
  const second = await s.seal();
  assert.equal(inode(second, "moved"), inode(first, "a"));
  assert.equal(Deno.readTextFileSync(s.stored(second, "b")), "sound");
  writeFiles(s.source, { c: "old" });
  Deno.removeSync(s.stored(second, "twin"));
  const third = await s.seal();
  assert.equal(inode(third, "c"), inode(first, "c"));
  assert.equal(Deno.readTextFileSync(s.stored(third, "twin")), LARGE);
});

Deno.test("a seal of unchanged files finds damage and keys, whichever way it compares them", async () => {
  const key = `AGE-SECRET-KEY-1${"A".repeat(58)}`;
  for (const [count, names] of [[1, ["small/0", "large", "empty"]], [2000, ["small/0"]]]) {
    const small = Object.fromEntries(Array.from({ length: count }, (_, i) => [`small/${i}`, `${i}`]));
    using s = await setUp({ ...small, large: "x".repeat(600_000), empty: "", key });
    const first = await s.seal("--include", "key");
    const again = () => annals(["seal", s.catalog, "p", s.source, "--include", "key", "--json"]);
    assert.equal((await again()).code, 0);
    const spoilings = [(text) => `${text.slice(0, -1)}?`, (text) => `${text}?`, () => null];
    for (const [name, spoil] of names.flatMap((name) => spoilings.map((one) => [name, one]))) {
      const path = s.stored(first, name);
      Deno.renameSync(path, `${s.path}/sound`);
      const text = spoil(Deno.readTextFileSync(`${s.path}/sound`));
      if (text !== null) Deno.writeTextFileSync(path, text);
      const { code, stdout } = await again();
      assert.deepEqual([code, JSON.parse(stdout).products[0].damage.map((one) => `${s.catalog}/${one.path}`)], [1, [
        path,
      ]]);
      Deno.renameSync(`${s.path}/sound`, path);
    }
    // The same damage to a file and to its stored copy is a change, and the two are not made one.
    Deno.removeSync(s.stored(first, "small/0"));
    for (const path of [s.stored(first, "small/0"), `${s.source}/small/0`]) Deno.writeTextFileSync(path, "?");
    const second = await s.seal();
    const [{ changed, removed, left_out }] = second.products;
    assert.deepEqual([changed, removed, left_out], [1, 1, [{ path: "key", why: "private-key", files: 1 }]]);
    assert.equal(Deno.statSync(s.stored(second, "small/0")).nlink ?? 1, 1);
  }
});

Deno.test("Azure copies what it holds on the server", async () => {
  await using azurite = await startAzurite();
  const container = await azurite.container();
  const store = await lib.openStore(`${azurite.origin}${container}?${azurite.containerSas(container)}`);
  await store.create([{ path: "products/a b", content: new TextEncoder().encode(LARGE) }]);
  const copies = ["a b", "absent"].map((name) => ({
    from: `products/${name}`,
    to: `products/${name}2`,
    sizeBytes: 5000,
  }));
  assert.deepEqual(await store.copy(copies), [true, false]);
  assert.equal(new TextDecoder().decode(await store.read("products/a b2")), LARGE);
  assert.equal(await store.size("products/absent2"), null);
});

Deno.test("a seal that is copying holds no lock, is a note, and outlasts any expiry", async () => {
  const rig = await Rig.grown(3);
  rig.objects.set(
    "catalog.json",
    new TextEncoder().encode(JSON.stringify({
      ...rig.json("catalog.json"),
      retention: { ...rig.json("catalog.json").retention, grace: "0s" },
    })),
  );
  const store = new FaultyStore(rig.store, {
    async intercept(operation) {
      if (!copying(operation) || rig.paths(/^products\/slow/).length !== 1) return;
      if (operation.path.endsWith("manifest.json")) return;
      assert.deepEqual(await codesOf(rig), ["note seal-unfinished"]);
      for (let i = 0; i < 3; i++) {
        const [claim] = rig.paths(/^sealing/).slice(-1);
        await rig.expire();
        while (rig.paths(/^sealing/).at(-1) <= claim) await sleep(5);
      }
      await rig.seal("fast");
    },
  });
  using folder = tempFolder();
  writeFiles(folder.path, { a: "1", b: "2" });
  const { record } = await lib.seal(store, { ...rig.options, sources: [{ productId: "slow", folder: folder.path }] });
  assert.deepEqual([record.seq, await codesOf(rig), rig.paths(/^sealing/)], [5, [], []]);
});

Deno.test("of two seals of the same files at once, one commits", async () => {
  const rig = await Rig.grown(1);
  using folder = tempFolder();
  const options = {
    ...rig.options,
    label: "v",
    sources: [{ productId: "p", folder: writeFiles(folder.path, { a: "1" }) }],
  };
  const store = stalling(rig.store, { at: copying, meanwhile: () => lib.sealChanged(rig.store, options) });
  assert.equal((await lib.sealChanged(store, options)).committed, null);
  assert.deepEqual([await codesOf(rig), rig.paths(/^(products|sealing)/).length], [[], 2]);
});

Deno.test("a seal whose files were reclaimed, or changed under it, does not commit and leaves nothing", async () => {
  using folder = tempFolder();
  const isSecond = (operation) => copying(operation) && operation.path.endsWith("/b");
  for (const at of [isSecond, ({ name }) => name === "lock", ({ path }) => path.endsWith("manifest.json"), null]) {
    const rig = await Rig.grown(2);
    const sources = [{ productId: "late", folder: writeFiles(folder.path, { a: "1", b: "2" }) }];
    const meanwhile = async () => at ? await rig.expireAndSweep() : writeFiles(folder.path, { b: "22" });
    const store = stalling(rig.store, { at: at ?? isSecond, meanwhile });
    await assert.rejects(lib.seal(store, { ...rig.options, sources }), at ? /reclaimed/ : /changed while/);
    assert.deepEqual([await rig.headSeq(), rig.paths(/^(products\/late|sealing)/)], [2, []]);
  }
});

Deno.test("expiry reclaims a seal that died at any write, after the grace period, and nothing else", async () => {
  const start = await Rig.grown(2);
  start.objects.set("products/late/theirs/data.csv", new Uint8Array(1));
  const counting = new FaultyStore(start.copy().store);
  await start.copy().seal("late", counting);
  for (const [at, operation] of counting.operations.entries()) {
    if (!writes(operation)) continue;
    const rig = start.copy();
    await rig.seal("late", new FaultyStore(rig.store, { intercept: (_, i) => i === at ? "crash" : undefined }))
      .catch(() => {});
    const left = rig.paths(/^products/);
    await rig.expire();
    await rig.expire();
    assert.deepEqual(rig.paths(/^products/), left);
    rig.nowUs += HOUR;
    for (let i = 0; i < 2; i++) await rig.expireAndSweep();
    const expected = await rig.headSeq() === 3 ? left : start.paths(/^products/);
    assert.deepEqual([rig.paths(/^products/), rig.paths(/^sealing/)], [expected, []], operation.path);
    assert.deepEqual(await codesOf(rig), ["warning edition-unrecorded"]);
  }
});

Deno.test("an env file is left out under the names that people give it", () => {
  const judge = judgeBy({});
  for (const name of ["prod.env", ".env - Copy", ".env copy", "a/.env.bak"]) assert.equal(judge(name), "env", name);
  for (const name of ["water.env.csv", "environment.csv", ".environment"]) assert.equal(judge(name), null, name);
});
