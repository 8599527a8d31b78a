/** Applies each version's change list, and holds the result against every root and leaf that is still stored. */

import { mapConcurrent } from "../../base/concurrent.ts";
import { type Finding, finding, isFinding } from "../../base/findings.ts";
import { leafFrom, readLeafBytes } from "../../chain/objects.ts";
import { memberOf } from "../../format/block.ts";
import { EDITIONS, entryOf } from "../../format/leaf.ts";
import { leafPath, versionName } from "../../format/paths.ts";
import { type ProductRef, PRODUCTS, RETIRED, type Tombstone, tombstoneKey } from "../../format/root.ts";
import type { Store } from "../../store/store.ts";
import { type ListedChange, TOMBSTONE } from "./format.ts";
import { differingEditions, type Held, Journal, type KnownLeaf, type Ledger } from "./ledger.ts";
import type { MergedVersion, StoredRoot } from "./merge.ts";

/** Moves along the chain a version at a time. */
export class LedgerReplay implements Ledger {
  readonly products = new Journal<KnownLeaf>();
  readonly retired = new Journal<Tombstone>();
  /** For each version, whether all of its content is known. After a gap it is not, until the next stored root. */
  readonly isKnown: boolean[] = [];
  /** The hashes of the stored leaves that were read. */
  readonly leaves = new Set<string>();
  /** The leaves that lines give, each with its segment. */
  #listedLeaves: { product_id: string; product: KnownLeaf; path: string }[] = [];
  /** The place of the last version that has a stored root. */
  #lastStored = -1;
  /** A correction or a restore can change tombstones without listing them. */
  #mayHideTombstones = false;

  constructor(readonly store: Store, readonly report: (found: Finding) => void) {}

  /** Makes `version` the ledger's newest. */
  async apply(version: MergedVersion): Promise<void> {
    const { outline, parent, stored, path } = version;
    this.products.begin(parent);
    this.retired.begin(parent);
    const follows = parent === null ? this.isKnown.length === 0 && outline.seq === 1 : this.isKnown[parent]!;
    let isKnown = follows && outline.changes !== undefined;
    const complain = (what: string): void => {
      const message = `the change lists up to version ${versionName(outline)} ${what}`;
      if (isKnown) this.report(finding("root-changes-wrong", { path, message }));
      isKnown = false;
    };

    for (const change of outline.changes ?? []) {
      if (!this.#startsRight(change)) complain(`do not follow each other for ${JSON.stringify(change.product_id)}`);
    }
    this.#applyChanges(version);
    if (stored) {
      await this.#adoptProducts(stored, { complain, mayBeGone: version.line !== null });
      this.#adoptTombstones(stored, complain);
      this.#lastStored = this.isKnown.length;
    }
    this.isKnown.push(isKnown || stored !== null);
  }

  /** Compares the stored leaves that only expired versions name with what their lines say. */
  async checkOtherLeaves(deleted: ReadonlySet<string>): Promise<void> {
    const others = this.#listedLeaves.filter(({ product: { leaf_sha256 } }) =>
      !deleted.has(leaf_sha256) && !this.leaves.has(leaf_sha256)
    );
    await mapConcurrent(others, this.store.concurrency, async ({ product_id, product, path }) => {
      const read = await this.#read({ product_id, leaf_sha256: product.leaf_sha256 });
      if (isFinding(read)) {
        if (read.code !== "leaf-missing") this.report(read);
      } else if (product.isSure && differingEditions(product, read).length > 0) {
        const message = `its change lists do not give the entries of ${leafPath(product.leaf_sha256)}`;
        this.report(finding("root-changes-wrong", { path, message }));
      }
    });
  }

  /** Whether a change starts from what the version before held. */
  #startsRight({ product_id, leaf_sha256, entries }: ListedChange): boolean {
    const before = this.products.now.get(product_id);
    if (leaf_sha256.from !== (before?.leaf_sha256 ?? null)) return false;
    return before?.isSure === false || entries.every(({ edition_id, from }) => {
      const state = before?.editions.get(edition_id)?.entry.state;
      if (state !== undefined) return from === state;
      if (this.#mayHideTombstones) return from === null || from === TOMBSTONE;
      return from === (this.retired.now.has(tombstoneKey(product_id, edition_id)) ? TOMBSTONE : null);
    });
  }

