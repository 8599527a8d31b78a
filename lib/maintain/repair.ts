/** Mends a catalog from its history. It writes only bytes that the chain pins, and keeps what it replaces. */

import { refused, unlessDamaged } from "../base/errors.ts";
import { distinct, type Finding, FROM_BACKUP, isError, isFinding } from "../base/findings.ts";
import { isLink } from "../chain/link.ts";
import { exists, hintOf, storedRootSha256 } from "../chain/objects.ts";
import { unbrokenTail, type Version } from "../chain/timeline.ts";
import { encodeCatalog, encodeCurrent, salvageRetention } from "../format/catalog.ts";
import { expunctionsOf } from "../format/expunged.ts";
import {
  byChainOrder,
  CATALOG_PATH,
  CURRENT_PATH,
  recordPath,
  type RootId,
  rootPath,
  sameRoot,
} from "../format/paths.ts";
import { archivedProducts } from "../read/archive.ts";
import { History } from "../read/history.ts";
import { firstLook } from "../sources/source.ts";
import { OverlayStore } from "../store/overlay.ts";
import type { Store } from "../store/store.ts";
import { type Depth, inspect, inspectCatalog, type Verified } from "../verify/inspect.ts";
import { derivedCatalog, isHeadDisputed, wasTakenOver } from "../verify/pointers.ts";
import type { Mender } from "../verify/span.ts";
import { checkVersions } from "../verify/versions.ts";
import { checkWritable, type DryRunOptions, withLock } from "../write/writer.ts";
import { Backup } from "./backup.ts";
import { checkRecovered } from "./recovered.ts";
import { mendArchive } from "./repair_archive.ts";
import { takeEditions } from "./repair_editions.ts";
import {
  badRecords,
  mendDeletionLog,
  mendRecords,
  mendSegments,
  takePlans,
  takeRecords,
  takeUnrecorded,
  withCode,
} from "./repair_history.ts";
import { type Mended, RepairWriter } from "./repair_writer.ts";

/** What a repair did, or would do. */
export interface Repaired {
  mended: Mended[];
  /** The errors that it cannot mend. With no copy, editions' files are looked at only before a lost tail comes back. */
  remaining: Finding[];
}

/** How to repair. */
export interface RepairOptions extends DryRunOptions {
  /** Make the newest records again from their roots, although nothing shows those to be unchanged. */
  trustRoots?: boolean;
  /** A copy to take what is missing or damaged from. With one, every edition is checked too. */
  from?: Store;
}

/**
 * Repairs a catalog. What it cannot prove, it reports and leaves alone.
 *
 * @example
 * ```ts
 * await repair(await openStore("tampered"), { from: await openStore("site"), actor });
 * ```
 */
export async function repair(store: Store, options: RepairOptions): Promise<Repaired> {
  checkWritable(store);
  checkWritable(store, (await firstLook(store)).source);
  return await withLock(store, options, () => repairLocked(store, options));
}

/** Repairs for a caller that holds the lock. */
export async function repairLocked(store: Store, options: RepairOptions): Promise<Repaired> {
  const writer = new RepairWriter(options.dryRun ? new OverlayStore(store) : store, options);
  const look = (depth: Depth): Promise<Verified> =>
    inspectCatalog(writer.mended.size > 0 ? writer.store : store, { ...options, depth });

  let looked = await look("structure");
  const isForked = (): boolean => looked.branches.fork.length > 0;
  /** Takes a step, and says whether it changed anything. If so, the catalog has been looked at again. */
  const changes = async (step: (writer: RepairWriter, looked: Verified) => Promise<void>): Promise<boolean> => {
    const count = writer.mended.size;
    await step(writer, looked);
    await writer.flush();
    if (writer.mended.size > count) looked = await look("structure");
    return writer.mended.size > count;
  };
  const backup = options.from && await Backup.open(options.from);
  for (const step of backup ? [takeRecords, takePlans, takeUnrecorded] : []) {
    // What a root that comes back names may be missing too.
    while (!isForked() && await changes(() => step(writer, looked, backup!)));
  }
  if (looked.scan.recorded.length === 0 && isFinding(looked.scan.stored)) {
    throw refused(`Cannot repair ${store.location}: it has neither a history nor a ${CATALOG_PATH} to work from`);
  }
  for (const step of [mendRecords, mendSegments, mendDeletionLog]) {
    // Whatever is mended for one branch of a fork is damage to the other.
    if (isForked()) return { mended: [...writer.mended.values()], remaining: withCode(looked, "chain-forked") };
    await changes(step);
  }
  const ofEditions = backup && await takeEditions(writer, { store, backup });
  if (ofEditions === null) {
    options.onNotice?.("Editions' files were not checked, since the newest version cannot be read.");
  }
  const count = writer.mended.size;
  const proved = await inspect(looked.scan, { ...options, depth: "versions" });
  // A dry run has not written the files that it would take.
  const lacking = (await checkLostTail(proved)).filter(({ path }) => !options.dryRun || !writer.mended.has(path));
  await mendInventory(writer, proved, { mendsTail: lacking.length === 0 });
  for (const step of lacking.length === 0 ? [mendCatalog, mendCurrent] : []) await step(writer, proved);

  // What was rebuilt is what has just been proved. Only what the pointers now mean is looked at again.
  const paths = new Set([...writer.mended.keys()].slice(count));
  const unmended = (findings: Finding[]): Finding[] => findings.filter(({ path }) => !paths.has(path));
  const left = paths.size === 0 || options.dryRun
    ? unmended(proved.findings)
    : [...(await look("structure")).findings, ...unmended(proved.proof.findings)];
  const head = (await archivedProducts(store)).length > 0 && await exists(writer.store, CATALOG_PATH) &&
    await unlessDamaged(async () => (await History.open(writer.store)).snapshot());
  const unpacked = head ? await mendArchive(store, { ...options, head, expunctions: expunctionsOf(head.root) }) : [];
  const fix = "copy the later editions' files back and repair again, or go on without them with annals restore CATALOG";
  const remaining = distinct([...left, ...lacking, ...ofEditions ?? []]).filter(isError).map((found) =>
    lacking.length > 0 && (found.code === "tail-lost" || lacking.includes(found))
      ? { ...found, fix, command: undefined }
      : beyondRepair(found, options)
  );
  return { mended: [...writer.mended.values(), ...unpacked], remaining };
}

