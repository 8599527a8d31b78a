/** Deletes old roots and what only they need, once it has proved that the history rebuilds them. */

import { mapConcurrent } from "../base/concurrent.ts";
import { TEMPORARY_NAME } from "../base/content.ts";
import { counted } from "../base/counted.ts";
import { AnnalsError, refused, unfinished, unlessDamaged } from "../base/errors.ts";
import { type Finding, stopAtErrors } from "../base/findings.ts";
import type { DeletionLog } from "../chain/deletion_log.ts";
import { exists } from "../chain/objects.ts";
import { timeline, type Version } from "../chain/timeline.ts";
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
  type VersionId,
} from "../format/paths.ts";
import { durationUs } from "../format/time.ts";
import { type FirstLook, firstLook, scanChain } from "../sources/source.ts";
import type { ChainScan } from "../sources/scan.ts";
import { nowUs } from "../store/clock.ts";
import { OverlayStore } from "../store/overlay.ts";
import { type Store, TEMPORARY_FOLDERS } from "../store/store.ts";
import { sortRecords } from "../verify/copies.ts";
import { type LeafUse, proveExpendable } from "../verify/expendable.ts";
import { commitLocked, type Committed, type Transition, writableHistory } from "../write/commit.ts";
import { retireOlder } from "../write/events.ts";
import { advanceCurrent, checkCatalogAllows, type DryRunOptions, withLock } from "../write/writer.ts";
import { archive, type Archived } from "./archive.ts";
import { type Compacted, compactLocked } from "./compact.ts";
import { draftPlan, execute } from "./execute.ts";
import { decide, type KeepReason, keepReasons, type Stock } from "./plan.ts";
import { openSeals } from "./reclaim.ts";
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

/** Expires what retention no longer wants. Nothing is deleted if anything that it checks is damaged. */
export async function expire(store: Store, options: ExpireOptions): Promise<Expired> {
  const { retired: _, ...expired } = await retireAndExpire(store, { ...options, retireAfter: undefined });
  return expired;
}

/** Retires editions that have been superseded or withdrawn for `retireAfter`, if that is given, expires, and archives. */
export async function prune(store: Store, options: PruneOptions): Promise<Pruned> {
  const pruned = await retireAndExpire(store, options);
  const rehearsed = options.dryRun ? pruned.retired?.record.retired_added : undefined;
  return { ...pruned, archive: await archive(store, { ...options, rehearsed }) };
}

async function retireAndExpire(store: Store, options: PruneOptions): Promise<Omit<Pruned, "archive">> {
  const retireAfterUs = options.retireAfter === undefined ? null : durationUs(options.retireAfter, "--retire-after");
  await checkCatalogAllows(store, "maintain");
  const proving = { ...options, retireAfterUs, proved: new Set<string>() };
  // Beside a writer, what looks like damage may be none. It is looked at again under the lock.
  const early = options.dryRun ? null : await unlessDamaged(() => prove(store, proving));
  return await withLock(store, options, async () => {
    const proof = early && await stillHolds(early) ? early : await prove(store, proving);
    const { scan, retirement, rehearsed, leafUse } = proof;
    // The grace period of a mark starts now.
    const proved = { ...options, ...proof, startedUs: await nowUs(store, options) };
    const retired = rehearsed?.retired ?? (retirement && await commitLocked(store, options, retirement));
    if (!retired) return { ...await expireProved(scan, proved), retired };
    for (const { leaf_sha256: { to } } of retired.record.changes) leafUse.kept.add(to!);
    try {
      return { ...await expireProved(rehearsed?.after ?? await scanChain(store), proved), retired };
    } catch (error) {
      if (!(error instanceof AnnalsError) || options.dryRun) throw error;
      const what = `version ${shortName(retired.record)}, which retires ${
        counted(retired.record.retired_added.length, "edition")
      }`;
      throw new AnnalsError(error.failure, `${error.message.replace(/\.$/, "")}. Before that, ${what}, was committed.`);
    }
  });
}

/** What has been proved and decided before anything is written. */
interface Proof {
  scan: ChainScan;
  retention: Retention;
  /** What retires editions, if it has any to retire. */
  retirement: Transition | null;
  /** In a dry run: the version that it made in rehearsal, and the catalog with that version. */
  rehearsed: { retired: Committed; after: ChainScan } | null;
  reasons: KeepReason[][];
  log: DeletionLog;
  /** The hash of every stored leaf. */
  leaves: string[];
  leafUse: LeafUse;
}

/** Needs no lock. It does not rebuild again the versions whose records are in `proved`. */
async function prove(
  store: Store,
  { retireAfterUs, proved, ...options }: ExpireOptions & { retireAfterUs: number | null; proved: Set<string> },
): Promise<Proof> {
  const atUs = await nowUs(store, options);
  await writableHistory(store);
  // A writer creates leaves before the record that names them.
  const leaves = (await store.list(LEAVES_FOLDER))
    .filter(({ name, isFolder }) => !isFolder && /^[0-9a-f]{64}\.json$/.test(name))
    .map(({ name }) => name.slice(0, 64));
  const scan = await scanChain(store);
  checkSound(store, scan.findings);
  const retention = retentionFor(scan.catalog, options);

  // The retirement is only rehearsed until everything has been proved, and what stays allows for its version.
  const beforeUs = retireAfterUs === null ? null : atUs - retireAfterUs;
  const { versions, retirement, rehearsed } = await rehearse(scan, { ...options, beforeUs });
  const reasons = keepReasons(await timeline(versions.toReversed()), { retention, nowUs: atUs });
  const kept = new Set(scan.recorded.filter((_, i) => reasons[i]?.length !== 0));
  const { log, leafUse, findings } = await proveExpendable(scan, {
    ...options,
    kept,
    leaves,
    proved,
    provesKept: retirement !== null,
  });
  checkSound(store, findings);
  return { scan, retention, retirement, rehearsed, reasons, log, leaves, leafUse };
}

