/** Opens a new epoch on a catalog whose files came back from a backup. It loses nothing. */

import { lastOf, present } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { damaged, refused, unfinished } from "../base/errors.ts";
import { damageFrom, type Finding, isFinding, SEE_REPAIR, stopAtErrors } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { keptBranchNames, readKeptBranch } from "../chain/branches.ts";
import { NO_DELETIONS, readDeletionLog } from "../chain/deletion_log.ts";
import { isLink, Linker } from "../chain/link.ts";
import { hintOf, readLeafBytes, storedRootSha256 } from "../chain/objects.ts";
import { Snapshot } from "../chain/snapshot.ts";
import type { Version } from "../chain/timeline.ts";
import { encodeCurrent } from "../format/catalog.ts";
import type { Expunction } from "../format/expunged.ts";
import {
  byChainOrder,
  CURRENT_PATH,
  LATEST_PATH,
  leafPath,
  recordPath,
  type RootId,
  rootIdOf,
  rootPath,
  shortName,
} from "../format/paths.ts";
import { PRODUCTS } from "../format/root.ts";
import { formatInstant } from "../format/time.ts";
import { Chain } from "../read/chain.ts";
import type { When } from "../read/when.ts";
import { branchesOf } from "../sources/branch.ts";
import { scanChain } from "../sources/source.ts";
import type { ChainScan } from "../sources/scan.ts";
import { clockAdvice, MAX_CLOCK_SKEW_US, nowUs } from "../store/clock.ts";
import { OverlayStore } from "../store/overlay.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { checkBranches } from "../verify/branches.ts";
import { checkIdentity } from "../verify/pointers.ts";
import { checkPlaces } from "../verify/step.ts";
import { checkVersions } from "../verify/versions.ts";
import { createRoot, eventOf, prepare, type Prepared } from "../write/commit.ts";
import { Draft } from "../write/draft.ts";
import { keepBack } from "../write/keep_back.ts";
import { type DryRunOptions, withOwnedCatalog, writeCatalog } from "../write/writer.ts";
import { chooseBranch } from "./choose_branch.ts";
import { expunctionsAlong } from "./recovered.ts";
import { mendArchive } from "./repair_archive.ts";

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
    const epoch = options.epoch ?? highestEpoch(scan) + 1;
    await checkChoice(scan, { ...options, branch, epoch });
    const set_aside = await chooseBranch({ ...scan, store: target }, branch, rehearsed);
    return { ...await restoreScanned(await scanChain(target), { ...rehearsed, epoch }), set_aside };
  });
}

/** Whether an earlier run has got as far as the first version after this branch. */
function isRestoredFrom({ recorded }: ChainScan, branch: string): boolean {
  const last = recorded.at(-1);
  return !!last && isLink(last) && last.previous_epoch_last_sha256?.slice(0, 12) === branch;
}

/** Makes the restore's own checks of the epoch and the time early, so that a refusal leaves the fork as it was. */
async function checkChoice(scan: ChainScan, options: RestoreOptions & { epoch: number }): Promise<void> {
  checkEpoch(scan, options.epoch);
  const chosen = (await branchesOf(scan)).find(({ name }) => name === options.branch);
  if (chosen) await restoreTimeUs(new Chain(scan.store, chosen.links.toReversed()), options);
}

async function restoreScanned(scan: ChainScan, options: RestoreOptions): Promise<Restored> {
  const { store } = scan;
  const fork = await checkBranches(scan, { provesKept: false });
  stopAtErrors(fork.findings, `restore ${store.location}`, "Choose one with --branch NAME.");
  const findings = [scan.findings, checkPlaces(scan), checkIdentity(scan), await checkTip(store, scan)].flat();
  // A backup from before an earlier restore can have roots past the newest version. `headOnDisk` judges those.
  stopAtErrors(findings.filter(({ code }) => code !== "root-stray"), `restore ${store.location}`);
  const versions = scan.recorded as Version[];
  const onDisk = await headOnDisk(store, scan);
  const { last, expiries } = await readDeletionLog(store, scan.catalog.catalog_id);

  const plan = isCutShort(scan, { onDisk, epoch: options.epoch }) ? null : await planEpoch(scan, onDisk, options);
  const restored = plan?.restored ?? resumed(versions, onDisk);
  if (options.dryRun) return restored;

  const { restore_epoch, seq } = restored.head;
  if (plan) {
    await mendArchive(store, { ...options, head: plan.content, expunctions: plan.expunctions });
    for (const stage of plan.stages) await createAll(store, stage);
    if (!await createRoot(store, plan.root)) {
      throw unfinished(`Cannot restore ${store.location}: another writer made version ${seq}`);
    }
  }
  const planned = expiries.at(-1)?.plan.expired_through ?? 0;
  const expired_through = Math.min(Math.max(scan.catalog.expired_through, planned), seq - 1);
  await writeCatalog(store, { ...scan.catalog, restore_epoch, expired_through, last_plan: last });
  for (const path of [LATEST_PATH, CURRENT_PATH]) await store.replace(path, encodeCurrent(restored.head));
  return restored;
}

function highestEpoch({ catalog, listing, current }: ChainScan): number {
  return Math.max(
    catalog.restore_epoch,
    ...present(listing, "the listing").epochs,
    hintOf(current)?.restore_epoch ?? 0,
  );
}

function checkEpoch(scan: ChainScan, epoch: number): void {
  if (epoch > highestEpoch(scan)) return;
  throw refused(`Cannot restore into epoch ${epoch}: it must be higher than ${highestEpoch(scan)}`);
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

/** The first version of a new epoch, of which nothing is written yet. */
interface EpochPlan extends Pick<Prepared, "root" | "stages"> {
  restored: Restored;
  /** The version on disk, whose content it has. */
  content: Snapshot;
  expunctions: Expunction[];
}

async function planEpoch(scan: ChainScan, onDisk: Version, options: RestoreOptions): Promise<EpochPlan> {
  const { store, catalog, listing } = scan;
  const versions = scan.recorded as Version[];
  const restore_epoch = options.epoch ?? highestEpoch(scan) + 1;
  checkEpoch(scan, restore_epoch);

  const [chain, tip] = [new Chain(store, versions.toReversed()), present(versions.at(-1), "the last version")];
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
  return { restored, content, expunctions: draft.expunctions, root: prepared.root, stages };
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