  #applyChanges(version: MergedVersion): void {
    const { products, retired } = this;
    const { outline, stored, path, parent } = version;
    const returned = this.#returnTombstones(version);
    for (const { product_id, leaf_sha256, entries } of outline.changes ?? []) {
      const before = products.now.get(product_id);
      const editions = new Map(before?.editions);
      for (const { edition_id, to, entry } of entries) {
        const key = tombstoneKey(product_id, edition_id);
        if (entry) editions.set(edition_id, { entry: entryOf(entry), text: null });
        else editions.delete(edition_id);
        if (to === TOMBSTONE) {
          retired.set(key, returned.get(key) ?? { product_id, edition_id, retired_at: outline.created_at });
        } else if (retired.now.has(key)) retired.set(key, undefined);
      }
      if (leaf_sha256.to === null) {
        products.set(product_id, undefined);
        continue;
      }
      const isSure = (before?.isSure ?? true) && leaf_sha256.from === (before?.leaf_sha256 ?? null);
      const product = { leaf_sha256: leaf_sha256.to, header: before?.header ?? null, editions, isSure };
      products.set(product_id, product);
      if (!stored && parent !== null) this.#listedLeaves.push({ product_id, product, path });
    }
  }

  /** A correction brings back the tombstones of the version that it is built from. Returns those that differ. */
  #returnTombstones({ outline, builtFrom }: MergedVersion): Map<string, Tombstone | undefined> {
    const { products, retired } = this;
    const { kind } = outline.event;
    this.#mayHideTombstones ||= kind === "correct" || kind === "restore";
    if (kind !== "correct" || builtFrom === null) return new Map();
    const returned = retired.undoneTo(builtFrom);
    for (const [key, tombstone] of returned) {
      const isInLeaf = tombstone && products.now.get(tombstone.product_id)?.editions.has(tombstone.edition_id);
      if (!isInLeaf) retired.set(key, tombstone);
    }
    return returned;
  }

  /** Reads each leaf that can have changed since the last stored root. `mayBeGone` is for a root that is expiring. */
  async #adoptProducts(
    stored: StoredRoot,
    { complain, mayBeGone }: { complain(what: string): void; mayBeGone: boolean },
  ): Promise<void> {
    const { products } = this;
    const refs = new Map<string, ProductRef | undefined>();
    for (const difference of stored.in(PRODUCTS)) refs.set(memberOf(difference).key, difference.after?.value);
    for (const id of products.undoneTo(this.#lastStored).keys()) {
      if (!refs.has(id)) refs.set(id, stored.document.block(PRODUCTS).get(id)?.value);
    }
    const pairs = [...refs];
    const results = await mapConcurrent(pairs, this.store.concurrency, async ([, ref]) => ref && await this.#read(ref));

    for (const [i, [id, ref]] of pairs.entries()) {
      const [listed, read] = [products.now.get(id), results[i]];
      const isSameLeaf = listed?.leaf_sha256 === ref?.leaf_sha256;
      if (!isSameLeaf) complain(`do not give the leaf that its root has for ${JSON.stringify(id)}`);
      if (isFinding(read)) {
        if (!mayBeGone || read.code !== "leaf-missing") this.report(read);
        if (ref && !isSameLeaf) {
          products.set(id, { leaf_sha256: ref.leaf_sha256, header: null, editions: new Map(), isSure: false });
        }
        continue;
      }
      if (listed?.isSure && differingEditions(listed, read).length > 0) {
        complain(`do not give the entries that its leaf has for ${JSON.stringify(id)}`);
      }
      products.set(id, read);
    }
  }

  #adoptTombstones(stored: StoredRoot, complain: (what: string) => void): void {
    const { retired } = this;
    const differing = stored.in(RETIRED).map((difference) => memberOf(difference).key);
    for (const key of new Set([...differing, ...retired.undoneTo(this.#lastStored).keys()])) {
      const tombstone = stored.document.block(RETIRED).get(key)?.value;
      if (!this.#mayHideTombstones && retired.now.has(key) !== (tombstone !== undefined)) {
        complain("do not give the tombstones that its root has");
      }
      retired.set(key, tombstone);
    }
    this.#mayHideTombstones = false;
  }

  async #read(ref: ProductRef): Promise<KnownLeaf | Finding> {
    const decoded = await leafFrom(await readLeafBytes(this.store, ref), { ref });
    if (isFinding(decoded)) return decoded;
    this.leaves.add(ref.leaf_sha256);
    // Sharing the entries that have not changed keeps memory proportional to the changes.
    const known = this.products.now.get(ref.product_id)?.editions;
    const editions = new Map<string, Held>();
    for (const { key, text, value } of decoded.in(EDITIONS).map(memberOf)) {
      const held = known?.get(key);
      editions.set(key, held?.text === text ? held : { entry: value, text });
    }
    return { leaf_sha256: ref.leaf_sha256, header: decoded.document.header, editions, isSure: true };
  }
}
