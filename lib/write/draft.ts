/** The next version, while an operation is putting it together. */

import { present } from "../base/assert.ts";
import { refused } from "../base/errors.ts";
import { sha256 } from "../base/hash.ts";
import { PRODUCER } from "../base/version.ts";
import type { Edition } from "../chain/entries.ts";
import type { Snapshot } from "../chain/snapshot.ts";
import { Block, type Edit, type Member } from "../format/block.ts";
import type { Catalog } from "../format/catalog.ts";
import { inSections } from "../format/description.ts";
import { Document, Frame } from "../format/document.ts";
import { referenceTo } from "../format/edition_id.ts";
import { type Expunction, expunctionsIn, expungedText, ofEdition, withExpunctions } from "../format/expunged.ts";
import { byCodePoint, fieldsOf, objectText, pretty } from "../format/json.ts";
import { EDITIONS, type Entry, type Leaf, LEAVES } from "../format/leaf.ts";
import type { EditionId } from "../format/manifest.ts";
import { RETIRED_STATE } from "../format/record.ts";
import {
  type CatalogEvent,
  headerFields,
  type Producer,
  PRODUCTS,
  RETIRED,
  type Root,
  ROOT_FIELDS,
  ROOTS,
  type Tombstone,
  tombstoneKey,
} from "../format/root.ts";
import { formatInstant } from "../format/time.ts";
import { editionKey } from "../read/changes.ts";
import type { NewObject } from "../store/store.ts";
import { isActive, type Move, type Product } from "./transitions.ts";

const FORMAT_VERSION = '"1.0"';

/** Which version a draft will be. */
export interface DraftPlace {
  restore_epoch: number;
  seq: number;
  createdAtUs: number;
}

/** Starts with the content of another version, and changes a product at a time. */
export class Draft {
  readonly createdAt: string;
  embargo: boolean;
  /** The text of `extensions`, laid out for a root. */
  extensions: string | undefined;
  /** All that has ever been expunged. It goes into `extensions`, whatever else that is set to. */
  expunctions: Expunction[];
  /** The `seq` of the version that this is built from. */
  builtFrom: number | null;
  producer: Producer = PRODUCER;
  /** The text of each field that the root has besides StatCat's. */
  readonly moreFields = new Map<string, string>();
  /** The manifests of new editions, whose files are stored already. */
  readonly manifests: NewObject[] = [];
  /** Throws if an expiry, which the catalog now shows, has deleted something that this needs and cannot create again. */
  guard?: (now: Catalog) => Promise<void>;

  #content: Snapshot | null;
  #leaves = new Map<string, Leaf | null>();
  #incoming = new Map<string, Edition>();
  #changed = new Set<string>();
  #tombstones = new Map<string, Tombstone | null>();

  constructor(content: Snapshot | null, readonly place: DraftPlace) {
    this.#content = content;
    this.createdAt = formatInstant(place.createdAtUs);
    this.embargo = content?.root.header.embargo ?? false;
    this.extensions = content ? content.root.frame.fields.get("extensions") : "{}";
    this.expunctions = expunctionsIn(this.extensions);
    this.builtFrom = content?.id.seq ?? null;
  }

