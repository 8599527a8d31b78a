/** A root: one version of the whole catalog. */

import { Buffer } from "node:buffer";
import { damaged, decodedOrNull } from "../base/errors.ts";
import { KEY_SEPARATOR, type MemberKind } from "./block.ts";
import { toText } from "../base/bytes.ts";
import { type Decoded, decodeDocument, type Document, type DocumentKind, parseFields } from "./document.ts";
import { sha256 } from "../base/hash.ts";
import { fieldsOf, MAX_DEPTH, parseJson, prettyValue } from "./json.ts";
import { leafPath, rootPath } from "./paths.ts";
import { checkMajor, checkShape, is, reading, type Shape } from "./shape.ts";

/** Who made a version, why, and how. */
export interface CatalogEvent {
  actor: string | null;
  reason: string | null;
  kind: string;
}

/** The program that wrote a version. */
export interface Producer {
  name: string;
  version: string;
}

/** The small fields of a root, which its record copies. */
export interface RootHeader {
  seq: number;
  previous_inventory: number | null;
  restore_epoch: number;
  created_at: string;
  producer: Producer;
  embargo: boolean;
  event: CatalogEvent;
}

/** A product of a root, and the hash of its leaf. */
export interface ProductRef {
  product_id: string;
  leaf_sha256: string;
}

/** What a root keeps of a retired edition. */
export interface Tombstone {
  product_id: string;
  edition_id: string;
  retired_at: string;
}

/** One version of the whole catalog. */
export type Root = Document<RootHeader>;

/** The tests of a {@link RootHeader}. */
export const ROOT_HEADER_SHAPE: Shape<RootHeader> = {
  seq: is.seq,
  previous_inventory: is.orNull(is.seq),
  restore_epoch: is.count,
  created_at: is.instant,
  producer: is.object<Producer>({ name: is.text, version: is.text }),
  embargo: is.boolean,
  event: is.object<CatalogEvent>({ actor: is.optional(is.text), reason: is.optional(is.text), kind: is.text }),
};

/** The tests of a {@link Tombstone}. */
export const TOMBSTONE_SHAPE: Shape<Tombstone> = { product_id: is.text, edition_id: is.text, retired_at: is.instant };

/** The fields of a root, in StatCat's order. */
export const ROOT_FIELDS = [
  "format_version",
  "seq",
  "previous_inventory",
  "restore_epoch",
  "created_at",
  "producer",
  "embargo",
  "products",
  "retired",
  "event",
  "extensions",
];

/** Only the known fields of a header, in their stored order, so that two headers can be compared as JSON. */
export function rootHeaderOf(header: RootHeader): RootHeader {
  const { seq, previous_inventory, restore_epoch, created_at, producer, embargo, event } = header;
  return {
    seq,
    previous_inventory,
    restore_epoch,
    created_at,
    producer: { name: producer.name, version: producer.version },
    embargo,
    event: { actor: event.actor ?? null, reason: event.reason ?? null, kind: event.kind },
  };
}

/** The text that StatCat's encoder gives each of a header's fields. */
export function headerFields(header: RootHeader): Map<string, string> {
  return new Map(Object.entries(rootHeaderOf(header)).map(([key, value]) => [key, prettyValue(value, 1)]));
}

/** A JSON string with no escapes. */
const PLAIN_TEXT = String.raw`"([^"\\\x00-\x1f]*)"`;

/** A root's `products`. */
export const PRODUCTS: MemberKind<ProductRef> = {
  field: "products",
  empty: "{}",
  keyPrefix: '"',
  parse(text: string): ProductRef {
    const members = Object.entries(parseJson(`{${text}}`, MAX_DEPTH - 1) as object);
    if (members.length !== 1) throw damaged('its "products" is not valid');
    const [product_id, value] = members[0]!;
    const ref = checkShape<{ leaf: string; leaf_sha256: string }>(value, { leaf: is.text, leaf_sha256: is.sha256 });
    if (ref.leaf !== leafPath(ref.leaf_sha256)) {
      throw damaged(`the leaf of ${JSON.stringify(product_id)} is not at the path that its hash names`);
    }
    return { product_id, leaf_sha256: ref.leaf_sha256 };
  },
  plain: {
    pattern: new RegExp(
      String.raw`${PLAIN_TEXT}: \{\n {6}"leaf": "inventory/leaves/([0-9a-f]+)\.json",\n {6}"leaf_sha256": "\2"\n {4}\}`,
      "y",
    ),
    valueOf: (match) => match[2]!.length === 64 ? { product_id: match[1]!, leaf_sha256: match[2]! } : null,
  },
  keyOf: (ref) => ref.product_id,
  render: ({ product_id, leaf_sha256 }) =>
    `${JSON.stringify(product_id)}: {\n      "leaf": "${
      leafPath(leaf_sha256)
    }",\n      "leaf_sha256": "${leaf_sha256}"\n    }`,
};