/** What the versions past the newest stored root lack. Rebuilding their roots would make their editions live. */
async function checkLostTail({ scan, findings }: Verified): Promise<Finding[]> {
  const { store, recorded, top } = scan;
  const [links, current] = [unbrokenTail(recorded), hintOf(scan.current)];
  if (!findings.some(({ code }) => code === "tail-lost") || !links[0] || (current && sameRoot(current, links[0]))) {
    return [];
  }
  const topSha256 = await storedRootSha256(store, top);
  const served = links.findIndex(({ root_sha256 }) => root_sha256 === topSha256);
  return served < 0 ? [] : await checkRecovered(store, { to: links, from: links.slice(served) });
}

/** An error that repair has left, with a fix that does not send the user back to it. */
function beyondRepair(found: Finding, { from }: RepairOptions): Finding {
  if (found.command !== "repair") return found;
  const way = from ? "try another copy" : FROM_BACKUP.fix;
  return { ...found, fix: `${way}, or see Recovery in the operator's guide`, command: undefined };
}

async function mendInventory(
  writer: RepairWriter,
  looked: Verified,
  { mendsTail }: { mendsTail: boolean },
): Promise<void> {
  const { scan, log } = looked;
  const slots = scan.recorded;
  // What comes before a break in the chain is not pinned by the head.
  const bad = badRecords(looked);
  const firstPinned = slots.findLastIndex((slot) => !isLink(slot) || bad.has(slot.path)) + 1;
  const topSha256 = await storedRootSha256(writer.store, scan.top);
  const lastPinned = mendsTail
    ? slots.length - (isHeadDisputed(scan) ? 2 : 1)
    : slots.findLastIndex(({ root_sha256 }) => root_sha256 === topSha256);

  if (withCode(looked, "root-missing", "root-damaged", "tail-lost", "leaf-missing", "leaf-damaged").some(isError)) {
    const mend: Mender = async ({ path, bytes, index }) => {
      if (index >= firstPinned && index <= lastPinned) await writer.put(path, bytes);
    };
    await checkVersions(writer.store, { onProgress: writer.options.onProgress, slots, log, mend });
  }
  if (firstPinned === 0 && slots.length > 0) {
    for (const { path } of withCode(looked, "root-stray").filter(isError)) await writer.put(path, null);
  }
  await writer.flush();
}

async function mendCatalog(writer: RepairWriter, looked: Verified): Promise<void> {
  const { scan, log } = looked;
  const { catalog, recorded: slots, source: { recordsFirst } } = scan;
  const isCatalogReadable = !isFinding(scan.stored);
  const isOwned = recordsFirst || wasTakenOver(scan, log);
  const isWrong = withCode(looked, "catalog-damaged", "catalog-downgraded", "catalog-stale").length > 0 ||
    catalog.last_plan > log.last;
  // With a damaged plan, what a readable one says about expiry is better than what can be derived.
  const isKnown = slots.length > 0 && slots.every(isLink) && (!isCatalogReadable || !log.findings.some(isError));
  if (!isOwned || !isWrong || !isKnown) return;

  const derived = derivedCatalog(scan, log);
  if (!isCatalogReadable || !recordsFirst) {
    const stored = await unlessDamaged(() => writer.store.read(CATALOG_PATH));
    derived.retention = { ...derived.retention, ...stored && salvageRetention(stored) };
    writer.options.onNotice?.(
      `Retention settings that ${CATALOG_PATH} had lost are back at their defaults. Check "annals config" before the next expiry.`,
    );
  }
  await writer.ensure(CATALOG_PATH, encodeCatalog(derived));
  await writer.flush();
}

async function mendCurrent(writer: RepairWriter, looked: Verified): Promise<void> {
  const { scan, head } = looked;
  const current = hintOf(scan.current);
  if (!head?.root_sha256 || withCode(looked, "current-missing", "current-damaged", "current-behind").length === 0) {
    return;
  }
  const inHistory = (scan.recorded.at(-1) as Version | undefined)?.path;
  const headPaths = [rootPath(head.seq), recordPath(head as RootId), inHistory];
  const isWrong = (found: Finding): boolean => isError(found) && !writer.mended.has(found.path);
  const isHeadSound = !looked.findings.some((found) => headPaths.includes(found.path) && isWrong(found));
  // Moving it back would hide that later versions were made.
  const isAhead = current && byChainOrder(current, head) > 0;
  if (isHeadSound && !isAhead && !isHeadDisputed(scan)) {
    await writer.ensure(CURRENT_PATH, encodeCurrent(head as RootId));
  }
  await writer.flush();
}
