/** Reads StatCat's segments, newest first, each checked against the hash that the one after it gives. */

import { damaged } from "../../base/errors.ts";
import { type Finding, finding, isError, isFinding, orFinding } from "../../base/findings.ts";
import { hasher } from "../../base/hash.ts";
import { readObject } from "../../chain/objects.ts";
import { linesOf } from "../../chain/segment.ts";
import type { Catalog } from "../../format/catalog.ts";
import { byChainOrder, CATALOG_PATH, HISTORY_PATH, type RootId, versionName } from "../../format/paths.ts";
import type { Store } from "../../store/store.ts";
import {
  decodeLine,
  decodePointer,
  decodeSegmentHeader,
  type Outline,
  type Pointer,
  SEGMENT_PATH,
  type SegmentHeader,
} from "./format.ts";

/** A removed root, and the segment that holds what is left of it. */
export interface Line {
  outline: Outline;
  path: string;
  /** Whether a restore removed it, and not an expiry. */
  isDiscarded: boolean;
}

/** All that the segments hold. */
export interface Segments {
  /** Null if `inventory/HISTORY` cannot be read. */
  pointer: Pointer | null;
  /** The segments that were looked for. */
  paths: string[];
  /** In chain order. */
  lines: Line[];
  /** The hashes of the leaves that StatCat says it has deleted. */
  deletedLeaves: Set<string>;
  /** Runs of `seq` whose lines may be absent, for a reason that is among the findings. */
  excused: { first: number; last: number }[];
  findings: Finding[];
}

/** A segment's hash, and the object that gives it. */
interface Pinned {
  sha256: string | null | undefined;
  by: string;
}

/** What `inventory/HISTORY` says: null if it is absent, and a finding if it is damaged. */
export function readPointer(store: Store): Promise<Pointer | Finding | null> {
  return readObject(store, { path: HISTORY_PATH, code: "plan-damaged", decode: decodePointer });
}

/** Follows the chain from `inventory/HISTORY`. Where that breaks, a listing finds the segments beyond. */
export async function readSegments(store: Store, catalogId: string | null): Promise<Segments> {
  const stored = await readPointer(store);
  const pointer = isFinding(stored) ? null : stored;
  const all: Segments = { pointer, paths: [], lines: [], deletedLeaves: new Set(), excused: [], findings: [] };
  const listed = store.canList ? await listSegments(store) : [];
  if (!pointer) {
    // A catalog that has expired nothing loses nothing with its `inventory/HISTORY`.
    const severity = stored || listed.length > 0 ? "error" : "warning";
    const message = isFinding(stored) ? stored.message : "it is missing";
    all.findings.push(finding("plan-damaged", { path: HISTORY_PATH, message, severity }));
  }

  let isWhole = pointer !== null;
  let pinned: Pinned | undefined = { sha256: pointer?.newest_segment_sha256, by: HISTORY_PATH };
  for (let path = pointer?.newest_segment; path && !all.paths.includes(path);) {
    const { header, isSound } = await addSegment(store, { path, pinned, all, catalogId });
    isWhole &&= isSound;
    if (!header && !store.canList) all.excused.push({ first: 1, last: rangeOf(path).last });
    // A damaged header is followed only to find more damage, so it is not trusted for the next hash.
    pinned = isSound ? { sha256: header?.previous_segment_sha256, by: path } : undefined;
    path = header?.previous_segment;
  }
  for (const path of listed.filter((path) => !all.paths.includes(path))) {
    if (!isWhole) await addSegment(store, { path, all, catalogId });
    else {
      const message = `${HISTORY_PATH} does not lead to this segment, as when an expiry is under way or has crashed`;
      all.findings.push(finding("record-orphan", { path, message, fix: "let StatCat's expiry finish" }));
    }
  }
  sortLines(all);
  return all;
}

function rangeOf(path: string): { first: number; last: number } {
  const [, first, last] = SEGMENT_PATH.exec(path)!;
  return { first: Number(first), last: Number(last) };
}

async function listSegments(store: Store): Promise<string[]> {
  const paths: string[] = [];
  for (const epoch of await store.list("history")) {
    if (!epoch.isFolder || !/^\d+$/.test(epoch.name)) continue;
    for (const { name } of await store.list(`history/${epoch.name}`)) paths.push(`history/${epoch.name}/${name}`);
  }
  return paths.filter((path) => SEGMENT_PATH.test(path));
}

