/** Merges the segments' lines and the stored roots into one chain, and checks how each links to the one before. */

import { present } from "../../base/assert.ts";
import { type Finding, finding, isFinding, orFinding } from "../../base/findings.ts";
import { sha256 } from "../../base/hash.ts";
import { VERSIONS_AHEAD } from "../../base/limits.ts";
import { MAX_MISSING_NAMED, missCounter } from "../../chain/probe.ts";
import { timeBackwards } from "../../chain/timeline.ts";
import type { Decoded } from "../../format/document.ts";
import { byChainOrder, rootPath, versionName } from "../../format/paths.ts";
import { decodeRoot, type Root, type RootHeader } from "../../format/root.ts";
import { instantUs, monthOf } from "../../format/time.ts";
import { ReadAhead } from "../../store/ahead.ts";
import type { Store } from "../../store/store.ts";
import { type Outline, outlineOf } from "./format.ts";
import type { Line, Segments } from "./segments.ts";

/** A version, from its stored root or else from its line. */
export interface Found {
  outline: Outline;
  /** The root, or the segment. */
  path: string;
  /** The stored root, decoded against the stored root before it. */
  stored: Decoded<RootHeader> | null;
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
export interface MergeInput {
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

/** Every version that can be read, oldest first. */
export async function* mergeVersions(store: Store, input: MergeInput): AsyncGenerator<MergedVersion> {
  const unreadable = new Set<number>();
  const links = new Links(input, unreadable);
  for await (const found of merged(readRoots(store, { ...input, unreadable }), input)) {
    const placed = links.place(found);
    const { seq } = found.outline;
    const hasExpired = found.line && !found.line.isDiscarded && !found.stored;
    if (hasExpired && links.mustStay && await store.size(rootPath(seq)) === null) {
      const message = `version ${versionName(found.outline)} is one that StatCat keeps as a root, and it has expired`;
      input.report(finding("root-missing", { path: rootPath(seq), message }));
    }
    yield placed;
  }
}

async function* readRoots(store: Store, input: MergeInput & { unreadable: Set<number> }): AsyncGenerator<Found> {
  const { roots, segments, report, unreadable } = input;
  const wanted = roots?.values() ?? possibleRoots(input);
  const [reads, seqs, givesUp] = [new ReadAhead(store), [] as number[], missCounter()];
  const held = new Set(segments.lines.map(({ outline }) => outline.seq));
  let previous: Root | null = null;
  while (true) {
    for (let next; seqs.length < VERSIONS_AHEAD && !(next = wanted.next()).done; seqs.push(next.value)) {
      reads.expect(rootPath(next.value));
    }
    const seq = seqs.shift();
    if (seq === undefined) return;
    const path = rootPath(seq);
    const found = await orFinding("root-damaged", path, async (): Promise<Found | null> => {
      const bytes = await reads.read(path);
      if (!bytes) return null;
      const stored = decodeRoot(bytes, { seq, previous });
      return { outline: outlineOf(stored.document, sha256(bytes)), path, stored, line: null };
    });
    if (!roots && givesUp((!!found && !isFinding(found)) || held.has(seq))) return;
    if (!found) continue;
    if (isFinding(found)) report(found);
    else if (found.outline.restore_epoch < (previous?.header.restore_epoch ?? 0)) {
      const message = "its epoch is lower than that of the root before it";
      report(finding("root-stray", { path, message, fix: "move it out of inventory/" }));
    } else {
      previous = present(found.stored, "a stored root").document;
      yield found;
      continue;
    }
    unreadable.add(seq);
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

/** What is remembered of a version that a later one may link to. */
interface Passed extends Pick<Outline, "restore_epoch" | "seq" | "root_sha256" | "created_at"> {
  index: number;
  path: string;
  isDiscarded: boolean;
}

/** Follows the chain forward. */
class Links {
  /** Whether the version just placed is a checkpoint, or from before StatCat's history began. */
  mustStay = false;
  #bySeq = new Map<number, Passed[]>();
  #last: Passed | null = null;
  #lastUs = -Infinity;
  #latestMonth = -Infinity;

  constructor(readonly input: MergeInput, readonly unreadable: ReadonlySet<number>) {}

  place(found: Found): MergedVersion {
    const { restore_epoch, seq, root_sha256, created_at, previous_inventory } = found.outline;
    const parent = this.#parentOf(found);
    const builtFrom = this.#bySeq.get(previous_inventory ?? 0)?.at(-1);

    const atUs = instantUs(created_at);
    const month = monthOf(atUs);
    const opensEpoch = restore_epoch !== this.#last?.restore_epoch;
    this.mustStay = seq <= this.input.sinceSeq || (parent !== null && (opensEpoch || month > this.#latestMonth));
    this.#latestMonth = opensEpoch ? month : Math.max(this.#latestMonth, month);
    if (atUs < this.#lastUs) {
      timeBackwards({ ...found.outline, path: found.path }, this.#last).forEach(this.input.report);
    }
    this.#lastUs = atUs;

    const [index, isDiscarded] = [(this.#last?.index ?? -1) + 1, found.line?.isDiscarded ?? false];
    this.#last = { restore_epoch, seq, root_sha256, created_at, index, path: found.path, isDiscarded };
    this.#bySeq.set(seq, [...this.#bySeq.get(seq) ?? [], this.#last]);
    return { ...found, parent: parent?.index ?? null, builtFrom: builtFrom?.index ?? null };
  }

  #parentOf({ outline, path, line }: Found): Passed | null {
    const { seq, previous_root_sha256 } = outline;
    if (seq === 1) {
      const message = "it links to a root before the first";
      if (previous_root_sha256) this.input.report(finding("root-chain-broken", { path, message }));
      return null;
    }
    const rivals = this.#bySeq.get(seq - 1) ?? [];
    const linked = rivals.findLast(({ root_sha256 }) => root_sha256 === previous_root_sha256);
    if (linked) return linked;
    const expected = rivals.findLast(({ isDiscarded }) => !isDiscarded || line?.isDiscarded);
    if (expected && previous_root_sha256 === undefined) return expected;
    if (!expected) this.#reportMissingBefore(seq);
    else {
      const message = `version ${versionName(expected)} does not have the hash that version ${versionName(outline)}, ` +
        `in ${path}, gives for it, so one of the two has been changed`;
      this.input.report(finding("root-chain-broken", { path: expected.path, message }));
    }
    return null;
  }

  #reportMissingBefore(seq: number): void {
    const { segments, report } = this.input;
    const first = Math.min((this.#last?.seq ?? 0) + 1, seq - 1);
    let count = 0;
    for (let missing = first; missing < seq && count < MAX_MISSING_NAMED; missing++) {
      const excuse = segments.excused.find(({ first, last }) => first <= missing && missing <= last);
      if (excuse) missing = excuse.last;
      if (excuse || this.unreadable.has(missing)) continue;
      const message = ++count === MAX_MISSING_NAMED && missing < seq - 1
        ? `the roots of versions ${missing} to ${seq - 1} are missing, and no segment holds them`
        : `the root of version ${missing} is missing, and no segment holds it`;
      report(finding("root-missing", { path: rootPath(missing), message }));
    }
  }
}