/** Retires in memory what became old before `beforeUs`, and gives the chain as it would be. The rest can be large. */
async function rehearse(
  scan: ChainScan,
  { beforeUs, ...options }: ExpireOptions & { beforeUs: number | null },
): Promise<Pick<Proof, "retirement" | "rehearsed"> & { versions: Version[] }> {
  const { store } = scan;
  const retirement = beforeUs === null ? null : await retireOlder(await writableHistory(store), beforeUs);
  const rehearsal = new OverlayStore(store);
  const retired = retirement && await commitLocked(rehearsal, options, retirement);
  if (!retired) return { versions: scan.recorded as Version[], retirement: null, rehearsed: null };
  const after = await scanChain(rehearsal);
  checkSound(store, after.findings);
  return { versions: after.recorded as Version[], retirement, rehearsed: options.dryRun ? { retired, after } : null };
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

async function expireProved(
  scan: ChainScan,
  { retention, startedUs, reasons, log, leaves, leafUse, ...options }: ExpireOptions & Proof & { startedUs: number },
): Promise<Expired> {
  const { store } = scan;
  const { head, catalog } = await writableHistory(store);
  if (scan.recorded.length !== reasons.length) {
    throw unfinished(`Cannot expire versions of ${store.location}: another writer has committed meanwhile`);
  }
  const versions = await timeline((scan.recorded as Version[]).toReversed());
  const storedRoots = new Set(scan.roots!);
  // A remote store deletes only the very leaves that it has listed under the lock, and not one written again since.
  if (store.folder === null) await store.list(LEAVES_FOLDER);
  const stock = { ...await takeStock(store, scan), leaves };
  const decision = decide({
    versions,
    reasons,
    storedRoots,
    leafUse,
    stock,
    expiries: log.expiries,
    retention,
    nowUs: startedUs,
  });
  const context = { ...options, catalog, log, head: head.id, startedUs, decision };
  const plan = await draftPlan(store, context);
  const deletions = [...decision.unfinished, decision];
  const [roots, sweep] = [deletions.flatMap(({ roots }) => roots), deletions.flatMap(({ sweep }) => sweep)];
  const doomed = [...roots.map(({ seq }) => rootPath(seq)), ...sweep];
  const sizes = await mapConcurrent(doomed, store.concurrency, (path) => store.size(path));

  if (!options.dryRun) await advanceCurrent(store, head.id);
  const segments = await compactLocked(store, {
    ...options,
    versions,
    existing: new Set(scan.listing!.segments.map(segmentPath)),
  });
  const spared = options.dryRun ? new Set() : await execute(store, { ...context, plan });
  if (!options.dryRun) {
    await store.abortAbandoned?.(startedUs / 1000).catch((error) => {
      if (!(error instanceof AnnalsError)) throw error;
      options.onNotice?.(`${error.message}. The parts of killed uploads, if there are any, stay.`);
    });
  }

  const early = scan.roots!.filter((seq) => seq < scan.startsAt).map((seq) => ({
    restore_epoch: null,
    seq,
    reasons: ["before-history" as const],
  }));
  const staying = versions.map(({ restore_epoch, seq }, i) => ({ restore_epoch, seq, reasons: reasons[i]! }));
  return {
    plan: plan?.plan.plan ?? null,
    closed_plans: decision.unfinished.map(({ expiry }) => expiry.plan.plan),
    segments,
    roots,
    marked: decision.marks,
    swept: sweep.filter((path) => !spared.has(path)),
    bytes_freed: doomed.reduce((sum, path, i) => sum + (spared.has(path) ? 0 : sizes[i] ?? 0), 0),
    kept: [...early, ...staying.filter(({ seq, reasons }) => reasons.length > 0 && storedRoots.has(seq))],
  };
}

async function takeStock(store: Store, scan: ChainScan): Promise<Omit<Stock, "leaves">> {
  const temporaries: string[] = [];
  for (const folder of TEMPORARY_FOLDERS) {
    const names = (await store.list(folder)).filter(({ name }) => TEMPORARY_NAME.test(name));
    for (const { name } of names) temporaries.push(folder ? `${folder}/${name}` : name);
  }
  const { onChain, orphans } = sortRecords(scan);
  const lastCheckpoint: VersionId = scan.recorded.findLast(({ checkpoint }) => checkpoint)!;
  return {
    compacted: onChain.filter(([id]) => byChainOrder(id, lastCheckpoint) < 0).map(([id]) => recordPath(id)),
    orphans: orphans.map(recordPath),
    temporaries,
    seals: await openSeals(store, orphans.map(recordPath)),
  };
}
