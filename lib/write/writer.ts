/** What every operation that writes shares: the lock, the clock, and creating objects. */

import { stopIfAborted } from "../base/abort.ts";
import { limitPassed } from "../base/content.ts";
import { refused } from "../base/errors.ts";
import type { Observer } from "../base/progress.ts";
import { hintOf, readCatalog, readCurrent } from "../chain/objects.ts";
import { type Catalog, encodeCatalog, encodeCurrent, type Feature, requiring } from "../format/catalog.ts";
import { byChainOrder, CATALOG_PATH, CURRENT_PATH, type RootId } from "../format/paths.ts";
import { checkAllowed, type Source, sourceOf, type Use } from "../sources/source.ts";
import type { Clock } from "../store/clock.ts";
import type { Store } from "../store/store.ts";

const DEFAULT_LOCK_TIMEOUT_MS = 120_000;

/** Who is writing and why, and how long they will wait for the lock. */
export interface WriteOptions extends Observer, Clock {
  actor: string;
  reason?: string;
  lockTimeoutMs?: number;
}

/** Options of an operation that can be rehearsed. */
export interface DryRunOptions extends WriteOptions {
  /** Do the same calculation, but take no lock and write nothing. */
  dryRun?: boolean;
}

/** Throws unless annals may make this use of a catalog, or rehearse doing so. With no source, any catalog will do. */
export function checkWritable(store: Store, source?: Source, use: Use = "write"): void {
  if (!store.canWrite) throw refused(`Cannot write to ${store.location}: a catalog at a plain URL is read-only`);
  if (source) checkAllowed(source, use, `write to ${store.location}`);
}

/** Like {@link checkWritable}, for a catalog that has not been read yet. */
export async function checkCatalogAllows(store: Store, use: Use): Promise<void> {
  checkWritable(store);
  checkWritable(store, await sourceOf(await readCatalog(store)), use);
}

/** Runs `action` under the catalog lock, or with no lock in a dry run. */
export async function withLock<T>(store: Store, options: DryRunOptions, action: () => Promise<T>): Promise<T> {
  await stopIfAborted();
  if (options.dryRun) return await action();
  const lock = await store.lock({
    timeoutMs: options.lockTimeoutMs ?? DEFAULT_LOCK_TIMEOUT_MS,
    onWait: () => options.onNotice?.(`Waiting for another writer to release the lock on ${store.location}`),
  });
  try {
    await stopIfAborted();
    return await action();
  } finally {
    await lock.release();
  }
}

/**
 * Like {@link withLock}, but first checks that the catalog allows this `use`, so that no `LOCK` is left in one that
 * does not. Work that makes no version is `maintain`, which a published copy allows too.
 */
export async function withOwnedCatalog<T>(
  store: Store,
  { use = "commit", ...options }: DryRunOptions & { use?: Use },
  action: () => Promise<T>,
): Promise<T> {
  await checkCatalogAllows(store, use);
  return await withLock(store, options, action);
}

/** Throws unless an object is small enough to be read back. */
export function checkLimit(path: string, sizeBytes: number): void {
  const limit = limitPassed(path, sizeBytes);
  if (limit) throw refused(`Cannot write ${path}: ${limit}, and it would have ${sizeBytes} bytes`);
}

/** Moves `CURRENT` up to `id`. It never moves back. */
export async function advanceCurrent(store: Store, id: RootId): Promise<void> {
  const current = hintOf(await readCurrent(store));
  if (!current || byChainOrder(current, id) < 0) await store.replace(CURRENT_PATH, encodeCurrent(id));
}

/** Locks out the programs that do not know `feature`. Call it under the lock, before the first version that uses it. */
export async function requireFeature(store: Store, feature: Feature): Promise<void> {
  const catalog = await readCatalog(store);
  if (!catalog.requires.includes(feature)) await writeCatalog(store, requiring(catalog, feature));
}

/** Writes `catalog.json`. */
export function writeCatalog(store: Store, catalog: Catalog): Promise<void> {
  const bytes = encodeCatalog(catalog);
  checkLimit(CATALOG_PATH, bytes.length);
  return store.replace(CATALOG_PATH, bytes);
}