  /** The version whose products and tombstones this started with. A catalog's first version has none. */
  get content(): Snapshot {
    return present(this.#content, "the version that a draft starts with");
  }

  /** Takes the products and tombstones of another version instead, and forgets every change to them. */
  goBackTo(content: Snapshot): void {
    this.#content = content;
    for (const changes of [this.#leaves, this.#changed, this.#incoming, this.#tombstones]) changes.clear();
  }

  /** The id of every product that this started with. */
  productIds(): string[] {
    return this.#block(PRODUCTS).values().map(({ product_id }) => product_id);
  }

  /** A product as it now stands, or null if there is none. */
  async find(id: string): Promise<Product | null> {
    if (!this.#leaves.has(id)) this.#leaves.set(id, await this.#content?.leaf(id) ?? null);
    return this.#leaves.get(id) ? this.#view(id) : null;
  }

  /** A product that must exist. */
  async product(id: string): Promise<Product> {
    const product = await this.find(id);
    if (!product) throw refused(`Cannot find the product ${JSON.stringify(id)} in the catalog`);
    return product;
  }

  /** Every product as it now stands, or those of `ids` that exist. */
  async products(ids?: string[]): Promise<Product[]> {
    const block = this.#block(PRODUCTS);
    const refs = ids?.flatMap((id) => block.get(id)?.value ?? []) ?? block.values();
    const unread = refs.filter(({ product_id }) => !this.#leaves.has(product_id));
    for (const leaf of await this.#content?.leaves(unread) ?? []) this.#leaves.set(leaf.header.product_id, leaf);
    return (ids ?? [...this.#leaves.keys()]).flatMap((id) => this.#leaves.get(id) ? this.#view(id) : []);
  }

  /** Adds an edition to {@link incoming}. One that `goBackTo` has made live or embargoed is not there by itself. */
  admit(edition: Edition): void {
    this.#incoming.set(editionKey(edition), edition);
  }

  /** The editions that this makes live or embargoed. */
  incoming(): Edition[] {
    return [...this.#incoming.values()];
  }

  /** Refuses to bring to readers an edition from which anything has been expunged. */
  checkNoneExpunged(): void {
    for (const edition of this.expunctions.length > 0 ? this.incoming() : []) {
      const [first] = ofEdition(this.expunctions, edition);
      if (!first) continue;
      throw refused(`Cannot make ${referenceTo(edition)} ${edition.state}: files of it were ${expungedText(first)}`);
    }
  }

  /** Starts a product with no editions. */
  addProduct(id: string, { kind, lifecycle }: { kind: string; lifecycle: string }): Product {
    const fields = fieldsOf(JSON.stringify({ format_version: "1.0", product_id: id, kind, lifecycle, editions: [] }));
    this.#leaves.set(id, new Document(new Frame(LEAVES, fields), [new Block(EDITIONS)]));
    return this.#view(id);
  }

  /** Puts entries into a product that has been looked up, and drops any tombstones that they have. */
  putEntries(productId: string, members: Member<Entry>[]): void {
    this.#edit(productId, members.toSorted((a, b) => byCodePoint(a.key, b.key)));
    for (const { key } of members) this.#tombstones.set(tombstoneKey(productId, key), null);
  }

  /** Takes out an edition of a product that has been looked up. By default it leaves no tombstone. */
  takeOut({ product_id, edition_id }: EditionId, tombstone: Tombstone | null = null): void {
    this.#edit(product_id, [{ key: edition_id, text: null }]);
    this.#tombstones.set(tombstoneKey(product_id, edition_id), tombstone);
  }

  /** Moves editions of a product that has been looked up. Fields that a move does not set are kept as they are. */
  move(productId: string, moves: Move[]): void {
    for (const { edition_id, to } of moves) {
      const id = { product_id: productId, edition_id };
      if (to === RETIRED_STATE) this.takeOut(id, { ...id, retired_at: this.createdAt });
      else this.#set(productId, edition_id, { state: to, state_changed_at: this.createdAt, release_at: null });
    }
  }

  /** Takes an edition's release time away. */
  async unschedule({ product_id, edition_id }: Edition): Promise<void> {
    await this.product(product_id);
    this.#set(product_id, edition_id, { release_at: null });
  }

  /** Encodes the root, and each new leaf under its hash, as Inventory 1.0. */
  build(event: CatalogEvent): { root: Uint8Array; leaves: Map<string, Uint8Array> } {
    const leaves = new Map<string, Uint8Array>();
    const root: Root = new Document(this.#frame(event), this.blocks(leaves));
    return { root: root.bytes(), leaves };
  }

  /** The root's products and tombstones. The new leaves are put into `leaves`. */
  blocks(leaves = new Map<string, Uint8Array>()): Root["blocks"] {
    const products = [...this.#changed].sort(byCodePoint).map((product_id): Edit => {
      const { frame, blocks } = this.#leaf(product_id);
      const bytes = new Document(new Frame(LEAVES, new Map(frame.fields).set("format_version", FORMAT_VERSION)), blocks)
        .bytes();
      const leaf_sha256 = sha256(bytes);
      leaves.set(leaf_sha256, bytes);
      return { key: product_id, text: PRODUCTS.render({ product_id, leaf_sha256 }) };
    });
    const tombstones = Array.from(
      this.#tombstones,
      ([key, tombstone]) => ({ key, text: tombstone && RETIRED.render(tombstone) }),
    );
    tombstones.sort((a, b) => byCodePoint(a.key, b.key));
    return [this.#block(PRODUCTS).apply(products), this.#block(RETIRED).apply(tombstones)];
  }

  #set(productId: string, editionId: string, values: Partial<Entry>): void {
    const fields = fieldsOf(present(this.#leaf(productId).block(EDITIONS).get(editionId), "an edition's entry").text);
    for (const [key, value] of Object.entries(values)) fields.set(key, JSON.stringify(value));
    this.#edit(productId, [{ key: editionId, text: pretty(objectText(fields), 2) }]);
  }

  #frame(event: CatalogEvent): Root["frame"] {
    const { seq, restore_epoch } = this.place;
    const { builtFrom: previous_inventory, createdAt: created_at, producer, embargo } = this;
    const texts = headerFields({ seq, previous_inventory, restore_epoch, created_at, producer, embargo, event });
    texts.set("format_version", FORMAT_VERSION).set("products", PRODUCTS.empty).set("retired", RETIRED.empty);
    const extensions = withExpunctions(this.extensions && inSections(this.extensions), this.expunctions);
    if (extensions !== undefined) texts.set("extensions", extensions);
    const known = ROOT_FIELDS.filter((key) => texts.has(key)).map((key) => [key, texts.get(key)!] as const);
    return new Frame(ROOTS, new Map([...known, ...this.moreFields]));
  }

  #block<T>(kind: Block<T>["kind"]): Block<T> {
    return this.#content?.root.block(kind) ?? new Block(kind);
  }

  #leaf(id: string): Leaf {
    return present(this.#leaves.get(id), "the leaf of a product that was looked up");
  }

  #view(id: string): Product {
    const leaf = this.#leaf(id);
    let entries: Entry[];
    return {
      id,
      kind: leaf.header.kind,
      get entries(): Entry[] {
        return entries ??= leaf.block(EDITIONS).values();
      },
      isRetired: (editionId) => {
        const key = tombstoneKey(id, editionId);
        return (this.#tombstones.has(key) ? this.#tombstones.get(key) : this.#block(RETIRED).get(key)) !== null;
      },
    };
  }

  /** `edits` are in the order of their keys. */
  #edit(productId: string, edits: Edit[]): void {
    const leaf = this.#leaf(productId);
    this.#leaves.set(productId, new Document(leaf.frame, [leaf.block(EDITIONS).apply(edits)]));
    this.#changed.add(productId);
    for (const { key } of edits) {
      const entry = this.#leaf(productId).block(EDITIONS).get(key)?.value;
      if (entry?.state === leaf.block(EDITIONS).get(key)?.value.state) continue;
      if (entry && isActive(entry)) this.admit({ ...entry, product_id: productId });
      else this.#incoming.delete(tombstoneKey(productId, key));
    }
  }
}
