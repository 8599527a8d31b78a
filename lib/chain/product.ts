/** Reads a version whose root has expired from its checkpoint and the records since, without rebuilding that root. */

import { assert, lastOf } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { byCodePoint } from "../format/json.ts";
import type { Leaf } from "../format/leaf.ts";
import { PRODUCTS, type Root } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import { type Edition, editionIn, storedEditions } from "./entries.ts";
import type { Lineage, Link } from "./link.ts";
import { readLeaves, readRoot } from "./objects.ts";
import { readRecords } from "./records.ts";
import { type LeafStep, patchedLeaf } from "./replay.ts";

/** A version's checkpoint, and the records after that up to its own. */
async function sinceCheckpoint(lineage: Lineage): Promise<{ checkpoint: Link | undefined; links: Link[] }> {
  const links: Link[] = [];
  let checkpoint: Link | undefined;
  for await (checkpoint of lineage()) {
    if (checkpoint.checkpoint) break;
    links.push(checkpoint);
  }
  return { checkpoint, links: links.reverse() };
}

/**
 * The checkpoint's root, and each product's editions in some states at the version. No leaf is rebuilt, so this is for a
 * version whose records an expiry has proved. Null if anything is amiss: a whole snapshot can then tell what.
 */
export async function editionsByRecords(
  store: Store,
  { lineage, states }: { lineage: Lineage; states: string[] },
): Promise<{ base: Root; products: Map<string, Edition[]> } | null> {
  const { checkpoint, links } = await sinceCheckpoint(lineage);
  const base = checkpoint && await readRoot(store, checkpoint);
  if (!base) return null;
  const refs = base.block(PRODUCTS).values();
  const stored = await storedEditions(store, { refs, state: states, checkpoint });
  if (stored.includes(null)) return null;
  const products = new Map(refs.map(({ product_id }, i) => [product_id, stored[i] ?? []]));

  for await (const [, { changes, rebuild }] of readRecords(store, links)) {
    // A leaf in another layout may have its entries in another order.
    if (rebuild.leaves?.some(({ text }) => text != null)) return null;
    for (const { product_id, leaf_sha256, entries } of changes) {
      const changed = new Set(entries.map(({ edition_id }) => edition_id));
      const editions = products.get(product_id)?.filter(({ edition_id }) => !changed.has(edition_id)) ?? [];
      for (const { entry } of entries) {
        if (entry && states.includes(entry.state)) editions.push(editionIn(product_id, entry));
      }
      if (leaf_sha256.to === null) products.delete(product_id);
      else products.set(product_id, editions.sort((a, b) => byCodePoint(a.edition_id, b.edition_id)));
    }
  }
  return { base, products: new Map([...products].sort(([a], [b]) => byCodePoint(a, b))) };
}

/**
 * The leaf whose hash the product's latest record gives, or else the checkpoint's root. Null if the version has no such
 * product, or if anything is amiss: a whole snapshot can then tell which.
 */
export async function leafByRecords(
  store: Store,
  { productId, lineage }: { productId: string; lineage: Lineage },
): Promise<Leaf | null> {
  const { checkpoint, links } = await sinceCheckpoint(lineage);
  const isOurs = ({ product_id }: { product_id: string }): boolean => product_id === productId;
  const steps: Pick<LeafStep, "change" | "patch">[] = [];
  for await (const [, record] of readRecords(store, links, productId)) {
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
