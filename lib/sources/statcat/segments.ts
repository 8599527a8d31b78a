/** Reads StatCat's segments, newest first, each checked against the hash that the one after it gives. */

import { present } from "../../base/assert.ts";
import { damaged } from "../../base/errors.ts";
import { type Finding, finding, isFinding, orFinding } from "../../base/findings.ts";
import { hasher } from "../../base/hash.ts";
import { readObject } from "../../chain/objects.ts";
import { linesOf } from "../../chain/segment.ts";
import { byChainOrder, HISTORY_PATH, versionName } from "../../format/paths.ts";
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

/** A segment as it is stored. Reading it stops at its first `fault`. */
interface StoredSegment {
  header: SegmentHeader | null;
  outlines: Outline[];
  sha256: string;
  fault: string | null;
}

/** A segment, and what gives its hash. One that only a listing found has neither. */
interface Named {
  path: string;
  pinned?: { sha256: string | null | undefined; by: string };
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
  if (!pointer) all.findings.push(unreadablePointer(stored as Finding | null, { listed }));

  let isWhole = pointer !== null;
  let next = named(pointer?.newest_segment, { sha256: pointer?.newest_segment_sha256, by: HISTORY_PATH });
  while (next && !all.paths.includes(next.path)) {
    const { path } = next;
    const { header, isSound } = await addSegment(store, { ...next, all, catalogId });
    isWhole &&= isSound;
    if (!header && !store.canList) all.excused.push({ first: 1, last: rangeOf(path).last });
    // A damaged header is followed only to find more damage, so it is not trusted for the next hash.
    next = named(header?.previous_segment, isSound ? { sha256: header?.previous_segment_sha256, by: path } : undefined);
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

function named(path: string | null | undefined, pinned: Named["pinned"]): Named | null {
  return path ? { path, pinned } : null;
}

function rangeOf(path: string): { first: number; last: number } {
  const [, first, last] = SEGMENT_PATH.exec(path)!;
  return { first: Number(first), last: Number(last) };
}

/** A catalog that has expired nothing loses nothing with its `inventory/HISTORY`. */
function unreadablePointer(error: Finding | null, { listed }: { listed: string[] }): Finding {
  const severity = error || listed.length > 0 ? "error" : "warning";
  return finding("plan-damaged", { path: HISTORY_PATH, message: error?.message ?? "it is missing", severity });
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
  { path, pinned, all, catalogId }: Named & { all: Segments; catalogId: string | null },
): Promise<{ header: SegmentHeader | null; isSound: boolean }> {
  all.paths.push(path);
  const segment = await readStored(store, path);
  const { header } = segment;
  let { fault } = segment;
  if (!fault && pinned && segment.sha256 !== pinned.sha256) {
    fault = `it does not have the hash that ${pinned.by} gives for it, so one of the two has been changed`;
  } else if (!fault && header && catalogId !== null && header.catalog_id !== catalogId) {
    fault = `it is for the catalog ${header.catalog_id}, and catalog.json says ${catalogId}`;
  }
  if (fault) {
    all.findings.push(finding("segment-damaged", { path, message: fault }));
    all.excused.push(rangeOf(path));
    return { header, isSound: false };
  }
  const { kind, leaves, unread } = present(header, "a sound segment's first line");
  for (const outline of segment.outlines) all.lines.push({ outline, path, isDiscarded: kind === "restore" });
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

async function readStored(store: Store, path: string): Promise<StoredSegment> {
  const segment: StoredSegment = { header: null, outlines: [], sha256: "", fault: null };
  const hash = hasher();
  let lineNumber = 0;
  const failure = await orFinding("segment-damaged", path, async () => {
    const chunks = await store.stream(path);
    if (!chunks) throw damaged("this segment is missing");
    for await (const { bytes, isWhole } of linesOf(chunks, path)) {
      lineNumber++;
      hash.update(bytes);
      if (isWhole) hash.update("\n");
      if (segment.header) segment.outlines.push(decodeLine(bytes));
      else segment.header = decodeSegmentHeader(bytes);
    }
    if (!segment.header) throw damaged("it is empty");
  });
  if (!isFinding(failure)) return { ...segment, sha256: hash.digest("hex") };
  return { ...segment, fault: lineNumber > 0 ? `line ${lineNumber}: ${failure.message}` : failure.message };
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
