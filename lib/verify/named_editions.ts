/** Every edition that the history names: the hash that pins it, and whether it may be gone. */

import { assert, present } from "../base/assert.ts";
import { PRODUCER } from "../base/version.ts";
import { isLink } from "../chain/link.ts";
import type { Slot } from "../chain/timeline.ts";
import { type EditionId, FILES_SCHEMA } from "../format/manifest.ts";
import { byChainOrder, type VersionId, versionName } from "../format/paths.ts";
import { type RecordBody, RETIRED_STATE } from "../format/record.ts";
import type { RootHeader } from "../format/root.ts";
import { stateChanges } from "../read/changes.ts";
import type { PinnedEdition } from "../read/needs.ts";

/**
 * Why an edition may be wholly absent: StatCat's collector deletes what StatCat has retired or corrected away, a backup
 * lacks what only lost versions name, and a history with damage cannot say what became of an edition. An
 * operator may also have recorded its loss with `expunge`.
 */
export type Excuse = "collected" | "lost" | "unsure" | "expunged";

/** An edition to check. */
export interface NamedEdition extends PinnedEdition {
  excuse?: Excuse;
  /** It is in no leaf of the newest version, so a pack may be its only copy. */
  isOut?: boolean;
}

/** What the records say of one edition. */
interface Mentions {
  /** Null if only its tombstone is known. */
  manifest_sha256: string | null;
  /** The first and the last version that gave it an entry, and the last that took its entry away. */
  first: VersionId | null;
  last: VersionId | null;
  left: VersionId | null;
  /** Whether StatCat was the one to take it away, and whether annals ever sealed or retired it. */
  isDropped: boolean;
  isOurs: boolean;
  /** Whether its id was used for another manifest too. */
  isReused: boolean;
}

const isAfter = (a: VersionId, b: VersionId | null): boolean => !b || byChainOrder(a, b) > 0;

/** Gathers editions from records, which may come in any order. */
export class NamedEditions {
  #products = new Map<string, Map<string, Mentions>>();

  /** With `productId`, other products are passed over. */
  constructor(readonly productId?: string) {}

  /** Notes what one version changed. */
  add = ({ restore_epoch, seq, producer, event }: RootHeader, body: RecordBody): void => {
    const version = { restore_epoch, seq };
    const byAnnals = producer.name === PRODUCER.name;
    for (const change of stateChanges(body)) {
      const { from, to, entry } = change;
      const named = this.#named(change);
      if (!named) continue;
      if (entry) {
        named.isReused ||= (named.manifest_sha256 ?? entry.manifest_sha256) !== entry.manifest_sha256;
        named.isOurs ||= entry.schema_version === FILES_SCHEMA || (byAnnals && event.kind === "seal" && from === null);
        if (isAfter(version, named.last)) [named.last, named.manifest_sha256] = [version, entry.manifest_sha256];
        if (!named.first || isAfter(named.first, version)) named.first = version;
      } else if (from !== null && from !== RETIRED_STATE) {
        named.isOurs ||= byAnnals && to === RETIRED_STATE && event.kind === "retire";
        if (isAfter(version, named.left)) {
          // A correction or a restore that brings a tombstone back does not make the retirement annals' own.
          [named.left, named.isDropped] = [version, !byAnnals || to === RETIRED_STATE];
        }
      }
    }
  };

  /** Notes the editions that only another branch of a fork has. Like lost ones, they may be absent. */
  addAside(body: RecordBody): void {
    for (const change of stateChanges(body)) {
      const { entry } = change;
      const named = entry && this.#named(change);
      if (named) named.manifest_sha256 ??= entry.manifest_sha256;
    }
  }

  /** Notes that the newest version has these editions, for when the records cannot be relied on to say so. */
  addCurrent(editions: PinnedEdition[]): void {
    const newest = { restore_epoch: Infinity, seq: 0 };
    for (const { manifest_sha256, ...id } of editions) {
      Object.assign(this.#named(id) ?? {}, { manifest_sha256, last: newest });
    }
  }

  /** The ids of each product's editions. */
  get products(): ReadonlyMap<string, ReadonlyMap<string, unknown>> {
    return this.#products;
  }

  /** How many editions no hash pins, and how many had their folder taken by a later one with the same id. */
  unpinned(): { tombstones: number; reused: number } {
    const counts = { tombstones: 0, reused: 0 };
    for (const editions of this.#products.values()) {
      for (const { manifest_sha256, isReused } of editions.values()) {
        if (manifest_sha256 === null) counts.tombstones++;
        if (isReused) counts.reused++;
      }
    }
    return counts;
  }

  /** Every edition that a hash pins, product by product. `isWhole` says that every record was added, and is right. */
  *editions(
    { slots, isWhole, handBack }: { slots: Slot[]; isWhole: boolean; handBack?: VersionId },
  ): Generator<NamedEdition> {
    const lost = new Set(slots.filter((slot) => slot.lost).map(versionName));
    const statcats = new Set(
      handBack && slots.filter((slot) => isLink(slot) && slot.producer.name !== PRODUCER.name).map(versionName),
    );
    const excuseOf = ({ first, last, left, isDropped, isOurs }: Mentions): Excuse | undefined => {
      if (!last) return "lost";
      if (!isWhole) return last.restore_epoch === Infinity ? undefined : "unsure";
      if (isAfter(last, left)) return undefined;
      assert(first && left, "an edition that has left its leaf was once in it");
      if (lost.has(versionName(first)) && lost.has(versionName(last))) return "lost";
      // StatCat's collector can reach annals' own editions only if they were retired before or during a hand-back.
      const wasSeen = handBack && (!isAfter(left, handBack) || statcats.has(versionName(left)));
      return isDropped && (!isOurs || wasSeen) ? "collected" : undefined;
    };
    for (const [product_id, editions] of this.#products) {
      for (const [edition_id, named] of editions) {
        const { manifest_sha256 } = named;
        if (manifest_sha256 === null) continue;
        const excuse = excuseOf(named);
        const isOut = !!excuse || !isAfter(present(named.last, "the version of an entry"), named.left);
        yield { product_id, edition_id, manifest_sha256, excuse, isOut };
      }
    }
  }

  #named({ product_id, edition_id }: EditionId): Mentions | null {
    if (this.productId !== undefined && product_id !== this.productId) return null;
    const editions = this.#products.get(product_id) ?? new Map<string, Mentions>();
    const named = editions.get(edition_id) ??
      { manifest_sha256: null, first: null, last: null, left: null, isDropped: false, isOurs: false, isReused: false };
    this.#products.set(product_id, editions.set(edition_id, named));
    return named;
  }
}
