/** Selects records for a reader, newest first. */

import { refused } from "../base/errors.ts";
import { RECORDS_AHEAD } from "../base/limits.ts";
import { readRecords } from "../chain/records.ts";
import type { Version } from "../chain/timeline.ts";
import type { HistoryRecord } from "../format/record.ts";
import { Chain, type Range } from "./chain.ts";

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
