/**
 * `expire` and `prune`. A run proves that the history rebuilds what may go, makes a plan, and carries it out. A dry run
 * stops after the plan. docs/implementer/design.md walks through it.
 */

import { lastOf, present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { counted } from "../base/counted.ts";
import { AnnalsError, refused, unfinished, unlessDamaged } from "../base/errors.ts";
import { type Finding, stopAtErrors } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { DeletionLog } from "../chain/deletion_log.ts";
import { MIN_GATHERED_LEAVES } from "../chain/gathered.ts";
import { exists } from "../chain/objects.ts";
import { type TimedVersion, timeline, type Version } from "../chain/timeline.ts";
import type { Catalog, Retention } from "../format/catalog.ts";
import {
  byChainOrder,
  LEAVES_FOLDER,
  planPath,
  recordPath,
  type RootId,
  rootPath,
  segmentPath,
  shortName,
} from "../format/paths.ts";
import { durationUs } from "../format/time.ts";
import type { ChainScan } from "../sources/scan.ts";
import { type FirstLook, firstLook, scanChain } from "../sources/source.ts";
import { nowUs } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import { prepareToDelete } from "../store/traits.ts";
import { sortRecords } from "../verify/copies.ts";
import { proveExpendable } from "../verify/expendable.ts";
import {
  commitLocked,
  type Committed,
  type LinkedVersion,
  planCommit,
  type Transition,
  writableHistory,
} from "../write/commit.ts";
import { retireOlder } from "../write/events.ts";
import { advanceCurrent, checkCatalogAllows, type DryRunOptions, withLock } from "../write/writer.ts";
import { archive, type Archived } from "./archive.ts";
import { type Compacted, compactLocked } from "./compact.ts";
import { execute, planDeletion } from "./execute.ts";
import { gatherLeaves } from "./gather.ts";
import { decide, type KeepReason, keepReasons, type Situation, type Stock } from "./plan.ts";
import { listTemporaries, openSeals } from "./reclaim.ts";
import { unsafeBecause } from "./settings.ts";

/** How to expire. */
export interface ExpireOptions extends DryRunOptions {
  /** Replaces the setting in `catalog.json`, for this run. */
  keepVersions?: number;
  /** Replaces the setting in `catalog.json`, for this run. A duration, such as `30d`. */
  expireAfter?: string;
}

/** How to expire, and the duration, such as `90d`, after which a superseded or withdrawn edition is retired. */
export type PruneOptions = ExpireOptions & { retireAfter?: string };

/** What an expiry did, or would do. */
export interface Expired {
  /** The number of the new plan, or null if there was nothing for one to do. */
  plan: number | null;
  /** The numbers of the plans that had been cut short, and are now closed. */
  closed_plans: number[];
  segments: Compacted[];
  /** The roots that were deleted. */
  roots: RootId[];
  /** The paths of the objects that a later run may sweep. */
  marked: string[];
  /** The paths of the other objects that were deleted. */
  swept: string[];
  bytes_freed: number;
  /** The stored roots that stay. One from before the history has no epoch on record. */
  kept: { restore_epoch: number | null; seq: number; reasons: KeepReason[] }[];
}

/** What a prune did, or would do. */
export interface Pruned extends Expired {
  archive: Archived;
  /** The version that retired editions, if there was one. */
  retired: Committed | null;
}

/**
 * Expires what retention no longer wants. Nothing is deleted if anything that it checks is damaged.
 *
 * @example
 * ```ts
 * await expire(store, { keepVersions: 2, expireAfter: "90d", actor });
 * ```
 */
export async function expire(store: Store, options: ExpireOptions): Promise<Expired> {
  const { retired: _, ...expired } = await retireAndExpire(store, { ...options, retireAfter: undefined });
  return expired;
}

/**
 * Retires editions that have been superseded or withdrawn for `retireAfter`, if that is given, expires, and archives.
 *
 * @example
 * ```ts
 * await prune(store, { retireAfter: "90d", actor });
 * ```
 */
export async function prune(store: Store, options: PruneOptions): Promise<Pruned> {
  const pruned = await retireAndExpire(store, options);
  return { ...pruned, archive: await archive(store, { ...options, retiring: pruned.retired?.record.retired_added }) };
}

async function retireAndExpire(store: Store, options: PruneOptions): Promise<Omit<Pruned, "archive">> {
  const retireAfterUs = options.retireAfter === undefined ? null : durationUs(options.retireAfter, "--retire-after");
  await checkCatalogAllows(store, "maintain");
  const proving = { ...options, retireAfterUs, proved: new Set<string>() };
  // The proof is slow, so it is first made with no lock. What looks like damage then may only be a writer at work.
  const early = await unlessDamaged(() => prove(store, proving));
  let toGather: Version[] = [];
  const result = await withLock(store, options, async () => {
    const proof = early && await stillHolds(early) ? early : await prove(store, proving);
    // With so few leaves in all, no checkpoint's root need be read to count its own.
    if (proof.leaves.length >= MIN_GATHERED_LEAVES) toGather = proof.scan.recorded as Version[];
    const { retirement } = proof;
    const run = { ...options, startedUs: await nowUs(store, options) };
    if (options.dryRun) return await expireProved(proof, retirement?.planned ?? null, run);

    const retired = retirement && await commitLocked(store, options, retirement.transition);
    try {
      return await expireProved(proof, retired, run);
    } catch (error) {
      if (!retired || !(error instanceof AnnalsError)) throw error;
      const editions = counted(retired.record.retired_added.length, "edition");
      const what = `version ${shortName(retired.record)}, which retires ${editions}`;
      throw new AnnalsError(error.failure, `${error.message.replace(/\.$/, "")}. Before that, ${what}, was committed.`);
    }
  });
  if (options.dryRun || toGather.length === 0) return result;
  await gatherLeaves(store, { ...options, versions: toGather })
    .catch(noticeOnly(options, "Readers do without it, and are only slower."));
  return result;
}

/** What has been proved before anything is written. The retirement's version is among the `reasons`. */
interface Proof extends Pick<Situation, "retention" | "reasons" | "leaves" | "leafUse"> {
  scan: ChainScan;
  log: DeletionLog;
  /** If there are editions to retire: the transition that does it, and the version that it would make. */
  retirement: { transition: Transition; planned: LinkedVersion } | null;
}

/** Proves that the history rebuilds each root and leaf that may go. It skips the versions whose records are in `proved`. */
async function prove(
  store: Store,
  { retireAfterUs, ...options }: ExpireOptions & { retireAfterUs: number | null; proved: Set<string> },
): Promise<Proof> {
  const atUs = await nowUs(store, options);
  await writableHistory(store);
  // Leaves are listed before the chain is read. Otherwise those of a commit in between would seem to belong to nothing.
  const leaves = (await store.list(LEAVES_FOLDER))
    .filter(({ name, isFolder }) => !isFolder && /^[0-9a-f]{64}\.json$/.test(name))
    .map(({ name }) => name.slice(0, 64));
  const scan = await scanChain(store);
  checkSound(store, scan.findings);
  const retention = retentionFor(scan.catalog, options);

  // The retirement is committed only after the proof, but its version already counts among the newest.
  const transition = retireAfterUs !== null && await retireOlder(await writableHistory(store), atUs - retireAfterUs);
  const planned = transition && (await planCommit(store, options, transition))?.version;
  const retirement = transition && planned ? { transition, planned } : null;
  const reasons = keepReasons(await versionsWith(scan, retirement?.planned), { retention, nowUs: atUs });
  const kept = new Set(scan.recorded.filter((_, i) => reasons[i]?.length !== 0));
  const { findings, ...proved } = await proveExpendable(scan, { ...options, kept, leaves, provesKept: !!retirement });
  checkSound(store, findings);
  return { ...proved, scan, retention, retirement, reasons, leaves };
}

/** The versions of a sound chain, oldest first, and after them the one that retires editions, if there is one. */
function versionsWith({ recorded }: ChainScan, retired?: LinkedVersion | null): Promise<TimedVersion[]> {
  return timeline([...recorded as Version[], ...retired ? [{ ...retired.link, lost: false }] : []].reverse());
}

/** Whether no version, record, setting or expiry has come or gone since a proof, and no expiry was under way. */
async function stillHolds({ scan, log }: Proof): Promise<boolean> {
  const { store } = scan;
  const seen = ({ current, stored, roots, listing }: FirstLook): string =>
    JSON.stringify([current, stored, roots, listing]);
  return log.expiries.every(({ done }) => done) && !await exists(store, planPath(log.last + 1)) &&
    seen(await firstLook(store)) === seen(scan);
}

function retentionFor({ retention: stored }: Catalog, { keepVersions, expireAfter }: ExpireOptions): Retention {
  const retention = {
    ...stored,
    keep_versions: keepVersions ?? stored.keep_versions,
    expire_after: expireAfter ?? stored.expire_after,
  };
  durationUs(retention.expire_after, "--expire-after");
  const unsafe = unsafeBecause(retention);
  if (unsafe) throw refused(`Cannot expire versions: ${unsafe.why}`);
  return retention;
}

function checkSound(store: Store, findings: Finding[]): void {
  stopAtErrors(findings, `expire versions of ${store.location}, and nothing was deleted`);
}

/** Decides what to delete and mark, given the version that `retired` editions, and then compacts and does that. */
async function expireProved(
  { scan, log, ...proof }: Proof,
  retired: LinkedVersion | null,
  options: ExpireOptions & { startedUs: number },
): Promise<Omit<Pruned, "archive">> {
  const { store } = scan;
  const { head, catalog } = await writableHistory(store);
  const versions = await versionsWith(scan, retired);
  const lastProved = lastOf(scan.recorded);
  const isOvertaken = byChainOrder(head.id, { ...lastProved, seq: lastProved.seq + 1 }) > 0;
  if (versions.length !== proof.reasons.length || (retired && isOvertaken)) {
    throw unfinished(`Cannot expire versions of ${store.location}: another writer has committed meanwhile`);
  }
  const storedRoots = new Set(scan.roots);
  if (retired) storedRoots.add(retired.record.seq);
  for (const { leaf_sha256: { to } } of retired?.record.changes ?? []) if (to) proof.leafUse.kept.add(to);
  await prepareToDelete(store, LEAVES_FOLDER);
  const stock = await takeStock({ ...scan, recorded: versions });
  const situation = { ...proof, versions, storedRoots, stock, expiries: log.expiries, nowUs: options.startedUs };
  const decision = decide(situation);
  const deletion = await planDeletion(store, { ...options, catalog, log, head: head.id, decision });

  const all = [...decision.unfinished, decision];
  const [roots, sweep] = [all.flatMap(({ roots }) => roots), all.flatMap(({ sweep }) => sweep)];
  const going = [...roots.map(({ seq }) => rootPath(seq)), ...sweep];
  const sizes = await mapConcurrent(going, store.concurrency, async (path) => await store.size(path) ?? 0);
  if (!options.dryRun) await advanceCurrent(store, head.id);
  // The segments come first, since the plan may mark the records that they hold.
  const existing = new Set(present(scan.listing, "the listing").segments.map(segmentPath));
  const segments = await compactLocked(store, { ...options, versions, existing });
  const spared = new Set(options.dryRun ? [] : await execute(store, deletion));
  if (!options.dryRun) {
    await store.abortAbandoned?.(options.startedUs / 1000)
      .catch(noticeOnly(options, "The parts of killed uploads, if there are any, stay."));
  }
  return {
    plan: deletion.entry?.plan.plan ?? null,
    closed_plans: decision.unfinished.map(({ expiry }) => expiry.plan.plan),
    segments,
    roots,
    marked: decision.marks,
    swept: sweep.filter((path) => !spared.has(path)),
    bytes_freed: going.reduce((sum, path, i) => spared.has(path) ? sum : sum + sizes[i]!, 0),
    kept: keptRoots(situation, scan.startsAt),
    retired,
  };
}

async function takeStock(scan: ChainScan): Promise<Stock> {
  const { onChain, orphans } = sortRecords(scan);
  const lastCheckpoint = present(scan.recorded.findLast(({ checkpoint }) => checkpoint), "a checkpoint");
  return {
    compacted: onChain.filter(([id]) => byChainOrder(id, lastCheckpoint) < 0).map(([id]) => recordPath(id)),
    orphans: orphans.map(recordPath),
    temporaries: await listTemporaries(scan.store),
    seals: await openSeals(scan.store, orphans.map(recordPath)),
  };
}

function keptRoots({ versions, reasons, storedRoots }: Situation, historyStartsAt: number): Expired["kept"] {
  const kept: Expired["kept"] = [...storedRoots].filter((seq) => seq < historyStartsAt)
    .map((seq) => ({ restore_epoch: null, seq, reasons: ["before-history"] }));
  for (const [i, { restore_epoch, seq }] of versions.entries()) {
    if (reasons[i]?.length && storedRoots.has(seq)) kept.push({ restore_epoch, seq, reasons: reasons[i] });
  }
  return kept;
}

/** Handles the failure of a step that follows the expiry, and so is no reason to withhold its result. */
function noticeOnly({ onNotice }: Observer, consequence: string): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof AnnalsError)) throw error;
    onNotice?.(`${error.message.replace(/\.$/, "")}. ${consequence}`);
  };
}
