/** Which files differ between two editions, or between an edition and a local folder. */

import { posix } from "node:path";
import { byCodePoint } from "../format/json.ts";
import type { EditionFile } from "../read/needs.ts";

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
