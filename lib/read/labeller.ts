/** Finds the labels of editions that leave their leaves, since a record has no entry for those. */

import { present } from "../base/assert.ts";
import { toText } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import type { Link } from "../chain/link.ts";
import { readLeafBytes, readRoot } from "../chain/objects.ts";
import { readRecords } from "../chain/records.ts";
import { mayHave } from "../format/json.ts";
import { decodeEntries, labelOf } from "../format/leaf.ts";
import { byChainOrder, type VersionId } from "../format/paths.ts";
import { type HistoryRecord, RETIRED_STATE } from "../format/record.ts";
import { type ProductRef, PRODUCTS, type Root } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import type { Chain } from "./chain.ts";
import { editionKey, type StateChange, stateChanges } from "./changes.ts";

type Labels = Map<string, string | undefined>;

/** A checkpoint, its root, and the labels that the records after it give. */
interface Interval {
  checkpoint: VersionId;
  root: Root | null;
  labels: Labels;
}

/**
 * Looks in the leaf that an edition left. If that has expired, it looks in `chain`'s records back to the checkpoint, and
 * then in the checkpoint's leaf. It is asked about records newest first.
 */
export class Labeller {
  #interval: Promise<Interval> | null = null;
  #everyLabel: Promise<Labels> | null = null;
  #leaf: { leaf_sha256: string; labels: Promise<Labels | null> } | null = null;

  constructor(readonly store: Store, readonly chain?: Chain) {}

  /** Some of a record's changes, each with its label. */
  async label(record: HistoryRecord, changes: StateChange[]): Promise<StateChange[]> {
    if (changes.every(({ entry }) => entry)) return changes;
    // A label is never worth hiding the versions that can still be read.
    const interval = await unlessDamaged(() => this.#interval);
    if (interval && byChainOrder(record, interval.checkpoint) <= 0) this.#interval = null;
    const before = new Map(record.changes.map(({ product_id, leaf_sha256 }) => [product_id, leaf_sha256.from]));
    return await mapConcurrent(changes, this.store.concurrency, async (change) => {
      const leaf = before.get(change.product_id);
      const label = change.entry ? null : await unlessDamaged(() => this.#find(change, { record, leaf }));
      return typeof label === "string" ? { ...change, label } : change;
    });
  }

  async #find(
    change: StateChange,
    { record: { previous }, leaf }: { record: HistoryRecord; leaf?: string | null },
  ): Promise<string | undefined> {
    const [{ chain }, { product_id, edition_id }] = [this, change];
    if (change.from === null || change.from === RETIRED_STATE) {
      // Only its tombstone changes, so its entry can be anywhere in the history.
      const labels = chain && (this.#everyLabel ??= chain.versions().then((all) => this.#labelsIn(all)));
      return (await labels)?.get(editionKey(change));
    }
    const stored = await this.#inLeaf(product_id, leaf);
    if (stored || !chain || !previous) return stored?.get(edition_id);
    const { root, labels } = await (this.#interval ??= this.#readInterval(chain, previous));
    return labels.get(editionKey(change)) ??
      (await this.#inLeaf(product_id, root?.block(PRODUCTS).get(product_id)?.value.leaf_sha256))?.get(edition_id);
  }

  /** A leaf's labels by edition, or null if it cannot be had. A product's changes come together, so the last is kept. */
  #inLeaf(product_id: string, leaf_sha256: string | null | undefined): Promise<Labels | null> | null {
    if (!leaf_sha256) return null;
    if (this.#leaf?.leaf_sha256 !== leaf_sha256) {
      this.#leaf = { leaf_sha256, labels: this.#readLeaf({ product_id, leaf_sha256 }) };
    }
    return this.#leaf.labels;
  }

  async #readLeaf(ref: ProductRef): Promise<Labels | null> {
    const bytes = await readLeafBytes(this.store, ref);
    if (isFinding(bytes)) return null;
    const entries = mayHave(toText(bytes), "label") ? decodeEntries(bytes, { ref }) : [];
    return new Map(entries.map((entry) => [entry.edition_id, labelOf(entry) ?? undefined]));
  }

  async #readInterval(chain: Chain, last: VersionId): Promise<Interval> {
    const links: Link[] = [];
    for await (const link of chain.lineageOf(last)()) if (links.push(link) && link.checkpoint) break;
    const checkpoint = present(links.at(-1), "a checkpoint");
    return { checkpoint, root: await readRoot(this.store, checkpoint), labels: await this.#labelsIn(links.reverse()) };
  }

  async #labelsIn(oldestFirst: Link[]): Promise<Labels> {
    const labels = new Map<string, string>();
    for await (const [, record] of readRecords(this.store, oldestFirst, "label")) {
      for (const change of stateChanges(record)) if (change.label) labels.set(editionKey(change), change.label);
    }
    return labels;
  }
}
