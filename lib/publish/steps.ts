/** The versions of a source that are yet to be published, each proved from the one before it. */

import { damageFrom, isFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import { Linker } from "../chain/link.ts";
import { recordBytes } from "../chain/records.ts";
import { Replay } from "../chain/replay.ts";
import type { Version } from "../chain/timeline.ts";
import type { Leaf } from "../format/leaf.ts";
import { decodeRecord, type HistoryRecord } from "../format/record.ts";
import { PRODUCTS, type Root } from "../format/root.ts";
import { reading } from "../format/shape.ts";
import { instantUs } from "../format/time.ts";
import type { History } from "../read/history.ts";
import { checkPlace, proveStep } from "../verify/step.ts";

/** One version of the source. */
export interface SourceStep {
  record: HistoryRecord;
  record_sha256: string;
  /** Valid until the next step is asked for. */
  root: Root;
  /** Each leaf that it changes, by product. */
  leaves: Map<string, Leaf>;
}

/** A part of a chain: the versions after `base`, oldest first. Null is the start. */
export interface Tail {
  base: Version | null;
  versions: Version[];
}

/** The versions after the record with this hash, or all of them. Null if the chain has no such record. */
export async function tailAfter(source: History, sha256: string | null): Promise<Tail | null> {
  const versions: Version[] = [];
  for await (const version of source.newestFirst()) {
    if (version.record_sha256 === sha256) return { base: version, versions: versions.reverse() };
    versions.push(version);
  }
  return sha256 === null ? { base: null, versions: versions.reverse() } : null;
}

/** Proves each version of a tail, as `verify` does, and then yields it. */
export async function* provedSteps(
  source: History,
  { base, versions, onProgress }: Tail & Observer,
): AsyncGenerator<SourceStep> {
  if (versions.length === 0) return;
  const { store, catalog, head: { source: { advice } } } = source;
  const start = base && await source.snapshotOf(base);
  const latest = versions.reduce((a, b) => instantUs(b.created_at) > instantUs(a.created_at) ? b : a);
  const linker = await Linker.after(catalog.catalog_id, base ? source.lineageOf(base) : () => [], latest.created_at);
  const replay = new Replay(store, start?.root);
  const touched = new Set<string>();
  let done = 0;
  for await (const [link, bytes] of recordBytes(store, versions)) {
    if (start) {
      // The leaves that the tail starts from may have expired, and a snapshot rebuilds those.
      const ids = reading(link.path, () => decodeRecord(bytes)).changes.map(({ product_id }) => product_id)
        .filter((id) => !touched.has(id) && touched.add(id));
      replay.know(await start.leaves(ids.flatMap((id) => start.root.block(PRODUCTS).get(id)?.value ?? [])));
    }
    const step = checkPlace(linker, link) ?? (await proveStep(replay, { link, bytes }))!;
    if (isFinding(step)) throw damageFrom(step, advice);
    if (step.findings[0]) throw damageFrom(step.findings[0], advice);
    linker.pass(link);
    const leaves = new Map(step.leaves.map(({ product_id, leaf }) => [product_id, leaf]));
    yield { record: step.record, record_sha256: link.record_sha256, root: replay.root!, leaves };
    onProgress?.("Publishing versions", { done: ++done, total: versions.length });
  }
}
