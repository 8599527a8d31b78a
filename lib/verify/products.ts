/** Checks `products/` against the history: every edition that it names, and whatever else is there. */

import { mapConcurrent } from "../base/concurrent.ts";
import { counted } from "../base/counted.ts";
import { refused, unlessDamaged } from "../base/errors.ts";
import type { Observer } from "../base/progress.ts";
import { readClaims } from "../chain/claims.ts";
import type { Edition } from "../chain/entries.ts";
import { isLink } from "../chain/link.ts";
import { recordBytes } from "../chain/records.ts";
import type { Snapshot } from "../chain/snapshot.ts";
import type { EditionId } from "../format/manifest.ts";
import type { Pin } from "../format/pin.ts";
import { expunctionsOf } from "../format/expunged.ts";
import { decodeRecord } from "../format/record.ts";
import { type ProductRef, PRODUCTS } from "../format/root.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Store } from "../store/store.ts";
import { explainMissing } from "./causes.ts";
import { checkEditions, type EditionsChecked } from "./editions.ts";
import { PackCheck } from "./packs.ts";
import { NamedEditions } from "./named_editions.ts";
import { findUnrecorded, listProducts, type ProductsListing } from "./strays.ts";
import { orUnreadable } from "./unreadable.ts";

/** What is read of `products/` before the chain is, so that a seal which commits meanwhile causes no finding. */
export interface ProductsLook {
  /** It is to be given the records that the scan makes in memory. */
  namedEditions: NamedEditions;
  /** Null on a store that cannot list. */
  listing: ProductsListing | null;
  /** The editions that a seal is copying, or was when it was cut short. */
  claimed: EditionId[];
}

/** Starts a check of every product's editions, or of one's. */
export async function lookAtProducts(
  store: Store,
  { productId, since }: { productId?: string; since?: Pin },
): Promise<ProductsLook> {
  const listing = store.canList && !since ? await listProducts(store, productId) : null;
  // A claim is older than its folders and outlives its commit, so it is read between the listing and the chain.
  const claimed = listing ? (await readClaims(store)).flatMap(({ editions }) => editions) : [];
  return { namedEditions: new NamedEditions(productId), listing, claimed };
}

interface ProductsOptions extends ProductsLook, Observer {
  /** The newest version, if it can be had. */
  head: Snapshot | null;
  /** Whether every version has a record, stored or made, that is right. */
  isWhole: boolean;
}

/** Checks every edition that the history names. `skipped` counts those that could not be checked, and need not be. */
export async function checkProducts(
  { store, recorded, derived, since, handBack }: ChainScan,
  { namedEditions, listing, claimed, head, isWhole, onProgress }: ProductsOptions,
): Promise<EditionsChecked & { skipped: string[] }> {
  for await (const [, bytes] of recordBytes(store, recorded.filter(isLink))) {
    const record = await unlessDamaged(() => decodeRecord(bytes));
    if (record) namedEditions.add(record, record);
  }
  // A leaf that cannot be read has been reported by now.
  if (!isWhole && head) {
    await orUnreadable(store, "", async () => namedEditions.addCurrent(await readableEditions(head)));
  }
  const { productId } = namedEditions;
  if (productId !== undefined && isWhole && !since && namedEditions.products.size === 0) {
    throw refused(`Cannot verify ${JSON.stringify(productId)}: the history has no such product`);
  }

  const editions = namedEditions.editions({ slots: [...recorded, ...derived], isWhole, handBack });
  const expunctions = head ? expunctionsOf(head.root) : [];
  const packs = new PackCheck(store, { expunctions, onProgress });
  const checked = await checkEditions(store, {
    editions,
    unlisted: true,
    goesOn: true,
    packs,
    expunctions,
    onProgress,
  });
  // With a pin, the archive is part of what is old.
  for (const found of since ? [] : await packs.products(productId)) checked.findings.push(found);
  const others = listing && findUnrecorded(listing, namedEditions, claimed);
  const findings = checked.findings.map((found) => {
    const twin = found.code === "manifest-missing" && others?.twins.get(found.path.split("/")[1]!);
    return twin ? explainMissing(found, `products/${twin}`) : found;
  });
  const { collected, lost, unsure, expunged } = checked.excused;
  const { tombstones, reused } = namedEditions.unpinned();
  const counts: [number, string][] = [
    [collected, "that StatCat retired or corrected away, and its collector has deleted"],
    [lost, "lost in a restore or on another branch, files and all"],
    [unsure, "absent, which the damaged history may or may not account for"],
    [expunged, "lost for good, and on record as expunged"],
    // After a pin, such an edition was sealed before it, and is among what the pin stands for.
    [since ? 0 : tombstones, "retired before the history starts, and pinned by no hash"],
    [reused, "replaced by a later one with the same id"],
  ];
  const skipped = counts.filter(([count]) => count > 0).map(([count, why]) => `${counted(count, "edition")} ${why}`);
  if (productId !== undefined) skipped.unshift(`the editions of products other than ${JSON.stringify(productId)}`);
  return { ...checked, skipped, findings: [...findings, ...isWhole && others ? others.findings : []] };
}

/** A version's editions, less those of any leaf that is lost for good. */
export async function readableEditions(snapshot: Snapshot): Promise<Edition[]> {
  const ofOne = (ref: ProductRef): Promise<Edition[]> => unlessDamaged(() => snapshot.editions({ refs: [ref] }), []);
  return await unlessDamaged(() => snapshot.editions()) ??
    (await mapConcurrent(snapshot.root.block(PRODUCTS).values(), snapshot.store.concurrency, ofOne)).flat();
}
