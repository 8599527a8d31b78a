/** Writes versions into a mirror. Each root and leaf is rebuilt from the records and proved, so none need be stored. */

import { damageFrom, isFinding } from "../base/findings.ts";
import { BATCH_BYTES } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { recordBytes } from "../chain/records.ts";
import { BaseUnreadable, type RebuiltLeaf, Replay } from "../chain/replay.ts";
import { readRoot } from "../chain/objects.ts";
import type { Version } from "../chain/timeline.ts";
import { damaged } from "../base/errors.ts";
import { leafPath, recordPath, type RootId, rootPath, shortName } from "../format/paths.ts";
import { createAll, type NewObject, type Store } from "../store/store.ts";
import { proveStep } from "../verify/step.ts";
import { mendFirst } from "./position.ts";

/** Which versions to write, and what of each. */
export interface VersionsToWrite extends Observer {
  source: Store;
  versions: Version[];
  /** The version before the first, which the mirror has whole. Null at the start of the history. */
  base: RootId | null;
  /** The objects of a version to create, in the order in which they must appear. */
  partsOf(version: Version): ("record" | "root")[];
  /** The leaves to leave out. Those that are only `unwanted` are written if a root that is written names them. */
  leaves?: { held: Set<string>; unwanted: Set<string> };
}

/** Creates the versions in order, each root after its leaves. */
export async function writeVersions(dest: Store, options: VersionsToWrite): Promise<void> {
  const { source, versions, base, partsOf, onProgress, leaves: skipped } = options;
  if (versions.length === 0) return;
  const unreadable = (): Error =>
    damaged(`Cannot mirror to ${dest.location}: its version ${shortName(base!)} is damaged. ${mendFirst(dest)}`);
  const root = base && await readRoot(dest, base);
  if (base && !root) throw unreadable();
  const replay = new Replay(dest, root);
  const [leaves, ordered]: [Map<string, Uint8Array>, NewObject[]] = [new Map(), []];
  const waiting = new Map<string, RebuiltLeaf>();
  let [done, sizeBytes] = [0, 0];
  const counted = (bytes: Uint8Array): Uint8Array => {
    sizeBytes += bytes.length;
    return bytes;
  };

  for await (const [link, bytes] of recordBytes(source, versions)) {
    const step = (await proveStep(replay, { link, bytes }).catch((error) => {
      throw error instanceof BaseUnreadable ? unreadable() : error;
    }))!;
    if (isFinding(step)) throw damageFrom(step);
    const parts = partsOf(link);
    for (const { product_id } of step.record.changes) waiting.delete(product_id);
    for (const leaf of step.leaves) waiting.set(leaf.product_id, leaf);
    for (const { product_id, leaf_sha256, leaf } of parts.includes("root") ? waiting.values() : step.leaves) {
      const path = leafPath(leaf_sha256);
      if (skipped?.unwanted.has(path) && !parts.includes("root")) continue;
      waiting.delete(product_id);
      if (!skipped?.held.has(path)) leaves.set(path, counted(leaf.bytes()));
    }
    for (const part of parts) {
      const path = part === "root" ? rootPath(link.seq) : recordPath(link);
      ordered.push({ path, content: counted(part === "root" ? replay.root!.bytes() : bytes) });
    }
    if (++done < versions.length && sizeBytes < BATCH_BYTES) continue;
    await createAll(dest, Array.from(leaves, ([path, content]) => ({ path, content })));
    // From the start of the history, no version is committed on another, so a bucket may take them all at once.
    await createAll(dest, ordered.splice(0), { inOrder: base !== null });
    leaves.clear();
    sizeBytes = 0;
    onProgress?.("Writing versions", { done, total: versions.length });
  }
}
