/** Checks the objects in `history/` that the walk along the chain did not need: second copies, and orphans. */

import { lastOf } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { unlessDamaged } from "../base/errors.ts";
import { type Finding, finding, type FindingCode } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import { branchOf } from "../chain/branches.ts";
import { isLink } from "../chain/link.ts";
import { readOwn } from "../chain/records.ts";
import { holdsExactly, readSegment } from "../chain/segment.ts";
import { intervalsOf, type Slot } from "../chain/timeline.ts";
import { byChainOrder, recordPath, type RootId, segmentPath, versionName } from "../format/paths.ts";
import type { ChainScan } from "../sources/scan.ts";

/** The listed record objects, told apart by whether they are on the chain. */
export function sortRecords({ listing, recorded }: ChainScan): { onChain: [RootId, Slot][]; orphans: RootId[] } {
  const byName = new Map(recorded.map((slot) => [versionName(slot), slot]));
  const sorted: ReturnType<typeof sortRecords> = { onChain: [], orphans: [] };
  for (const id of listing?.records ?? []) {
    const slot = byName.get(versionName(id));
    if (slot?.root_sha256 === id.root_sha256) sorted.onChain.push([id, slot]);
    else sorted.orphans.push(id);
  }
  return sorted;
}

/** Reports orphans. With `hashCopies`, it also checks the own object of each record that was read from a segment. */
export async function checkRecordObjects(scan: ChainScan, { hashCopies }: { hashCopies: boolean }): Promise<Finding[]> {
  const { store } = scan;
  const { onChain, orphans } = sortRecords(scan);
  const copies = hashCopies ? onChain.filter(([, slot]) => isLink(slot) && slot.offset !== null) : [];
  const findings = await mapConcurrent(copies, store.concurrency, async ([id, slot]) => {
    const path = recordPath(id);
    const bytes = await unlessDamaged(() => store.read(path), false as const);
    if (bytes === null || (bytes && sha256(bytes) === slot.record_sha256)) return [];
    const message = `this copy of the record of version ${versionName(id)} is not the one on the chain`;
    return [finding("record-damaged", { path, message })];
  });

  const tip = scan.recorded.at(-1);
  const names = new Set(orphans.length > 0 ? scan.recorded.map(versionName) : []);
  const orphanFindings = await mapConcurrent(orphans, store.concurrency, async (id) => {
    const isNext = tip && byChainOrder(id, tip) > 0 && id.seq === tip.seq + 1;
    const why = isNext ? "a commit is under way, or was cut short" : "a commit that was cut short left it";
    const message = `it is not on the chain: ${why}`;
    const found = finding("record-orphan", { path: recordPath(id), message, severity: isNext ? "note" : "warning" });
    // If another copy of the catalog was copied over this one, a version that it replaced looks just like an orphan.
    const link = !isNext && names.has(versionName(id)) && await readOwn(store, id);
    if (!link) return found;
    const { name } = branchOf([link], () => false);
    return {
      ...found,
      message: `${message}, or another copy of the catalog was copied over this one`,
      fix: `${found.fix}, but after such a copy, first read what it replaced with annals log CATALOG --branch ${name}`,
    };
  });
  return [...findings.flat(), ...orphanFindings];
}

/** Checks that each segment holds exactly one closed interval. */
export async function checkSegments(scan: ChainScan): Promise<{ count: number; findings: Finding[] }> {
  const { store, recorded } = scan;
  const intervals = intervalsOf(recorded);
  const byPath = new Map(intervals.map((interval) => [segmentPath(interval[0]!), interval]));
  const paths = scan.listing?.segments.map(segmentPath) ?? [...scan.segments.keys()];
  const isWhole = recorded.every(isLink);
  const findings: Finding[] = [];
  for (const path of paths) {
    const report = (code: FindingCode, message: string): void => void findings.push(finding(code, { path, message }));
    const segment = scan.segments.get(path) ?? await readSegment(store, path);
    const interval = byPath.get(path);
    // Where records are missing, the intervals are not known, and the missing records have been reported.
    if (!segment || (interval ? !interval.every(isLink) : !isWhole)) continue;
    if (!interval) report("segment-overlap", "it does not start at a checkpoint, so it overlaps another interval");
    else if (!holdsExactly(segment, interval)) {
      const next = recorded[recorded.indexOf(lastOf(interval)) + 1];
      const overlaps = next && segment.lines[interval.length]?.record_sha256 === next.record_sha256;
      const range = `versions ${interval[0]!.seq} to ${lastOf(interval).seq}`;
      if (overlaps) report("segment-overlap", `it goes on past ${range}, into the next interval`);
      else report("segment-damaged", `it does not hold exactly the records of ${range}`);
    } else if (interval === intervals.at(-1)) {
      report("tail-lost", "it closes the last interval, so later versions were made, and their records are gone");
    }
  }
  return { count: paths.length, findings };
}
