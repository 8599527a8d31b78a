/**
 * Brings a mirror's history up to its source's. Usually versions arrive one at a time, as a writer would commit them,
 * even those that the source has expired, so the mirror verifies all the while. A first run, and a restore that used a
 * `seq` again, cannot be replayed so. They make a full copy: they write what the source has, and the pointers come last.
 */

import { toBytes } from "../base/bytes.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import { keptBranchNames, readKeptBranch } from "../chain/branches.ts";
import { type DeletionLog, rootKey } from "../chain/deletion_log.ts";
import { listHistory } from "../chain/listing.ts";
import { exists, readLeafBytes, storedRootSha256 } from "../chain/objects.ts";
import { recordBytes } from "../chain/records.ts";
import { intervalsOf, type Version } from "../chain/timeline.ts";
import { encodeCurrent } from "../format/catalog.ts";
import {
  branchPath,
  byChainOrder,
  CATALOG_PATH,
  HANDED_BACK_PATH,
  LATEST_PATH,
  leafPath,
  LEAVES_FOLDER,
  planPath,
  recordPath,
  type RootId,
  rootPath,
  segmentPath,
} from "../format/paths.ts";
import { decodePlan, type Plan } from "../format/plan.ts";
import { decodeRoot, PRODUCTS } from "../format/root.ts";
import { compactLocked, segmentContent } from "../maintain/compact.ts";
import { RepairWriter } from "../maintain/repair_writer.ts";
import { History } from "../read/history.ts";
import type { ChainScan } from "../sources/scan.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { excuses } from "../verify/versions.ts";
import { advanceCurrent, writeCatalog, type WriteOptions } from "../write/writer.ts";
import type { Position } from "./position.ts";
import { type VersionsToWrite, writeVersions } from "./versions.ts";

/** What one run works from. */
export interface Run extends WriteOptions {
  source: Store;
  dest: Store;
  position: Position;
  /** The source's, verified. */
  scan: ChainScan;
  /** Its chain as far back as it was read, and the part of that which the mirror lacks. */
  versions: Version[];
  fresh: Version[];
  /** The expiries that the mirror has not finished, and that were made by the last of `versions`. In a full copy, all. */
  log: DeletionLog;
  /** Whether the whole history is copied as it is stored, since the fresh versions cannot be committed in turn. */
  isFullCopy: boolean;
}

/** Whether the versions after `base` cannot each be committed on the one before. */
export function needsFullCopy(base: RootId | null, fresh: Version[]): boolean {
  return !base || fresh.some(({ seq, previous }, i) => !previous || seq !== (fresh[i - 1] ?? base).seq + 1);
}

/** Creates the fresh versions that have stored records, or in a full copy, all. Readers find them with no pointer moved. */
export async function addVersions(run: Run): Promise<void> {
  const { source, dest, position, scan, versions, fresh } = run;
  if (scan.handBack) await copyAsItIs(run, HANDED_BACK_PATH);
  if (run.isFullCopy) return await writeAll(run, versions);
  let { recordsFirst } = position;
  const [base, recorded] = [position.base!, new Set(scan.recorded)];
  const old = versions.slice(0, versions.length - fresh.length);
  if (!recordsFirst) {
    // StatCat's roots get their records afterwards, from `migrate`. A run that was cut short may have left either.
    const last = position.listing.records.at(-1);
    const isLacking = (version: Version): boolean =>
      recorded.has(version) && (!last || byChainOrder(version, last) > 0);
    const unrecorded = versions.filter((version) => version.seq <= position.roots.at(-1)! && isLacking(version));
    await writeRecords(run, unrecorded);
    if (scan.source.recordsFirst) {
      await advanceCurrent(dest, base);
      const { expired_through = 0 } = (await readPlanOf(run, position.lastPlan)) ?? {};
      const { restore_epoch } = base;
      await writeCatalog(dest, { ...scan.catalog, restore_epoch, expired_through, last_plan: position.lastPlan });
      recordsFirst = true;
    }
  } else if (!scan.source.recordsFirst) await writeAll(run, old);
  await writeVersions(dest, {
    ...run,
    source,
    base,
    versions: fresh.filter((version) => recorded.has(version)),
    partsOf: () => recordsFirst ? ["record", "root"] : ["root", "record"],
  });
}

