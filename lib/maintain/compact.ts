/** Gathers each closed interval's records into one segment. */

import { lastOf } from "../base/assert.ts";
import type { Content } from "../base/content.ts";
import { damaged } from "../base/errors.ts";
import { SEE_REPAIR } from "../base/findings.ts";
import type { Link } from "../chain/link.ts";
import { listHistory } from "../chain/listing.ts";
import { recordBytes } from "../chain/records.ts";
import { holdsExactly, readSegment } from "../chain/segment.ts";
import { intervalsOf, type Slot } from "../chain/timeline.ts";
import { segmentPath } from "../format/paths.ts";
import { totalBytes } from "../read/files.ts";
import { createAll, type Store } from "../store/store.ts";
import { writableHistory } from "../write/commit.ts";
import { type DryRunOptions, withOwnedCatalog } from "../write/writer.ts";
import { gatherLeaves } from "./gather.ts";

const LINE_FEED = new Uint8Array([0x0a]);

/** A segment that was written, or would be. */
export interface Compacted {
  path: string;
  first: number;
  last: number;
  size_bytes: number;
}

/** Each closed interval, by the path of its segment. The last interval is still open, and so has none. */
export function closedIntervals<V extends Link | Slot>(oldestFirst: V[]): Map<string, V[]> {
  return new Map(intervalsOf(oldestFirst).slice(0, -1).map((interval) => [segmentPath(interval[0]!), interval]));
}

/** The bytes of the segment for `interval`. */
export function segmentContent(store: Store, interval: Link[]): Content {
  return async function* (): AsyncGenerator<Uint8Array> {
    for await (const [, bytes] of recordBytes(store, interval)) yield* [bytes, LINE_FEED];
  };
}

/**
 * Writes a segment for each closed interval that has none, and gathers each checkpoint's leaves. `onGathered` gets the
 * path of each such object that it writes.
 */
export function compact(
  store: Store,
  options: DryRunOptions & { onGathered?(path: string): void },
): Promise<Compacted[]> {
  return withOwnedCatalog(store, { ...options, use: "maintain" }, async () => {
    const versions = await (await writableHistory(store)).versions();
    const existing = new Set((await listHistory(store)).segments.map(segmentPath));
    const segments = await compactLocked(store, { ...options, versions, existing });
    for (const path of await gatherLeaves(store, { ...options, versions, mend: true })) options.onGathered?.(path);
    return segments;
  });
}

/**
 * Compacts for a caller that holds the lock. `existing` is the paths of the stored segments. Each new one is read back,
 * since its records' own objects may be swept later.
 */
export async function compactLocked(
  store: Store,
  { versions, existing, ...options }: DryRunOptions & { versions: Link[]; existing: Set<string> },
): Promise<Compacted[]> {
  const missing = [...closedIntervals(versions)].filter(([path]) => !existing.has(path));
  const segments: Compacted[] = [];
  for (const [path, interval] of missing) {
    const size_bytes = totalBytes(interval) + interval.length * LINE_FEED.length;
    segments.push({ path, first: interval[0]!.seq, last: lastOf(interval).seq, size_bytes });
    if (options.dryRun) continue;
    await createAll(store, [{ path, content: segmentContent(store, interval) }]);
    const stored = await readSegment(store, path);
    if (!stored || !holdsExactly(stored, interval)) {
      throw damaged(`Cannot compact: ${path} does not read back as written. ${SEE_REPAIR}`);
    }
    options.onProgress?.("Writing segments", { done: segments.length, total: missing.length });
  }
  return segments;
}
