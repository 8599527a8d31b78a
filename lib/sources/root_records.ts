/** Makes the records of a run of stored roots, on as many threads as it is worth. */

import { lastOf } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { VERSIONS_AHEAD } from "../base/limits.ts";
import type { Observer } from "../base/progress.ts";
import { RecordMaker } from "../chain/record_maker.ts";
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
  { onProgress, ...span }: RootSpan & Observer,
): AsyncGenerator<RootRecord[]> {
  const { first, last, base } = span;
  const total = last - first + 1;
  if (total <= 0) return;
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

/** Reads roots one after another into two buffers in turn, so that the last good one stays valid. */
class RootReader {
  last: { id: RootId; root: Root } | null = null;
  #buffers: Uint8Array[] = [];

  constructor(readonly reads: ReadAhead) {}

  next(seq: number): Promise<{ id: RootId; decoded: Decoded<RootHeader> } | Finding> {
    const path = rootPath(seq);
    return orFinding("root-damaged", path, async () => {
      const bytes = await this.reads.read(path, { into: this.#buffers[0] });
      if (!bytes) return finding("root-missing", { path, message: `the root of version ${seq} is missing` });
      const decoded = decodeRoot(bytes, { seq, previous: this.last?.root });
      const { restore_epoch } = decoded.document.header;
      if (this.last && restore_epoch < this.last.id.restore_epoch) {
        return finding("root-stray", { path, message: "its epoch is lower than that of the version before it" });
      }
      const used = bytes.buffer === this.#buffers[0]?.buffer ? this.#buffers[0] : new Uint8Array(bytes.length * 1.25);
      this.#buffers = this.#buffers[1] ? [this.#buffers[1], used] : [new Uint8Array(used.length), used];
      const id = { restore_epoch, seq, root_sha256: sha256(bytes) };
      this.last = { id, root: decoded.document };
      return { id, decoded };
    });
  }
}

/** The part of {@link recordsOfRoots} that one thread does. */
export async function* recordsOfSpan(store: Store, { first, last, base }: RootSpan): AsyncGenerator<RootRecord[]> {
  const reader = new RootReader(new ReadAhead(store));
  if (base === "stored") await reader.next(first - 1);
  else reader.last = base;
  const maker = new RecordMaker(leafSource(store, base === "stored" ? null : base));

  let followsBase = base !== "stored" || reader.last !== null;
  const givesUp = missCounter();
  let batch: RootRecord[] = [];
  let sizeBytes = 0;
  for (let seq = first; seq <= last; seq++) {
    for (let next = seq; next <= Math.min(last, seq + VERSIONS_AHEAD); next++) reader.reads.expect(rootPath(next));
    const before = reader.last;
    const read = await reader.next(seq);
    if (isFinding(read)) batch.push({ seq, id: null, unlinked: null, leaves: [], findings: [read] });
    else {
      const { id, decoded } = read;
      const { unlinked, findings } = await maker.make({
        before,
        after: decoded,
        root_sha256: id.root_sha256,
      });
      const leaves = decoded.in(PRODUCTS).flatMap(({ after }) => after?.value.leaf_sha256 ?? []);
      batch.push({ seq, id, unlinked: followsBase ? unlinked : null, leaves, findings });
      sizeBytes += unlinked?.body.length ?? 0;
    }
    followsBase = !isFinding(read);
    if (givesUp(followsBase) && !store.canList) last = seq;
    if (sizeBytes < MESSAGE_BYTES && batch.length < MESSAGE_VERSIONS && seq < last) continue;
    yield batch;
    [batch, sizeBytes] = [[], 0];
  }
}
