/** What a published copy has besides its catalog: the lookup, `latest/` and the pages. */

import { signAnchor, type TreeHead } from "../anchor/anchor.ts";
import type { CheckOptions } from "../anchor/check.ts";
import type { Signer } from "../anchor/keys.ts";
import { formatNote } from "../anchor/note.ts";
import { pinOf } from "../anchor/pin.ts";
import { toBytes } from "../base/bytes.ts";
import { inGroups } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import type { Link } from "../chain/link.ts";
import { namesInLatest, type Placer } from "../content/place.ts";
import { expunctionsOf } from "../format/expunged.ts";
import { decodeLookup, lookupPath, partPath, PARTS_FOLDER, partsOf } from "../format/lookup.ts";
import { ANCHOR_PATH } from "../format/paths.ts";
import { encodeSite, type Named, REPORT_PATH, type Site, SITE_PATH } from "../format/published.ts";
import { PRODUCTS } from "../format/root.ts";
import { carryOut } from "../maintain/expunge.ts";
import type { History } from "../read/history.ts";
import { areLinked, latestFolders, relivedSince, strangersInLatest } from "../read/latest.ts";
import { makeLookup } from "../read/lookup.ts";
import type { Clock } from "../store/clock.ts";
import type { Store } from "../store/store.ts";
import type { Verified } from "../verify/inspect.ts";
import { verifyChain } from "../verify/verify.ts";

/** What writes a published copy's pages. `site/` has the one that `publish` uses. */
export interface Pages {
  /** Whether the stored ones need no work, unless there is a new version. */
  areCurrent: boolean;
  /**
   * Brings them to the newest version, and gives `commit` the hash of their list. The audit report is made from
   * `verified`, and stays as it is without that. False if the report says that the copy failed.
   */
  write(
    history: History,
    options: { verified?: Verified; anchor?: CheckOptions; commit(derived: string): Promise<void> },
  ): Promise<boolean>;
}

/** A key, and the records that a run has made or proved, which are all that it signs. */
interface Signing {
  signer: Signer;
  head: TreeHead;
}

/** How to bring a site up to date. */
interface SiteOptions extends Observer, Clock {
  /** How far it has been brought. */
  site: Site;
  /** The one that placed the new editions, and so knows which of their files need not be hashed again. */
  placer: Placer;
}

/**
 * Signs, brings `latest/` to the newest version, destroys what has been expunged, and writes the pages. It returns the
 * damage that it met. A step that met any is done again by each run, until that has been mended.
 */
export async function updateSite(
  history: History,
  options: SiteOptions & { pages: Pages; signing?: Signing },
): Promise<string[]> {
  const { store, head: { id: { seq }, root } } = history;
  const { onNotice, onProgress, nowUs, signing, pages } = options;
  let { site } = options;
  let signed: Named | undefined;
  const reach = async (step: Partial<Site>): Promise<void> => {
    site = { ...site, ...step };
    if (signing && signed?.derived !== site.derived) {
      await store.replace(ANCHOR_PATH, toBytes(await anchorText(signing, signed = site)));
    }
    await store.replace(SITE_PATH, encodeSite(site));
  };
  await reach({});
  if (site.latest !== seq) {
    await updateLatest(history, options);
    await reach({ latest: seq });
  }

  const commit = (derived: string): Promise<void> => reach({ derived });
  const [expunctions, damage] = [expunctionsOf(root()), [] as string[]];
  // What was derived from a file goes before the file does.
  if (site.expunged !== expunctions.length) await pages.write(history, { commit });
  for (const expunction of expunctions.slice(site.expunged)) {
    const left = await carryOut(history, expunction, { actor: "", onNotice, onProgress, nowUs });
    damage.push(...left.map((path) => `${path} is damaged, and may still hold expunged content`));
  }
  if (site.expunged !== expunctions.length && damage.length === 0) await reach({ expunged: expunctions.length });

  if (site.page?.seq === seq && pages.areCurrent) return damage;
  const checks = { onNotice, onProgress, nowUs, holdsRecords: true, onlyReports: true, derived: null };
  const verified = await verifyChain(store, { ...checks, pin: site.page ?? undefined, readsWhole: true });
  const { since } = verified.scan;
  if (since) {
    verified.skipped[0] = `versions up to ${since.seq}, with their editions, which were checked as they were published`;
  }
  // The pages get an anchor with no extension lines, since one of those will cover the pages.
  const anchor = signing && { text: await anchorText(signing), path: ANCHOR_PATH, verifier: signing.signer };
  if (!await pages.write(history, { verified, anchor, commit })) {
    return [...damage, `${REPORT_PATH} says that the copy fails verification`];
  }
  await reach({ page: await pinOf(verified) });
  return damage;
}

async function anchorText({ head, signer }: Signing, names?: Named): Promise<string> {
  return formatNote((await signAnchor(head, signer, names)).note);
}

/** Whether {@link updateSite} would find nothing to do. */
export function isUpToDate(
  { head: { id: { seq }, root } }: History,
  { latest, page, expunged, lookup }: Site,
): boolean {
  return lookup !== null && latest === seq && page?.seq === seq && expunged === expunctionsOf(root()).length;
}

/** Brings `latest/` to the newest version. Each file is replaced in one step. */
export async function updateLatest(history: History, { site, placer, onProgress }: SiteOptions): Promise<void> {
  const { store, head: { id: { seq } } } = history;
  const snapshot = await history.snapshot();
  const isWhole = site.latest === 0 || site.latest > seq;
  const ids = isWhole
    ? snapshot.root.block(PRODUCTS).values().map(({ product_id }) => product_id)
    : [...await relivedSince(history, site.latest)];
  if (isWhole) await store.delete(await strangersInLatest(snapshot));
  let done = 0;
  for (const some of inGroups(ids, BATCH_OBJECTS)) {
    const folders = await latestFolders(snapshot, some);
    await store.delete(folders.flatMap(({ extra }) => extra));
    for (const { folder } of folders) await store.dropEmptyFolders?.(folder);
    const wanted = folders.flatMap((folder) => namesInLatest(store, folder));
    await placer.placeAll(wanted.filter(({ path, heldAt }) => !areLinked(store, heldAt, path)));
    onProgress?.("Updating latest/", { done: done += some.length, total: ids.length });
  }
}

/**
 * Stores the lookup of these records, and returns its hash. It keeps the parts of the `previous` one, which caches may
 * still name, and deletes all others. With `refresh`, it does not take a stored part to be sound.
 */
export async function storeLookup(
  store: Store,
  { links, previous, refresh }: { links: Link[]; previous: string | null; refresh?: boolean },
): Promise<string> {
  const { sha256, bytes, parts } = await makeLookup(store, links);
  const stored = new Set((await store.list(PARTS_FOLDER)).map(({ name }) => `${PARTS_FOLDER}/${name}`));
  const objects = Array.from(parts, ([hash, content]) => ({ path: partPath(hash), content }))
    .filter(({ path }) => refresh || !stored.has(path))
    .concat({ path: lookupPath(sha256), content: bytes });
  const created = await store.create(objects);
  for (const [i, { path, content }] of objects.entries()) {
    if (created[i] === "different") await store.replace(path, content);
  }
  if (previous === sha256) return sha256;

  const older = previous && await store.read(lookupPath(previous));
  const kept = older ? await unlessDamaged(() => partsOf(decodeLookup(older)), []) : [];
  for (const hash of [...parts.keys(), ...kept]) stored.delete(partPath(hash));
  await store.delete([...stored]);
  return sha256;
}
