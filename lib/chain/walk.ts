/** The one walk along a chain. It goes on past damage, so `verify` finds every fault; readers stop at the first. */

import { stopIfAborted } from "../base/abort.ts";
import { damaged } from "../base/errors.ts";
import { damageFrom, type Finding, finding, isFinding, SEE_REPAIR } from "../base/findings.ts";
import {
  byChainOrder,
  recordPath,
  type RootId,
  sameRoot,
  segmentPath,
  type VersionId,
  versionName,
} from "../format/paths.ts";
import { predecessorSha256 } from "../format/record.ts";
import type { Store } from "../store/store.ts";
import { type Gap, gapAt, isLink, type Link } from "./link.ts";
import type { HistoryListing } from "./listing.ts";
import { storedRootId } from "./objects.ts";
import { rootsDownFrom } from "./probe.ts";
import { type FinderOptions, RecordFinder, recordOf, type Wanted } from "./records.ts";
import { readSegment, type Segment } from "./segment.ts";
import { lastOwnRecord } from "./tip.ts";

/** A damaged link could name any `seq`, so a run of missing records is followed only this far. */
const MAX_GAP = 50_000;

interface WalkOptions extends FinderOptions {
  /** A record that has been proved before. The walk ends with it, or with the first from there on that `isEnough`. */
  trusted?: { sha256: string; isEnough?(link: Link): boolean };
  /** What `history/` holds, which helps to find the way on after a gap. */
  listing?: HistoryListing | null;
  /** The `seq` of the first record, if the catalog says. */
  startsAt?: number;
}

/** `tip` and every place before it, newest first. Each record has the hash that the one after it gives. */
export async function* walk(
  store: Store,
  tip: Link | Wanted | null,
  options: WalkOptions = {},
): AsyncGenerator<Link | Gap> {
  const { trusted, segments = new Map() } = options;
  const finder = new RecordFinder(store, options);
  let isClosed = !!tip && ("id" in tip ? tip.segment : tip.offset) !== null;
  // The last record of the chain, while the walk is at the one before it.
  let newest: Link | null = null;
  let isTrusted = false;
  for (let next = tip; next;) {
    await stopIfAborted();
    const wanted = "id" in next ? next : recordOf(next, next.segment);
    const found: Link | Finding = "id" in next ? await finder.find(next, { isClosed }) : next;
    const fault = isFinding(found) ? found : linkedForward(found);
    if (fault) {
      yield gapAt({ ...wanted.id, record_sha256: wanted.sha256 }, [fault, ...doubtAboutTip(newest, fault)]);
      next = yield* crossGap(store, { ...options, segments, broken: wanted });
      newest = null;
      continue;
    }
    const link = found as Link;
    yield link;
    isTrusted ||= link.record_sha256 === trusted?.sha256;
    if (isTrusted && (trusted?.isEnough?.(link) ?? true)) return;
    newest = next === tip ? link : null;
    isClosed ||= link.checkpoint;
    // A missing hash must not read as "any record will do".
    next = link.previous &&
      { id: link.previous, segment: link.previous.segment, sha256: predecessorSha256(link) ?? "" };
  }
}

/** The records of a walk, for a reader. It throws at a gap. */
export async function* unbroken<P extends Link | Gap>(
  places: AsyncIterable<P> | Iterable<P>,
): AsyncGenerator<Exclude<P, Gap>> {
  for await (const place of places) {
    if (isLink(place)) yield place;
    else {
      const [why] = (place as Gap).findings;
      throw why ? damageFrom(why) : damaged(`Cannot read the record of version ${versionName(place)}. ${SEE_REPAIR}`);
    }
  }
}

function linkedForward(link: Link): Finding | null {
  if (!link.previous || byChainOrder(link.previous, link) < 0) return null;
  const message = `the record of version ${versionName(link)} links to a later one`;
  return finding("chain-broken", { path: link.path, message });
}

/** No later record holds the last one's hash. So if its link is wrong, it may itself be the one that was changed. */
function doubtAboutTip(tip: Link | null, { code, path }: Finding): Finding[] {
  const problem = code === "record-missing" ? "is not there" : "does not match it";
  return tip
    ? [finding("chain-broken", { path: tip.path, message: `its link leads to ${path}, which ${problem}` })]
    : [];
}

type Broken = WalkOptions & { segments: Map<string, Segment>; broken: Wanted };

/** Yields the records that are missing before one that cannot be used, and returns where to go on from. */
async function* crossGap(store: Store, options: Broken): AsyncGenerator<Gap, Wanted | null> {
  const { id, segment } = options.broken;
  const next = await guessBefore(store, options);
  let lowest = Math.max(next ? next.id.seq + 1 : options.startsAt ?? id.seq, id.seq - MAX_GAP);
  // An epoch can start at any `seq`, and no later than this record's checkpoint.
  if (next && next.id.restore_epoch !== id.restore_epoch) lowest = Math.max(lowest, segment ?? id.seq);

  const roots = new Map<number, RootId>();
  for await (const root of rootsDownFrom(store, id.seq - 1, lowest - 1)) {
    if (root.restore_epoch <= id.restore_epoch) roots.set(root.seq, root);
  }
  for (let seq = id.seq - 1; seq >= lowest; seq--) {
    const root = roots.get(seq);
    const missing = root ?? { restore_epoch: id.restore_epoch, seq };
    const holder = segment !== null && seq >= segment ? segmentPath({ ...id, seq: segment }) : null;
    const path = root ? recordPath(root) : holder ?? `history/${id.restore_epoch}`;
    const message = `the record of version ${versionName(missing)} is missing`;
    yield gapAt(missing, [finding("record-missing", { path, message })]);
  }
  return next;
}

/** The latest record before a broken one that can be found without the link to it. */
async function guessBefore(store: Store, { broken: { id }, listing, segments }: Broken): Promise<Wanted | null> {
  const isBefore = (other: VersionId | null): boolean => other !== null && byChainOrder(other, id) < 0;
  const first = listing?.segments.findLast(isBefore);
  const segment = first && !segments.has(segmentPath(first)) && await readSegment(store, segmentPath(first));
  if (segment) segments.set(segment.path, segment);
  const line = [...segments.values()].flatMap(({ lines }) => lines.findLast(isBefore) ?? []).sort(byChainOrder).at(-1);
  const inSegment = line ? recordOf(line, line.segment) : null;
  if (!listing) return await lastOwnRecord(store, id.seq - 1, line?.seq) ?? inSegment;

  const last = listing.records.findLast(isBefore);
  if (!last || (line && byChainOrder(line, last) >= 0)) return inSegment;
  const stored = await storedRootId(store, last.seq);
  return recordOf(listing.records.find((other) => stored && isBefore(other) && sameRoot(other, stored)) ?? last);
}
