/** What a published copy has for those who come without annals: `latest/` and the page. */

import type { CheckOptions } from "../anchor/check.ts";
import { pinOf } from "../anchor/pin.ts";
import { inGroups } from "../base/concurrent.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { namesInLatest, type Placer } from "../content/place.ts";
import { expunctionsOf } from "../format/expunged.ts";
import { PAGE_PATH, type Site } from "../format/published.ts";
import { PRODUCTS } from "../format/root.ts";
import { carryOut } from "../maintain/expunge.ts";
import type { History } from "../read/history.ts";
import { areLinked, latestFolders, relivedSince, strangersInLatest } from "../read/latest.ts";
import type { Clock } from "../store/clock.ts";
import type { Verified } from "../verify/inspect.ts";
import { verifyChain } from "../verify/verify.ts";

/**
 * Writes the pages of a published copy, from the verification that has just been made of it. False if they say that it
 * failed. `site/` has the one that `publish` uses.
 */
export type PageWriter = (
  history: History,
  options: Observer & Clock & { verified: Verified; anchor?: CheckOptions },
) => Promise<boolean>;

/** How to bring a site up to date. */
export interface SiteOptions extends Observer, Clock {
  /** How far it has been brought. */
  site: Site;
  /** The one that placed the new editions, and so knows which of their files need not be hashed again. */
  placer: Placer;
  /** The anchor that has just been signed, whose key the page gives. */
  anchor?: CheckOptions;
}

/**
 * Brings `latest/` to the newest version, destroys what has been expunged, and writes the page. It returns the damage
 * that it met. A step that met any is done again by each run, until that has been mended.
 */
export async function updateSite(
  history: History,
  options: SiteOptions & { writePages: PageWriter; save(site: Site): Promise<void> },
): Promise<string[]> {
  const { store, head: { id: { seq }, root } } = history;
  const { onNotice, onProgress, nowUs, anchor } = options;
  let { site } = options;
  const reach = (step: Partial<Site>): Promise<void> => options.save(site = { ...site, ...step });
  if (site.latest !== seq) {
    await updateLatest(history, options);
    await reach({ latest: seq });
  }

  const [expunctions, damage] = [expunctionsOf(root()), [] as string[]];
  for (const expunction of expunctions.slice(site.expunged)) {
    const left = await carryOut(history, expunction, { actor: "", onNotice, onProgress, nowUs });
    damage.push(...left.map((path) => `${path} is damaged, and may still hold expunged content`));
  }
  if (site.expunged !== expunctions.length && damage.length === 0) await reach({ expunged: expunctions.length });

  if (site.page?.seq === seq) return damage;
  const checks = { onNotice, onProgress, nowUs, holdsRecords: true, onlyReports: true };
  const verified = await verifyChain(store, { ...checks, pin: site.page ?? undefined, readsWhole: true });
  const { since } = verified.scan;
  if (since) {
    verified.skipped[0] = `versions up to ${since.seq}, with their editions, which were checked as they were published`;
  }
  const ok = await options.writePages(history, { onNotice, onProgress, nowUs, verified, anchor });
  if (!ok) return [...damage, `${PAGE_PATH} says that the copy fails verification`];
  await reach({ page: await pinOf(verified) });
  return damage;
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
