/** Selects records for a reader, newest first. */

import { present } from "../base/assert.ts";
import { toText } from "../base/bytes.ts";
import { refused } from "../base/errors.ts";
import { RECORDS_AHEAD } from "../base/limits.ts";
import type { Link } from "../chain/link.ts";
import { readRecords, recordBytes } from "../chain/records.ts";
import type { Version } from "../chain/timeline.ts";
import { fieldsOf, items, objectText } from "../format/json.ts";
import type { HistoryRecord } from "../format/record.ts";
import type { Store } from "../store/store.ts";
import { Chain, type Range } from "./chain.ts";
import { editionKey, type StateChange, stateChanges } from "./changes.ts";
import type { History } from "./history.ts";

/** Which records to list. */
export interface LogQuery extends Range {
  /** Only versions that change this product. */
  productId?: string;
  limit?: number;
}

/** The records that a query selects. The history is read no further back than they go. */
export async function* selectRecords(history: Chain, query: LogQuery): AsyncGenerator<[Version, HistoryRecord]> {
  const { productId, limit = Infinity } = query;
  const concerns = ({ product_id }: { product_id: string }): boolean => product_id === productId;
  const versions = history.within(query);
  let count = 0;
  for (let isLast = false; !isLast && count < limit;) {
    const batch: Version[] = [];
    const wanted = productId === undefined ? Math.min(RECORDS_AHEAD, limit - count) : RECORDS_AHEAD;
    while (!isLast && batch.length < wanted) {
      const next = await versions.next();
      if (next.done) isLast = true;
      else batch.push(next.value);
    }
    for await (const [version, record] of readRecords(history.store, batch, productId)) {
      const lists = [record.changes, record.retired_added, record.retired_removed];
      if (productId !== undefined && !lists.some((list) => list.some(concerns))) continue;
      yield [version, record];
      if (++count === limit) return;
    }
  }
  if (count === 0 && limit > 0 && productId !== undefined && !query.since && !query.until) {
    throw refused(`Cannot find the product ${JSON.stringify(productId)} in the history`);
  }
}

/** The text of each selected record, with `record_sha256` added, and `from_seq` in each of its entries. */
export async function* annotatedRecords(history: History, query: LogQuery): AsyncGenerator<string> {
  const selected: Version[] = [];
  if (query.productId !== undefined) {
    for await (const [version] of selectRecords(history, query)) selected.push(version);
  } else if (query.limit !== 0) {
    for await (const version of history.within(query)) if (selected.push(version) === query.limit) break;
  }
  const wanted = new Set(selected.map(({ record_sha256 }) => record_sha256));
  const seqs = await fromSeqs(history.store, { chain: await history.versions(), wanted });
  for await (const [{ record_sha256 }, bytes] of recordBytes(history.store, selected)) {
    yield annotateRecord(bytes, { record_sha256, fromSeqs: present(seqs.get(record_sha256), "a selected record") });
  }
}

/**
 * For each of the `wanted` versions, the `from_seq` of its record's entries, in their order: the `seq` at which the
 * edition entered the state that it leaves. It is null for a new edition. `chain` is the history, oldest first.
 */
async function fromSeqs(
  store: Store,
  { chain, wanted }: { chain: Link[]; wanted: Set<string> },
): Promise<Map<string, (number | null)[]>> {
  const entered = new Map<string, number>();
  const fromSeq = (change: StateChange): number | null =>
    change.from === null ? null : entered.get(editionKey(change)) ?? null;
  const result = new Map<string, (number | null)[]>();
  const needed = chain.slice(0, chain.findLastIndex(({ record_sha256 }) => wanted.has(record_sha256)) + 1);
  for await (const [{ record_sha256, seq }, record] of readRecords(store, needed)) {
    const changes = stateChanges(record);
    if (wanted.has(record_sha256)) result.set(record_sha256, changes.map(fromSeq));
    for (const change of changes) if (change.from !== change.to) entered.set(editionKey(change), seq);
  }
  return result;
}

/** A record's stored text with `record_sha256` added, and `from_seq` in each entry. Nothing else in it is respelled. */
function annotateRecord(
  bytes: Uint8Array,
  { record_sha256, fromSeqs }: { record_sha256: string; fromSeqs: (number | null)[] },
): string {
  let next = 0;
  const mapItems = (fields: Map<string, string>, key: string, map: (text: string) => string): Map<string, string> =>
    fields.set(key, `[${items(fields.get(key)!).map(map).join(",")}]`);
  const annotateEntry = (text: string): string => `${text.slice(0, -1)},"from_seq":${fromSeqs[next++] ?? null}}`;
  const annotateChange = (text: string): string => objectText(mapItems(fieldsOf(text), "entries", annotateEntry));
  return objectText(
    mapItems(fieldsOf(toText(bytes)), "changes", annotateChange).set("record_sha256", JSON.stringify(record_sha256)),
  );
}
