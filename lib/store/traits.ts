/** The choices that depend on what a store is like. They are made here, so that no caller asks which kind it has. */

import { inGroups } from "../base/concurrent.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import type { Store } from "./store.ts";

/** How many reads to start before their turn: `most`, or none if the store answers without a wait. */
export function readsAhead(store: Store, most: number): number {
  return store.concurrency > 1 ? most : 0;
}

/** `items` in groups whose objects are worth reading together: one at a time if the store answers without a wait. */
export function inReadGroups<T>(store: Store, items: Iterable<T>): Generator<T[]> {
  return inGroups(items, readsAhead(store, BATCH_OBJECTS) || 1);
}

/** `buffer`, if reads made `store.concurrency` at a time can all use it. Reads that overlap cannot. */
export function sharedBuffer(store: Store, buffer: Uint8Array): Uint8Array | undefined {
  return store.concurrency > 1 ? undefined : buffer;
}

/** Whether what {@link Store.copy} makes takes no more room, as a hard link does. A cloud bills for both copies. */
export function copiesSaveRoom(store: Store): boolean {
  return store.identify !== undefined;
}

/** False if `path` is known to be its file's only name. A store with no hard links cannot tell. */
export function mayHaveOtherNames(store: Store, path: string): boolean {
  return store.identify?.(path) !== null;
}

/**
 * Call this under the lock, before choosing objects in `folder` to delete. A remote store deletes only the very objects
 * that it has listed under the lock, and never one that was written again since. A disk needs no such listing.
 */
export async function prepareToDelete(store: Store, folder: string): Promise<void> {
  if (!store.place?.().folder) await store.list(folder);
}
