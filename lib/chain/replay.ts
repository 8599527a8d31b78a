/** Rebuilds roots and leaves, byte for byte, by applying records to the version before. */

import { present } from "../base/assert.ts";
import { damaged } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { Block, type Edit, type Member } from "../format/block.ts";
import { Document } from "../format/document.ts";
import { byCodePoint } from "../format/json.ts";
import { EDITIONS, type Entry, type Leaf } from "../format/leaf.ts";
import type { Change, EntryChange, HistoryRecord, Patch } from "../format/record.ts";
import { extensionsSha256, type ProductRef, PRODUCTS, RETIRED, type Root, rootHeaderOf } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import { stateIn } from "./record_maker.ts";
import { expectedLeaf, expectedRoot } from "./expected.ts";
import { readLeaves } from "./objects.ts";
import { applyPatch } from "./patch.ts";

/** A rebuilt leaf, and the hash that its record gives for it. The product's next change overwrites its memory. */
export interface RebuiltLeaf extends ProductRef {
  leaf: Leaf;
}

/** One record's change to one leaf. Of the two roots, only the tombstones are used. */
export interface LeafStep {
  change: Change;
  patch: Patch | undefined;
  before: Root | null;
  root: Root;
}

/** Thrown when a replay that began at a stored root needs one of that root's leaves, and cannot read it. */
export class BaseUnreadable extends Error {
  constructor() {
    super("A leaf that the replay starts from cannot be read");
  }
}

/**
 * One version, moving forward a record at a time. Only a record's known fields can change what a document says, so a
 * rebuilt document with the right hash proves those fields. The caller compares the hashes.
 */
export class Replay {
  /** The current root. Its memory is overwritten by the next record. */
  root: Root | null;
  /** Set this to a list, and the leaf changes that `apply` passes over are kept there for `catchUp`. */
  postponed: LeafStep[] | null = null;
  #leaves = new Map<string, Leaf>();

  /** Starts from nothing, or from a stored root, whose leaves are then read from `store` as they are needed. */
  constructor(readonly store: Store, base: Root | null = null) {
    const copyOf = ({ kind, bytes }: Block<unknown>): Block<unknown> => new Block(kind, new Uint8Array(bytes));
    this.root = base && new Document(base.frame, base.blocks.map(copyOf), base.exact);
  }

  /** The current leaf of a product that some record has changed. */
  leaf(productId: string): Leaf | undefined {
    return this.#leaves.get(productId);
  }

  /** Supplies some of the current root's leaves, so that they need not be in the store. They will be overwritten. */
  know(leaves: Leaf[]): void {
    for (const leaf of leaves) this.#leaves.set(leaf.header.product_id, leaf);
  }

  /**
   * Applies the next record, and returns the leaves that it changes, of `products` only if that is given. If the
   * record does not fit, it throws damage, and this replay is spoilt.
   */
  async apply(record: HistoryRecord, products?: ReadonlySet<string>): Promise<RebuiltLeaf[]> {
    const before = this.root;
    const root = this.root = nextRoot(before, record);
    const patches = new Map(record.rebuild.leaves?.map((patch) => [patch.product_id, patch]));
    const steps: LeafStep[] = [];
    for (const change of record.changes) {
      const step = { change, patch: patches.get(change.product_id), before, root };
      if (!products || products.has(change.product_id)) steps.push(step);
      else this.postponed?.push(step);
    }
    return await this.#take(steps);
  }

  /** Applies the postponed changes of some products. */
  async catchUp(products: ReadonlySet<string>): Promise<void> {
    const steps = present(this.postponed, "the list of postponed changes");
    this.postponed = steps.filter(({ change }) => !products.has(change.product_id));
    await this.#take(steps.filter(({ change }) => products.has(change.product_id)));
  }

