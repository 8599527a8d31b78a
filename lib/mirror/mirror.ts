/** Makes or updates a copy of a catalog, from its verified chain. The source is only read, and is never locked. */

import { toBytes } from "../base/bytes.ts";
import { isDamage, isUnfinished, refused, unfinished } from "../base/errors.ts";
import { damageFrom, distinct, type Finding, isFinding, showsDamage, stopAtErrors } from "../base/findings.ts";
import type { DeletionLog } from "../chain/deletion_log.ts";
import { exists } from "../chain/objects.ts";
import { Snapshot } from "../chain/snapshot.ts";
import type { Version } from "../chain/timeline.ts";
import type { Catalog } from "../format/catalog.ts";
import { expunctionsOf } from "../format/expunged.ts";
import { branchPath, byChainOrder, CATALOG_PATH, FIRST_MIRROR_PATH, type RootId, rootIdOf } from "../format/paths.ts";
import type { Pin } from "../format/pin.ts";
import { segmentContent } from "../maintain/compact.ts";
import { carryOut, heldExpunged } from "../maintain/expunge.ts";
import { deleteTemporaries } from "../maintain/reclaim.ts";
import { Archive } from "../read/archive.ts";
import { History } from "../read/history.ts";
import { readSite } from "../read/latest.ts";
import type { ChainScan } from "../sources/scan.ts";
import { ServedSite } from "../sources/served.ts";
import { type FirstLook, firstLook } from "../sources/source.ts";
import { overlap } from "../store/overlap.ts";
import { createAll, type Store } from "../store/store.ts";
import type { Verified } from "../verify/inspect.ts";
import { fingerprint, verifyChain } from "../verify/verify.ts";
import { advanceCurrent, checkWritable, type DryRunOptions, withLock } from "../write/writer.ts";
import { copyPacks, Overtaken } from "./archive.ts";
import { copyDerived } from "./derived.ts";
import { arrivalsOf, copyEditions } from "./editions.ts";
import { addSegments, addVersions, movePointers, newBranches } from "./history.ts";
import { closeLikeSource } from "./permissions.ts";
import { checkExtends, isLevel, mendFirst, type Position, positionOf } from "./position.ts";
import { explainUncopied, followSite, readExtras } from "./site.ts";
import { doomedOf, followExpiries } from "./sweep.ts";

/** A run that meets a fault in a source that has changed meanwhile starts again, at most this often. */
const MAX_ROUNDS = 8;

/** How to mirror. */
export interface MirrorOptions extends DryRunOptions {
  /** Also destroy, in the mirror, what the source has expunged. */
  expunge?: boolean;
}

/** What a run did, or would do. */
export interface Mirrored {
  /** The mirror's newest version afterwards. Null if its first run has yet to finish. */
  head: RootId | null;
  versions: number;
  editions: number;
  files: number;
  packs: number;
  /** The size of the files and packs that were read from the source. The others are links, or copies within the mirror. */
  bytes: number;
  plans: number;
  /** How many objects went because the source has expired or archived them. */
  deleted: number;
  /** How many expunctions were carried over, and how many of them the mirror was seen to keep the content of. */
  expunged: number;
  kept_expunged: number;
  /** The source's damage. The mirror stops before the first version that needs any of it. */
  findings: Finding[];
}

