/** Branches other than the chain: finding a fork, and reading one side of it. */

import { present } from "../base/assert.ts";
import { refused } from "../base/errors.ts";
import { damageFrom, isFinding, SEE_VERIFY } from "../base/findings.ts";
import { type Branch, branchOf, otherBranches, readKeptBranch } from "../chain/branches.ts";
import { isLink, type Link } from "../chain/link.ts";
import { hintOf, readCatalog, readLatest, storedRootSha256 } from "../chain/objects.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { unbroken } from "../chain/walk.ts";
import type { Catalog } from "../format/catalog.ts";
import { rootIdOf, sameRoot } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import type { Head } from "./head.ts";
import { RECORDED } from "./recorded.ts";
import { scanChain, type Source } from "./source.ts";
import type { ChainScan } from "./scan.ts";

/** Every branch of a scanned catalog, the chain first. With gaps in the chain, none can be told. */
export async function branchesOf({ store, recorded, listing, segments }: ChainScan): Promise<Branch[]> {
  if (!listing || recorded.length === 0 || !recorded.every(isLink)) return [];
  const others = await otherBranches(store, { chain: recorded, listing, segments });
  return [branchOf(recorded, () => true), ...others];
}

/** The branches that were committed, the chain first, if there are several. Each one's `own` starts at the fork. */
export async function forkOf(scan: ChainScan): Promise<Branch[]> {
  const { store, top } = scan;
  const [chain, ...others] = await branchesOf(scan);
  if (!chain || others.length === 0) return [];
  const named = [hintOf(scan.current), await readLatest(store)];
  const topSha256 = await storedRootSha256(store, top);
  // A writer links only to a committed record, and names only a committed root. Anything else may be an orphan.
  const isCommitted = (tip: Link): boolean =>
    named.some((id) => id && sameRoot(id, tip)) ||
    (tip.root_sha256 === topSha256 && tip.restore_epoch >= scan.catalog.restore_epoch);
  const committed = others.filter(({ own }) => own.length > 1 || (own[0]!.offset === null && isCommitted(own[0]!)));
  if (committed.length === 0) return [];
  const sharedCount = Math.min(...committed.map(({ links, own }) => links.length - own.length));
  return [{ ...chain, own: chain.links.slice(sharedCount) }, ...committed];
}

/** The records of a branch, oldest first. The catalog is scanned only if that branch was not set aside. */
export async function branchLinks(store: Store, name: string, scan?: ChainScan): Promise<Link[]> {
  const links = await readKeptBranch(store, name) ??
    (await branchesOf(scan ?? await scanChain(store))).find((branch) => branch.name === name)?.links;
  if (!links) throw refused(`Cannot find the branch ${JSON.stringify(name)}: "annals verify" names the branches`);
  if (isFinding(links)) throw damageFrom(links, SEE_VERIFY);
  return links;
}

/** The last version of a branch, as the head of a catalog that had only that one. */
export async function branchHead(store: Store, name: string): Promise<Head> {
  return await headOfLinks(store, await branchLinks(store, name), await readCatalog(store));
}

/** The head of a history that has just these records, oldest first, whatever else the store holds. */
export async function headOfLinks(store: Store, links: Link[], catalog: Catalog): Promise<Head> {
  const link = present(links.at(-1), "the last record");
  const lineage = (): Link[] => links.toReversed();
  const { root } = await Snapshot.open(store, { id: link, lineage });
  const source: Source = { ...RECORDED, open: () => ({ walk: () => unbroken(lineage()) }) };
  return { source, catalog, id: rootIdOf(link), link, root: () => root, doubt: null };
}