/** The key of an edition's tombstone in {@link RETIRED}. */
export function tombstoneKey(productId: string, editionId: string): string {
  return productId + KEY_SEPARATOR + editionId;
}

/** A root's `retired`. */
export const RETIRED: MemberKind<Tombstone> = {
  field: "retired",
  empty: "[]",
  keyPrefix: '{\n      "product_id": "',
  parse(text: string): Tombstone {
    const { product_id, edition_id, retired_at } = checkShape(parseJson(text, MAX_DEPTH - 2), TOMBSTONE_SHAPE);
    return { product_id, edition_id, retired_at };
  },
  plain: {
    pattern: new RegExp(
      String
        .raw`\{\n {6}"product_id": ${PLAIN_TEXT},\n {6}"edition_id": ${PLAIN_TEXT},\n {6}"retired_at": ${PLAIN_TEXT}\n {4}\}`,
      "y",
    ),
    valueOf: (match) =>
      is.instant(match[3]) ? { product_id: match[1]!, edition_id: match[2]!, retired_at: match[3]! } : null,
  },
  keyOf: (tombstone) => tombstoneKey(tombstone.product_id, tombstone.edition_id),
  render: ({ product_id, edition_id, retired_at }) => prettyValue({ product_id, edition_id, retired_at }, 2),
};

/** Roots, for the functions that take any document. */
export const ROOTS: DocumentKind<RootHeader> = {
  blocks: [PRODUCTS, RETIRED],
  header(fields: ReadonlyMap<string, string>): RootHeader {
    const values = parseFields(fields, ["format_version", ...Object.keys(ROOT_HEADER_SHAPE)]);
    checkMajor(values, 1);
    return rootHeaderOf(checkShape(values, ROOT_HEADER_SHAPE));
  },
};

/** Reads the root stored as version `seq`, and finds how it differs from `previous`. */
export function decodeRoot(
  bytes: Uint8Array,
  { seq, previous = null }: { seq: number; previous?: Root | null },
): Decoded<RootHeader> {
  return reading(rootPath(seq), () => {
    const decoded = decodeDocument(bytes, { kind: ROOTS, previous });
    const stated = decoded.document.header.seq;
    if (stated !== seq) throw damaged(`it says that it is version ${stated}`);
    return decoded;
  });
}

/**
 * The header of a root in StatCat's layout, without reading its products or tombstones. Null in any other layout. It is
 * for comparing, since only {@link decodeRoot} shows that the rest is sound.
 */
export function peekRootHeader(bytes: Uint8Array): RootHeader | null {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const [start, end] = [buffer.indexOf('\n  "products": '), buffer.lastIndexOf('\n  "event": ')];
  if (start < 0 || end < start) return null;
  return decodedOrNull(() => {
    const fields = parseJson(toText(bytes.subarray(0, start)) + toText(bytes.subarray(end)));
    return rootHeaderOf(checkShape(fields, ROOT_HEADER_SHAPE));
  });
}

/** The hash of the stored bytes of a root's `extensions`, or null if it has none. */
export function extensionsSha256(root: Root): string | null {
  const text = (root.exact ? fieldsOf(toText(root.exact)) : root.frame.fields).get("extensions");
  return text === undefined ? null : sha256(text);
}

/** Whether `root` has a tombstone for an edition. */
export function isRetired(root: Root | null, id: { product_id: string; edition_id: string }): boolean {
  return root?.block(RETIRED).get(tombstoneKey(id.product_id, id.edition_id)) != null;
}