/** What one run works from. */
export interface Run extends MirrorOptions {
  source: Store;
  dest: Store;
  position: Position;
  /** What has been done so far. It is added to. */
  result: Mirrored;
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

/**
 * Brings `dest`, which is empty or an earlier copy, up to `source`.
 *
 * @example
 * ```ts
 * await mirror(store, await openStore("backup"), { actor });
 * ```
 */
export async function mirror(source: Store, dest: Store, options: MirrorOptions): Promise<Mirrored> {
  checkWritable(dest);
  if (overlap(source, dest)) {
    throw refused(`Cannot mirror ${source.location} to ${dest.location}: neither may be the other, or inside it`);
  }
  source = await ServedSite.open(source);
  const result: Mirrored = {
    head: null,
    versions: 0,
    editions: 0,
    files: 0,
    packs: 0,
    bytes: 0,
    plans: 0,
    deleted: 0,
    expunged: 0,
    kept_expunged: 0,
    findings: [],
  };
  // A first look, so that no `LOCK` is left where there will be no mirror.
  if (!await exists(dest, CATALOG_PATH)) await positionOf(dest, (await lookAt(source)).catalog.catalog_id);

  await withLock(dest, options, async () => {
    const look = await lookAt(source);
    const extras = look.catalog.published && !options.dryRun ? await readExtras(source) : null;
    const hasChanged = await catchUp(source, { ...options, dest, result, look: extras ? await lookAt(source) : look });
    if (!result.head || (options.dryRun && !await exists(dest, CATALOG_PATH))) return;
    // What was derived from a file goes before the file does.
    const [hash, ours] = [result.findings.length === 0 && extras?.site.derived, extras && await readSite(dest)];
    const uncopied = hash
      ? await copyDerived(source, dest, { hash, old: ours?.derived ?? null, dropsStale: options.expunge })
      : [];
    const isBehind = !!extras && extras.site.expunged > (ours?.expunged ?? 0);
    const held = hasChanged || isBehind || options.expunge ? await heldExpunged(await History.open(dest)) : [];
    result[options.expunge ? "expunged" : "kept_expunged"] = held.length;
    for (const one of options.expunge && !options.dryRun ? held : []) {
      for (const path of await carryOut(await History.open(dest), one, options)) {
        options.onNotice?.(`The mirror's ${path} is damaged, and may still hold expunged content. ${mendFirst(dest)}`);
      }
    }
    if (!extras) return;
    const site = { extras: result.findings.length === 0 ? extras : null, keepsExpunged: result.kept_expunged > 0 };
    result.findings.push(...await followSite(dest, { ...options, ...site, hasDerived: uncopied.length === 0 }));
    result.findings.push(...await explainUncopied(source, uncopied, { ...options, ...extras }));
  });
  return result;
}

/** Follows the source, and says whether it had anything new. The caller holds the mirror's lock. */
async function catchUp(
  source: Store,
  { look, ...options }: MirrorOptions & { dest: Store; result: Mirrored; look: Look },
): Promise<boolean> {
  const { dest, result } = options;
  for (let round = 1;; round++, look = await lookAt(source)) {
    const position = await positionOf(dest, look.catalog.catalog_id);
    [result.head, result.findings] = [position.base && rootIdOf(position.base), []];
    if (await isLevel(source, { look, dest, position })) return round > 1;
    const before = await fingerprint(source);
    const goesAgain = async (): Promise<boolean> => round < MAX_ROUNDS && await fingerprint(source) !== before;
    try {
      result.findings = await follow(await prepareRun(source, { ...options, position }));
      if (result.findings.length === 0 || !await goesAgain()) return true;
    } catch (error) {
      const isRace = error instanceof Overtaken || isDamage(error) || isUnfinished(error);
      if (isRace && await goesAgain()) continue;
      throw error instanceof Overtaken ? unfinished(`Cannot mirror ${source.location}: it keeps changing`) : error;
    }
  }
}

type Look = FirstLook & { catalog: Catalog };

async function lookAt(source: Store): Promise<Look> {
  const look = await firstLook(source);
  if (look.source.refusals.write) {
    throw refused(
      `Cannot mirror ${source.location}: it has StatCat's own history, which cannot rebuild the roots that StatCat ` +
        "removes, so a copy cannot follow it safely. Copy its files while StatCat is idle, and verify the copy.",
    );
  }
  if (isFinding(look.stored)) throw damageFrom(look.stored);
  return { ...look, catalog: look.stored };
}

/** Verifies as much of the source as the mirror lacks, and checks that it extends the mirror. It writes nothing. */
async function prepareRun(
  source: Store,
  options: MirrorOptions & Pick<Run, "dest" | "position" | "result">,
): Promise<Run> {
  const { position: { catalog, base, link, recordsFirst, lastPlan, openPlans }, onProgress } = options;
  for (const store of [source, options.dest]) Archive.forget(store);
  const last_plan = (openPlans[0] ?? lastPlan + 1) - 1;
  const pin = recordsFirst && link
    ? { ...rootIdOf(link), catalog_id: catalog!.catalog_id, record_sha256: link.record_sha256, last_plan } as Pin
    : undefined;
  const check = async (pin?: Pin): Promise<Verified> => {
    const verified = await verifyChain(source, { ...options, depth: "versions", holdsRecords: true, pin, onProgress });
    const faults = verified.findings.filter(({ code }) => code !== "pin-mismatch");
    stopAtErrors(faults, `mirror ${source.location}${faults.some(showsDamage) ? ", which is damaged" : ""}`);
    await checkExtends(verified, options);
    return verified;
  };
  const freshIn = ({ slots }: Verified): Version[] =>
    (slots as Version[]).filter((version) => !base || byChainOrder(version, base) > 0);
  let verified = await check(pin);
  const isFullCopy = needsFullCopy(base, freshIn(verified));
  if (isFullCopy && verified.scan.since) verified = await check();
  const { scan, slots, log: whole } = verified;
  // The log is read after the chain, so it may go on further.
  const later = whole.expiries.findIndex(({ plan }) => byChainOrder(plan.head, slots.at(-1)!) > 0);
  const log = { ...whole, expiries: whole.expiries.slice(0, later < 0 ? undefined : later) };
  return { ...options, source, scan, versions: slots as Version[], fresh: freshIn(verified), log, isFullCopy };
}

/** Whether the versions after `base` cannot each be committed on the one before. */
function needsFullCopy(base: RootId | null, fresh: Version[]): boolean {
  return !base || fresh.some(({ seq, previous }, i) => !previous || seq !== (fresh[i - 1] ?? base).seq + 1);
}

/**
 * Copies files, then versions and packs (packs first in a full copy), then pointers and plans. Then it follows the
 * source's deletions. Returns the source's damage.
 */
async function follow(run: Run): Promise<Finding[]> {
  const { source, dest, position, scan, versions, fresh, log, result, dryRun } = run;
  const head = versions.at(-1)!;
  const { root } = await Snapshot.open(source, { id: head, lineage: () => versions.toReversed() });
  if (!dryRun) {
    await deleteTemporaries(dest);
    if (!position.catalog) {
      await createAll(dest, [{ path: FIRST_MIRROR_PATH, content: toBytes(scan.catalogId) }]);
      closeLikeSource(dest, { source, isPublished: scan.catalog.published });
    }
  }
  const branches = await newBranches(run);
  const arrivals = await arrivalsOf(run, { aside: [...branches.values()].flat(), expunctions: expunctionsOf(root) });
  const failed = await copyEditions([...arrivals.keys()], run);
  const blocking = new Set(Array.from(failed.keys(), (edition) => arrivals.get(edition)));
  const damage = distinct([...failed.values()].flat());
  const stop = fresh.findIndex((version) => blocking.has(version));
  const canStopEarly = position.recordsFirst && scan.source.recordsFirst && !run.isFullCopy;
  // Ends a run that has met damage, with `CURRENT` at the last version that the mirror has whole.
  const stopAfter = async (added: Version[], findings: Finding[]): Promise<Finding[]> => {
    if (added.length === 0) return findings;
    if (!dryRun) await advanceCurrent(dest, added.at(-1)!);
    result.head = rootIdOf(added.at(-1)!);
    result.versions += added.length;
    return findings;
  };
  if (stop >= 0) {
    const sound = canStopEarly ? fresh.slice(0, stop) : [];
    if (sound.length > 0 && !dryRun) await addVersions({ ...run, fresh: sound });
    return await stopAfter(sound, damage);
  }
  for (const { path, message } of damage) run.onNotice?.(`${path}, which no version needs, was not copied: ${message}`);

  // A new pack may lack files that a new version has expunged, so versions go before packs. A full copy waits for the
  // packs: the mirror does not verify while one is being written, and a damaged pack would leave it so.
  if (!dryRun && !run.isFullCopy) await addVersions(run);
  const packs = await copyPacks(run, root);
  result.packs += packs.sizes.length;
  result.bytes += packs.sizes.reduce((sum, size) => sum + size, 0);
  if (packs.faults.length > 0) return await stopAfter(canStopEarly ? fresh : [], packs.faults);
  if (dryRun) {
    const { roots, paths } = await doomedOf(run);
    result.deleted += roots.length + paths.length;
  } else {
    if (run.isFullCopy) await addVersions(run);
    await movePointers(run);
    await dest.delete([FIRST_MIRROR_PATH]);
    await addSegments(run);
    for (const [name, links] of branches) {
      await createAll(dest, [{ path: branchPath(name), content: segmentContent(source, links) }]);
    }
    result.deleted += await followExpiries(run, root);
  }
  result.head = rootIdOf(head);
  result.versions += fresh.length;
  result.plans += log.expiries.filter(({ plan }) => plan.plan > position.lastPlan).length;
  return [];
}
