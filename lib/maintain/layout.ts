/** Decides which slices share a frame. It is pure. Versions of one slice go side by side, where Zstandard finds them. */

import { present } from "../base/assert.ts";
import { MAX_FRAME_BYTES, type PackIndex } from "../format/pack.ts";
import { totalBytes } from "../read/files.ts";
import type { Cut } from "./slices.ts";

/** Reading a byte unpacks its whole frame, so one that grows to twice this is split. */
const FRAME_BYTES = 16 * 1024 * 1024;

/** One slice of a content, and where its bytes are now: in a frame of the old pack, or in a plain file. */
export interface Piece extends Cut {
  sha256: string;
  /** Its place among its content's slices. */
  position: number;
  source: number | string;
  offset: number;
}

/** Pieces that are probably alike, and stay in one frame if they fit. */
interface Group {
  pieces: Piece[];
  next: Group | null;
}

/** A frame to write. If it is `unchanged`, that frame of the old pack is copied as it is stored. */
export interface PlannedFrame {
  groups: Piece[][];
  unchanged: number | null;
}

/** A content that is new to the pack. */
export interface NewContent {
  sha256: string;
  /** Its plain file. */
  path: string;
  cuts: Cut[];
}

/** The frames of the next pack: those of an old one, less what is dropped, with each new slice beside those that are like it. */
export class Layout {
  sizeBytes = 0;
  /** Every content by its hash, with the group of its last slice. An empty content has none. */
  readonly contents = new Map<string, Group | null>();
  /** The empty head of each old frame's list of groups. New manifests go into the first list, and new files the last. */
  #heads: Group[];
  #byLikeness = new Map<number, Group>();

  constructor(readonly old?: PackIndex, dropped: ReadonlySet<string> = new Set()) {
    this.#heads = Array.from({ length: Math.max(2, old?.frames.length ?? 0) }, () => ({ pieces: [], next: null }));
    const placed: { piece: Piece; group: number; isLast: boolean }[] = [];
    for (const [sha256, slices] of Object.entries(old?.contents ?? {})) {
      if (dropped.has(sha256)) continue;
      this.contents.set(sha256, null);
      slices.forEach(([source, offset, sizeBytes, likeness = 0, group = offset], position) => {
        const piece = { sha256, position, source, offset, sizeBytes, likeness };
        placed.push({ piece, group, isLast: position === slices.length - 1 });
      });
    }
    placed.sort((a, b) => (a.piece.source as number) - (b.piece.source as number) || a.piece.offset - b.piece.offset);
    let current!: Group;
    placed.forEach(({ piece, group, isLast }, i) => {
      const before = placed[i - 1];
      if (before?.piece.source !== piece.source) current = insertAfter(this.#heads[piece.source as number]!);
      else if (before.group !== group) current = insertAfter(current);
      this.#put(piece, current);
      if (isLast) this.contents.set(piece.sha256, current);
    });
  }

  /** Adds an edition: the hashes of its manifest and of its files in their order, and those contents that are new. */
  add([manifest = "", ...files]: string[], fresh: Map<string, NewContent>): void {
    if (!this.contents.has(manifest)) this.#place(present(fresh.get(manifest), "a new manifest"), this.#heads[0]!);
    let before = this.#heads.at(-1)!;
    while (before.next) before = before.next;
    for (const sha256 of files) {
      if (!this.contents.has(sha256)) this.#place(present(fresh.get(sha256), "a new file's slices"), before);
      before = this.contents.get(sha256) ?? before;
    }
  }

  /** The frames, in order. */
  frames(): PlannedFrame[] {
    return this.#heads.flatMap((head, n): PlannedFrame[] => {
      const groups: Piece[][] = [];
      for (let group = head.next; group; group = group.next) groups.push(group.pieces);
      const pieces = groups.flat();
      const sizeBytes = totalBytes(pieces);
      if (sizeBytes === this.old?.frames[n]?.[2] && pieces.every(({ source }) => source === n)) {
        return [{ groups, unchanged: n }];
      }
      const shareBytes = sizeBytes / Math.max(1, Math.floor(sizeBytes / FRAME_BYTES));
      const fitting = groups.flatMap((group) => runsOf(group, { sizeOf: (piece) => piece.sizeBytes }));
      const frames = runsOf<Piece[]>(fitting, { sizeOf: totalBytes, shareBytes });
      return frames.map((groups) => ({ groups, unchanged: null }));
    });
  }

  /** A slice that is like no other follows whatever came before it in its edition. */
  #place({ sha256, path, cuts }: NewContent, before: Group): void {
    let offset = 0;
    cuts.forEach((cut, position) => {
      // If the start of a slice was edited, the rest is still like the slice that comes next in other versions.
      const next = position > 0 ? before.next ?? this.#startOfNextFrame(before) : null;
      before = this.#byLikeness.get(cut.likeness) ??
        (next && next.pieces[0]!.position > 0 ? next : insertAfter(before));
      this.#put({ ...cut, sha256, position, source: path, offset }, before);
      offset += cut.sizeBytes;
    });
    this.contents.set(sha256, cuts.length > 0 ? before : null);
  }

  /** The group after the last one of an old frame. */
  #startOfNextFrame({ pieces: [first] }: Group): Group | null {
    return typeof first?.source === "number" ? this.#heads[first.source + 1]?.next ?? null : null;
  }

  #put(piece: Piece, group: Group): void {
    group.pieces.push(piece);
    this.#byLikeness.set(piece.likeness, group);
    this.sizeBytes += piece.sizeBytes;
  }
}

function insertAfter(group: Group): Group {
  return group.next = { pieces: [], next: group.next };
}

/** Splits `items` into runs that each fit in a frame, and end once they have `shareBytes`. */
function runsOf<T>(
  items: T[],
  { sizeOf, shareBytes = Infinity }: { sizeOf(item: T): number; shareBytes?: number },
): T[][] {
  const runs: T[][] = [];
  let runBytes = Infinity;
  for (const item of items) {
    const sizeBytes = sizeOf(item);
    if (runBytes >= shareBytes || runBytes + sizeBytes > MAX_FRAME_BYTES) {
      runs.push([]);
      runBytes = 0;
    }
    runs.at(-1)!.push(item);
    runBytes += sizeBytes;
  }
  return runs;
}
