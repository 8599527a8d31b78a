/** Reads the whole chain of a catalog in any state: its stored records, and then those that its later roots should have. */

import { lastOf } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, REPAIR_OR_BACKUP } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { PRODUCER } from "../base/version.ts";
import { gapAt, isLink, type Link } from "../chain/link.ts";
import type { HistoryListing } from "../chain/listing.ts";
import { hintOf, isUnwritten, NoVersions, readOrNull, storedRootSha256 } from "../chain/objects.ts";
import { withNewerPlans } from "../chain/probe.ts";
import type { Segment } from "../chain/segment.ts";
import { lossTracker, type Slot, timeBackwards, unbrokenTail } from "../chain/timeline.ts";
import { findTip } from "../chain/tip.ts";
import { walk } from "../chain/walk.ts";
import { type Catalog, decodeHandBack, type HandBack, newCatalog } from "../format/catalog.ts";
import {
  byChainOrder,
  HANDED_BACK_PATH,
  recordPath,
  type RootId,
  rootPath,
  type VersionId,
  versionName,
} from "../format/paths.ts";
import type { Pin } from "../format/pin.ts";
import { decodeRecord, type RecordBody, type RootFields } from "../format/record.ts";
import type { RootHeader } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import { deriveRecords, firstUnrecorded } from "./derive.ts";
import type { FirstLook } from "./source.ts";

/** How to scan. */
export interface ScanOptions extends Observer {
  /** Where a history that is yet to be made begins. */
  startAt?: number;
  /** Go back only as far as is needed to prove what came after this pin, if the chain has its record. */
  since?: Pin;
  /** Leave out what only the versions before the newest need. */
  newestOnly?: boolean;
  /** Records made in memory keep their bytes until they come to this much. The default is none. */
  maxHeldBytes?: number;
  /** Sees what each version changed, if its record is made in memory. */
  onDerived?(version: RootHeader, body: RecordBody): void;
  /** Give an empty chain for a catalog that has no version yet, where the default is to throw. */
  acceptsEmpty?: boolean;
}

/** A catalog's whole chain as one reading found it, gaps and all. Checks and maintenance work from this. */
export interface ChainScan extends FirstLook {
  store: Store;
  /** `catalog.json`, or if that cannot be read, default settings with what the chain says. */
  catalog: Catalog;
  /** Where annals stopped, if it has ever handed the catalog back to StatCat. */
  handBack?: HandBack;
  /** The pin that it was made for, if `recorded` starts at or shortly before that, and not at the first record. */
  since?: Pin;
  /** The id that the chain gives. */
  catalogId: string;
  /** The `seq` of the first version of the history, whether or not it is recorded yet. */
  startsAt: number;
  /** The stored records, oldest first. */
  recorded: Slot[];
  /** The versions after those, whose records were made in memory. */
  derived: Slot[];
  /** The segments that have been read, by path. */
  segments: Map<string, Segment>;
  /** How much else was checked on the way, and in words, what was not. */
  checked: { roots: number; leaves: number; segments: number };
  skipped: string[];
  findings: Finding[];
}

/** Scans a catalog whose records are annals' own. */
export async function scanRecords(store: Store, start: FirstLook, options: ScanOptions): Promise<ChainScan> {
  const { source: { recordsFirst }, stored, listing, top } = start;
  const readable = isFinding(stored) ? null : stored;
  const current = hintOf(start.current);
  const tip = await findTip(store, { listing, current, top, epoch: readable?.restore_epoch, recordsFirst });
  const segments = new Map<string, Segment>();
  const [recorded, findings]: [Slot[], Finding[]] = [[], isFinding(stored) ? [stored] : []];
  const saidToStartAt = recordsFirst ? readable?.history_starts_at : undefined;
  const pin = recordsFirst && readable ? options.since : undefined;
  const expiredThrough = pin && readable
    ? (await unlessDamaged(() => withNewerPlans(store, readable)) ?? readable).expired_through
    : 0;
  // Proving must start from a stored root. So the walk goes on past the pin to a version that has not expired, or to
  // a checkpoint, which never does.
  const trusted = pin &&
    { sha256: pin.record_sha256, isEnough: (link: Link) => link.checkpoint || link.seq > expiredThrough };
  for await (const place of walk(store, tip, { listing, segments, trusted, startsAt: saidToStartAt })) {
    recorded.push({ ...place, lost: false });
    if (!isLink(place)) findings.push(...place.findings);
  }
  recorded.reverse();

  const last = recorded.at(-1);
  const since = recorded[0] && isLink(recorded[0]) && recorded[0].previous ? pin : undefined;
  const startsAt = (since ? saidToStartAt : recorded[0]?.seq) ?? options.startAt ?? saidToStartAt ?? 1;
  const first = !last ? startsAt : recordsFirst ? last.seq + 1 : await firstUnrecorded(store, { tip: last, top });
  await markLost(store, { slots: recorded, top: first - 1 });

  const catalogId = recorded.find(isLink)?.catalog_id ?? readable?.catalog_id ?? "";
  const catalog = readable ?? { ...newCatalog(catalogId), history_starts_at: startsAt };
  const checked = { roots: 0, leaves: 0, segments: 0 };
  const scan: ChainScan = {
    ...start,
    since,
    listing: since && listing ? listedFrom(listing, recorded[0]!) : listing,
    store,
    catalog,
    catalogId,
    startsAt,
    recorded,
    derived: [],
    segments,
    checked,
    skipped: [],
    findings,
  };
  if (!recordsFirst && readable && recorded.length === 0 && await isUnwritten(store, start)) {
    if (options.acceptsEmpty) return scan;
    throw new NoVersions(store);
  }
  if (recorded.length > 0) scan.handBack = await readOrNull(store, HANDED_BACK_PATH, decodeHandBack) ?? undefined;
  await addDerived(scan, { ...options, first });
  scan.skipped = [
    options.newestOnly && "versions before the newest, and the deletion log",
    !listing && "orphan records, a lost tail, stray roots and segments, and unlisted files, which need a listing",
    scan.derived.length > 0 && "whether roots with no stored record are as they were written",
  ].filter((what) => typeof what === "string");
  return scan;
}

