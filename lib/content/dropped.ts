/** Clears a folder of what other editions left there, so that it does not mix editions. */

import type { Destination } from "../base/destination.ts";
import { foldersAbove } from "../base/content.ts";
import { isFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Chain } from "../read/chain.ts";
import { listEditions, withFiles } from "../read/summaries.ts";

/** Removes each file at or below `strays` that has the name and the bytes of a file of some edition of the product. */
export async function removeDropped(
  destination: Destination,
  { history, productId, strays, onProgress }: { history: Chain; productId: string; strays: string[] } & Observer,
): Promise<string[]> {
  const removed: string[] = [];
  const left = new Set(strays);
  // The folder most likely holds a recent edition.
  const editions = left.size > 0 ? (await listEditions(history, { productId })).reverse() : [];
  let done = 0;
  for await (const [, files] of withFiles(history.store, editions)) {
    for (const file of files && !isFinding(files) ? files : []) {
      const stray = [file.name, ...foldersAbove(file.name).map((folder) => `${folder}/`)].find((one) => left.has(one));
      if (stray === undefined || !await destination.holds(file)) continue;
      removed.push(file.name);
      if (destination.remove(file.name).includes(stray)) left.delete(stray);
    }
    onProgress?.("Looking for dropped files", { done: ++done, total: editions.length });
    if (left.size === 0) break;
  }
  return removed.sort();
}
