import assert from "node:assert/strict";
import { indexOf, rows, Series } from "../../tools/testing/archive.ts";
import { ok, tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore } from "../../tools/testing/faults.ts";
import { assertSame, mirrored, mirrorOf } from "../../tools/testing/mirror.ts";
import { toBytes } from "../base/bytes.ts";
import { damaged } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { walkFolder } from "../base/folder_walk.ts";
import * as lib from "../mod.ts";
import { publishCopy } from "../publish/publish.ts";
import { Placer } from "./place.ts";
import { ByContent, planPlacing } from "./plan.ts";

const giving = (text) =>
  async function* () {
    yield toBytes(text);
  };
async function* spoilt() {
  yield toBytes("wrong");
  throw damaged("spoilt");
}
const want = (path, text, more = {}) => ({
  productId: "p",
  path,
  sizeBytes: text.length,
  sha256: sha256(text),
  found: "nothing",
  origins: [giving(text)],
  ...more,
});
const textsOf = ({ objects }) =>
  Object.fromEntries(Array.from(objects, ([path, bytes]) => [path, new TextDecoder().decode(bytes)]));

Deno.test("a plan fetches each content once for its product, and links or keeps the rest", () => {
  const held = new ByContent();
  held.set(want("", "old"), "held");
  const { keep, fetch, link } = planPlacing([
    want("a", "new"),
    want("a", "new"),
    want("b", "new"),
    want("c", "old"),
    want("d", "old", { productId: "q" }),
    want("e", "kept", { found: "same" }),
    want("f", "unread", { sha256: undefined }),
    want("g", "unread", { sha256: undefined }),
  ], held);
  assert.deepEqual(keep.map(({ path }) => path), ["e"]);
  assert.deepEqual(fetch.map(({ file }) => file.path), ["a", "d", "f", "g"]);
  assert.deepEqual(link.map(({ file, from }) => [file.path, from]), [["b", "a"], ["c", "held"]]);
});

Deno.test("one sound origin serves every name of a content, and bad bytes never stay", async () => {
  for (const isUnseen of [false, true]) {
    const store = new lib.MemoryStore();
    const bad = { isUnseen, origins: [spoilt] };
    const { failed } = await new Placer(store).place([want("a", "x", bad), want("b", "x"), want("c", "y", bad)]);
    assert.deepEqual([textsOf(store), [...failed.keys()]], [{ a: "x", b: "x" }, ["c"]]);
  }
});

Deno.test("no link is made to a path that has other bytes, or is about to", async () => {
  const store = new lib.MemoryStore(new Map([["rotten", toBytes("?")], ["changing", toBytes("x")]]));
  await new Placer(store).placeAll([
    want("changing", "z", { found: "other" }),
    want("a", "x", { heldAt: "changing" }),
    want("b", "y", { heldAt: "rotten" }),
  ]);
  assert.deepEqual(textsOf(store), { rotten: "?", changing: "z", a: "x", b: "y" });
});

Deno.test("mirror and repair read a frame once or twice, however the names are ordered", async () => {
  const texts = Array.from({ length: 100 }, (_, i) => `${i}\n${rows(100, i).repeat(550)}`);
  const named = (step) => Object.fromEntries(texts.map((text, i) => [`${100 + (i * step) % texts.length}.csv`, text]));
  const series = await Series.of(0);
  const sealAndArchive = async (files) => {
    await series.seal(files);
    await series.seal({ note: `after ${series.sealed.size}` });
    for (let i = 0; i < 2; i++) await series.prune();
  };
  await sealAndArchive(named(1));
  const dest = await mirrorOf(series.rig);
  await series.seal(named(37));
  const plain = series.rig.copy();
  await sealAndArchive({ note: "last" });

  const frameCount = series.packs.reduce(
    (sum, path) => sum + indexOf(series.rig.objects.get(path)).index.frames.length,
    0,
  );
  assert.ok(frameCount > 4, `only ${frameCount} frames`);
  const assertFewReads = async (action) => {
    const source = new FaultyStore(new lib.MemoryStore(series.rig.objects));
    await action(source);
    const count = source.operations.filter(({ name, path }) => name === "read" && path.endsWith(".pack")).length;
    assert.ok(count <= 2 * frameCount + 6, `${count} reads of ${frameCount} frames`);
  };
  dest.nowUs = series.rig.nowUs;
  await assertFewReads((source) => mirrored(source, dest));
  assertSame(dest, series.rig);

  const lost = plain.copy();
  for (const path of lost.paths(/^products\/.*\.csv$/)) lost.objects.delete(path);
  await assertFewReads((from) => lib.repair(lost.store, { ...lost.options, from }));
  assertSame(lost, plain);
});

Deno.test("after A, B and A again, a published copy stores two files, as its catalog does", async () => {
  using temp = tempFolder();
  const [catalog, site] = [`${temp.path}/catalog`, `${temp.path}/site`];
  await ok(["init", catalog]);
  for (const text of ["A", "B", "A"]) {
    await ok(["seal", catalog, "p", writeFiles(`${temp.path}/files`, { "data.csv": text })]);
    await ok(["publish", catalog, site]);
  }
  for (const top of [catalog, site]) {
    const files = walkFolder(top).filter(({ name }) => name.endsWith("data.csv"));
    assert.equal(new Set(files.map(({ path }) => Deno.statSync(path).ino)).size, 2, top);
  }
});

Deno.test("publishing new content reads one older manifest, and content that came back is still found", async () => {
  using temp = tempFolder();
  const [catalog, site] = [`${temp.path}/catalog`, `${temp.path}/site`];
  const seal = (text) => ok(["seal", catalog, "p", writeFiles(`${temp.path}/files`, { "data.csv": text })]);
  await ok(["init", catalog]);
  for (const text of "ABCDE") await seal(text);
  await ok(["publish", catalog, site]);
  const older = Array.from(Deno.readDirSync(`${site}/products/p`), ({ name }) => `products/p/${name}/manifest.json`);

  await seal("F");
  const dest = new lib.DiskStore(site);
  const [read, paths] = [dest.read.bind(dest), new Set()];
  dest.read = (path, options) => paths.add(path) && read(path, options);
  const pages = { areCurrent: false, write: () => Promise.resolve(true) };
  await publishCopy(new lib.DiskStore(catalog), dest, { openPages: () => Promise.resolve(pages) });
  assert.deepEqual(older.filter((path) => paths.has(path)), [older.sort().at(-1)]);

  await seal("A");
  await ok(["publish", catalog, site]);
  const files = walkFolder(site).filter(({ name }) => name.endsWith("data.csv"));
  assert.equal(new Set(files.map(({ path }) => Deno.statSync(path).ino)).size, 6);
});
