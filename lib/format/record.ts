/** A record: what one version changed, linked by hash to the one before. docs/implementer/format.md has each field. */

import { damaged, decodedOrNull } from "../base/errors.ts";
import { concat, find, toBytes, toText } from "../base/bytes.ts";
import { inGroups } from "../base/concurrent.ts";
import { ROOT_ID_SHAPE } from "./catalog.ts";
import { byCodePoint, MAX_DEPTH, parseJson } from "./json.ts";
import { type Entry, ENTRY_SHAPE } from "./leaf.ts";
import type { RootId } from "./paths.ts";
import { RETIRED, ROOT_HEADER_SHAPE, type RootHeader, rootHeaderOf, type Tombstone, TOMBSTONE_SHAPE } from "./root.ts";
import { checkMajor, checkShape, is, isObject, type Shape, type Test } from "./shape.ts";

/** The state of an edition that has a tombstone instead of an entry. */
export const RETIRED_STATE = "retired";

/** Enough to fetch a record with no listing. */
export interface RecordPointer extends RootId {
  segment: number;
}

/** The fields that follow from a record's place on the chain. */
export interface ChainFields {
  previous_record_sha256: string | null;
  previous_epoch_last_sha256?: string;
  history_starts_at?: number;
  previous: RecordPointer | null;
  checkpoint: boolean;
  segment: number;
}

/** The fields that follow from a record's root. */
export interface RootFields extends RootHeader {
  root_sha256: string;
  extensions_sha256: string | null;
}

/** All of a record that comes before `changes`. It is small, and can be read without the rest. */
export interface RecordHeader extends ChainFields, RootFields {
  catalog_id: string;
}

/** An edition whose entry changed. A state is null where the edition is in neither the leaf nor a tombstone. */
export interface EntryChange {
  edition_id: string;
  from: string | null;
  to: string | null;
  entry: Entry | null;
}

/** A product whose leaf changed. */
export interface Change {
  product_id: string;
  leaf_sha256: { from: string | null; to: string | null };
  kind?: string;
  lifecycle?: string;
  entries: EntryChange[];
}

/** Where a document's bytes differ from what the record's other fields and the document before it would give. */
export interface Patch {
  /** The names of its fields, in order. */
  order?: string[];
  /** The name and text of each such field. */
  fields?: [string, string][];
  /** The text of each such member, by the name of its list. */
  members?: Record<string, string[]>;
  /** The whole text of a document in another layout. */
  text?: string;
}

/** What a version changed. */
export interface RecordBody {
  changes: Change[];
  retired_added: Tombstone[];
  retired_removed: Tombstone[];
  rebuild: { root?: Patch; leaves?: (Patch & { product_id: string })[] };
}

/** A whole record. */
export interface HistoryRecord extends RecordHeader, RecordBody {}

const HEADER_SHAPE: Shape<RecordHeader> = {
  catalog_id: is.text,
  ...ROOT_HEADER_SHAPE,
  root_sha256: is.sha256,
  previous_record_sha256: is.orNull(is.sha256),
  previous_epoch_last_sha256: is.optional(is.sha256),
  history_starts_at: is.optional(is.seq),
  previous: is.orNull(is.object<RecordPointer>({ ...ROOT_ID_SHAPE, segment: is.seq })),
  checkpoint: is.boolean,
  segment: is.seq,
  extensions_sha256: is.orNull(is.sha256),
};

const isTexts = is.listOf(is.text);

const PATCH_SHAPE: Shape<Patch> = {
  order: is.optional(isTexts),
  fields: is.optional(is.listOf((pair) => isTexts(pair) && (pair as string[]).length === 2)),
  members: is.optional((members) => isObject(members) && Object.values(members).every(isTexts)),
  text: is.optional(is.text),
};

/** A list of objects in strictly rising order of their keys. */
function sortedList<T>(shape: Shape<T>, keyOf: (item: T) => string): Test {
  const isList = is.listOf(is.object(shape));
  return (list) =>
    isList(list) && (list as T[]).every((item, i, all) => i === 0 || byCodePoint(keyOf(all[i - 1]!), keyOf(item)) < 0);
}

const BODY_SHAPE: Shape<RecordBody> = {
  changes: sortedList<Change>({
    product_id: is.text,
    leaf_sha256: is.object({ from: is.orNull(is.sha256), to: is.orNull(is.sha256) }),
    kind: is.optional(is.text),
    lifecycle: is.optional(is.text),
    entries: sortedList<EntryChange>({
      edition_id: is.text,
      from: is.orNull(is.text),
      to: is.orNull(is.text),
      entry: is.optional(is.object(ENTRY_SHAPE)),
    }, (entry) => entry.edition_id),
  }, (change) => change.product_id),
  retired_added: sortedList(TOMBSTONE_SHAPE, RETIRED.keyOf),
  retired_removed: sortedList(TOMBSTONE_SHAPE, RETIRED.keyOf),
  rebuild: is.object({
    root: is.optional(is.object(PATCH_SHAPE)),
    leaves: is.optional(is.listOf(is.object({ ...PATCH_SHAPE, product_id: is.text }))),
  }),
};

