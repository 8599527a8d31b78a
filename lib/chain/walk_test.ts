import assert from "node:assert/strict";
import { FaultyStore } from "../../tools/testing/faults.ts";
import { Rig } from "../../tools/testing/rig.ts";
import { PRODUCTS } from "../format/root.ts";
import { History } from "../read/history.ts";
import { readableEditions } from "../verify/products.ts";
import { isLink } from "./link.ts";
import { unbroken, walk } from "./walk.ts";

Deno.test("a walk yields a gap for a lost record and goes on, where a reader throws", async () => {
  const rig = await Rig.grown(6);
  const { link } = (await History.open(rig.store)).head;
  rig.objects.delete(rig.recordOf(3));
  const places = await Array.fromAsync(walk(rig.store, link));
  assert.deepEqual(places.map((place) => isLink(place) ? place.seq : place.findings[0].code), [
    6,
    5,
    4,
    "record-missing",
    2,
    1,
  ]);
  await assert.rejects(Array.fromAsync(unbroken(walk(rig.store, link))), { failure: "damaged" });
});

Deno.test("a walk stops at a trusted record, and reads nothing before it", async () => {
  const rig = await Rig.grown(6);
  const versions = await (await History.open(rig.store)).versions();
  const store = new FaultyStore(rig.store);
  const places = await Array.fromAsync(walk(store, versions[5], { trusted: { sha256: versions[3].record_sha256 } }));
  assert.deepEqual(places.map(({ seq }) => seq), [6, 5, 4]);
  assert.deepEqual(store.operations.map(({ path }) => path), [rig.recordOf(5), rig.recordOf(4)]);
});

Deno.test("a version needs its own leaves and their editions, also once it has expired", async () => {
  const rig = await Rig.grown(9);
  const { products } = rig.json("inventory/000000000003.json");
  await rig.expireAndSweep();
  const snapshot = await (await History.open(rig.store)).snapshot({ text: "3", seq: 3, epoch: null });
  const [leaves, editions] = [snapshot.root.block(PRODUCTS).values(), await readableEditions(snapshot)];
  assert.deepEqual(leaves.map(({ leaf_sha256 }) => leaf_sha256), [products.a.leaf_sha256, products.b.leaf_sha256]);
  assert.deepEqual(editions.map(({ product_id }) => product_id), ["a", "b"]);
});