/** Adds a segment's lines to `all` if it is sound, and otherwise a finding. */
async function addSegment(
  store: Store,
  { path, pinned, all, catalogId }: { path: string; pinned?: Pinned; all: Segments; catalogId: string | null },
): Promise<{ header?: SegmentHeader; isSound: boolean }> {
  all.paths.push(path);
  const outlines: Outline[] = [];
  let header: SegmentHeader | undefined;
  // The number of the line that is being read, or 0.
  let line = 0;
  const sound = await orFinding("segment-damaged", path, async () => {
    const chunks = await store.stream(path);
    if (!chunks) throw damaged("this segment is missing");
    const hash = hasher();
    for await (const { bytes, isWhole } of linesOf(chunks, path)) {
      line++;
      hash.update(bytes);
      if (isWhole) hash.update("\n");
      if (header) outlines.push(decodeLine(bytes));
      else header = decodeSegmentHeader(bytes);
    }
    line = 0;
    if (!header) throw damaged("it is empty");
    if (pinned && hash.digest("hex") !== pinned.sha256) {
      throw damaged(`it does not have the hash that ${pinned.by} gives for it, so one of the two has been changed`);
    }
    if (catalogId === null || header.catalog_id === catalogId) return header;
    throw damaged(`it is for the catalog ${header.catalog_id}, and catalog.json says ${catalogId}`);
  });
  if (isFinding(sound)) {
    all.findings.push(line > 0 ? { ...sound, message: `line ${line}: ${sound.message}` } : sound);
    all.excused.push(rangeOf(path));
    return { header, isSound: false };
  }
  const { kind, leaves, unread } = sound;
  for (const outline of outlines) all.lines.push({ outline, path, isDiscarded: kind === "restore" });
  for (const hash of leaves ?? []) all.deletedLeaves.add(hash);
  if (unread?.length) {
    const message = `StatCat could not read ${unread.length} of the roots that it removed, so they have no line`;
    all.findings.push(finding("record-missing", { path, message, severity: "warning", fix: "nothing can" }));
    const seqs = unread.filter((seq) => typeof seq === "number");
    const isExact = seqs.length === unread.length;
    for (const run of isExact ? seqs.map((seq) => ({ first: seq, last: seq })) : [rangeOf(path)]) all.excused.push(run);
  }
  return { header, isSound: true };
}

/** Puts the lines in chain order, with one for each version. */
function sortLines(all: Segments): void {
  const sorted = all.lines.sort((a, b) => byChainOrder(a.outline, b.outline));
  all.lines = sorted.filter(({ outline, path }, i) => {
    const other = sorted[i - 1];
    if (!other || byChainOrder(other.outline, outline) !== 0) return true;
    if (JSON.stringify(other.outline) !== JSON.stringify(outline)) {
      const message = `it and ${other.path} have different lines for version ${versionName(outline)}`;
      all.findings.push(finding("segment-overlap", { path, message }));
    }
    return false;
  });
}

/** Checks `inventory/HISTORY` and `catalog.json` against each other, the segments and the head. */
export function checkPointers(
  { pointer, paths, lines, findings: segmentFindings }: Segments,
  { catalog, head }: { catalog: Catalog | null; head: RootId | undefined },
): Finding[] {
  const findings: Finding[] = [];
  for (const [path, said] of [[CATALOG_PATH, catalog], [HISTORY_PATH, pointer]] as const) {
    if (!said || !head || said.restore_epoch === head.restore_epoch) continue;
    const message = `its "restore_epoch" is ${said.restore_epoch}, and the newest root's is ${head.restore_epoch}`;
    findings.push(finding("catalog-stale", { path, message }));
  }
  if (!pointer) return findings;

  const path = HISTORY_PATH;
  const expiredThrough = pointer.expired_through ?? 0;
  const expired = lines.findLast((line) => !line.isDiscarded && line.outline.restore_epoch === head?.restore_epoch);
  const { catalog_id, cleaned_through = null, newest_segment = null } = pointer;
  const faults = [
    catalog && catalog_id !== catalog.catalog_id &&
    `it is for the catalog ${catalog_id}, and ${CATALOG_PATH} says ${catalog.catalog_id}`,
    head && expiredThrough >= head.seq && `it says that the newest stored version, ${head.seq}, has expired`,
    expired && expiredThrough < expired.outline.seq &&
    `its "expired_through" is ${expiredThrough}, and ${expired.path} holds version ${expired.outline.seq}`,
    cleaned_through && !paths.includes(cleaned_through) && !segmentFindings.some(isError) &&
    'its "cleaned_through" is not one of its segments',
  ].filter((fault) => typeof fault === "string");
  if (faults.length > 0) findings.push(finding("plan-damaged", { path, message: faults.join("; ") }));
  else if (cleaned_through !== newest_segment) {
    findings.push(finding("plan-unfinished", { path, message: "StatCat has not finished deleting what it expired" }));
  }
  return findings;
}