/** An entry is three levels deeper in a record than in its leaf. */
const MAX_RECORD_DEPTH = MAX_DEPTH + 3;
/** How many of a list's items are made into one text. */
const ITEMS_PER_TEXT = 64;
const BODY_START = toBytes(',"changes":');

/** Only the known fields of a header, in their stored order, so that two headers can be compared as JSON. */
export function recordHeaderOf(header: RecordHeader): RecordHeader {
  const { restore_epoch, seq, created_at, previous_inventory, producer, embargo, event } = rootHeaderOf(header);
  const { previous } = header;
  return {
    catalog_id: header.catalog_id,
    restore_epoch,
    seq,
    root_sha256: header.root_sha256,
    previous_record_sha256: header.previous_record_sha256,
    previous_epoch_last_sha256: header.previous_epoch_last_sha256 ?? undefined,
    history_starts_at: header.history_starts_at ?? undefined,
    previous: previous && pointerTo(previous),
    checkpoint: header.checkpoint,
    segment: header.segment,
    created_at,
    previous_inventory,
    producer,
    embargo,
    event,
    extensions_sha256: header.extensions_sha256,
  };
}

/** Only the fields of a {@link RecordPointer}. */
export function pointerTo({ restore_epoch, seq, root_sha256, segment }: RecordPointer): RecordPointer {
  return { restore_epoch, seq, root_sha256, segment };
}

/** The hash that a record gives for the one before it, whether or not that is in the same epoch. */
export function predecessorSha256(header: ChainFields): string | null {
  return header.previous_record_sha256 ?? header.previous_epoch_last_sha256 ?? null;
}

/** Writes the body of a record. `entryText` gives the compact text of an entry, which keeps its numbers as stored. */
export function encodeRecordBody(body: RecordBody, entryText: (entry: Entry) => string): Uint8Array {
  const opened = (value: object): string => JSON.stringify(value).slice(0, -1);
  const changeText = ({ product_id, leaf_sha256, kind, lifecycle, entries }: Change): string => {
    const texts = entries.map(({ edition_id, from, to, entry }) =>
      `${opened({ edition_id, from, to })},"entry":${entry ? entryText(entry) : "null"}}`
    );
    return `${opened({ product_id, leaf_sha256, kind, lifecycle })},"entries":[${texts.join(",")}]}`;
  };
  // One text for 100,000 changes would take several times the memory of its bytes.
  const list = <T>(key: string, items: T[], textOf: (item: T) => string): Uint8Array[] => [
    toBytes(`,"${key}":[`),
    ...Array.from(
      inGroups(items, ITEMS_PER_TEXT),
      (group, i) => toBytes((i > 0 ? "," : "") + group.map(textOf).join()),
    ),
    toBytes("]"),
  ];
  return concat([
    ...list("changes", body.changes, changeText),
    ...list("retired_added", body.retired_added, (tombstone) => JSON.stringify(tombstone)),
    ...list("retired_removed", body.retired_removed, (tombstone) => JSON.stringify(tombstone)),
    toBytes(`,"rebuild":${JSON.stringify(body.rebuild)}}`),
  ]);
}

/** Writes a record, given its body from {@link encodeRecordBody}. */
export function encodeRecord(header: RecordHeader, body: Uint8Array): Uint8Array {
  return concat([toBytes(JSON.stringify({ format_version: "1.0", ...recordHeaderOf(header) }).slice(0, -1)), body]);
}

function checkHeader(value: unknown): RecordHeader {
  checkMajor(value, 1);
  return checkShape(value, HEADER_SHAPE);
}

/** Reads a record. */
export function decodeRecord(bytes: Uint8Array): HistoryRecord {
  const text = toText(bytes);
  if (text.includes("\n")) throw damaged("it has a line break, so no segment could hold it");
  const value = parseJson(text, MAX_RECORD_DEPTH);
  checkHeader(value);
  return checkShape(value, BODY_SHAPE) as HistoryRecord;
}

/** Reads a record's header, without parsing its body if the fields are in their usual order. */
export function decodeRecordHeader(bytes: Uint8Array): RecordHeader {
  const end = find(bytes, BODY_START, 0);
  const header = end > 0 ? decodedOrNull(() => checkHeader(parseJson(toText(bytes.subarray(0, end)) + "}"))) : null;
  return recordHeaderOf(header ?? decodeRecord(bytes));
}
