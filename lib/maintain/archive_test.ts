import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { zstdCompressSync } from "node:zlib";
import { edition, indexOf, rows, Series } from "../../tools/testing/archive.ts";
import { FaultyStore, stalling, writes } from "../../tools/testing/faults.ts";
import { hashOf, HOUR, isRecord } from "../../tools/testing/rig.ts";
import * as lib from "../mod.ts";

const LIST = "archive/p/packs.json";
const plainFolders = ({ rig }) => new Set(rig.paths(/^products\//).map((path) => path.split("/")[2])).size;
const isPack = (path) => path.endsWith(".pack");
const at = (name, test) => (operation) => operation.name === name && test(operation.path);
const withoutListing = (store) => Object.assign(store, { canList: false });
const moving = async (series, ref) => ({
  ...series.rig.options,
  productId: "p",
  editionId: (await series.find(ref)).edition_id,
});

/** Two editions are packed and swept, a third is packed and marked, and a fourth is about to be retired. */
async function midway() {
  const series = await Series.archived(3);
  await series.seal();
  await series.prune();
  await series.seal();
  return series;
}

Deno.test("prune packs retired editions, and sweeps their plain copies only after the grace period", async () => {
  const series = await Series.of(4);
  const { rig } = series;
  const before = new Map(rig.objects);
  assert.equal((await series.prune(rig.store, { dryRun: true })).archive.packed.length, 3);
  assert.deepEqual(rig.objects, before);

  const first = (await series.prune()).archive;
  assert.deepEqual([first.packed.length, first.packs.length, first.marked.length, first.swept], [3, 1, 3, []]);
  const early = (await lib.prune(rig.store, rig.options)).archive;
  assert.deepEqual([early.plans, early.packs, plainFolders(series)], [[], [], 4]);
  await series.assertWhole();

  const [dry, real] = [await series.prune(rig.store, { dryRun: true }), await series.prune()].map((run) => run.archive);
  assert.deepEqual([real.swept, plainFolders(series)], [first.marked, 1]);
  assert.deepEqual([dry.swept, dry.bytes_freed], [real.swept, real.bytes_freed]);
  await series.assertWhole();
  const { findings, checked } = await rig.verify();
  assert.deepEqual([findings, checked.manifests, checked.files], [[], 4, 16]);

  const idle = new FaultyStore(rig.store);
  await series.prune(idle);
  assert.deepEqual(idle.operations.filter(({ path }) => isPack(path)), []);
});

Deno.test("newcomers are merged into the newest pack, and the old one is swept", async () => {
  const series = await midway();
  await series.prune();
  await series.prune();
  assert.deepEqual([series.packs.length, plainFolders(series)], [1, 1]);
  assert.equal(series.rig.json(LIST).packs[0].editions.length, 4);
  await series.assertWhole();
});

Deno.test("with archive off, retired editions stay plain", async () => {
  const series = await Series.of(3);
  await lib.setRetention(series.rig.store, { ...series.rig.options, key: "archive", value: "off" });
  await series.prune();
  await series.prune();
  assert.deepEqual([series.packs, plainFolders(series)], [[], 3]);
});

Deno.test("versions of a large file cost little, even when rows are put in at its top", async () => {
  const series = await Series.of(0);
  let table = rows(300_000);
  for (let n = 0; n < 4; n++) {
    await series.seal({ [`table-${n}.csv`]: table });
    // As on a store that is far away, where frames are fetched ahead and slices side by side.
    await series.prune(Object.assign(new FaultyStore(series.rig.store), { concurrency: 8 }));
    table = rows(3000, n + 2) + table.replaceAll(`${n}77,region`, `${n}77,revised region`);
  }
  await series.prune();
  await series.assertWhole();
  const oneCopy = zstdCompressSync(Buffer.from(table)).length;
  assert.ok(series.rig.objects.get(series.packs[0]).length < 1.2 * oneCopy);
  const slices = Object.values<unknown[]>(indexOf(series.rig.objects.get(series.packs[0])).index.contents);
  assert.ok(slices.some(({ length }) => length > 2));
});

Deno.test("a failure at every store operation of a prune loses nothing, and the next runs finish", async () => {
  const start = await midway();
  const rehearsal = new FaultyStore(start.copy().rig.store);
  await start.copy().prune(rehearsal);
  const first = rehearsal.operations.findIndex(at("list", (path) => path === "products/p"));
  for (const [index, operation] of [...rehearsal.operations.entries()].slice(first)) {
    for (const fault of writes(operation) ? ["crash", "lost-reply"] as const : ["refused"] as const) {
      const series = start.copy();
      const faulty = new FaultyStore(series.rig.store, { intercept: (_, i) => i === index ? fault : undefined });
      await series.prune(faulty).catch((error) => assert.equal(error.failure, "unfinished"));
      if (writes(operation)) await series.assertWhole();
      await series.prune();
      await series.prune();
      assert.deepEqual([series.packs.length, plainFolders(series)], [1, 1], `${operation.name} ${operation.path}`);
      assert.deepEqual((await series.rig.verify()).findings, []);
    }
  }
});

Deno.test("a reader and a verify never fail, whenever merges and sweeps happen beside them", async () => {
  const start = await midway();
  const acts = [
    async (series, store) => assert.deepEqual(await series.read("e0", store), edition(0)),
    async (series, store) => assert.deepEqual(await series.read("e2", store), edition(2)),
    async (series, store) =>
      assert.deepEqual(
        (await lib.verify(store, { nowUs: series.rig.nowUs + 9 * HOUR })).findings.filter(({ severity }) =>
          severity === "error"
        ),
        [],
      ),
  ];
  for (const act of acts) {
    for (const canList of [true, false]) {
      const rehearsal = Object.assign(new FaultyStore(start.rig.store), { canList });
      await act(start, rehearsal);
      for (const [index, { path }] of rehearsal.operations.entries()) {
        if (!/^(archive|products)/.test(path)) continue;
        const series = start.copy();
        let count = 0;
        const meanwhile = () => series.prune().then(() => series.prune());
        await act(
          series,
          Object.assign(stalling(series.rig.store, { at: () => count++ === index, meanwhile }), { canList }),
        );
      }
    }
  }
});

Deno.test("a prune that stalls before any write, and loses its lock, loses nothing", async () => {
  const start = await midway();
  const rehearsal = new FaultyStore(start.copy().rig.store);
  await start.copy().prune(rehearsal);
  for (const [index, operation] of rehearsal.operations.entries()) {
    if (!writes(operation) || !/^(archive|products)/.test(operation.path)) continue;
    const series = start.copy();
    let count = 0;
    const meanwhile = async () => {
      await lib.reinstate(series.rig.store, await moving(series, "e2"));
      await series.seal();
      for (let run = 0; run < 2; run++) await series.prune();
    };
    await series.prune(stalling(series.rig.store, { at: () => count++ === index, meanwhile })).catch((error) =>
      assert.ok(error instanceof lib.AnnalsError, error)
    );
    for (const [ref, files] of series.sealed) assert.deepEqual(await series.read(ref), files);
    await series.prune();
    await series.assertWhole();
  }
});

Deno.test("a deletion that arrives after a reinstate is mended from the pack", async () => {
  const series = await Series.of(2);
  await series.prune();
  const meanwhile = async () => lib.reinstate(series.rig.store, await moving(series, "e0"));
  await series.prune(
    stalling(series.rig.store, { at: at("delete", (path) => path.startsWith("products/")), meanwhile }),
  );
  assert.match((await series.rig.errors()).join(), /^manifest-missing/);
  assert.equal((await lib.repair(series.rig.store, series.rig.options)).mended.length, 5);
  await series.assertWhole();
});

Deno.test("reinstate, correct and restore put plain files back, and retiring again starts a new grace period", async () => {
  const series = await Series.of(3);
  const backup = series.rig.copy();
  await series.prune();
  const marked = series.copy();
  await series.prune();
  const plain = (one) => one.rig.paths(/^products\//).map((path) => [path, one.rig.text(path)]);

  const [corrected, restored] = [series.copy(), series.copy()];
  const correcting = { ...series.rig.options, from: lib.parseWhen("4") };
  await lib.correct(corrected.rig.store, { ...correcting, dryRun: true });
  assert.equal(plainFolders(corrected), 1);
  await lib.correct(corrected.rig.store, correcting);
  restored.rig.bringBack(backup);
  await lib.restore(restored.rig.store, series.rig.options);
  for (const ref of ["e0", "e1"]) await lib.reinstate(series.rig.store, await moving(series, ref));
  for (const one of [series, corrected, restored]) {
    assert.deepEqual(plain(one), plain({ rig: backup }));
    await one.assertWhole();
  }

  await lib.reinstate(marked.rig.store, await moving(marked, "e0"));
  const { packs, marked: again, swept } = (await marked.prune()).archive;
  assert.deepEqual([packs.length, again.length, swept.length], [0, 1, 1]);
});

Deno.test("any changed byte of a pack or of its list is an error that names the editions", async () => {
  const series = await Series.archived(3);
  const ids = series.rig.json(LIST).packs[0].editions;
  for (const path of [series.packs[0], LIST]) {
    const bytes = series.rig.objects.get(path);
    for (let i = 0; i < bytes.length; i += i < bytes.length - 50 && isPack(path) ? 7 : 1) {
      series.rig.objects.set(path, bytes.with(i, bytes[i] ^ 1));
      const found = (await series.rig.verify()).findings.find((one) => one.path === path && one.severity === "error");
      assert.ok(ids.every((id) => found?.message.includes(id)), `${path} at ${i}: ${found?.message}`);
    }
    series.rig.objects.set(path, bytes);
  }
  series.rig.objects.delete(series.packs[0]);
  await series.prune();
  await lib.repair(series.rig.store, series.rig.options);
  const lost = (await series.rig.verify()).findings.find(({ code }) => code === "pack-missing");
  assert.ok(ids.every((id) => lost.message.includes(id)));
});

Deno.test("packs.json is only a hint: readers that can list do without it, and repair writes it again", async () => {
  const series = await Series.archived(3);
  const list = series.rig.text(LIST);
  for (const text of [null, "{", list.replace(/"editions":\[[^\]]*/, '"editions":[')]) {
    text === null ? series.rig.objects.delete(LIST) : series.rig.write(LIST, text);
    assert.deepEqual(await series.read("e0"), edition(0));
    await assert.rejects(series.read("e0", withoutListing(new FaultyStore(series.rig.store))), { failure: "damaged" });
    assert.deepEqual(await series.rig.errors(), [`packs-damaged ${LIST}`]);
    await lib.repair(series.rig.store, series.rig.options);
    assert.equal(series.rig.text(LIST), list);
  }
});

Deno.test("a hostile index is refused, and gives no wrong byte", async () => {
  const start = await Series.archived(2);
  const pack = start.rig.objects.get(start.packs[0]);
  const [table, note] = [hashOf(edition(0)["data/table.csv"]), hashOf("note 0\n")];
  const bomb = zstdCompressSync(new Uint8Array(3e6));
  const attacks: [RegExp, (index, frames: Uint8Array[]) => unknown][] = [
    [/unpacks to more/, (index, frames) => {
      frames[1] = bomb;
      index.frames[1][1] = bomb.length;
    }],
    [/past the limit/, (index) => index.frames[1][2] = 2 ** 40],
    [/frames do not fill/, (index) => index.frames[1][0]--],
    [/slices do not fill/, (index) => delete index.contents[note]],
    [/slices do not fill/, (index) => index.contents[table][0][2] = 2 ** 40],
    [/not valid/, (index) => index.contents[table][0][0] = 9],
    [/not valid/, (index) => index.contents[table][0][1] = -1],
    [/not valid/, (index) => index.contents[table] = Array(1000).fill([1, 0, 1])],
    [/that it was sealed with/, ({ contents: all }) => [all[table], all[note]] = [all[note], all[table]]],
    [/reads 1.x/, (index) => index.format_version = "2.0"],
  ];
  for (const [message, attack] of attacks) {
    const series = start.copy();
    const { index } = indexOf(pack);
    const frames = index.frames.map(([offset, size]) => pack.subarray(offset, offset + size));
    attack(index, frames);
    const text = Buffer.from(JSON.stringify(index));
    const stored = zstdCompressSync(text);
    const sizes = [stored, text].map(({ length }) => String(length).padStart(12, "0")).join(" ");
    const bytes = Buffer.concat([...frames, stored, pack.subarray(-46, -26), Buffer.from(`${sizes}\n`)]);
    series.rig.objects.set(series.packs[0], new Uint8Array(bytes));
    series.rig.write(LIST, series.rig.text(LIST).replace(/"size":\d+/, `"size":${bytes.length}`));
    await assert.rejects(series.read("e0"), { failure: "damaged", message });
    assert.ok((await series.rig.errors()).includes(`pack-damaged ${series.packs[0]}`));
  }
});

Deno.test("a pack that rots in the grace period is not relied on, and the plain copies are packed again", async () => {
  const series = await Series.of(3);
  await series.prune();
  const [path] = series.packs;
  series.rig.objects.set(path, series.rig.objects.get(path).with(30, 0));
  const { damaged, packs } = (await series.prune()).archive;
  assert.deepEqual([damaged.map((one) => one.path), packs.length], [[path], 1]);
  await series.prune();
  assert.deepEqual(series.packs, [packs[0].path]);
  await series.assertWhole();
});

Deno.test("a damaged pack is not built on, and neither it nor the pack before it is swept", async () => {
  const series = await midway();
  const [older, newer] = series.packs;
  series.rig.objects.set(newer, series.rig.objects.get(newer).with(30, 0));
  for (let run = 0; run < 3; run++) await series.prune();
  assert.deepEqual(series.packs.slice(0, 2), [older, newer]);
  series.rig.objects.delete(newer);
  await lib.repair(series.rig.store, series.rig.options);
  await series.assertWhole();
});

Deno.test("a damaged edition stays as it is, and so does a file that no manifest lists", async () => {
  const series = await Series.of(4);
  const [rotten] = series.rig.paths(/notes\/0/);
  const foreign = series.rig.paths(/notes\/1/)[0] + ".bak";
  series.rig.write(rotten, "note X\n");
  series.rig.write(foreign, "mine");
  await series.prune();
  const { damaged } = (await series.prune()).archive;
  assert.match(damaged.map(({ message }) => message).join(), /notes\/0.txt/);
  assert.deepEqual(await series.rig.errors(), [`file-damaged ${rotten}`, `file-unlisted ${foreign}`]);
  assert.equal(series.rig.paths(/^products\//).length, 5 + 1 + 5);
});

Deno.test("an archive/ that is older or newer than the rest of the catalog loses nothing more", async () => {
  const earlier = await midway();
  const later = earlier.copy();
  await later.prune();
  await later.prune();

  const ahead = earlier.copy();
  ahead.rig.bringBack(later.rig, /^archive\//);
  await ahead.assertWhole();
  // Copied over, and not in place of: the old packs and the old list are back beside the new pack.
  const mixed = later.copy();
  for (const path of earlier.rig.paths(/^archive\//)) mixed.rig.objects.set(path, earlier.rig.objects.get(path));
  for (const series of [ahead, mixed]) {
    await series.prune();
    await series.prune();
    assert.deepEqual(series.packs, later.packs);
    await series.assertWhole();
  }
});

Deno.test("two products that share a folder, as on a disk that ignores case, keep their own packs", async () => {
  const { rig } = await Series.of(3);
  for (let n = 0; n < 3; n++) await rig.seal("q");
  const fold = (path) => path.replace(/^archive\/q/, "archive/p");
  const store = new Proxy(rig.store, {
    get: (base, key) =>
      typeof base[key] !== "function" ? base[key] : (first, ...rest) =>
        base[key](
          key === "create"
            ? first.map((one) => ({ ...one, path: fold(one.path) }))
            : key === "delete"
            ? first.map(fold)
            : typeof first === "string"
            ? fold(first)
            : first,
          ...rest,
        ),
  });
  for (let run = 0; run < 3; run++) {
    await lib.prune(store, { ...rig.options, nowUs: rig.nowUs += 2 * HOUR, retireAfter: "1s" });
  }
  assert.deepEqual(rig.json(LIST).packs.map(({ product_id }) => product_id).sort(), ["p", "q"]);
  assert.deepEqual((await lib.verify(store, rig.options)).findings, []);
  assert.equal(plainFolders({ rig }), 2);
});

Deno.test("a prune deletes nothing if another writer commits just before or just after its retirement", async () => {
  for (const moment of [at("create", isRecord), at("replace", (path) => path === "history/LATEST")]) {
    const series = await Series.of(4);
    const store = stalling(series.rig.store, { at: moment, meanwhile: () => series.rig.seal("other") });
    const message = /another writer has committed meanwhile\. Before that, version \d+, which retires \d editions/;
    await assert.rejects(series.prune(store), { failure: "unfinished", message });
    assert.deepEqual(store.operations.filter(({ name }) => name === "delete"), []);
    await series.prune();
    await series.assertWhole();
  }
});