/** Moves the pointers, with the plans between them, and then adds the roots that only a 1.x catalog may have. */
export async function movePointers(run: Run): Promise<void> {
  const { source, dest, position, scan, versions, fresh, log } = run;
  const derived = new Set(scan.derived);
  const late = run.isFullCopy ? [] : fresh.filter((version) => derived.has(version));
  const head = versions.at(-1 - late.length)!;
  const point = async (): Promise<void> => {
    if (await exists(source, LATEST_PATH)) await dest.replace(LATEST_PATH, encodeCurrent(head));
    await advanceCurrent(dest, head);
  };
  // `CURRENT` usually moves before the plans, so that it never names a version which they expire. A full copy over an
  // older mirror is complete only when `CURRENT` moves, so there it moves last.
  const pointsLast = run.isFullCopy && position.catalog !== null;
  if (!pointsLast && fresh.length > late.length) await point();
  for (const { plan, plan_sha256 } of log.expiries.filter(({ plan }) => plan.plan > position.lastPlan)) {
    const [path, content] = [planPath(plan.plan), await source.read(planPath(plan.plan))];
    if (!content || sha256(content) !== plan_sha256) throw damaged(`Cannot read ${path}: it changed while it was read`);
    await createAll(dest, [{ path, content }]);
  }
  await dest.replace(CATALOG_PATH, toBytes(scan.catalog.text));
  if (pointsLast) await point();
  await writeVersions(dest, { ...run, base: head, versions: late, partsOf: () => ["root"] });
  await advanceCurrent(dest, versions.at(-1)!);
}

/** Makes, from the mirror's own records, the segments that the source has. */
export async function addSegments({ source, dest, log, fresh, onProgress }: Run): Promise<void> {
  const existing = new Set((await listHistory(dest)).segments.map(segmentPath));
  const mayLack = source.canList
    ? (await listHistory(source)).segments.some((id) => !existing.has(segmentPath(id)))
    : log.expiries.length > 0 || fresh.some(({ checkpoint }) => checkpoint);
  if (!mayLack) return;
  const versions = await (await History.open(dest)).versions();
  for (const [first] of intervalsOf(versions)) {
    const path = segmentPath(first!);
    if (!existing.has(path) && !await exists(source, path)) existing.add(path);
  }
  await compactLocked(dest, { actor: "", versions, existing, onProgress });
}

/** The branches that the source has set aside and the mirror lacks, each with its records. */
export async function newBranches({ source, dest }: Run): Promise<Map<string, Version[]>> {
  const [held, branches] = [await keptBranchNames(dest), new Map<string, Version[]>()];
  for (const name of (await keptBranchNames(source)).filter((name) => !held.includes(name))) {
    const links = await readKeptBranch(source, name);
    if (isFinding(links)) throw damaged(`Cannot mirror ${branchPath(name)}: ${links.message}`);
    if (links) branches.set(name, links.map((link) => ({ ...link, lost: true })));
  }
  return branches;
}

/** Copies an object that no hash pins, if the source has it. */
async function copyAsItIs({ source, dest }: Run, path: string): Promise<void> {
  const bytes = await unlessDamaged(() => source.read(path));
  if (bytes) await dest.replace(path, bytes);
}

async function readPlanOf({ dest }: Run, n: number): Promise<Plan | null> {
  const bytes = n > 0 ? await dest.read(planPath(n)) : null;
  return bytes && decodePlan(bytes, n);
}

async function writeRecords({ source, dest }: Run, versions: Version[]): Promise<void> {
  const batch: NewObject[] = [];
  for await (const [link, content] of recordBytes(source, versions)) {
    if (batch.push({ path: recordPath(link), content }) === BATCH_OBJECTS || link === versions.at(-1)) {
      await createAll(dest, batch.splice(0), { inOrder: true });
    }
  }
}

