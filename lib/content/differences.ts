/** How two editions, or an edition and a local folder, differ: by file, and by line. */

import { posix } from "node:path";
import { unfinished } from "../base/errors.ts";
import { BATCH_BYTES } from "../base/limits.ts";
import { fileAt, isUnchanged, streamLocal } from "../base/local.ts";
import type { Observer } from "../base/progress.ts";
import type { Spool } from "../base/spool.ts";
import { byCodePoint } from "../format/json.ts";
import type { Store } from "../store/store.ts";
import { type ChangedLine, changedLines, type Rereadable } from "../read/lines.ts";
import type { EditionFile, PinnedEdition } from "../read/needs.ts";
import { checkedCopies } from "./read.ts";

/** A file that differs. A side is null where it is absent. */
export interface FileChange {
  change: "added" | "removed" | "changed" | "renamed";
  before: EditionFile | null;
  after: EditionFile | null;
}

const nameOf = ({ before, after }: FileChange): string => (after ?? before)!.name;

/** The files that differ, by name. One that left is renamed if its content came under another name. */
export function compareFiles(before: EditionFile[], after: EditionFile[]): FileChange[] {
  const old = new Map(before.map((file) => [file.name, file]));
  const changes: FileChange[] = [];
  for (const file of after) {
    const was = old.get(file.name) ?? null;
    if (was?.sha256 !== file.sha256) changes.push({ change: was ? "changed" : "added", before: was, after: file });
    old.delete(file.name);
  }
  // Among copies, a file that only moved to another folder is paired first. Empty files have nothing else in common.
  const moved = (file: EditionFile): string => file.sha256 + posix.basename(file.name);
  for (const keyOf of [moved, (file: EditionFile) => file.sizeBytes > 0 ? file.sha256 : moved(file)]) {
    const left = new Map<string, EditionFile[]>();
    for (const file of [...old.values()].reverse()) left.get(keyOf(file))?.push(file) ?? left.set(keyOf(file), [file]);
    for (const change of changes) {
      const was = change.before === null && left.get(keyOf(change.after!))?.pop();
      if (was && old.delete(was.name)) Object.assign(change, { change: "renamed", before: was });
    }
  }
  for (const file of old.values()) changes.push({ change: "removed", before: file, after: null });
  return changes.sort((a, b) => byCodePoint(nameOf(a), nameOf(b)));
}

/** What {@link compareLines} compares. */
export interface LineOptions extends Observer {
  changes: FileChange[];
  before: PinnedEdition;
  /** Null if the later files are local, and each `path` is one on this machine. */
  after: PinnedEdition | null;
}

/** Each change with its lines, which must be read before the next is asked for. They are null if it is not text. */
export async function* compareLines(
  store: Store,
  { changes, onProgress, ...editions }: LineOptions,
): AsyncGenerator<[FileChange, Iterable<ChangedLine[]> | AsyncIterable<ChangedLine[]> | null]> {
  for (let start = 0, end = 0; start < changes.length; start = end) {
    for (let sizeBytes = 0; end < changes.length && sizeBytes < BATCH_BYTES; end++) {
      sizeBytes += (changes[end]!.before?.sizeBytes ?? 0) + (changes[end]!.after?.sizeBytes ?? 0);
    }
    const batch = changes.slice(start, end);
    const copies = new Map<EditionFile, Spool>();
    const textOf = (file: EditionFile | null): Rereadable =>
      !file ? () => [] : copies.has(file) ? () => copies.get(file)!.chunks() : steadyText(file.path);
    try {
      for (const side of ["before", "after"] as const) {
        const edition = editions[side];
        const files = batch.flatMap((change) => change.change !== "renamed" && change[side] || []);
        for (const [file, copy] of edition ? await checkedCopies(store, { edition, files, onProgress }) : []) {
          copies.set(file, copy);
        }
      }
      for (const change of batch) {
        yield [
          change,
          change.change === "renamed" ? [] : await changedLines(textOf(change.before), textOf(change.after)),
        ];
      }
    } finally {
      for (const copy of copies.values()) copy.close();
    }
  }
}

/** A local file, which must stay as it is between readings, since its lines are told by their numbers. */
function steadyText(path: string): Rereadable {
  const found = fileAt(path);
  return async function* (): AsyncGenerator<Uint8Array> {
    for await (const chunk of streamLocal(path)) {
      if (!found || !isUnchanged(found)) throw unfinished(`Cannot compare ${path}: it changed while it was being read`);
      yield chunk;
    }
  };
}
