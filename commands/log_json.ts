/** What `log --json` prints. */

import { present } from "../lib/base/assert.ts";
import { toText } from "../lib/base/bytes.ts";
import type { Link } from "../lib/chain/link.ts";
import { readRecords, recordBytes } from "../lib/chain/records.ts";
import type { Version } from "../lib/chain/timeline.ts";
import { fieldsOf, items, objectText } from "../lib/format/json.ts";
import { type LogQuery, selectRecords } from "../lib/read/chain.ts";
import { editionKey, type StateChange, stateChanges } from "../lib/read/changes.ts";
import type { History } from "../lib/read/history.ts";
import type { Store } from "../lib/store/store.ts";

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
