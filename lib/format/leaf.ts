/** A leaf: one product's editions. */

import { damaged } from "../base/errors.ts";
import type { MemberKind } from "./block.ts";
import { type Decoded, decodeDocument, type Document, type DocumentKind, parseFields } from "./document.ts";
import type { ImportedClaim } from "./imported.ts";
import { MAX_DEPTH, parseJson, prettyValue } from "./json.ts";
import { leafPath } from "./paths.ts";
import type { ProductRef } from "./root.ts";
import { checkMajor, checkShape, is, isObject, parseStored, reading, type Shape } from "./shape.ts";

/** One edition in a leaf. A stored entry may have more fields, which annals keeps. */
export interface Entry {
  edition_id: string;
  previous: string | null;
  /** `embargoed`, `live`, `superseded` or `withdrawn`. */
  state: string;
  manifest_sha256: string;
  schema_version: string;
  state_changed_at: string;
  release_at: string | null;
  /** What people call the edition. Another writer may have put anything here, so read it with {@link labelOf}. */
  label?: string;
  /** The notes of an imported edition, or in a published copy, its seal's reason. Read it with {@link sealReasonIn}. */
  description?: string;
  /** Read it with `claimOf`. */
  imported?: ImportedClaim;
}

/** The small fields of a leaf. */
export interface LeafHeader {
  product_id: string;
  kind: string;
  lifecycle: string;
}

/** One product's editions. */
export type Leaf = Document<LeafHeader>;

/** The tests of an {@link Entry}. */
export const ENTRY_SHAPE: Shape<Entry> = {
  edition_id: is.text,
  previous: is.optional(is.text),
  state: is.text,
  manifest_sha256: is.sha256,
  schema_version: is.text,
  state_changed_at: is.instant,
  release_at: is.optional(is.instant),
};

/** The fields of a leaf, in StatCat's order. */
export const LEAF_FIELDS = ["format_version", "product_id", "kind", "lifecycle", "editions"];

/** Only the fields that every entry has, in their stored order. */
export function entryOf(entry: Entry): Entry {
  const { edition_id, previous = null, state, manifest_sha256, schema_version, state_changed_at, release_at = null } =
    entry;
  return { edition_id, previous, state, manifest_sha256, schema_version, state_changed_at, release_at };
}

/** An entry's label, if it has one. */
export function labelOf(entry: Entry | null | undefined): string | null {
  return typeof entry?.label === "string" ? entry.label : null;
}

/** An entry's description, if it has one. */
export const sealReasonIn = ({ description }: Entry): string | null => is.text(description) ? description! : null;

/** An entry's label as a field to spread, which is absent if it has none. */
export function labelField(entry: Entry | null | undefined): { label?: string } {
  const label = labelOf(entry);
  return label === null ? {} : { label };
}

/** A leaf's `editions`. */
export const EDITIONS: MemberKind<Entry> = {
  field: "editions",
  empty: "[]",
  keyPrefix: '{\n      "edition_id": "',
  parse: (text) => checkShape(parseJson(text, MAX_DEPTH - 2), ENTRY_SHAPE),
  reparse: JSON.parse,
  keyOf: (entry) => entry.edition_id,
  render: (entry) => prettyValue(entry, 2),
};

const HEADER_SHAPE: Shape<LeafHeader> = { product_id: is.text, kind: is.text, lifecycle: is.text };

/** Leaves, for the functions that take any document. */
export const LEAVES: DocumentKind<LeafHeader> = {
  blocks: [EDITIONS],
  header(fields: ReadonlyMap<string, string>): LeafHeader {
    const values = parseFields(fields, LEAF_FIELDS);
    checkMajor(values, 1);
    const { product_id, kind, lifecycle } = checkShape(values, HEADER_SHAPE);
    return { product_id, kind, lifecycle };
  },
};

/** Only the entries of a leaf, or those in some states. It is several times faster than {@link decodeLeaf}. */
export function decodeEntries(
  bytes: Uint8Array,
  { ref, state }: { ref: ProductRef; state?: string | string[] },
): Entry[] {
  return reading(leafPath(ref.leaf_sha256), () => {
    const { editions } = checkShape<{ product_id: string; editions: Entry[] }>(parseStored(bytes, 1), {
      product_id: (id) => id === ref.product_id,
      editions: is.listOf(isObject),
    });
    return editions.filter((entry) =>
      typeof state === "string" ? entry.state === state : state?.includes(entry.state) ?? true
    ).map((entry) => checkShape(entry, ENTRY_SHAPE));
  });
}

/** Reads the leaf that `ref` names, and finds how it differs from `previous`. */
export function decodeLeaf(
  bytes: Uint8Array,
  { ref, previous = null }: { ref: ProductRef; previous?: Leaf | null },
): Decoded<LeafHeader> {
  return reading(leafPath(ref.leaf_sha256), () => {
    const decoded = decodeDocument(bytes, { kind: LEAVES, previous });
    const { product_id } = decoded.document.header;
    if (product_id !== ref.product_id) {
      throw damaged(`it is for the product ${JSON.stringify(product_id)}, not ${JSON.stringify(ref.product_id)}`);
    }
    return decoded;
  });
}
