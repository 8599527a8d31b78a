/** A version that StatCat has expired: its content is known, and its bytes are not. */

import { present } from "../../base/assert.ts";
import { refused } from "../../base/errors.ts";
import { damageFrom, isFinding } from "../../base/findings.ts";
import { readLeafBytes } from "../../chain/objects.ts";
import { Snapshot } from "../../chain/snapshot.ts";
import { Block, type MemberKind } from "../../format/block.ts";
import { Document, Frame } from "../../format/document.ts";
import { EDITIONS, type Leaf, LEAVES } from "../../format/leaf.ts";
import { versionName } from "../../format/paths.ts";
import { headerFields, type ProductRef, PRODUCTS, RETIRED, type Root, ROOTS } from "../../format/root.ts";
import type { Store } from "../../store/store.ts";
import type { Outline } from "./format.ts";
import { type KnownLeaf, type Ledger, sortedByKey } from "./ledger.ts";

/** An expired version. */
interface Expired {
  outline: Outline;
  /** Its place in the ledger. */
  index: number;
  ledger: Ledger;
  /** Its root, if StatCat has yet to delete it. */
  root: Root | null;
}

const FORMAT_FIELD: [string, string] = ["format_version", '"1.2"'];

/** Its `root` and `leaves` say what the originals said, as far as the history knows, and do not have their hashes. */
export class ExpiredSnapshot extends Snapshot {
  #products: Map<string, KnownLeaf>;
  #stored: Root | null;

  constructor(store: Store, { outline, index, ledger, root: stored }: Expired) {
    const products = ledger.products.at(index);
    const fields = new Map([FORMAT_FIELD, ...headerFields(outline), ["products", "{}"], ["retired", "[]"]]);
    if (outline.extensions !== undefined) fields.set("extensions", outline.extensions);
    const refs = sortedByKey(products).map(([product_id, { leaf_sha256 }]) => ({ product_id, leaf_sha256 }));
    const tombstones = sortedByKey(ledger.retired.at(index)).map(([, tombstone]) => tombstone);
    const root = new Document(new Frame(ROOTS, fields), [blockOf(PRODUCTS, refs), blockOf(RETIRED, tombstones)]);
    super(store, { id: outline, root, lineage: () => [] });
    this.#products = products;
    this.#stored = stored;
  }

  override leaves(refs: ProductRef[] = this.root.block(PRODUCTS).values()): Promise<Leaf[]> {
    return Promise.resolve(refs.map(({ product_id }) => {
      const { header, editions } = present(this.#products.get(product_id), "a product of the root");
      const texts = Object.entries({ product_id, kind: header?.kind ?? "", lifecycle: header?.lifecycle ?? "" })
        .map(([key, value]): [string, string] => [key, JSON.stringify(value)]);
      const entries = sortedByKey(editions).map(([, { entry }]) => entry);
      const frame = new Frame(LEAVES, new Map([FORMAT_FIELD, ...texts, ["editions", "[]"]]));
      return new Document(frame, [blockOf(EDITIONS, entries)]);
    }));
  }

  override rootBytes(): Uint8Array {
    if (!this.#stored) throw this.#gone("the root");
    return this.#stored.bytes();
  }

  override async leafBytes(productId: string): Promise<Uint8Array | null> {
    const ref = this.root.block(PRODUCTS).get(productId)?.value;
    if (!ref) return null;
    const bytes = await readLeafBytes(this.store, ref);
    if (!isFinding(bytes)) return bytes;
    throw bytes.code === "leaf-missing" ? this.#gone(`the leaf of ${JSON.stringify(productId)}`) : damageFrom(bytes);
  }

  #gone(what: string): Error {
    return refused(
      `Cannot give ${what} at version ${versionName(this.id)}: StatCat has removed it, and its history keeps ` +
        "what changed, not the bytes. What was live then can still be shown.",
    );
  }
}

function blockOf<T>(kind: MemberKind<T>, sorted: T[]): Block<T> {
  return new Block(kind).apply(sorted.map((value) => ({ key: kind.keyOf(value), text: kind.render(value) })));
}
