/** Where a store lies in relation to another, or to a path on this machine. */

import { isWithin, realPathToBe } from "../base/local.ts";
import type { Store } from "./store.ts";

/** The store's folder on this machine with links followed, to compare with local paths. Null if it has none. */
export function realFolderOf(store: Store): string | null {
  const folder = store.place?.().folder;
  return folder === undefined ? null : realPathToBe(folder);
}

/** Whether two stores are one, or one is inside the other. */
export function overlap(a: Store, b: Store): boolean {
  const [folderA, folderB] = [realFolderOf(a), realFolderOf(b)];
  if (folderA !== null && folderB !== null) return isWithin(folderA, folderB) || isWithin(folderB, folderA);
  const [one, other] = [`${a.location}/`, `${b.location}/`];
  return a === b || (one.includes("://") && (one.startsWith(other) || other.startsWith(one)));
}
