/** Keeps the objects that gather each checkpoint's leaves. */

import { inGroups, mapConcurrent } from "../base/concurrent.ts";
import { isFinding } from "../base/findings.ts";
import { BATCH_OBJECTS } from "../base/limits.ts";
import { hasZstd } from "../base/zstd.ts";
import { encodeGathered, MAX_GATHERED_BYTES, MIN_GATHERED_LEAVES, readGathered } from "../chain/gathered.ts";
import { readLeafBytes, readRoot } from "../chain/objects.ts";
import type { Version } from "../chain/timeline.ts";
import { GATHERED_FOLDER, gatheredPath } from "../format/paths.ts";
import { isPublished } from "../format/published.ts";
import { type ProductRef, PRODUCTS } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import type { DryRunOptions } from "../write/writer.ts";

/**
 * Gathers the leaves of each checkpoint that has no such object, and returns the paths. With `mend`, it also replaces
 * one that lacks a leaf.
 */
export async function gatherLeaves(
  store: Store,
  { versions, mend, ...options }: DryRunOptions & { versions: Version[]; mend?: boolean },
): Promise<string[]> {
  // A published copy has its lookup.
  const checkpoints = versions.filter((version) => version.checkpoint && !version.lost && !isPublished(version));
  const written: string[] = [];
  const stored = new Set((await store.list(GATHERED_FOLDER)).map(({ name }) => `${GATHERED_FOLDER}/${name}`));
  for (const [i, checkpoint] of checkpoints.entries()) {
    const path = gatheredPath(checkpoint);
    if (stored.has(path) && !mend) continue;
    const refs = (await readRoot(store, checkpoint))?.block(PRODUCTS).values() ?? [];
    if (refs.length < MIN_GATHERED_LEAVES || !await hasZstd()) continue;
    const held = await readGathered(store, checkpoint);
    const leaves = await leavesThatFit(store, { refs, held });
    if ([...leaves.keys()].every((hash) => held.has(hash))) continue;
    if (!options.dryRun) {
      if (stored.has(path)) await store.delete([path]);
      await store.create([{ path, content: await encodeGathered([...leaves.values()]) }]);
    }
    written.push(path);
    options.onProgress?.("Gathering leaves", { done: i + 1, total: checkpoints.length });
  }
  return written;
}

/** The sound leaves among `refs` by their hashes, up to the object's limit. Those that are `held` are not read again. */
async function leavesThatFit(
  store: Store,
  { refs, held }: { refs: ProductRef[]; held: Map<string, Uint8Array> },
): Promise<Map<string, Uint8Array>> {
  const leaves = new Map<string, Uint8Array>();
  let sizeBytes = 0;
  for (const group of inGroups(refs, BATCH_OBJECTS)) {
    const read = await mapConcurrent(
      group,
      store.concurrency,
      async (ref) => [ref.leaf_sha256, held.get(ref.leaf_sha256) ?? await readLeafBytes(store, ref)] as const,
    );
    for (const [hash, bytes] of read) {
      if (isFinding(bytes)) continue;
      if ((sizeBytes += bytes.length + 1) > MAX_GATHERED_BYTES) return leaves;
      leaves.set(hash, bytes);
    }
  }
  return leaves;
}
