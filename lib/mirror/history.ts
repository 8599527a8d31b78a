/**
 * Brings a mirror's history up to its source's. Usually versions arrive one at a time, as a writer would commit them,
 * even those that the source has expired, so the mirror verifies all the while. A first run, and a restore that used a
 * `seq` again, cannot be replayed so. They make a full copy: they write what the source has, and the pointers come last.
 */

import { toBytes } from "../base/bytes.ts";
import { inGroups, mapConcurrent } from "../base/concurrent.ts";
import { damaged, unlessDamaged } from "../base/errors.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { BATCH_BYTES, BATCH_OBJECTS } from "../base/limits.ts";
import { keptBranchNames, readKeptBranch } from "../chain/branches.ts";
import { rootKey } from "../chain/deletion_log.ts";
import { listHistory } from "../chain/listing.ts";
import { exists, readLeafBytes, readRoot, storedRootSha256 } from "../chain/objects.ts";
import { recordBytes } from "../chain/records.ts";
import { BaseUnreadable, type RebuiltLeaf, Replay } from "../chain/replay.ts";
import type { Version } from "../chain/timeline.ts";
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
  shortName,
} from "../format/paths.ts";
import { decodePlan } from "../format/plan.ts";
import { decodeRoot, PRODUCTS } from "../format/root.ts";
import { closedIntervals, compactLocked, segmentContent } from "../maintain/compact.ts";
import { RepairWriter } from "../maintain/repair_writer.ts";
import { History } from "../read/history.ts";
import { createAll, type NewObject } from "../store/store.ts";
import { proveStep } from "../verify/step.ts";
import { excuses } from "../verify/versions.ts";
import { advanceCurrent, writeCatalog } from "../write/writer.ts";
import type { Run } from "./mirror.ts";
import { mendFirst } from "./position.ts";

/** Creates the fresh versions that have stored records, or in a full copy, all. Readers find them with no pointer moved. */
export async function addVersions(run: Run): Promise<void> {
  const { source, dest, position, scan, versions, fresh } = run;
  // No hash pins this, so it is copied as it is.
  const handBack = scan.handBack && await unlessDamaged(() => source.read(HANDED_BACK_PATH));
  if (handBack) await dest.replace(HANDED_BACK_PATH, handBack);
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
      const last_plan = position.lastPlan;
      const plan = last_plan > 0 && await dest.read(planPath(last_plan));
      const expired_through = plan ? decodePlan(plan, last_plan).expired_through : 0;
      await writeCatalog(dest, { ...scan.catalog, restore_epoch: base.restore_epoch, expired_through, last_plan });
      recordsFirst = true;
    }
  } else if (!scan.source.recordsFirst) await writeAll(run, old);
  await writeVersions(run, {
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
  await writeVersions(run, { base: head, versions: late, partsOf: () => ["root"] });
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
  for (const path of closedIntervals(versions).keys()) {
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

async function writeRecords({ source, dest }: Run, versions: Version[]): Promise<void> {
  for (const some of inGroups(versions, BATCH_OBJECTS)) {
    const records = await Array.fromAsync(recordBytes(source, some));
    await createAll(dest, records.map(([link, content]) => ({ path: recordPath(link), content })), { inOrder: true });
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
  const recorded = new Set(scan.recorded);
  for (const [path, interval] of run.isFullCopy ? closedIntervals(scan.recorded as Version[]) : []) {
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
  await writeVersions(run, { versions, base: null, partsOf, leaves: { held: leaves, unwanted: swept } });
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

/** Which versions to write, and what of each. */
interface VersionsToWrite {
  versions: Version[];
  /** The version before the first, which the mirror has whole. Null at the start of the history. */
  base: RootId | null;
  /** The objects of a version to create, in the order in which they must appear. */
  partsOf(version: Version): ("record" | "root")[];
  /** The leaves to leave out. Those that are only `unwanted` are written if a root that is written names them. */
  leaves?: { held: Set<string>; unwanted: Set<string> };
}

/** Creates versions in order, each root after its leaves. Each is rebuilt and proved, so the source need not store it. */
async function writeVersions({ source, dest, onProgress }: Run, wanted: VersionsToWrite): Promise<void> {
  const { versions, base, partsOf, leaves: skipped } = wanted;
  if (versions.length === 0) return;
  const unreadable = (): Error =>
    damaged(`Cannot mirror to ${dest.location}: its version ${shortName(base!)} is damaged. ${mendFirst(dest)}`);
  const root = base && await readRoot(dest, base);
  if (base && !root) throw unreadable();
  const replay = new Replay(dest, root);
  const [leaves, ordered]: [Map<string, Uint8Array>, NewObject[]] = [new Map(), []];
  const waiting = new Map<string, RebuiltLeaf>();
  let [done, sizeBytes] = [0, 0];
  const counted = (bytes: Uint8Array): Uint8Array => {
    sizeBytes += bytes.length;
    return bytes;
  };

  for await (const [link, bytes] of recordBytes(source, versions)) {
    const step = (await proveStep(replay, { link, bytes }).catch((error) => {
      throw error instanceof BaseUnreadable ? unreadable() : error;
    }))!;
    if (isFinding(step)) throw damageFrom(step);
    const parts = partsOf(link);
    for (const { product_id } of step.record.changes) waiting.delete(product_id);
    for (const leaf of step.leaves) waiting.set(leaf.product_id, leaf);
    for (const { product_id, leaf_sha256, leaf } of parts.includes("root") ? waiting.values() : step.leaves) {
      const path = leafPath(leaf_sha256);
      if (skipped?.unwanted.has(path) && !parts.includes("root")) continue;
      waiting.delete(product_id);
      if (!skipped?.held.has(path)) leaves.set(path, counted(leaf.bytes()));
    }
    for (const part of parts) {
      const path = part === "root" ? rootPath(link.seq) : recordPath(link);
      ordered.push({ path, content: counted(part === "root" ? replay.root!.bytes() : bytes) });
    }
    if (++done < versions.length && sizeBytes < BATCH_BYTES) continue;
    await createAll(dest, Array.from(leaves, ([path, content]) => ({ path, content })));
    // From the start of the history, no version is committed on another, so a bucket may take them all at once.
    await createAll(dest, ordered.splice(0), { inOrder: base !== null });
    leaves.clear();
    sizeBytes = 0;
    onProgress?.("Writing versions", { done, total: versions.length });
  }
}
