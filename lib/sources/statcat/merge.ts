/** Merges the segments' lines and the stored roots into one chain, and checks how each links to the one before. */

import { type Finding, finding, isFinding, orFinding } from "../../base/findings.ts";
import { VERSIONS_AHEAD } from "../../base/limits.ts";
import { MAX_MISSING_NAMED, missCounter } from "../../chain/probe.ts";
import { timeBackwards } from "../../chain/timeline.ts";
import type { Decoded } from "../../format/document.ts";
import { byChainOrder, rootPath, versionName } from "../../format/paths.ts";
import type { Root, RootHeader } from "../../format/root.ts";
import { instantUs, monthOf } from "../../format/time.ts";
import { ReadAhead } from "../../store/ahead.ts";
import type { Store } from "../../store/store.ts";
import { readNextRoot } from "../root_records.ts";
import { type Outline, outlineOf } from "./format.ts";
import type { Line, Segments } from "./segments.ts";

/** A stored root, decoded against the stored root before it. */
export type StoredRoot = Decoded<RootHeader>;

/** A version, from its stored root or else from its line. */
interface Found {
  outline: Outline;
  /** The root, or the segment. */
  path: string;
  stored: StoredRoot | null;
  line: Line | null;
}

/** A version in its place on the chain. */
export interface MergedVersion extends Found {
  /** The place of the version that its changes start from, which is `seq - 1`. Null if there is none to be had. */
  parent: number | null;
  /** The place of the version that `previous_inventory` names. */
  builtFrom: number | null;
}

/** What to walk. */
interface MergeInput {
  segments: Segments;
  sinceSeq: number;
  /** The `seq` of each stored root, or null on a store that cannot list. */
  roots: number[] | null;
  top: number;
  report(found: Finding): void;
}

/** With no listing: the `seq` of each root up to `top` that is worth asking for. */
function* possibleRoots({ top, segments }: MergeInput): Generator<number> {
  // Only a later epoch can have used a `seq` again.
  const epoch = segments.pointer?.restore_epoch;
  const gone = segments.lines.filter((line) => !line.isDiscarded && line.outline.restore_epoch === epoch);
  const seqs = new Set(gone.map(({ outline }) => outline.seq));
  for (let seq = 1; seq <= top; seq++) if (!seqs.has(seq)) yield seq;
}

/** What is remembered of a version that a later one may link to. */
interface Passed extends Pick<Outline, "restore_epoch" | "seq" | "root_sha256" | "created_at"> {
  index: number;
  path: string;
  isDiscarded: boolean;
}

/** Every version that can be read, oldest first. */
export async function* mergeVersions(store: Store, input: MergeInput): AsyncGenerator<MergedVersion> {
  const { sinceSeq, report } = input;
  const bySeq = new Map<number, Passed[]>();
  let last: Passed | undefined;
  let latestMonth = -Infinity;
  for await (const found of merged(readRoots(store, input), input)) {
    const { outline, path, stored, line } = found;
    const { restore_epoch, seq, root_sha256, created_at } = outline;
    const parent = parentOf(found, { ...input, rivals: bySeq.get(seq - 1) ?? [], last })?.index ?? null;
    const builtFrom = bySeq.get(outline.previous_inventory ?? 0)?.at(-1)?.index ?? null;
    timeBackwards({ restore_epoch, seq, created_at, path }, last).forEach(report);

    // StatCat keeps the roots from before its history began, and the first of each epoch and month.
    const month = monthOf(instantUs(created_at));
    const isCheckpoint = restore_epoch !== last?.restore_epoch || month > latestMonth;
    if (isCheckpoint) latestMonth = month;
    const mustStay = seq <= sinceSeq || (parent !== null && isCheckpoint);
    const isDiscarded = line?.isDiscarded ?? false;
    if (mustStay && !stored && !isDiscarded && await store.size(rootPath(seq)) === null) {
      const message = `version ${versionName(outline)} is one that StatCat keeps as a root, and it has expired`;
      report(finding("root-missing", { path: rootPath(seq), message }));
    }

    last = { restore_epoch, seq, root_sha256, created_at, index: (last?.index ?? -1) + 1, path, isDiscarded };
    bySeq.set(seq, [...bySeq.get(seq) ?? [], last]);
    yield { ...found, parent, builtFrom };
  }
}

