import assert from "node:assert/strict";
import { Series } from "../../tools/testing/archive.ts";
import { openManifest } from "../read/needs.ts";
import { ProductPacks } from "./product_packs.ts";
import { redundantEdition, redundantPacks } from "./redundant.ts";

const packsOf = ({ rig }) => ProductPacks.open(rig.store, "p", { expunctions: [] });

function spoil({ rig }, path) {
  rig.objects.set(path, rig.objects.get(path).map((byte, i) => i === 20 ? byte ^ 1 : byte));
}

Deno.test("an edition is redundant only if a sound pack has its manifest and every file", async () => {
  const series = await Series.of(2);
  const [{ path: holder }] = (await series.prune()).archive.packs;
  const [packed, live] = await Promise.all(
    ["e0", "e1"].map(async (ref) => openManifest(series.rig.store, await series.find(ref))),
  );
  const packs = await packsOf(series);
  assert.equal((await redundantEdition(packs, packed)).holder, holder);
  assert.equal(await redundantEdition(packs, live), null);

  const [first, ...rest] = packed.files;
  const others = [
    { files: [{ ...first, sha256: "0".repeat(64) }, ...rest] },
    { files: [{ ...first, sizeBytes: first.sizeBytes + 1 }, ...rest] },
    { manifestBytes: packed.manifestBytes + 1 },
    { edition: { ...packed.edition, manifest_sha256: first.sha256 }, manifestBytes: first.sizeBytes },
  ];
  for (const other of others) assert.equal(await redundantEdition(packs, { ...packed, ...other }), null);

  spoil(series, holder);
  assert.equal(await redundantEdition(await packsOf(series), packed), null);
});

Deno.test("an old pack is redundant only while the later one is sound", async () => {
  const series = await Series.of(2);
  const [old] = (await series.prune()).archive.packs;
  await series.seal();
  const [later] = (await series.prune()).archive.packs;
  const found = async () => {
    const packs = await packsOf(series);
    return await redundantPacks(packs, packs.superseded);
  };
  assert.deepEqual(await found(), [{ path: old.path, holder: later.path }]);
  spoil(series, later.path);
  assert.deepEqual(await found(), []);
});
