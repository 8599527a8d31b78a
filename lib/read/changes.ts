/** What changed for editions: in one record, and between any two versions. */

import { stateIn } from "../chain/record_maker.ts";
import type { Snapshot } from "../chain/snapshot.ts";
import { Block, memberOf } from "../format/block.ts";
import { byCodePoint } from "../format/json.ts";
import { EDITIONS, type Entry, labelField, type Leaf } from "../format/leaf.ts";
import type { EditionId } from "../format/manifest.ts";
import type { VersionId } from "../format/paths.ts";
import { type RecordBody, RETIRED_STATE } from "../format/record.ts";
import { type CatalogEvent, PRODUCTS, RETIRED, tombstoneKey } from "../format/root.ts";

/** An edition going from one state to another. Null is neither in a leaf nor a tombstone. */
export interface StateChange extends EditionId {
  from: string | null;
  to: string | null;
  /** Absent if it has none, or if only a record is at hand, which has no entry for an edition that leaves its leaf. */
  label?: string;
  /** Its new entry, if it has one. */
  entry: Entry | null;
}

/** What the life of an edition needs to know of a version. */
export interface ChangingVersion extends VersionId {
  event: CatalogEvent;
  /** Null in the first record. */
  previous: { seq: number } | null;
  effectiveUs: number;
}

/** What one version did to editions. */
export interface ChangesAt {
  version: ChangingVersion;
  changes: StateChange[];
}

/** Names an edition in sets and maps. */
export const editionKey = ({ product_id, edition_id }: EditionId): string => tombstoneKey(product_id, edition_id);

/**
 * A record's entries, and then the editions that gain or lose only a tombstone, as in a correction. `from` equals `to`
 * where only other fields of an entry changed.
 */
export function stateChanges({ changes, retired_added, retired_removed }: Omit<RecordBody, "rebuild">): StateChange[] {
  const all: StateChange[] = [];
  for (const { product_id, entries } of changes) {
    for (const { edition_id, from, to, entry } of entries) {
      all.push({ product_id, edition_id, ...labelField(entry), from, to, entry: entry ?? null });
    }
  }
  if (retired_added.length + retired_removed.length === 0) return all;
  const keysOf = (ids: EditionId[]): Set<string> => new Set(ids.map(editionKey));
  const [listed, added, removed] = [keysOf(all), keysOf(retired_added), keysOf(retired_removed)];
  for (const { product_id, edition_id } of [...retired_added, ...retired_removed]) {
    const key = editionKey({ product_id, edition_id });
    if (listed.has(key) || (added.has(key) && removed.has(key))) continue;
    const [from, to] = added.has(key) ? [null, RETIRED_STATE] : [RETIRED_STATE, null];
    all.push({ product_id, edition_id, from, to, entry: null });
  }
  return all;
}

/** How two versions differ. */
export interface Comparison {
  from: VersionId;
  to: VersionId;
  /** Null if it is the same in both. */
  embargo: { from: boolean; to: boolean } | null;
  extensions_changed: boolean;
  /** The editions whose state differs, by product and then edition. */
  changes: Omit<StateChange, "entry">[];
}

/** An edition whose entry differs between two versions. A side is absent where it has no entry. */
export interface EntryDifference extends EditionId {
  before?: Entry;
  after?: Entry;
}

/** The entries that differ between any two versions. Only the leaves that differ are read. */
export async function entryDifferences(from: Snapshot, to: Snapshot): Promise<EntryDifference[]> {
  const products = from.root.block(PRODUCTS).diff(to.root.block(PRODUCTS));
  const byProduct = (leaves: Leaf[]): Map<string, Block<Entry>> =>
    new Map(leaves.map((leaf) => [leaf.header.product_id, leaf.block(EDITIONS)]));
  const older = byProduct(await from.leaves(products.flatMap(({ before }) => before?.value ?? [])));
  const newer = byProduct(await to.leaves(products.flatMap(({ after }) => after?.value ?? [])));
  const none = new Block(EDITIONS);
  return products.flatMap((product) => {
    const product_id = memberOf(product).key;
    return (older.get(product_id) ?? none).diff(newer.get(product_id) ?? none).map(({ before, after }) => (
      { product_id, edition_id: (after ?? before)!.key, before: before?.value, after: after?.value }
    ));
  });
}

/** Compares any two versions. */
export async function compare(from: Snapshot, to: Snapshot): Promise<Comparison> {
  const tombstones = from.root.block(RETIRED).diff(to.root.block(RETIRED)).map(memberOf);
  const editions = new Map<string, EntryDifference>(tombstones.map(({ key, value }) => [key, value]));
  for (const difference of await entryDifferences(from, to)) editions.set(editionKey(difference), difference);
  const sorted = [...editions].sort(([a], [b]) => byCodePoint(a, b)).map(([, edition]) => edition);
  const changes = sorted.map(({ product_id, edition_id, before, after }) => ({
    product_id,
    edition_id,
    ...labelField(after ?? before),
    from: stateIn(from.root, { product_id, edition_id, entry: before }),
    to: stateIn(to.root, { product_id, edition_id, entry: after }),
  }));

  const [a, b] = [from.root, to.root];
  return {
    from: { restore_epoch: from.id.restore_epoch, seq: from.id.seq },
    to: { restore_epoch: to.id.restore_epoch, seq: to.id.seq },
    embargo: a.header.embargo === b.header.embargo ? null : { from: a.header.embargo, to: b.header.embargo },
    extensions_changed: a.frame.fields.get("extensions") !== b.frame.fields.get("extensions"),
    changes: changes.filter((change) => change.from !== change.to),
  };
}
