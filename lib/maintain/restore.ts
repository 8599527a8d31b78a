/** Opens a new epoch on a catalog whose files came back from a backup. It loses nothing. */

import { lastOf, present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { damaged, refused, unfinished } from "../base/errors.ts";
import { damageFrom, type Finding, isFinding, SEE_REPAIR, stopAtErrors } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { among, branchOf, keptBranchNames, readKeptBranch } from "../chain/branches.ts";
import { NO_DELETIONS, readDeletionLog } from "../chain/deletion_log.ts";
import { isLink, Linker } from "../chain/link.ts";
import { hintOf, readLeafBytes, storedRootSha256 } from "../chain/objects.ts";
import { recordBytes } from "../chain/records.ts";
import { readSegment } from "../chain/segment.ts";
import { Snapshot } from "../chain/snapshot.ts";
import type { Version } from "../chain/timeline.ts";
import { encodeCurrent } from "../format/catalog.ts";
import {
  branchPath,
  byChainOrder,
  CURRENT_PATH,
  LATEST_PATH,
  leafPath,
  recordPath,
  type RootId,
  rootIdOf,
  rootPath,
  segmentPath,
  shortName,
} from "../format/paths.ts";
import { PRODUCTS } from "../format/root.ts";
import { formatInstant } from "../format/time.ts";
import { Chain } from "../read/chain.ts";
import type { When } from "../read/when.ts";
import { branchesOf, forkOf } from "../sources/branch.ts";
import type { ChainScan } from "../sources/scan.ts";
import { scanChain } from "../sources/source.ts";
import { clockAdvice, MAX_CLOCK_SKEW_US, nowUs } from "../store/clock.ts";
import { OverlayStore } from "../store/overlay.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { checkBranches, proveBranch } from "../verify/branches.ts";
import { checkIdentity } from "../verify/pointers.ts";
import { checkPlaces } from "../verify/step.ts";
import { checkVersions } from "../verify/versions.ts";
import { createRoot, eventOf, prepare } from "../write/commit.ts";
import { Draft } from "../write/draft.ts";
import { keepBack } from "../write/keep_back.ts";
import { type DryRunOptions, withOwnedCatalog, writeCatalog, type WriteOptions } from "../write/writer.ts";
import { segmentContent } from "./compact.ts";
import { checkRecovered, expunctionsAlong } from "./recovered.ts";
import { repairLocked } from "./repair.ts";
import { mendArchive } from "./repair_archive.ts";
import { RepairWriter } from "./repair_writer.ts";

/** How to restore. */
export interface RestoreOptions extends DryRunOptions {
  /** The new epoch, if it must be higher than any that the catalog still shows. */
  epoch?: number;
  /** At a fork, the branch to go on from. */
  branch?: string;
  /** The first version whose time is wrong. It and later ones count as made no later than this restore. */
  redateFrom?: When;
}

/** What a restore did, or would do. */
export interface Restored {
  head: RootId & { record_sha256: string };
  /** The version whose content the new one has. */
  from: RootId;
  /** How many versions it leaves behind. They stay in the history. */
  lost: number;
  /** At a fork, the branches that it set aside. */
  set_aside?: string[];
  /** The versions that now count as made at `from`. Every date from then to `until` gets the new version as its answer. */
  redated?: { versions: number; from: string; until: string };
}

/** Makes the head on disk the first version of a new epoch, chained after the last record. */
export function restore(store: Store, { branch, ...options }: RestoreOptions): Promise<Restored> {
  return withOwnedCatalog(store, options, async () => {
    const scan = await scanChain(store);
    if (branch === undefined || isRestoredFrom(scan, branch)) return await restoreScanned(scan, options);
    // The restore reads what choosing a branch has written, so a dry run does both for real, on an overlay.
    const [target, rehearsed] = [options.dryRun ? new OverlayStore(store) : store, { ...options, dryRun: false }];
    // The restore's own checks of the epoch and the time come early, so that a refusal leaves the fork as it was.
    const epoch = newEpoch(scan, options);
    const chosen = (await branchesOf(scan)).find(({ name }) => name === branch);
    if (chosen) await restoreTimeUs(new Chain(store, chosen.links.toReversed()), options);
    const set_aside = await chooseBranch({ ...scan, store: target }, branch, rehearsed);
    return { ...await restoreScanned(await scanChain(target), { ...rehearsed, epoch }), set_aside };
  });
}

/** Whether an earlier run has got as far as the first version after this branch. */
function isRestoredFrom({ recorded }: ChainScan, branch: string): boolean {
  const last = recorded.at(-1);
  return !!last && isLink(last) && last.previous_epoch_last_sha256?.slice(0, 12) === branch;
}

async function restoreScanned(scan: ChainScan, options: RestoreOptions): Promise<Restored> {
  const { store } = scan;
  const fork = await checkBranches(scan, { provesKept: false });
  stopAtErrors(fork.findings, `restore ${store.location}`, "Choose one with --branch NAME.");
  const findings = [scan.findings, checkPlaces(scan), checkIdentity(scan), await checkTip(store, scan)].flat();
  // A backup from before an earlier restore can have roots past the newest version. `headOnDisk` judges those.
  stopAtErrors(findings.filter(({ code }) => code !== "root-stray"), `restore ${store.location}`);
  const onDisk = await headOnDisk(store, scan);
  const { last, expiries } = await readDeletionLog(store, scan.catalog.catalog_id);

  const isResumed = isCutShort(scan, { onDisk, epoch: options.epoch });
  const restored = isResumed ? resumed(scan.recorded as Version[], onDisk) : await openEpoch(scan, onDisk, options);
  if (options.dryRun) return restored;

  const { restore_epoch, seq } = restored.head;
  const planned = expiries.at(-1)?.plan.expired_through ?? 0;
  const expired_through = Math.min(Math.max(scan.catalog.expired_through, planned), seq - 1);
  await writeCatalog(store, { ...scan.catalog, restore_epoch, expired_through, last_plan: last });
  await pointAt(store, restored.head);
  return restored;
}

/** Moves both pointers, even back. */
async function pointAt(store: Store, head: RootId): Promise<void> {
  for (const path of [LATEST_PATH, CURRENT_PATH]) await store.replace(path, encodeCurrent(head));
}

/** The number of the new epoch, which is higher than any that the catalog shows. */
function newEpoch({ catalog, listing, current }: ChainScan, { epoch }: RestoreOptions): number {
  const { epochs } = present(listing, "the listing");
  const highest = Math.max(catalog.restore_epoch, ...epochs, hintOf(current)?.restore_epoch ?? 0);
  if (epoch === undefined || epoch > highest) return epoch ?? highest + 1;
  throw refused(`Cannot restore into epoch ${epoch}: it must be higher than ${highest}`);
}

/**
 * When the new epoch starts. Versions with a later time would count as made then, so it is after every version, except
 * those that `redateFrom` says have wrong times.
 */
async function restoreTimeUs(chain: Chain, { redateFrom, ...clock }: RestoreOptions): Promise<number> {
  const now = await nowUs(chain.store, clock);
  const wrong = redateFrom && await chain.resolve(redateFrom);
  const right = (await chain.versions()).filter((version) => !wrong || byChainOrder(version, wrong) < 0);
  const ahead = right.find(({ effectiveUs }) => effectiveUs > now + MAX_CLOCK_SKEW_US);
  if (!ahead) return Math.max(now, (right.at(-1)?.effectiveUs ?? 0) + 1000);
  const name = shortName(ahead);
  throw refused(
    `Cannot restore: version ${name} was made at ${ahead.created_at}, and the clock says ${formatInstant(now)}. ` +
      await clockAdvice(chain.store, { atUs: ahead.effectiveUs, clock, redate: `add --redate-from ${name}` }),
  );
}

/** Proves the last record. Once the new record has its hash, it can never be mended. */
async function checkTip(store: Store, { recorded: slots }: ChainScan): Promise<Finding[]> {
  return (await checkVersions(store, { slots, log: NO_DELETIONS, headOnly: true, recordsOnly: true })).findings;
}

/** The version whose root is the highest one stored. */
async function headOnDisk(store: Store, { top, recorded: slots }: ChainScan): Promise<Version> {
  if (top === 0) throw damaged(`Cannot restore ${store.location}: it has no roots. ${SEE_REPAIR}`);
  const stored = await storedRootSha256(store, top);
  const version = slots.findLast(({ seq, root_sha256 }) => seq === top && root_sha256 === stored);
  if (!version) {
    throw damaged(`Cannot restore ${store.location}: ${rootPath(top)} is not a recorded root. ${SEE_REPAIR}`);
  }
  return version as Version;
}

/** Whether the last version is a restore that got as far as its root, and no further. */
function isCutShort(
  { recorded: slots, current }: ChainScan,
  { onDisk, epoch }: { onDisk: Version; epoch?: number },
): boolean {
  const isPointedAt = (hintOf(current)?.restore_epoch ?? -1) >= onDisk.restore_epoch;
  const opensEpoch = !!onDisk.previous && onDisk.previous.restore_epoch < onDisk.restore_epoch;
  return onDisk === slots.at(-1) && opensEpoch && !isPointedAt && (epoch ?? 0) <= onDisk.restore_epoch;
}

/** What the restore that was cut short would have returned. `head` is the version that it made. */
function resumed(versions: Version[], head: Version): Restored {
  const from = versions.findLastIndex(({ seq }) => seq === head.seq - 1);
  return {
    head: { ...rootIdOf(head), record_sha256: head.record_sha256 },
    from: rootIdOf(versions[from] ?? head),
    lost: versions.length - 2 - from,
  };
}

/** Creates the first version of a new epoch, with the content of the one `onDisk`. It moves no pointer. */
async function openEpoch(scan: ChainScan, onDisk: Version, options: RestoreOptions): Promise<Restored> {
  const { store, catalog, listing } = scan;
  const versions = scan.recorded as Version[];
  const restore_epoch = newEpoch(scan, options);

  const [chain, tip] = [new Chain(store, versions.toReversed()), lastOf(versions)];
  for (const id of listing?.records ?? []) {
    if (id.restore_epoch !== tip.restore_epoch || id.seq <= tip.seq) continue;
    options.onNotice?.(`${recordPath(id)} is left off the chain: nothing shows that its version was ever committed.`);
  }
  const content = await Snapshot.open(store, { id: onDisk, lineage: chain.lineageOf(onDisk) });
  const before = tip === onDisk ? content : await Snapshot.open(store, { id: tip, lineage: chain.lineageOf(tip) });
  const createdAtUs = await restoreTimeUs(chain, options);
  const draft = new Draft(content, { restore_epoch, seq: onDisk.seq + 1, createdAtUs });
  const kept = await Promise.all((await keptBranchNames(store)).map((name) => readKeptBranch(store, name)));
  const expunctions = await expunctionsAlong(store, [versions, ...kept.filter((links) => Array.isArray(links))]);
  await keepBack(draft, { ...options, tip: before, chain, expunctions });
  const linker = await Linker.after(catalog.catalog_id, chain.lineageOf(tip));
  const prepared = await prepare(draft, { store, before, linker, event: eventOf("restore", options) });
  const stages = [await rebuildAbsentLeaves(content), ...prepared.stages];
  const head = { ...rootIdOf(prepared.record), record_sha256: prepared.record_sha256 };
  const restored: Restored = { head, from: content.id, lost: versions.length - 1 - versions.indexOf(onDisk) };
  const later = (await chain.versions()).filter(({ effectiveUs }) => effectiveUs > createdAtUs);
  if (later.length > 0) {
    const until = formatInstant(lastOf(later).effectiveUs);
    restored.redated = { versions: later.length, from: formatInstant(createdAtUs), until };
  }
  if (options.dryRun) return restored;

  await mendArchive(store, { ...options, head: content, expunctions: draft.expunctions });
  for (const stage of stages) await createAll(store, stage);
  if (await createRoot(store, prepared.root)) return restored;
  throw unfinished(`Cannot restore ${store.location}: another writer made version ${head.seq}`);
}

/** A backup that was taken beside a writer or an expiry can lack some of its newest root's leaves. */
async function rebuildAbsentLeaves(content: Snapshot): Promise<NewObject[]> {
  const { store } = content;
  const refs = content.root.block(PRODUCTS).values();
  const stored = await mapConcurrent(refs, store.concurrency, (ref) => readLeafBytes(store, ref));
  const wrong = stored.filter(isFinding).find(({ code }) => code !== "leaf-missing");
  if (wrong) throw damageFrom(wrong);
  const absent = refs.filter((_, i) => isFinding(stored[i]));
  const rebuilt = (await content.leaves(absent)).map((leaf) => leaf.bytes());
  return rebuilt.map((bytes) => ({ path: leafPath(sha256(bytes)), content: bytes }));
}

/**
 * Settles a fork: the branch `name` becomes the chain, and each other is set aside whole. Returns the names of those.
 * It can be run again after a kill.
 */
async function chooseBranch(scan: ChainScan, name: string, options: WriteOptions): Promise<string[]> {
  const { store, listing, roots } = scan;
  const [all, fork] = [await branchesOf(scan), await forkOf(scan)];
  const chosen = all.find((branch) => branch.name === name);
  if (!chosen || chosen.links[0]?.previous) {
    const names = fork.map(({ name }) => name).join(", ");
    const unknown = names ? `the branches are ${names}` : "the history has no fork";
    throw refused(
      `Cannot choose the branch ${JSON.stringify(name)}: ${chosen ? "some of its records are lost" : unknown}`,
    );
  }
  const isChosen = among(chosen.links);
  const rivals = fork.length > 0 ? fork : all.slice(0, 1);
  const others = rivals.map(({ links }) => branchOf(links, isChosen)).filter(({ own }) => own.length > 0);
  const sharedCount = Math.min(chosen.links.length, ...others.map(({ links, own }) => links.length - own.length));
  const fault = await proveBranch(store, { ...chosen, own: chosen.links.slice(sharedCount) });
  const [to, from] = [chosen.links.toReversed(), chosen.links.slice(0, sharedCount).reverse()];
  const findings = fault ? [fault] : await checkRecovered(store, { to, from, others: others.map(({ own }) => own) });
  stopAtErrors(findings, `choose the branch ${name}`, "Copy its files in first.");

  for (const { name, links } of others) {
    await createAll(store, [{ path: branchPath(name), content: segmentContent(store, links) }]);
    const kept = await readKeptBranch(store, name);
    if (!Array.isArray(kept)) throw damaged(`Cannot keep ${branchPath(name)}: it does not read back as written`);
  }
  const writer = new RepairWriter(store, options);
  const dropped = others.flatMap(({ own }) => own).sort(byChainOrder).reverse();
  // A segment that goes on into another branch may be the only copy of the chosen one's records.
  const isDropped = among(dropped);
  for (const path of present(listing, "the listing").segments.map(segmentPath)) {
    const lines = (await readSegment(store, path))?.lines.filter((line) => line !== null) ?? [];
    if (!lines.some(isDropped)) continue;
    for await (const [link, bytes] of recordBytes(store, lines.filter(isChosen))) {
      await writer.ensure(recordPath(link), bytes);
    }
    await writer.flush();
    await writer.put(path, null);
  }
  await pointAt(store, lastOf(chosen.links));
  const stored = new Set(roots);
  for (const link of dropped) {
    if (stored.has(link.seq) && await storedRootSha256(store, link.seq) === link.root_sha256) {
      await writer.put(rootPath(link.seq), null);
    }
  }
  // Newest first, so that what a kill leaves is still a branch.
  for (const link of dropped) await store.delete([recordPath(link)]);
  const { remaining } = await repairLocked(store, options);
  stopAtErrors(remaining, `go on from the branch ${name}`, "Mend that, and run this again.");
  return others.map(({ name }) => name);
}