function listedFrom({ records, segments, epochs }: HistoryListing, first: VersionId): HistoryListing {
  const isAfter = (id: VersionId): boolean => byChainOrder(id, first) > 0;
  return { records: records.filter(isAfter), segments: segments.filter(isAfter), epochs };
}

/** Marks the versions that a restore left behind. Every version with a `seq` above `top` is one. */
async function markLost(store: Store, { slots, top }: { slots: Slot[]; top: number }): Promise<void> {
  const isLost = lossTracker(top);
  const holders = new Map<number, Slot>();
  for (const slot of slots.toReversed()) {
    slot.lost = isLost(slot.seq);
    const holder = holders.get(slot.seq);
    if (!slot.lost) holders.set(slot.seq, slot);
    // A second restore, from a backup older than the first, brings back roots that the first had lost.
    else if (
      holder && holder.restore_epoch < lastOf(slots).restore_epoch &&
      await storedRootSha256(store, slot.seq) === slot.root_sha256
    ) {
      [holder.lost, slot.lost] = [true, false];
    }
  }
}

/** Adds the roots from `first` on, which have no stored records. */
async function addDerived(scan: ChainScan, options: ScanOptions & { first: number }): Promise<void> {
  const { store, source, catalogId, roots, recorded, derived, checked, findings } = scan;
  const { first, onProgress, maxHeldBytes = 0 } = options;
  let last = Math.max(scan.top, recorded.length === 0 ? first : 0);
  if (source.recordsFirst && recorded.length > 0 && roots) {
    // Only roots that follow the last record directly can be versions.
    const stored = new Set(roots);
    for (last = first - 1; stored.has(last + 1);) last++;
    const message = "it is past the newest version, and does not follow it";
    for (const seq of roots) if (seq > last) findings.push(finding("root-stray", { path: rootPath(seq), message }));
  }

  const tail = unbrokenTail(recorded);
  const lineage = recorded.length > 0 && tail.length === 0 ? null : () => tail;
  let heldBytes = 0;
  let previous: RootFields | undefined;
  for await (const batch of deriveRecords(store, { catalogId, roots, lineage, first, last, onProgress })) {
    for (const root of batch) {
      const { id, link, unlinked } = root;
      for (const found of root.findings) findings.push(found);
      if (!id) continue;
      const bytes = (heldBytes += link?.sizeBytes ?? 0) <= maxHeldBytes ? link?.bytes : undefined;
      derived.push({ ...link ? { ...link, bytes } : gapAt(id), lost: false });
      if (link) options.onDerived?.(link, decodeRecord(link.bytes));
      checked.roots++;
      checked.leaves += root.leaves.length;
      if (source.recordsFirst) findings.push(...unrecorded(id, hasLostRecord(scan, unlinked?.fields)));
      if (unlinked) findings.push(...timeBackwards({ ...unlinked.fields, path: rootPath(id.seq) }, previous));
      previous = unlinked?.fields;
    }
  }
  if (source.recordsFirst || derived.length === 0) return;
  const which = derived.length === 1 ? "this version has" : `the ${derived.length} versions from this one on have`;
  const path = rootPath(derived[0]!.seq);
  findings.push(finding("root-unrecorded", { path, message: `${which} no stored record`, severity: "warning" }));
}

function unrecorded(id: RootId, isLost: boolean): Finding[] {
  const path = rootPath(id.seq);
  const message = `version ${versionName(id)} has no record`;
  return [
    finding("root-unrecorded", { path, message, ...isLost && REPAIR_OR_BACKUP }),
    finding("record-missing", { path: recordPath(id), message: `the record of ${path} is missing` }),
  ];
}

/**
 * Whether a root with no record must have had one. annals writes a record before its root, and takes a catalog over
 * only once it has records, so only another writer's later root can lack one without loss.
 */
export function hasLostRecord({ source, recorded }: ChainScan, root: RootHeader | undefined): boolean {
  return source.recordsFirst && (recorded.length === 0 || root?.producer.name === PRODUCER.name);
}
