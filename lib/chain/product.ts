/** One product's leaf, or the description, at a version whose root has expired, without rebuilding that root. */

import { assert, lastOf } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import type { Leaf } from "../format/leaf.ts";
import { PRODUCTS } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import type { Lineage, Link } from "./link.ts";
import { readLeaves, readRoot } from "./objects.ts";
import { readRecords } from "./records.ts";
import { type LeafStep, patchedLeaf } from "./replay.ts";

/**
 * The leaf whose hash the product's latest record gives, or else the checkpoint's root. Null if the version has no such
 * product, or if anything is amiss: a whole snapshot can then tell which.
 */
export async function leafByRecords(
  store: Store,
  { productId, lineage }: { productId: string; lineage: Lineage },
): Promise<Leaf | null> {
  const links: Link[] = [];
  let checkpoint: Link | undefined;
  for await (checkpoint of lineage()) {
    if (checkpoint.checkpoint) break;
    links.push(checkpoint);
  }
  const isOurs = ({ product_id }: { product_id: string }): boolean => product_id === productId;
  const steps: Pick<LeafStep, "change" | "patch">[] = [];
  for await (const [, record] of readRecords(store, links.reverse(), productId)) {
    const change = record.changes.find(isOurs);
    if (change) steps.push({ change, patch: record.rebuild.leaves?.find(isOurs) });
  }
  const stored = async (leaf_sha256: string | null | undefined): Promise<Leaf | null> => {
    const [leaf = null] = leaf_sha256 ? await readLeaves(store, [{ product_id: productId, leaf_sha256 }]) : [];
    if (isFinding(leaf) && leaf.code !== "leaf-missing") throw damageFrom(leaf);
    return isFinding(leaf) ? null : leaf;
  };
  return await unlessDamaged(async () => {
    if (steps.length === 0) {
      const root = checkpoint && await readRoot(store, checkpoint);
      return await stored(root?.block(PRODUCTS).get(productId)?.value.leaf_sha256);
    }
    const wanted = lastOf(steps).change.leaf_sha256.to;
    let leaf = await stored(wanted);
    if (leaf) return leaf;
    leaf = await stored(steps[0]!.change.leaf_sha256.from);
    for (const step of steps) leaf = patchedLeaf(leaf, step);
    return leaf?.sha256() === wanted ? leaf : null;
  });
}

/** The text of `extensions`, from the record that brought it in or else the checkpoint. Null if neither has it as hashed. */
export async function extensionsByRecords(store: Store, lineage: Lineage): Promise<string | null> {
  let first: Link | undefined;
  for await (const link of lineage()) {
    if (first && link.extensions_sha256 !== first.extensions_sha256) break;
    first = link;
    if (link.checkpoint) break;
  }
  assert(first, "a version has a record");
  let fields: Iterable<[string, string]> | undefined;
  if (first.checkpoint) fields = (await readRoot(store, first))?.frame.fields;
  else for await (const [, record] of readRecords(store, [first])) fields = record.rebuild.root?.fields;
  const text = new Map(fields).get("extensions");
  return text !== undefined && sha256(text) === first.extensions_sha256 ? text : null;
}
