/** A published copy's lookup: what its records say, laid out so that a reader of a web host needs only a few files. */

import { sha256 } from "../base/hash.ts";
import type { Feature } from "./catalog.ts";
import { ENTRY_SHAPE } from "./leaf.ts";
import type { VersionId } from "./paths.ts";
import type { EntryChange, RecordPointer } from "./record.ts";
import type { CatalogEvent } from "./root.ts";
import { checkShape, is, parseStored, reading, type Shape } from "./shape.ts";

/** How many versions a part has, and how many parts the products are shared among. */
export const [VERSIONS_PER_PART, PRODUCT_PARTS] = [256, 12];
/** The folder of the parts. Only those of the last two lookups are kept. */
export const PARTS_FOLDER = "lookup/parts";

/** The path of a lookup, which is kept for good. */
export const lookupPath = (hash: string): string => `lookup/${hash}.json`;
/** The path of one of its parts. */
export const partPath = (hash: string): string => `${PARTS_FOLDER}/${hash}.json`;
/** The number of the part that has a product's changes. */
export const partOfProduct = (productId: string): number => parseInt(sha256(productId).slice(0, 8), 16) % PRODUCT_PARTS;

/** A version, with all that is needed to fetch and check its record. */
export interface ListedVersion extends RecordPointer {
  record_sha256: string;
  effective_at: string;
}

/** What one version did to the products of one part. */
export interface ListedChanges extends VersionId {
  effective_at: string;
  event: CatalogEvent;
  changes: (EntryChange & { product_id: string })[];
}

/** The object that `SITE` and `anchor.txt` name. */
export interface Lookup {
  requires: Feature[];
  head: ListedVersion;
  /** Each part of the versions, with the effective time of its first. */
  versions: { sha256: string; effective_at: string }[];
  /** The hash of each part of the changes. */
  products: string[];
}

const TIMED = { restore_epoch: is.count, seq: is.seq, effective_at: is.instant };
const ROW_SHAPES = {
  versions: { ...TIMED, root_sha256: is.sha256, segment: is.seq, record_sha256: is.sha256 },
  products: {
    ...TIMED,
    event: is.object({ kind: is.text, actor: is.orNull(is.text), reason: is.orNull(is.text) }),
    changes: is.listOf(is.object({
      product_id: is.text,
      edition_id: is.text,
      from: is.orNull(is.text),
      to: is.orNull(is.text),
      entry: is.orNull(is.object(ENTRY_SHAPE)),
    })),
  },
};
const LOOKUP_SHAPE: Shape<Lookup> = {
  requires: is.listOf(is.text),
  head: is.object(ROW_SHAPES.versions),
  versions: is.listOf(is.object({ sha256: is.sha256, effective_at: is.instant })),
  products: (value) => is.listOf(is.sha256)(value) && (value as string[]).length === PRODUCT_PARTS,
};

/** The rows that each kind of part has. */
export interface PartRows {
  versions: ListedVersion[];
  products: ListedChanges[];
}

/** Reads a lookup. */
export function decodeLookup(bytes: Uint8Array): Lookup {
  return reading("the lookup", () => checkShape(parseStored(bytes, 1), LOOKUP_SHAPE));
}

/** Reads a part. */
export function decodePart<K extends keyof PartRows>(bytes: Uint8Array, kind: K): PartRows[K] {
  return checkShape<{ rows: PartRows[K] }>(parseStored(bytes, 1), { rows: is.listOf(is.object(ROW_SHAPES[kind])) })
    .rows;
}

/** The hashes of a lookup's parts. */
export function partsOf({ versions, products }: Lookup): string[] {
  return [...versions.map((one) => one.sha256), ...products];
}