/** Gives the mirror what the source has stored of `versions`, which begin at the start of the history. */
async function writeAll(run: Run, versions: Version[]): Promise<void> {
  const { source, dest, position, scan, log } = run;
  const held = await setLostRootsAside(run);
  const dones = log.expiries.flatMap(({ done }) => done ?? []);
  const swept = new Set(dones.flatMap(({ swept }) => swept));
  const deleted = new Set(dones.flatMap(({ roots }) => roots.map(rootKey)));
  const [isExcused, listed] = [excuses(run.versions, log), scan.roots && new Set(scan.roots)];
  // A hand-back or a restore can bring back what was deleted.
  const mayBeBack = !!scan.handBack || scan.catalog.restore_epoch > 0;
  const hasRoot = await mapConcurrent(versions, source.concurrency, async (version) => {
    if (version.lost || held.has(version.seq)) return false;
    if (!isExcused(version)) return true;
    if (listed) return listed.has(version.seq);
    return mayBeBack ? await exists(source, rootPath(version.seq)) : !deleted.has(rootKey(version));
  });
  const rooted = new Set(versions.filter((_, i) => hasRoot[i]));

  const skipped = new Set(position.listing.records.map(recordPath));
  const segments = new Set(position.listing.segments.map(segmentPath));
  const [recorded, closed] = [new Set(scan.recorded), intervalsOf(scan.recorded as Version[]).slice(0, -1)];
  for (const interval of run.isFullCopy ? closed : []) {
    const path = segmentPath(interval[0]!);
    const gone = interval.map(recordPath).filter((record) => swept.has(record));
    if (gone.length > 0 && !segments.has(path)) {
      await createAll(dest, [{ path, content: segmentContent(source, interval) }]);
    }
    for (const record of gone) skipped.add(record);
  }
  const partsOf: VersionsToWrite["partsOf"] = (version) => [
    ...run.isFullCopy && recorded.has(version) && !skipped.has(recordPath(version)) ? ["record" as const] : [],
    ...rooted.has(version) ? ["root" as const] : [],
  ];
  if (run.isFullCopy) await copyEarlyRoots(run);
  const leaves = new Set((await dest.list(LEAVES_FOLDER)).map(({ name }) => `${LEAVES_FOLDER}/${name}`));
  await writeVersions(dest, { ...run, versions, base: null, partsOf, leaves: { held: leaves, unwanted: swept } });
}

/** Moves to `quarantine/` the roots that a restore has left behind. Returns the `seq` of each that stays. */
async function setLostRootsAside(run: Run): Promise<Set<number>> {
  const { dest, position, scan, versions } = run;
  const held = new Set(position.roots);
  const holders = new Map(versions.filter(({ lost }) => !lost).map(({ seq, root_sha256 }) => [seq, root_sha256]));
  const doubted = new Set(versions.filter(({ lost }) => lost).map(({ seq }) => seq));
  const writer = new RepairWriter(dest, run);
  for (const seq of position.roots.filter((seq) => seq >= scan.startsAt && doubted.has(seq)).reverse()) {
    if (await storedRootSha256(dest, seq) === holders.get(seq)) continue;
    await writer.put(rootPath(seq), null);
    held.delete(seq);
  }
  return held;
}

/** No record pins the roots before the history starts. Those that can be read are copied, with their sound leaves. */
async function copyEarlyRoots({ source, dest, position, scan }: Run): Promise<void> {
  const [held, seen] = [new Set(position.roots), new Set<string>()];
  for (let seq = 1; seq < scan.startsAt; seq++) {
    const content = held.has(seq) ? null : await unlessDamaged(() => source.read(rootPath(seq)));
    const root = content && await unlessDamaged(() => decodeRoot(content, { seq }).document);
    if (!root) continue;
    const refs = root.block(PRODUCTS).values().filter(({ leaf_sha256 }) => !seen.has(leaf_sha256));
    const leaves = await mapConcurrent(refs, source.concurrency, async (ref) => {
      seen.add(ref.leaf_sha256);
      const content = await readLeafBytes(source, ref);
      return isFinding(content) ? [] : [{ path: leafPath(ref.leaf_sha256), content }];
    });
    await createAll(dest, leaves.flat());
    await createAll(dest, [{ path: rootPath(seq), content }]);
  }
}
