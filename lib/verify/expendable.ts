/** Before an expiry: finds which leaves no kept version names, and proves that all that may go can be rebuilt. */

import { present } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, isError } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { DeletionLog } from "../chain/deletion_log.ts";
import { readRoot } from "../chain/objects.ts";
import { readRecords } from "../chain/records.ts";
import { Snapshot } from "../chain/snapshot.ts";
import type { Slot, Version } from "../chain/timeline.ts";
import { PRODUCTS } from "../format/root.ts";
import type { ChainScan } from "../sources/scan.ts";
import type { Clock } from "../store/clock.ts";
import { checkEarlyRoots, inspect } from "./inspect.ts";
import { checkVersions, excuses } from "./versions.ts";

/** Which leaves the history names. */
export interface LeafUse {
  /** Leaves that a kept version names. */
  kept: Set<string>;
  /** Those of the other leaves in question that any version names, each with the place on the chain of the last. */
  lastNamed: Map<string, number>;
}

/** What may be deleted. */
interface ExpendableOptions extends Observer, Clock {
  /** The versions that stay. Any other stored root may go. */
  kept: Set<Slot>;
  /** The hashes of the leaves that may go, unless a kept version names them. */
  leaves: string[];
  /** Prove the stored versions that stay, too. */
  provesKept?: boolean;
  /** The hashes of the records that this run has proved already. More are added. */
  proved?: Set<string>;
}

/** What came of {@link proveExpendable}. Nothing may be deleted if a finding is an error. */
export interface Expendable {
  log: DeletionLog;
  leafUse: LeafUse;
  findings: Finding[];
}

/**
 * Checks the whole chain, and rebuilds the versions from the checkpoint before the oldest root or leaf that may go, up
 * to the one after the newest. If anything is out of the ordinary, it rebuilds them all.
 */
export async function proveExpendable(scan: ChainScan, options: ExpendableOptions): Promise<Expendable> {
  const { kept, leaves, provesKept, proved = new Set() } = options;
  const { log, findings } = await inspect(scan, { ...options, depth: "chain" });
  const leafUse: LeafUse = { kept: new Set(), lastNamed: new Map() };
  const isBroken = findings.some(isError);
  const trace = (): Promise<boolean> => traceLeaves(scan, { ...options, leafUse });
  const isTraced = isBroken ? false : await unlessDamaged(trace);

  const [slots, stored, isExcused] = [scan.recorded, new Set(scan.roots), excuses(scan.recorded, log)];
  // Every root is stored or has expired, and every leaf is named by some version. Otherwise all versions are proved.
  const isOrdinary = isTraced && slots.every((slot) => isExcused(slot) || stored.has(slot.seq)) &&
    leaves.every((hash) => leafUse.kept.has(hash) || leafUse.lastNamed.has(hash));
  const naming = new Set(leafUse.lastNamed.values());
  const mayGo = (slot: Slot | undefined, index: number): boolean =>
    naming.has(index) ||
    (!!slot && !slot.lost && stored.has(slot.seq) && (!kept.has(slot) || (!!provesKept && !slot.checkpoint)));
  // The version after one that may go is proved too: its record says which leaves the earlier one was last to name.
  const isDue = (slot: Slot, index: number): boolean =>
    isBroken ||
    (!proved.has(slot.record_sha256 ?? "") &&
      (!isOrdinary || mayGo(slot, index) || mayGo(slots[index - 1], index - 1)));
  const [oldest, newest] = [slots.findIndex(isDue), slots.findLastIndex(isDue)];
  const first = slots.findLastIndex((slot, index) => index < oldest && slot.checkpoint && kept.has(slot)) + 1;
  const range = { first, end: newest + 1 };
  const faults = newest < 0 ? [] : (await checkVersions(scan.store, { ...options, slots, log, range })).findings;
  if (isBroken || faults.some(isError)) return { log, leafUse, findings: [...findings, ...faults] };

  if (isTraced === null) await trace();
  for (const { record_sha256 } of slots.slice(range.first, range.end)) {
    proved.add(present(record_sha256, "a proved record"));
  }
  return { log, leafUse, findings };
}

/** Fills `leafUse` in from a few roots and the records' lists of changes. False if a kept root is not as it should be. */
async function traceLeaves(
  scan: ChainScan,
  { kept, leaves, leafUse }: ExpendableOptions & { leafUse: LeafUse },
): Promise<boolean> {
  const { store } = scan;
  const versions = scan.recorded as Version[];
  /** The leaves that each of these versions was the last to name, newest first. */
  async function* replaced(isWanted: (version: Version, next: Version) => boolean): AsyncGenerator<[string[], number]> {
    const successors = versions.flatMap((version, i) => {
      const next = versions[i + 1];
      return next && isWanted(version, next) ? { ...next, lastNamed: i } : [];
    });
    for await (const [{ lastNamed }, { changes }] of readRecords(store, successors.reverse())) {
      yield [changes.flatMap(({ leaf_sha256 }) => leaf_sha256.from ?? []), lastNamed];
    }
  }

  // A run of kept versions names the leaves of its last, and those that were replaced on the way there.
  let isSound = true;
  for (const [i, id] of versions.entries()) {
    if (!kept.has(id) || kept.has(versions[i + 1]!)) continue;
    const stored = await readRoot(store, id);
    const root = stored ?? (await Snapshot.open(store, { id, lineage: () => versions.slice(0, i + 1).reverse() })).root;
    for (const { leaf_sha256 } of root.block(PRODUCTS).values()) leafUse.kept.add(leaf_sha256);
    isSound &&= stored !== null;
  }
  for await (const [hashes] of replaced((version, next) => kept.has(version) && kept.has(next))) {
    for (const hash of hashes) leafUse.kept.add(hash);
  }
  for (const hash of (await checkEarlyRoots(scan)).leaves) leafUse.kept.add(hash);

  const sought = new Set(leaves.filter((hash) => !leafUse.kept.has(hash)));
  if (sought.size === 0) return isSound;
  for await (const [hashes, index] of replaced((version) => !kept.has(version))) {
    for (const hash of hashes) if (sought.delete(hash)) leafUse.lastNamed.set(hash, index);
    if (sought.size === 0) break;
  }
  return isSound;
}
