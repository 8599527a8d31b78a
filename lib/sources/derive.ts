/** The one way to make records for roots that have none: for a reader, a check, a migration or a repair. */

import { unlessDamaged } from "../base/errors.ts";
import { BACKUP, finding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { type Lineage, type Link, Linker } from "../chain/link.ts";
import { storedRootId } from "../chain/objects.ts";
import { MAX_MISSING_NAMED } from "../chain/probe.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { rootPath, type VersionId } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import { recordsOfRoots, type RootRecord } from "./root_records.ts";

/** Which records to make. */
export interface DeriveOptions extends Observer {
  catalogId: string;
  /** The chain before the first of them. Null if it is broken: the roots are then only checked. */
  lineage: Lineage | null;
  first: number;
  last: number;
  /** The `seq` of each stored root, if that is known, so that absent ones are not asked for. */
  roots?: number[] | null;
}

/** What came of one root. */
export interface Derived extends RootRecord {
  /** The record that it should have. Null from the first damage on, since each record depends on all before it. */
  link: (Link & { bytes: Uint8Array }) | null;
}

/** Makes, in memory and in batches, the records of the roots from `first` to `last`. */
export async function* deriveRecords(store: Store, options: DeriveOptions): AsyncGenerator<Derived[]> {
  const { catalogId, lineage, first, last, onProgress } = options;
  if (last < first) return;
  let base: Snapshot | null = null;
  let linker = lineage && await Linker.after(catalogId, lineage);
  const id = linker?.previous;
  if (id && lineage) {
    base = await unlessDamaged(() => Snapshot.open(store, { id, lineage }));
    if (!base) linker = null;
  }
  for (const { isStored, ...run } of runsOf(options)) {
    const span = { ...run, base: run.first === first ? base : "stored" as const, onProgress };
    for await (const batch of isStored ? recordsOfRoots(store, span) : [missingRoots(run)]) {
      yield batch.map((root) => {
        if (!root.unlinked) linker = null;
        // Nothing can rebuild a root that has no record.
        const findings = root.findings.map((found) => found.code === "root-stray" ? found : { ...found, ...BACKUP });
        return { ...root, findings, link: root.unlinked && (linker?.append(root.unlinked) ?? null) };
      });
    }
  }
}

/** Cuts a range into runs of roots that are stored, or may be, and runs that are missing. */
function* runsOf({ first, last, roots }: DeriveOptions): Generator<{ first: number; last: number; isStored: boolean }> {
  if (!roots) return yield { first, last, isStored: true };
  const stored = roots.filter((seq) => seq >= first && seq <= last);
  for (let i = 0, next = first; next <= last;) {
    const [start, isStored] = [next, stored[i] === next];
    if (!isStored) next = stored[i] ?? last + 1;
    for (; isStored && stored[i] === next; i++) next++;
    yield { first: start, last: next - 1, isStored };
  }
}

function missingRoots({ first, last }: { first: number; last: number }): RootRecord[] {
  const count = Math.min(last - first + 1, MAX_MISSING_NAMED);
  return Array.from({ length: count }, (_, i) => {
    const seq = first + i;
    const message = i === count - 1 && seq < last
      ? `the roots of versions ${seq} to ${last} are missing`
      : `the root of version ${seq} is missing`;
    const findings = [finding("root-missing", { path: rootPath(seq), message })];
    return { seq, id: null, unlinked: null, leaves: [], findings };
  });
}

/** The `seq` of the first root that comes after `tip`. It is lower than `tip`'s if StatCat has restored the catalog. */
export async function firstUnrecorded(store: Store, { tip, top }: { tip?: VersionId; top: number }): Promise<number> {
  if (!tip) return 1;
  let first = tip.seq + 1;
  for (let seq = Math.min(top, tip.seq); seq > 0; seq--) {
    const id = await storedRootId(store, seq);
    if (!id || id.restore_epoch <= tip.restore_epoch) break;
    first = seq;
  }
  return first;
}
