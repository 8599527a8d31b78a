/** Reads the records once, and keeps the little of each that an export needs. Nothing is hidden yet. */

import { readRecords } from "../chain/records.ts";
import type { TimedVersion } from "../chain/timeline.ts";
import type { Entry } from "../format/leaf.ts";
import { expunctionsInRecord } from "../format/expunged.ts";
import { instantUs } from "../format/time.ts";
import type { Chain } from "../read/chain.ts";
import { stateChanges } from "../read/changes.ts";
import { showsLive } from "../read/editions.ts";

/** A product that some record names. */
export interface RecordedProduct {
  id: string;
  editions: Map<string, RecordedEdition>;
}

/** An edition that some record names. */
export interface RecordedEdition {
  product: RecordedProduct;
  id: string;
  /** Its first entry. Null if only its tombstone is recorded. */
  entry: Entry | null;
  wasLive: boolean;
  /** Whether it has been under embargo since it was last live. */
  isUnderEmbargo: boolean;
}

/** An edition whose entry or tombstone a version changed. */
export interface RecordedMove {
  edition: RecordedEdition;
  to: string | null;
  hasEntry: boolean;
  /** When an embargoed edition is due, or when a live one's entry says that it went live, unless that is now. */
  at: string | null;
  /** Whether it was in this state before a history that starts late. */
  isInherited: boolean;
}

/** A leaf that a version changed. */
export interface RecordedLeaf {
  product: RecordedProduct;
  /** Null if the product was removed. */
  sha256: string | null;
  /** Whether something other than its entries changed. */
  hasOwnChange: boolean;
}

/** What one version did. */
export interface RecordedVersion {
  version: TimedVersion;
  /** Whether it is the first of a history that starts late, and so lists what earlier versions did. */
  isLateStart: boolean;
  moves: RecordedMove[];
  leaves: RecordedLeaf[];
  /** The edition of which it expunged files, if it did. Undefined if the record does not say which. */
  expunged: (RecordedEdition | undefined)[];
}

/** Every version of a history, oldest first. */
export async function readRecorded(history: Chain): Promise<RecordedVersion[]> {
  const products = new Map<string, RecordedProduct>();
  const productOf = (id: string): RecordedProduct =>
    products.get(id) ?? products.set(id, { id, editions: new Map() }).get(id)!;
  const recorded: RecordedVersion[] = [];
  for await (const [version, record] of readRecords(history.store, await history.versions())) {
    const isLateStart = version.previous === null && version.seq > 1;
    const leaves = record.changes.map(({ product_id, leaf_sha256, kind, lifecycle, entries }) => ({
      product: productOf(product_id),
      sha256: leaf_sha256.to,
      hasOwnChange: entries.length === 0 || (leaf_sha256.from !== null && (kind ?? lifecycle) !== undefined),
    }));
    const last = record.event.kind === "expunge" ? [expunctionsInRecord(record).at(-1)] : [];
    const expunged = last.map((one) => one && products.get(one.product_id)?.editions.get(one.edition_id));
    const now = instantUs(record.created_at) === version.effectiveUs ? record.created_at : null;
    const moves = stateChanges(record).map((change): RecordedMove => {
      const { product_id, edition_id, to, entry } = change;
      const edition = editionOf(productOf(product_id), edition_id);
      edition.entry ??= entry;
      edition.wasLive ||= showsLive(change, record);
      if (to === "live" || to === "embargoed") edition.isUnderEmbargo = to === "embargoed";
      const liveAt = entry?.state_changed_at === now ? null : entry?.state_changed_at;
      const at = (to === "live" ? liveAt : entry?.release_at) ?? null;
      const isInherited = isLateStart && entry?.state_changed_at !== record.created_at;
      return { edition, to, hasEntry: entry !== null, at, isInherited };
    });
    recorded.push({ version, isLateStart, leaves, expunged, moves });
  }
  return recorded;
}

function editionOf(product: RecordedProduct, id: string): RecordedEdition {
  const edition = product.editions.get(id) ?? { product, id, entry: null, wasLive: false, isUnderEmbargo: false };
  product.editions.set(id, edition);
  return edition;
}
