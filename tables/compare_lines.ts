/** How the files of two editions, or of an edition and a local folder, differ by line. */

import { unfinished } from "../lib/base/errors.ts";
import { BATCH_BYTES } from "../lib/base/limits.ts";
import { fileAt, isUnchanged, streamLocal } from "../lib/base/local.ts";
import type { Observer } from "../lib/base/progress.ts";
import type { Spool } from "../lib/base/spool.ts";
import type { FileChange } from "../lib/content/differences.ts";
import { checkedCopies } from "../lib/content/read.ts";
import type { EditionFile, PinnedEdition } from "../lib/read/needs.ts";
import type { Store } from "../lib/store/store.ts";
import { type ChangedLine, changedLines, type Rereadable } from "./lines.ts";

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
          change.change === "renamed" ? [] : await changedLines(textOf(change.before), textOf(change.after), {
            hasRecords: /\.[ct]sv$/i.test((change.after ?? change.before)?.name ?? ""),
          }),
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
