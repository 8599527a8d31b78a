/** Makes a published copy's lookup from its records, and answers from it what would otherwise take every record. */

import { lastOf, present } from "../base/assert.ts";
import { inGroups } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { type Edition, editionIn } from "../chain/entries.ts";
import type { Link } from "../chain/link.ts";
import { readRecords, RecordFinder } from "../chain/records.ts";
import { timeline, type Version } from "../chain/timeline.ts";
import { claimOf } from "../format/imported.ts";
import { byCodePoint } from "../format/json.ts";
import {
  decodePart,
  type ListedChanges,
  type ListedVersion,
  type Lookup,
  partOfProduct,
  partPath,
  type PartRows,
  PRODUCT_PARTS,
  VERSIONS_PER_PART,
} from "../format/lookup.ts";
import type { VersionId } from "../format/paths.ts";
import { pointerTo } from "../format/record.ts";
import { encodeStored } from "../format/shape.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import type { Store } from "../store/store.ts";
import { type ChangesAt, editionKey, stateChanges } from "./changes.ts";
import type { When } from "./when.ts";

/** A lookup's bytes, and its parts by their hashes. */
export interface MadeLookup {
  sha256: string;
  bytes: Uint8Array;
  parts: Map<string, Uint8Array>;
}

/** The lookup of the history that has just these records, oldest first. It depends on nothing else. */
export async function makeLookup(store: Store, links: Link[]): Promise<MadeLookup> {
  const versions: ListedVersion[] = [];
  const products = Array.from({ length: PRODUCT_PARTS }, (): ListedChanges[] => []);
  let hasImports = false;
  const timed = await timeline(links.map((link) => ({ ...link, lost: false })).reverse());
  for await (const [version, record] of readRecords(store, timed)) {
    const { restore_epoch, seq, record_sha256, event } = version;
    const effective_at = formatInstant(version.effectiveUs);
    versions.push({ ...pointerTo(version), record_sha256, effective_at });
    const all = stateChanges(record).map(({ label: _, ...change }) => change);
    hasImports ||= all.some(({ entry }) => claimOf(entry));
    for (const [n, changes] of Map.groupBy(all, ({ product_id }) => partOfProduct(product_id))) {
      present(products[n], "a part").push({ restore_epoch, seq, effective_at, event, changes });
    }
  }
  const parts = new Map<string, Uint8Array>();
  const add = (rows: PartRows[keyof PartRows]): string => {
    const bytes = encodeStored({ rows });
    const hash = sha256(bytes);
    parts.set(hash, bytes);
    return hash;
  };
  const bytes = encodeStored(
    {
      requires: hasImports ? ["import"] : [],
      head: lastOf(versions),
      versions: Array.from(inGroups(versions, VERSIONS_PER_PART), (rows) => (
        { sha256: add(rows), effective_at: present(rows[0], "a version").effective_at }
      )),
      products: products.map(add),
    } satisfies Lookup,
  );
  return { sha256: sha256(bytes), bytes, parts };
}

/** Reads a stored lookup. Where a part is absent or damaged the answer is null, and the caller reads the records. */
export class LookupReader {
  #parts = new Map<string, Promise<unknown>>();

  constructor(readonly store: Store, readonly lookup: Lookup) {}

  /** The version that `when` names, or "none" if the history has none. A published copy uses each `seq` once. */
  async find(when: When): Promise<ListedVersion | "none" | null> {
    const { versions } = this.lookup;
    const isBy = ({ effective_at }: { effective_at: string }): boolean =>
      "endUs" in when && instantUs(effective_at) <= when.endUs;
    const part = "seq" in when ? versions[Math.floor((when.seq - 1) / VERSIONS_PER_PART)] : versions.findLast(isBy);
    if (!part) return "none";
    const rows = await this.#part(part.sha256, "versions");
    const isNamed = ({ seq, restore_epoch }: VersionId): boolean =>
      "seq" in when && seq === when.seq && (when.epoch ?? restore_epoch) === restore_epoch;
    return rows && (rows.findLast((row) => isBy(row) || isNamed(row)) ?? "none");
  }

  /** The record of a version that {@link find} gave. */
  async versionOf(id: ListedVersion): Promise<Version> {
    const link = await new RecordFinder(this.store).find({ id, segment: id.segment, sha256: id.record_sha256 });
    if (isFinding(link)) throw damageFrom(link);
    return { ...link, lost: false };
  }

  /** What each version did to one product or to all, oldest first. */
  async changes(productId?: string): Promise<ChangesAt[] | null> {
    const hashes = this.lookup.products.filter((_, n) => productId === undefined || n === partOfProduct(productId));
    const parts = await Promise.all(hashes.map((hash) => this.#part(hash, "products")));
    if (parts.includes(null)) return null;
    return parts.flatMap((rows) => rows ?? []).sort((a, b) => a.seq - b.seq).flatMap((row) => {
      const { restore_epoch, seq, event, effective_at } = row;
      const changes = row.changes.filter(({ product_id }) => (productId ?? product_id) === product_id);
      const previous = seq > 1 ? { seq: seq - 1 } : null;
      const version = { restore_epoch, seq, event, previous, effectiveUs: instantUs(effective_at) };
      return changes.length > 0 ? { version, changes } : [];
    });
  }

  /** The editions in the leaves of a version, in their order there: of one product, or of all. */
  async editions({ seq }: VersionId, productId?: string): Promise<Edition[] | null> {
    const all = await this.changes(productId);
    const last = all?.flatMap(({ version, changes }) => version.seq <= seq ? changes : []);
    return !last ? null : [...new Map(last.map((change) => [editionKey(change), change]))]
      .sort(([a], [b]) => byCodePoint(a, b))
      .flatMap(([, { product_id, entry }]) => entry ? editionIn(product_id, entry) : []);
  }

  #part<K extends keyof PartRows>(hash: string, kind: K): Promise<PartRows[K] | null> {
    const read = async (): Promise<PartRows[K] | null> => {
      const bytes = await this.store.read(partPath(hash));
      return bytes && sha256(bytes) === hash ? decodePart(bytes, kind) : null;
    };
    if (!this.#parts.has(hash)) this.#parts.set(hash, unlessDamaged(read));
    return this.#parts.get(hash) as Promise<PartRows[K] | null>;
  }
}
