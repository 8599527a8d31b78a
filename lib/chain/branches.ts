/**
 * A fork: two copies of a catalog were written to, and their records came together. Each way through the records is a
 * branch. The operator chooses one, and each other is kept whole in `history/branches/`.
 */

import { lastOf } from "../base/assert.ts";
import { mapConcurrent } from "../base/concurrent.ts";
import { BACKUP, type Finding, finding } from "../base/findings.ts";
import { BRANCHES_FOLDER, branchPath, type RootId, segmentPath, versionName } from "../format/paths.ts";
import { predecessorSha256 } from "../format/record.ts";
import { childrenOf, type Store } from "../store/store.ts";
import type { Link } from "./link.ts";
import type { HistoryListing } from "./listing.ts";
import { readOwn } from "./records.ts";
import { readSegment, type Segment } from "./segment.ts";

/** One way through the records, named after its last. */
export interface Branch {
  name: string;
  /** From the start of the history, or as far back as its records go, oldest first. */
  links: Link[];
  /** Those of them that the chain does not have. */
  own: Link[];
}

const NAME = /^[0-9a-f]{12}$/;

/** The branch of these records, oldest first. */
export function branchOf(links: Link[], isShared: (link: Link) => boolean): Branch {
  return { name: lastOf(links).record_sha256.slice(0, 12), links, own: links.filter((link) => !isShared(link)) };
}

/** Tells which records are among `links`. */
export function among(links: Link[]): (link: Link) => boolean {
  const hashes = new Set(links.map(({ record_sha256 }) => record_sha256));
  return (link) => hashes.has(link.record_sha256);
}

/** Every branch of stored records that leaves a whole `chain`. One of a single record may be only an orphan. */
export async function otherBranches(
  store: Store,
  { chain, listing, segments }: { chain: Link[]; listing: HistoryListing; segments: Map<string, Segment> },
): Promise<Branch[]> {
  const onChain = new Map(chain.map((link) => [versionName(link), link.root_sha256]));
  const isOff = (id: RootId | null): boolean => id !== null && onChain.get(versionName(id)) !== id.root_sha256;
  const found = await mapConcurrent(listing.records.filter(isOff), store.concurrency, (id) => readOwn(store, id));
  for (const path of listing.segments.map(segmentPath)) {
    for (const line of (segments.get(path) ?? await readSegment(store, path))?.lines ?? []) {
      if (isOff(line)) found.push(line);
    }
  }
  const off = found.filter((link) => link !== null);
  if (off.length === 0) return [];

  const byHash = new Map([...off, ...chain].map((link) => [link.record_sha256, link]));
  const linkedTo = new Set(off.map(predecessorSha256));
  const tips = new Set(off.map(({ record_sha256 }) => record_sha256).filter((hash) => !linkedTo.has(hash)));
  return Array.from(tips, (hash) => {
    const links: Link[] = [];
    for (let link = byHash.get(hash); link; link = byHash.get(predecessorSha256(link) ?? "")) links.push(link);
    return branchOf(links.reverse(), among(chain));
  });
}

/** The names of the branches that were set aside. */
export async function keptBranchNames(store: Store): Promise<string[]> {
  const listed = await childrenOf(store, BRANCHES_FOLDER);
  return listed.map(({ name }) => name.replace(/\.jsonl$/, "")).filter((name) => NAME.test(name));
}

/** The records of a branch that was set aside, oldest first. Null if there is none of that name. */
export async function readKeptBranch(store: Store, name: string): Promise<Link[] | Finding | null> {
  const path = branchPath(name);
  const segment = NAME.test(name) ? await readSegment(store, path) : null;
  if (!segment) return null;
  const { lines, isWhole } = segment;
  const isLinked = lines.every((line, i) =>
    line && (i === 0 || predecessorSha256(line) === lines[i - 1]!.record_sha256)
  );
  if (isWhole && isLinked && lines.at(-1)?.record_sha256.startsWith(name)) return lines as Link[];
  return finding("segment-damaged", {
    path,
    message: "its records do not link up to the one that it is named after",
    ...BACKUP,
  });
}
