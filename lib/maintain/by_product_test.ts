import assert from "node:assert/strict";
import { tempFolder, writeFiles } from "../../tools/testing/cli.ts";
import { FaultyStore, writes } from "../../tools/testing/faults.ts";
import { HOUR, Rig } from "../../tools/testing/rig.ts";
import * as lib from "../mod.ts";
import { byProduct, SMALL_BYTES, unpackedBytes } from "./by_product.ts";

function prune(rig, store = rig.store) {
  rig.nowUs += 2 * HOUR;
  return lib.prune(store, { ...rig.options, retireAfter: "1s" });
}

Deno.test("small products are worked on together, a large one alone, and the results keep their order", async () => {
  const [busy, beside] = [new Set(), {}];
  const results = await byProduct(["a", "large", "b", "c", "huge"], {
    sizeOf: (id) => Promise.resolve(id.length > 1 ? SMALL_BYTES + 1 : SMALL_BYTES),
    async work(id) {
      busy.add(id);
      await new Promise((resolve) => setTimeout(resolve));
      beside[id] = [...busy].join();
      busy.delete(id);
      return id.toUpperCase();
    },
  });
  assert.deepEqual(results, ["A", "LARGE", "B", "C", "HUGE"]);
  assert.deepEqual([beside.a, beside.large, beside.huge], ["a,b,c", "large", "huge"]);
});

Deno.test("a pack counts for what it unpacks to, however small it is stored", async () => {
  using temp = tempFolder();
  const rig = await Rig.grown(1);
  for (const text of ["x".repeat(SMALL_BYTES), "y"]) {
    await lib.seal(rig.store, {
      ...rig.options,
      sources: [{ productId: "p", folder: writeFiles(temp.path, { text }) }],
    });
  }
  assert.ok((await prune(rig)).archive.packs[0].size < 10_000);
  assert.ok(await unpackedBytes(rig.store, "p") > SMALL_BYTES);
  assert.equal(await unpackedBytes(rig.store, "other"), 0);
});

Deno.test("a crash at any write while several products are packed and swept loses nothing", async () => {
  const start = await Rig.grown(7, HOUR);
  await prune(start);
  await start.grow(3, HOUR);
  const rehearsal = new FaultyStore(start.copy().store);
  await prune(start.copy(), rehearsal);
  const first = rehearsal.operations.findIndex(({ path }) => path.startsWith("archive/"));
  const points = [...rehearsal.operations.entries()].slice(first).filter(([, operation]) => writes(operation));
  assert.equal(points.filter(([, { path }]) => path.endsWith(".pack")).length, 3);
  for (const [index] of points) {
    const rig = start.copy();
    const faulty = new FaultyStore(rig.store, { intercept: (_, i) => i === index ? "crash" : undefined });
    await assert.rejects(prune(rig, faulty), { failure: "unfinished" });
    assert.deepEqual(await rig.errors(), []);
    await prune(rig);
    await prune(rig);
    const { findings, checked } = await rig.verify();
    assert.deepEqual([findings, checked.manifests, rig.paths(/\.pack$/).length], [[], 9, 3]);
  }
});

Deno.test("repair opens a pack a few times to put its files back, however many they are", async () => {
  using temp = tempFolder();
  const rig = await Rig.grown(1);
  const folder = writeFiles(temp.path, Object.fromEntries(Array.from({ length: 30 }, (_, n) => [n, `${n}`])));
  const sources = [..."abcd"].map((productId) => ({ productId, folder }));
  const { changes } = await lib.seal(rig.store, { ...rig.options, sources });
  await lib.seal(rig.store, { ...rig.options, sources });
  await prune(rig);
  for (const { product_id: productId, edition_id: editionId } of changes) {
    await lib.reinstate(rig.store, { ...rig.options, productId, editionId });
    for (const path of rig.paths(RegExp(`${editionId}/`))) rig.objects.delete(path);
  }
  const counting = new FaultyStore(rig.store);
  await lib.repair(counting, rig.options);
  assert.deepEqual(await rig.errors(), []);
  assert.ok(counting.operations.filter(({ path }) => path.endsWith(".pack")).length < 4 * 30);
});
