/** The versions of a chain and their records, by number, time and product. */

import { assert } from "../base/assert.ts";
import { type AnnalsError, refused, usage } from "../base/errors.ts";
import { RECORDS_AHEAD } from "../base/limits.ts";
import type { Gap, Lineage, Link } from "../chain/link.ts";
import { readRecords } from "../chain/records.ts";
import { lossTracker, type TimedVersion, timeline, type Version, withEffectiveTimes } from "../chain/timeline.ts";
import { unbroken } from "../chain/walk.ts";
import { byChainOrder, shortName, type VersionId } from "../format/paths.ts";
import type { HistoryRecord } from "../format/record.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import type { Store } from "../store/store.ts";
import { type ChangesAt, stateChanges } from "./changes.ts";
import type { LookupReader } from "./lookup.ts";
import type { When } from "./when.ts";

/** Both ends are included. A date includes its whole day. */
export interface Range {
  since?: When;
  until?: When;
}

/** A chain with no gaps. It is walked once, and only as far back as is asked. */
export class Chain {
  #known: Version[] = [];
  #rest: AsyncGenerator<Link>;
  #isLost = lossTracker();
  #last: Promise<IteratorResult<Link>> | null = null;
  /** Saves the walk, in a published copy on a web host. */
  lookup?: LookupReader;

  /** `places` come newest first. Reaching a gap among them throws. */
  constructor(readonly store: Store, places: AsyncIterable<Link | Gap> | Iterable<Link | Gap>) {
    this.#rest = unbroken(places);
  }

  /** Every version, newest first, each checked against the hash that its successor gives. */
  async *newestFirst(): AsyncGenerator<Version> {
    for (let i = 0;; i++) {
      if (i === this.#known.length) {
        // A generator that has thrown reads as finished, which would make a broken chain look like a short one.
        const next = await (this.#last ??= this.#rest.next());
        if (next.done) return;
        if (i === this.#known.length) {
          this.#known.push({ ...next.value, lost: this.#isLost(next.value.seq) });
          this.#last = null;
        }
      }
      yield this.#known[i]!;
    }
  }

  /** Every version with its effective time, oldest first. */
  versions(): Promise<TimedVersion[]> {
    return timeline(this.newestFirst());
  }

  /** The versions in a range, newest first. */
  async *within({ since, until }: Range): AsyncGenerator<Version> {
    const first = since && "seq" in since && await this.resolve(since);
    const last = until && "seq" in until && await this.resolve(until);
    if (since && until) {
      const isReversed = first && last
        ? byChainOrder(first, last) > 0
        : await this.timeOf(since, "startUs") > await this.timeOf(until, "endUs");
      if (isReversed) throw usage(`Cannot use --since ${since.text}: it is after --until ${until.text}`);
    }
    const startUs = since && "startUs" in since ? since.startUs : -Infinity;
    const endUs = until && "endUs" in until ? until.endUs : Infinity;
    const isTimed = startUs > -Infinity || endUs < Infinity;
    for await (const version of isTimed ? withEffectiveTimes(this.newestFirst()) : this.newestFirst()) {
      const atUs = isTimed ? (version as TimedVersion).effectiveUs : 0;
      if (atUs < startUs || (first && byChainOrder(version, first) < 0)) return;
      if (atUs <= endUs && !(last && byChainOrder(version, last) > 0)) yield version;
    }
  }

  /** One end of a range, as a time. */
  async timeOf(when: When, end: "startUs" | "endUs"): Promise<number> {
    if (!("seq" in when)) return when[end];
    const id = await this.resolve(when);
    for await (const version of withEffectiveTimes(this.newestFirst())) {
      if (byChainOrder(version, id) === 0) return version.effectiveUs;
    }
    return NaN;
  }

  /** The version that `when` names. */
  async resolve(when: When): Promise<Version> {
    const listed = await this.lookup?.find(when);
    if (this.lookup && listed) {
      if (listed !== "none") return await this.lookup.versionOf(listed);
      throw noVersionAt(when, await this.resolve({ text: "1", seq: 1, epoch: null }), this.lookup.lookup.head);
    }
    let oldest: Version | undefined;
    if ("seq" in when) {
      for await (oldest of this.newestFirst()) {
        if (oldest.seq === when.seq && (when.epoch === null || when.epoch === oldest.restore_epoch)) return oldest;
      }
    } else {
      for await (const version of withEffectiveTimes(this.newestFirst())) {
        if (version.effectiveUs <= when.endUs) return version;
        oldest = version;
      }
    }
    const newest = this.#known[0];
    assert(oldest && newest, "a chain has a version");
    throw noVersionAt(when, oldest, newest);
  }

  /** What each version up to `last` did to one product or to all, oldest first. It may skip those that did nothing. */
  async *changes(productId?: string, last?: VersionId): AsyncGenerator<ChangesAt> {
    const isWanted = (version: VersionId): boolean => !last || byChainOrder(version, last) <= 0;
    const listed = await this.lookup?.changes(productId);
    if (listed) return yield* listed.filter(({ version }) => isWanted(version));
    yield* changesIn(this.store, (await this.versions()).filter(isWanted), productId);
  }

  /** A version and those before it. */
  lineageOf(id: VersionId): Lineage {
    const versions = this.newestFirst.bind(this);
    return async function* (): AsyncGenerator<Link> {
      for await (const version of versions()) if (byChainOrder(version, id) <= 0) yield version;
    };
  }
}

/** What the records of `versions` did to one product or to all. */
export async function* changesIn(
  store: Store,
  versions: TimedVersion[],
  productId?: string,
): AsyncGenerator<ChangesAt> {
  for await (const [version, record] of readRecords(store, versions, productId)) {
    const changes = stateChanges(record).filter(({ product_id }) => (productId ?? product_id) === product_id);
    yield { version, changes };
  }
}

function noVersionAt({ text }: When, oldest: Version, newest: VersionId): AnnalsError {
  const start = `${shortName(oldest)}, made at ${formatInstant(instantUs(oldest.created_at))}`;
  const hint = /^(19|20)\d\d$/.test(text) ? `. For the end of that year, give ${text}-12-31.` : "";
  return refused(`Cannot find the version at ${text}: the history runs from ${start}, to ${shortName(newest)}${hint}`);
}

/** Which records to list. */
export interface LogQuery extends Range {
  /** Only versions that change this product. */
  productId?: string;
  limit?: number;
}

/** The records that a query selects, newest first. The history is read no further back than they go. */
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
