/** Orders work on many products' packs, which for a small product is nearly all waiting for the store. */

import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { WRITES_AT_ONCE } from "../base/limits.ts";
import { packPath } from "../format/paths.ts";
import { storedPackNames } from "../read/archive.ts";
import { Pack, unlessGone } from "../read/pack.ts";
import type { Store } from "../store/store.ts";

/** A product with no more than this in its packs, or on its way there, needs little memory. */
export const SMALL_BYTES = 2 * 1024 * 1024;

/**
 * Works on the small products several at a time, and then on the others one by one. The results keep their order.
 * `sizeOf` says how much a product will hold in memory at most, and may say infinity for anything that is not small.
 */
export async function byProduct<R>(
  ids: string[],
  { sizeOf, work }: { sizeOf(id: string): Promise<number>; work(id: string): Promise<R> },
): Promise<R[]> {
  const results = new Map<string, R>();
  await mapConcurrent(ids.length > 1 ? ids : [], WRITES_AT_ONCE, async (id) => {
    if (await sizeOf(id) <= SMALL_BYTES) results.set(id, await work(id));
  });
  for (const id of ids) if (!results.has(id)) results.set(id, await work(id));
  return ids.map((id) => results.get(id) as R);
}

/** What some of a product's packs, or all, unpack to. Infinite if one is large, or cannot be opened. */
export async function unpackedBytes(store: Store, productId: string, names?: string[]): Promise<number> {
  let sizeBytes = 0;
  for (const name of names ?? await storedPackNames(store, productId)) {
    const pack = await unlessDamaged(async () => {
      const size = await store.size(packPath(productId, name)) ?? Infinity;
      return size > SMALL_BYTES ? null : await unlessGone(() => Pack.open(store, productId, { name, size }));
    });
    if (!pack) return Infinity;
    sizeBytes += pack.index.frames.reduce((sum, frame) => sum + frame[2], 0);
  }
  return sizeBytes;
}
