/** Finds the last record of the chain. */

import { present } from "../base/assert.ts";
import { byChainOrder, recordPath, type RootId, sameRoot, segmentPath, versionName } from "../format/paths.ts";
import { instantUs } from "../format/time.ts";
import type { Store } from "../store/store.ts";
import type { Link } from "./link.ts";
import type { HistoryListing } from "./listing.ts";
import { exists, readLatest, storedRootSha256 } from "./objects.ts";
import { rootsDownFrom } from "./probe.ts";
import { readOwn, recordOf, type Wanted } from "./records.ts";
import { readSegment } from "./segment.ts";

/** What is known when looking for the last record. */
interface TipEvidence {
  /** Null on a store that cannot list. */
  listing: HistoryListing | null;
  current: RootId | null;
  /** The highest `seq` that has a root. */
  top: number;
  /** The epoch in `catalog.json`, which a restore writes only once its root exists. */
  epoch?: number;
  /** Whether records are written before their roots, so that one can be an orphan. Those of `migrate` cannot. */
  recordsFirst: boolean;
}

type ListedEvidence = TipEvidence & { listing: HistoryListing };

/**
 * The last record of the chain, or null if there is none. With a listing it is found even if its root is gone. A lone
 * record past the head is the orphan of a commit that crashed or is under way, and is passed over.
 */
export async function findTip(store: Store, evidence: TipEvidence): Promise<Wanted | null> {
  const { listing, current, top } = evidence;
  if (listing) return await listedTip(store, { ...evidence, listing });
  const named = current && await exists(store, recordPath(current)) ? recordOf(current) : null;
  return await lastOwnRecord(store, top, named?.id.seq) ?? named;
}

/** The last record from root `top` down to just above `floor` that is in its own object. */
export async function lastOwnRecord(store: Store, top: number, floor = 0): Promise<Wanted | null> {
  for await (const id of rootsDownFrom(store, top, floor)) if (await exists(store, recordPath(id))) return recordOf(id);
  return null;
}

async function listedTip(store: Store, evidence: ListedEvidence): Promise<Wanted | null> {
  const { records, segments } = evidence.listing;
  let tip: RootId | null = null;
  for (const rivals of [...Map.groupBy(records, versionName).values()].reverse()) {
    tip ??= await committedAmong(store, { ...evidence, rivals });
  }
  tip ??= records.at(-1) ?? null;

  const own = tip && await readOwn(store, tip);
  const last = segments.at(-1);
  if (last && (!own || byChainOrder(last, { ...own, seq: own.segment }) >= 0)) {
    const line = (await readSegment(store, segmentPath(last)))?.lines.findLast((line) => line !== null);
    if (line && (!tip || byChainOrder(line, tip) >= 0)) return recordOf(line, last.seq);
  }
  return tip && recordOf(tip);
}

/**
 * Which of the records for one epoch and `seq` was committed, if any. A commit writes its record before its root, so a
 * record with no root is either an orphan, or a version whose root was lost. The evidence is tried strongest first.
 */
async function committedAmong(
  store: Store,
  { rivals, listing, current, epoch, recordsFirst }: ListedEvidence & { rivals: RootId[] },
): Promise<RootId | null> {
  if (rivals.length === 1 && current && sameRoot(rivals[0]!, current)) return rivals[0]!;
  const stored = await storedRootSha256(store, rivals[0]!.seq);
  const proven = rivals.find((id) => id.root_sha256 === stored) ??
    rivals.find((id) => current && sameRoot(id, current));
  if (proven || !recordsFirst) return proven ?? rivals[0]!;
  const latest = await readLatest(store);
  const acknowledged = rivals.find((id) => latest && sameRoot(id, latest));
  if (acknowledged) return acknowledged;

  // Without its root, the likeliest is the latest attempt.
  const links = (await Promise.all(rivals.map((id) => readOwn(store, id)))).filter((link) => link !== null);
  const link = links.sort((a, b) => instantUs(b.created_at) - instantUs(a.created_at))[0];
  if (!link || await wasOvertaken(store, { link, listing })) return null;
  const id = present(rivals.find((id) => recordPath(id) === link.path), "the record that was read");
  // A root with another hash is taken to be this version's, damaged.
  if (stored !== null) return id;
  const { previous } = link;
  // A restore writes its epoch to `catalog.json` only after it has committed.
  if (previous && previous.restore_epoch < link.restore_epoch && link.restore_epoch === epoch) return id;
  // An interval gets its segment only once the checkpoint after it has been committed.
  const closed = previous && segmentPath({ ...previous, seq: previous.segment });
  if (link.checkpoint && listing.segments.some((first) => segmentPath(first) === closed)) return id;
  // If the version before is still the head, or still has its root, this looks just like a commit that crashed.
  if (!previous || (current && sameRoot(previous, current))) return null;
  return await storedRootSha256(store, previous.seq) === previous.root_sha256 ? null : id;
}

/** Whether `link` opens an epoch, and the epoch before it went on afterwards: the mark of a restore that crashed. */
async function wasOvertaken(
  store: Store,
  { link, listing }: { link: Link; listing: HistoryListing },
): Promise<boolean> {
  const { previous } = link;
  if (!previous || previous.restore_epoch === link.restore_epoch) return false;
  const last = listing.records.findLast((id) => id.restore_epoch === previous.restore_epoch && id.seq > previous.seq);
  const later = last && await readOwn(store, last);
  return !!later && (later.seq > previous.seq + 1 || instantUs(later.created_at) >= instantUs(link.created_at));
}