/** The stored roots. One that cannot be used is reported, and excused. */
async function* readRoots(store: Store, input: MergeInput): AsyncGenerator<Found> {
  const { roots, segments, report } = input;
  const wanted = roots?.values() ?? possibleRoots(input);
  const [reads, seqs, givesUp] = [new ReadAhead(store), [] as number[], missCounter()];
  const held = new Set(segments.lines.map(({ outline }) => outline.seq));
  let previous: Root | undefined;
  while (true) {
    for (let next; seqs.length < VERSIONS_AHEAD && !(next = wanted.next()).done; seqs.push(next.value)) {
      reads.expect(rootPath(next.value));
    }
    const seq = seqs.shift();
    if (seq === undefined) return;
    const path = rootPath(seq);
    const found = await orFinding("root-damaged", path, async (): Promise<Found | Finding> => {
      const read = await readNextRoot(reads, { seq, previous });
      if (isFinding(read)) return read;
      return { outline: outlineOf(read.root, read.id.root_sha256), path, stored: read.decoded, line: null };
    });
    if (!roots && givesUp(!isFinding(found) || held.has(seq))) return;
    if (!isFinding(found)) {
      previous = found.stored?.document;
      yield found;
    } else if (found.code !== "root-missing") {
      report(found);
      segments.excused.push({ first: seq, last: seq });
    }
  }
}

/** Roots and lines in chain order. A root that StatCat has yet to delete has a line too, and the two must agree. */
async function* merged(roots: AsyncIterable<Found>, { segments, report }: MergeInput): AsyncGenerator<Found> {
  const { lines } = segments;
  const fromLine = (line: Line): Found => ({ outline: line.outline, path: line.path, stored: null, line });
  let next = 0;
  for await (const root of roots) {
    while (next < lines.length && byChainOrder(lines[next]!.outline, root.outline) < 0) yield fromLine(lines[next++]!);
    const line = next < lines.length && byChainOrder(lines[next]!.outline, root.outline) === 0 ? lines[next++]! : null;
    if (line && line.outline.root_sha256 !== root.outline.root_sha256) {
      report(
        finding("root-damaged", { path: root.path, message: `it does not have the hash that ${line.path} gives` }),
      );
    } else if (line && JSON.stringify(line.outline) !== JSON.stringify(root.outline)) {
      report(finding("record-mismatch", { path: line.path, message: `its line for ${root.path} is not that root's` }));
    }
    yield { ...root, line };
  }
  for (const line of lines.slice(next)) yield fromLine(line);
}

/** The version that `found` links to, among the `rivals` for the `seq` before its own. If there is none, it says why. */
function parentOf(
  { outline, path, line }: Found,
  { rivals, last, ...input }: MergeInput & { rivals: Passed[]; last?: Passed },
): Passed | null {
  const { seq, previous_root_sha256 } = outline;
  if (seq === 1) {
    const message = "it links to a root before the first";
    if (previous_root_sha256) input.report(finding("root-chain-broken", { path, message }));
    return null;
  }
  const linked = rivals.findLast(({ root_sha256 }) => root_sha256 === previous_root_sha256);
  if (linked) return linked;
  const expected = rivals.findLast(({ isDiscarded }) => !isDiscarded || line?.isDiscarded);
  if (expected && previous_root_sha256 === undefined) return expected;
  if (!expected) reportMissing(input, { first: Math.min((last?.seq ?? 0) + 1, seq - 1), last: seq - 1 });
  else {
    const message = `version ${versionName(expected)} does not have the hash that version ${versionName(outline)}, ` +
      `in ${path}, gives for it, so one of the two has been changed`;
    input.report(finding("root-chain-broken", { path: expected.path, message }));
  }
  return null;
}

function reportMissing({ segments, report }: MergeInput, { first, last }: { first: number; last: number }): void {
  for (let seq = first, count = 0; seq <= last && count < MAX_MISSING_NAMED; seq++) {
    const excuse = segments.excused.find((run) => run.first <= seq && seq <= run.last);
    if (excuse) {
      seq = excuse.last;
      continue;
    }
    const message = ++count === MAX_MISSING_NAMED && seq < last
      ? `the roots of versions ${seq} to ${last} are missing, and no segment holds them`
      : `the root of version ${seq} is missing, and no segment holds it`;
    report(finding("root-missing", { path: rootPath(seq), message }));
  }
}
