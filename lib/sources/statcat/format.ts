/** The documents of StatCat's own history. docs/implementer/statcat.md describes them. */

import { toText } from "../../base/bytes.ts";
import { damaged } from "../../base/errors.ts";
import { type Finding, orFinding } from "../../base/findings.ts";
import type { Catalog } from "../../format/catalog.ts";
import { parseFields } from "../../format/document.ts";
import { fieldsOf, parseJson, pretty } from "../../format/json.ts";
import { type Entry, ENTRY_SHAPE } from "../../format/leaf.ts";
import { CATALOG_PATH, HISTORY_PATH, rootPath } from "../../format/paths.ts";
import { type Root, ROOT_HEADER_SHAPE, type RootHeader, rootHeaderOf } from "../../format/root.ts";
import { checkMajor, checkShape, is, knownFields, parseStored, reading, type Test } from "../../format/shape.ts";

/** What a change list calls the state of a retired edition. */
export const TOMBSTONE = "tombstone";

/** The path of a segment, with its first and last `seq`. No other path is followed. */
export const SEGMENT_PATH = /^history\/\d{1,15}\/(\d{1,12})-(\d{1,12})-[\w-]+\.jsonl$/;

/** What `inventory/HISTORY` says. */
export interface Pointer {
  catalog_id: string;
  restore_epoch: number;
  expired_through?: number | null;
  newest_segment?: string | null;
  newest_segment_sha256?: string | null;
  /** The newest segment whose roots and leaves have all been deleted. */
  cleaned_through?: string | null;
}

/** The first line of a segment. */
export interface SegmentHeader {
  catalog_id: string;
  /** `expiry`, or `restore` for the roots that a restore discarded. */
  kind: string;
  previous_segment?: string | null;
  previous_segment_sha256?: string | null;
  /** The leaves that went with its roots. */
  leaves?: string[] | null;
  /** The roots that went without being read, and so have no line. */
  unread?: unknown[] | null;
}

/** One product in a 1.2 root's `changes`. */
export interface ListedChange {
  product_id: string;
  leaf_sha256: { from: string | null; to: string | null };
  entries: { edition_id: string; from: string | null; to: string | null; entry?: Entry | null }[];
}

/** All of a root but its products and tombstones, which is what a segment's line keeps. */
export interface Outline extends RootHeader {
  root_sha256: string;
  /** This and `changes` are absent before Inventory 1.2. */
  previous_root_sha256?: string | null;
  changes?: ListedChange[];
  /** The text of `extensions`, laid out as in a root. */
  extensions?: string;
}

const isSegmentPath: Test = (value) => typeof value === "string" && SEGMENT_PATH.test(value);

const isEntryChange: Test = (value) => {
  const shape = { edition_id: is.text, from: is.orNull(is.text), to: is.orNull(is.text) };
  if (!is.object(shape)(value)) return false;
  const { edition_id, to, entry } = value as ListedChange["entries"][number];
  if (to === null || to === TOMBSTONE) return !entry;
  return is.object(ENTRY_SHAPE)(entry) && entry!.edition_id === edition_id && entry!.state === to;
};

const isChanges = is.listOf(is.object<ListedChange>({
  product_id: is.text,
  leaf_sha256: is.object({ from: is.orNull(is.sha256), to: is.orNull(is.sha256) }),
  entries: is.listOf(isEntryChange),
}));

function linkFields(value: unknown): Pick<Outline, "previous_root_sha256" | "changes"> {
  const { previous_root_sha256, changes } = checkShape<Outline>(value, {
    previous_root_sha256: is.optional(is.sha256),
    changes: (value) => value === undefined || isChanges(value),
  });
  if ((previous_root_sha256 === undefined) !== (changes === undefined)) {
    throw damaged('it has only one of "previous_root_sha256" and "changes"');
  }
  return { previous_root_sha256, changes };
}

/** The version from which StatCat may expire. */
export function sinceSeqOf({ text }: Catalog): Promise<number | Finding> {
  const shape = { history: is.object({ since_seq: is.seq }) };
  const decode = (): number => checkShape<{ history: { since_seq: number } }>(parseJson(text), shape).history.since_seq;
  return orFinding("catalog-damaged", CATALOG_PATH, () => reading(CATALOG_PATH, decode));
}

/** Reads `inventory/HISTORY`. */
export function decodePointer(bytes: Uint8Array): Pointer {
  return reading(HISTORY_PATH, () => {
    return knownFields<Pointer>(parseStored(bytes, 1), {
      catalog_id: is.text,
      restore_epoch: is.count,
      expired_through: is.optional(is.count),
      newest_segment: is.optional(isSegmentPath),
      newest_segment_sha256: is.optional(is.sha256),
      cleaned_through: is.optional(is.text),
    });
  });
}

/** Reads a segment's first line. */
export function decodeSegmentHeader(bytes: Uint8Array): SegmentHeader {
  return knownFields<SegmentHeader>(parseStored(bytes, 1), {
    catalog_id: is.text,
    kind: is.text,
    previous_segment: is.optional(isSegmentPath),
    previous_segment_sha256: is.optional(is.sha256),
    leaves: is.optional(is.listOf(is.text)),
    unread: is.optional(Array.isArray),
  });
}

/** Reads any other line of a segment. */
export function decodeLine(bytes: Uint8Array): Outline {
  const text = toText(bytes);
  const value = parseJson(text);
  checkMajor(value, 1);
  const line = checkShape<Outline>(value, { ...ROOT_HEADER_SHAPE, root_sha256: is.sha256 });
  const extensions = fieldsOf(text).get("extensions");
  return {
    ...rootHeaderOf(line),
    root_sha256: line.root_sha256,
    ...linkFields(value),
    extensions: extensions && pretty(extensions, 1),
  };
}

/** What a segment would keep of a stored root. */
export function outlineOf({ header, frame: { fields } }: Root, root_sha256: string): Outline {
  const stated = parseFields(fields, ["previous_root_sha256", "changes"]);
  const links = reading(rootPath(header.seq), () => linkFields(stated));
  return { ...header, root_sha256, ...links, extensions: fields.get("extensions") };
}
