/** A history as a tree, whose entries are its records' stored bytes in chain order. */

import { sameBytes } from "../base/bytes.ts";
import { type Finding, finding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Gap, Link } from "../chain/link.ts";
import { recordBytes } from "../chain/records.ts";
import { unbroken } from "../chain/walk.ts";
import { versionName } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import type { TreeHead } from "./anchor.ts";
import { entryHash, treeHash } from "./tree.ts";

/** A history's tree. */
export interface Entries {
  catalogId: string;
  /** Oldest first. */
  links: Link[];
  /** The entry hash of each link. */
  hashes: Uint8Array[];
}

/** Hashes some records, oldest first. Each must have the hash that the chain gave for it, and a gap throws. */
export async function entriesOf(
  { store, catalogId }: { store: Store; catalogId: string },
  places: (Link | Gap)[],
  { onProgress }: Observer,
): Promise<Entries> {
  const links: Link[] = [];
  for await (const link of unbroken(places)) links.push(link);
  const hashes: Uint8Array[] = [];
  for await (const [, bytes] of recordBytes(store, links)) {
    hashes.push(entryHash(bytes));
    onProgress?.("Hashing records", { done: hashes.length, total: links.length });
  }
  return { catalogId, links, hashes };
}

/** What an anchor calls a history, unless it is told otherwise. */
export function defaultOrigin(keyName: string, catalogId: string): string {
  return `${keyName}/${catalogId}`;
}

/** The catalog's id at the end of a default origin. */
const ORIGIN_ID = /\/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})$/i;

/** Null if the history extends the anchor. The hashes decide that; the origin serves only to explain a failure. */
export function mismatchOf({ origin, size, root }: TreeHead, { catalogId, links, hashes }: Entries): Finding | null {
  if (hashes.length >= size && sameBytes(treeHash(hashes.slice(0, size)), root)) return null;
  const isNamed = origin.includes(catalogId);
  const otherId = isNamed ? undefined : ORIGIN_ID.exec(origin)?.[1];
  if (otherId) {
    const message = `the anchor is for another catalog, ${otherId}, and this is ${catalogId}`;
    return finding("anchor-mismatch", { path: "history", message, fix: "give this catalog's anchor" });
  }
  const cause = hashes.length < size
    ? `the anchor covers ${size} records, and the history has only ${hashes.length}, so its tail was cut`
    : `the records up to version ${versionName(links[size - 1]!)} are not the ${size} that the anchor ` +
      "covers, so the history was rewritten, or restored from a backup that lacked some";
  const message = isNamed ? cause : `${cause}, unless "${origin}" is another catalog`;
  return finding("anchor-mismatch", { path: "history", message });
}