  async #take(steps: LeafStep[]): Promise<RebuiltLeaf[]> {
    await this.#loadBaseLeaves(steps);
    const rebuilt: RebuiltLeaf[] = [];
    for (const step of steps) {
      const { product_id, leaf_sha256 } = step.change;
      const leaf = nextLeaf(this.leaf(product_id) ?? null, step);
      if (leaf_sha256.to === null) this.#leaves.delete(product_id);
      else {
        this.#leaves.set(product_id, leaf);
        rebuilt.push({ product_id, leaf_sha256: leaf_sha256.to, leaf });
      }
    }
    return rebuilt;
  }

  async #loadBaseLeaves(steps: LeafStep[]): Promise<void> {
    const refs: ProductRef[] = [];
    const seen = new Set<string>();
    for (const { change: { product_id, leaf_sha256: { from } } } of steps) {
      if (from !== null && !seen.has(product_id) && !this.#leaves.has(product_id)) {
        refs.push({ product_id, leaf_sha256: from });
      }
      seen.add(product_id);
    }
    if (refs.length === 0) return;
    const leaves = await readLeaves(this.store, refs);
    if (leaves.some(isFinding)) throw new BaseUnreadable();
    this.know(leaves as Leaf[]);
  }
}

function nextRoot(before: Root | null, record: HistoryRecord): Root {
  const products = record.changes.map(({ product_id, leaf_sha256: { from, to } }): Edit<ProductRef> => ({
    key: product_id,
    text: to && PRODUCTS.render({ product_id, leaf_sha256: to }),
    check(old): void {
      if (from === to || from !== (old?.value.leaf_sha256 ?? null)) {
        throw damaged(`it names the wrong earlier leaf of ${JSON.stringify(product_id)}`);
      }
    },
  }));
  const expected = expectedRoot(before, { header: record, changes: record.changes, previous: record.previous });
  const root = applyPatch(expected, {
    edits: [products, tombstoneEdits(before, record)],
    patch: record.rebuild.root,
  });
  if (JSON.stringify(root.header) !== JSON.stringify(rootHeaderOf(record))) {
    throw damaged("its fields are not its root's");
  }
  if (extensionsSha256(root) !== record.extensions_sha256) throw damaged('its "extensions_sha256" is wrong');
  return root;
}

function tombstoneEdits(before: Root | null, record: HistoryRecord): Edit[] {
  const edits = new Map<string, string | null>();
  for (const tombstone of record.retired_removed) {
    const key = RETIRED.keyOf(tombstone);
    if (before?.block(RETIRED).get(key)?.value.retired_at !== tombstone.retired_at) {
      throw damaged(`it removes a tombstone of ${tombstone.edition_id} that was not there`);
    }
    edits.set(key, null);
  }
  for (const tombstone of record.retired_added) {
    const key = RETIRED.keyOf(tombstone);
    if (!edits.has(key) && before?.block(RETIRED).get(key)) {
      throw damaged(`it adds a tombstone of ${tombstone.edition_id} that was there already`);
    }
    edits.set(key, RETIRED.render(tombstone));
  }
  return Array.from(edits, ([key, text]) => ({ key, text })).sort((a, b) => byCodePoint(a.key, b.key));
}

/** A leaf with one change made. It checks nothing: the caller must hash it, or pass `check` to see each old entry. */
export function patchedLeaf(
  previous: Leaf | null,
  { change, patch }: Pick<LeafStep, "change" | "patch">,
  check?: (entry: EntryChange, texts: { old: Member<Entry> | null; text: string | null }) => void,
): Leaf {
  const edits = change.entries.map((changed): Edit<Entry> => {
    const text = changed.entry ? EDITIONS.render(changed.entry) : null;
    return { key: changed.edition_id, text, check: check && ((old) => check(changed, { old, text })) };
  });
  return applyPatch(expectedLeaf(previous, change), { edits: [edits], patch });
}

function nextLeaf(previous: Leaf | null, step: LeafStep): Leaf {
  const { change, before, root } = step;
  const { product_id, kind, lifecycle } = change;
  const leaf = patchedLeaf(previous, step, ({ edition_id, from, to, entry }, { old, text }) => {
    const fits = from === stateIn(before, { product_id, edition_id, entry: old?.value }) &&
      to === stateIn(root, { product_id, edition_id, entry }) &&
      text !== (old?.text ?? null) && (!entry || entry.edition_id === edition_id);
    if (!fits) throw damaged(`it has the wrong states for the edition ${edition_id} of ${JSON.stringify(product_id)}`);
  });
  const [now, old] = [leaf.header, previous?.header];
  const fits = now.product_id === product_id && now.kind === (kind ?? old?.kind) &&
    now.lifecycle === (lifecycle ?? old?.lifecycle) &&
    (change.leaf_sha256.to !== null || leaf.block(EDITIONS).bytes.length === 0);
  if (!fits) throw damaged(`it describes the leaf of ${JSON.stringify(product_id)} wrongly`);
  return leaf;
}
