/** Makes the records of a run of stored roots, on as many threads as it is worth. */

import { lastOf } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { VERSIONS_AHEAD } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { RecordMaker, type RootPair } from "../chain/record_maker.ts";
import type { UnlinkedRecord } from "../chain/link.ts";
import { missCounter } from "../chain/probe.ts";
import { leafSource, type Snapshot } from "../chain/snapshot.ts";
import type { Decoded } from "../format/document.ts";
import { type RootId, rootPath } from "../format/paths.ts";
import { decodeRoot, PRODUCTS, type Root, type RootHeader } from "../format/root.ts";
import { ReadAhead } from "../store/ahead.ts";
import type { Store } from "../store/store.ts";
import { runTasks, threadsFor } from "../store/tasks.ts";

/** A thread sends its records once it has this much, or this many. */
const MESSAGE_BYTES = 1024 * 1024;
const MESSAGE_VERSIONS = 128;
/** Besides hashing its root, making a version's record costs about as much as hashing this much. */
const VERSION_COST_BYTES = 256 * 1024;

/** A run of stored roots. */
export interface RootSpan {
  first: number;
  last: number;
  /** What the first is a change from: nothing, the root stored before it, or a version in hand. */
  base: null | "stored" | Snapshot;
}

/** What came of one root. */
export interface RootRecord {
  seq: number;
  /** Null if the root cannot be read. */
  id: RootId | null;
  /** Null if the root, or one of the leaves that it changes, cannot be read. */
  unlinked: UnlinkedRecord | null;
  /** The hashes of the leaves that it brings in. */
  leaves: string[];
  findings: Finding[];
}

/** Makes the record of every root of a span, in batches. */
export async function* recordsOfRoots(
  store: Store,
  { first, last, base, onProgress }: RootSpan & Observer,
): AsyncGenerator<RootRecord[]> {
  const total = last - first + 1;
  const rootBytes = await unlessDamaged(() => store.size(rootPath(last))) ?? 0;
  const count = Math.min(total, threadsFor(store, total * (rootBytes + VERSION_COST_BYTES)));
  const edge = (i: number): number => first + Math.round(total * i / count);
  const inputs = Array.from(
    { length: count },
    (_, i): RootSpan => ({ first: edge(i), last: edge(i + 1) - 1, base: i === 0 ? base : "stored" }),
  );
  const worker = new URL("./root_records_worker.ts", import.meta.url);
  for await (const batch of runTasks(store, { task: recordsOfSpan, worker, inputs })) {
    onProgress?.("Reading versions", { done: lastOf(batch).seq - first + 1, total });
    yield batch;
  }
}

/** Reads a root, and decodes it against `previous`, the last one that could be used. It may be read `into` some memory. */
export function readNextRoot(
  reads: ReadAhead,
  { seq, previous, into }: { seq: number; previous?: Root; into?: Uint8Array },
): Promise<{ id: RootId; root: Root; decoded: Decoded<RootHeader>; sizeBytes: number } | Finding> {
  const path = rootPath(seq);
  return orFinding("root-damaged", path, async () => {
    const bytes = await reads.read(path, { into });
    if (!bytes) return finding("root-missing", { path, message: `the root of version ${seq} is missing` });
    const decoded = decodeRoot(bytes, { seq, previous });
    const { restore_epoch } = decoded.document.header;
    if (previous && restore_epoch < previous.header.restore_epoch) {
      return finding("root-stray", { path, message: "its epoch is lower than that of the version before it" });
    }
    const id = { restore_epoch, seq, root_sha256: sha256(bytes) };
    return { id, root: decoded.document, decoded, sizeBytes: bytes.length };
  });
}

/** The part of {@link recordsOfRoots} that one thread does. */
export async function* recordsOfSpan(store: Store, { first, last, base }: RootSpan): AsyncGenerator<RootRecord[]> {
  const [reads, givesUp] = [new ReadAhead(store), missCounter()];
  const maker = new RecordMaker(leafSource(store, base === "stored" ? null : base));
  const start = base === "stored" ? await readNextRoot(reads, { seq: first - 1 }) : base;
  let before: RootPair["before"] = isFinding(start) ? null : start;
  let followsBase = !isFinding(start);
  // Roots are read into two buffers in turn, so that the one before stays valid.
  const buffers: Uint8Array[] = [new Uint8Array(0), new Uint8Array(0)];
  let batch: RootRecord[] = [];
  let sizeBytes = 0;
  for (let seq = first; seq <= last; seq++) {
    for (let next = seq; next <= Math.min(last, seq + VERSIONS_AHEAD); next++) reads.expect(rootPath(next));
    const read = await readNextRoot(reads, { seq, previous: before?.root, into: buffers[0] });
    if (isFinding(read)) batch.push({ seq, id: null, unlinked: null, leaves: [], findings: [read] });
    else {
      const { id, decoded } = read;
      const { unlinked, findings } = await maker.make({ before, after: decoded, root_sha256: id.root_sha256 });
      const leaves = decoded.in(PRODUCTS).flatMap(({ after }) => after?.value.leaf_sha256 ?? []);
      batch.push({ seq, id, unlinked: followsBase ? unlinked : null, leaves, findings });
      sizeBytes += unlinked?.body.length ?? 0;
      before = read;
      if (buffers[0]!.length < read.sizeBytes) buffers[0] = new Uint8Array(read.sizeBytes * 1.25);
      buffers.reverse();
    }
    followsBase = !isFinding(read);
    if (givesUp(followsBase) && !store.canList) last = seq;
    if (sizeBytes < MESSAGE_BYTES && batch.length < MESSAGE_VERSIONS && seq < last) continue;
    yield batch;
    [batch, sizeBytes] = [[], 0];
  }
}
