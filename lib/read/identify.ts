/** Finds the editions that hold some content. */

import { type Finding, isFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Chain } from "./chain.ts";
import { editionKey } from "./changes.ts";
import { type EditionSummary, listEditions, withFiles } from "./summaries.ts";

/** An edition that holds some content, and the names that it has there. */
export interface Holder extends EditionSummary {
  paths: string[];
}

/** What {@link identify} found. */
export interface Identified {
  /** For each hash, oldest first. */
  holders: Map<string, Holder[]>;
  /** The editions whose files are not known, so that they may hold it too. */
  unread: { edition: EditionSummary; finding: Finding | null }[];
}

/**
 * Looks for files with these SHA-256 `hashes` in every edition that the history names, or in one product's.
 *
 * @example
 * ```ts
 * const hashes = (await listFiles(store, edition)).map(({ sha256 }) => sha256);
 * console.log(await identify(history, { hashes }));
 * ```
 */
export async function identify(
  chain: Chain,
  { hashes, productId, onProgress }: { hashes: string[]; productId?: string } & Observer,
): Promise<Identified> {
  const result: Identified = { holders: new Map(hashes.map((hash) => [hash, []])), unread: [] };
  const editions = await listEditions(chain, { productId });
  let done = 0;
  for await (const [edition, files] of withFiles(chain.store, editions)) {
    onProgress?.("Reading manifests", { done: ++done, total: editions.length });
    if (!files || isFinding(files)) {
      result.unread.push({ edition, finding: files });
      continue;
    }
    for (const { name, sha256 } of files) {
      const holders = result.holders.get(sha256);
      const last = holders?.at(-1);
      if (last && editionKey(last) === editionKey(edition)) last.paths.push(name);
      else holders?.push({ ...edition, paths: [name] });
    }
  }
  return result;
}
