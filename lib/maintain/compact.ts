/** Gathers each closed interval's records into one segment. */

import { present } from "../base/assert.ts";
import type { Content } from "../base/content.ts";
import { damaged } from "../base/errors.ts";
import { SEE_REPAIR } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Link } from "../chain/link.ts";
import { listHistory } from "../chain/listing.ts";
import { recordBytes } from "../chain/records.ts";
import { holdsExactly, readSegment } from "../chain/segment.ts";
import { intervalsOf } from "../chain/timeline.ts";
import { segmentPath } from "../format/paths.ts";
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

/** Compacts for a caller that holds the lock. `existing` is the paths of the stored segments. */
export async function compactLocked(
  store: Store,
  { versions, existing, ...options }: DryRunOptions & { versions: Link[]; existing: Set<string> },
): Promise<Compacted[]> {
  const planned = planSegments(versions, existing);
  if (!options.dryRun) await writeSegments(store, planned, options);
  return [...planned.keys()];
}

/** The segments that are missing, each with its records. The last interval is still open, and so gets none. */
export function planSegments(versions: Link[], existing: Set<string>): Map<Compacted, Link[]> {
  const planned = new Map<Compacted, Link[]>();
  for (const interval of intervalsOf(versions).slice(0, -1)) {
    const first = present(interval[0], "an interval's checkpoint");
    const [path, last] = [segmentPath(first), interval.at(-1) ?? first];
    const size_bytes = interval.reduce((sum, { sizeBytes }) => sum + sizeBytes + 1, 0);
    if (!existing.has(path)) planned.set({ path, first: first.seq, last: last.seq, size_bytes }, interval);
  }
  return planned;
}

/** Creates each segment and reads it back, since its records' own objects may be swept later. */
export async function writeSegments(store: Store, planned: Map<Compacted, Link[]>, observer: Observer): Promise<void> {
  for (const [i, [{ path }, interval]] of [...planned].entries()) {
    await createAll(store, [{ path, content: segmentContent(store, interval) }]);
    const stored = await readSegment(store, path);
    if (!stored || !holdsExactly(stored, interval)) {
      throw damaged(`Cannot compact: ${path} does not read back as written. ${SEE_REPAIR}`);
    }
    observer.onProgress?.("Writing segments", { done: i + 1, total: planned.size });
  }
}
