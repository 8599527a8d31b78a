/** Where a mirror stands, and whether its source goes on from there. */

import { sameBytes } from "../base/bytes.ts";
import { TEMPORARY_NAME } from "../base/content.ts";
import { type AnnalsError, damaged, refused, unlessDamaged } from "../base/errors.ts";
import { damageFrom, isFinding } from "../base/findings.ts";
import { keptBranchNames } from "../chain/branches.ts";
import { rootKey } from "../chain/deletion_log.ts";
import type { Link } from "../chain/link.ts";
import { type HistoryListing, listHistory } from "../chain/listing.ts";
import { exists, hintOf, listRoots, readObject, storedRootId, storedRootSha256 } from "../chain/objects.ts";
import { readOwn } from "../chain/records.ts";
import { type Catalog, decodeCatalog } from "../format/catalog.ts";
import {
  byChainOrder,
  CATALOG_PATH,
  donePath,
  EXPIRY_FOLDER,
  FIRST_MIRROR_PATH,
  planPath,
  recordPath,
  type RootId,
  rootPath,
  sameRoot,
  shortName,
  versionName,
} from "../format/paths.ts";
import { type FirstLook, firstLook } from "../sources/source.ts";
import type { Store } from "../store/store.ts";
import type { Verified } from "../verify/inspect.ts";
import { checkWritable } from "../write/writer.ts";

/** What file systems put in an empty folder, and what taking the lock does. */
const HARMLESS_NAMES = ["LOCK", "lost+found", ".DS_Store"];

/** What a mirror holds. */
export interface Position {
  /** Null until its first run has finished. */
  catalog: Catalog | null;
  recordsFirst: boolean;
  /** The last version that a run finished, with its record if that is stored. */
  base: RootId | null;
  link: Link | null;
  roots: number[];
  listing: HistoryListing;
  /** The number of its newest plan, and those of the plans that have no done entry. */
  lastPlan: number;
  openPlans: number[];
}

/** Reads where `dest` stands. It throws unless that is empty, or a copy of the catalog with this id. */
export async function positionOf(dest: Store, catalogId: string): Promise<Position> {
  const cannot = (why: string): AnnalsError => refused(`Cannot mirror to ${dest.location}: ${why}`);
  const catalog = await readObject(dest, { path: CATALOG_PATH, code: "catalog-damaged", decode: decodeCatalog });
  if (isFinding(catalog)) throw damageFrom(catalog, mendFirst(dest));
  const begun = catalog ? null : await dest.read(FIRST_MIRROR_PATH);
  const heldId = catalog?.catalog_id ?? (begun && new TextDecoder().decode(begun));
  if (heldId !== null && heldId !== catalogId) {
    throw cannot(`it holds the catalog ${heldId}, and the source is ${catalogId}. Mirror to an empty place.`);
  }
  const names = heldId === null ? (await dest.list("")).map(({ name }) => name) : [];
  const other = names.find((name) => !HARMLESS_NAMES.includes(name) && !TEMPORARY_NAME.test(name));
  if (other !== undefined) {
    throw cannot(
      `it must be empty or a copy of the source, and it has ${JSON.stringify(other)} and no ${CATALOG_PATH}`,
    );
  }

  const entries = new Set((await dest.list(EXPIRY_FOLDER)).map(({ name }) => `${EXPIRY_FOLDER}/${name}`));
  let lastPlan = 0;
  const openPlans: number[] = [];
  while (entries.has(planPath(lastPlan + 1))) if (!entries.has(donePath(++lastPlan))) openPlans.push(lastPlan);
  const plans = { catalog, lastPlan, openPlans };
  if (!catalog) {
    const [roots, listing] = [await listRoots(dest), await listHistory(dest)];
    return { ...plans, recordsFirst: true, base: null, link: null, roots, listing };
  }
  const { source, current, roots, listing, top } = await firstLook(dest);
  checkWritable(dest, source);
  const base = hintOf(current) ?? (source.needsCurrent ? null : await storedRootId(dest, top));
  const link = base && await readOwn(dest, base);
  if (!base || (source.recordsFirst && !link)) {
    throw damaged(`Cannot mirror to ${dest.location}: its CURRENT leads to no record. ${mendFirst(dest)}`);
  }
  return { ...plans, recordsFirst: source.recordsFirst, base, link, roots: roots!, listing: listing! };
}

/** Ends a message about damage in a mirror. */
export const mendFirst = (dest: Store): string => `Mend it first, with "annals repair ${dest.location} --from SOURCE".`;

/** Whether two stores have the same bytes at `path`, or neither has any. */
export async function isSameIn([a, b]: Store[], path: string): Promise<boolean> {
  const [ours, theirs] = await Promise.all([a!, b!].map((store) => unlessDamaged(() => store.read(path))));
  return ours && theirs ? sameBytes(ours, theirs) : ours === theirs;
}

/** Whether the source has nothing new. It reads a few small objects, however large the catalog is. */
export async function isLevel(
  source: Store,
  { look, dest, position }: { look: FirstLook; dest: Store; position: Position },
): Promise<boolean> {
  const { catalog, base, roots, listing, lastPlan, openPlans } = position;
  const current = hintOf(look.current);
  if (!base || !current || !sameRoot(base, current) || look.top !== base.seq || roots.at(-1) !== base.seq) return false;
  if (isFinding(look.stored) || look.stored.text !== catalog!.text) return false;
  if (await exists(dest, FIRST_MIRROR_PATH)) return false;
  if (look.listing) {
    const outline = ({ records, segments }: HistoryListing): string =>
      `${records.filter((id) => byChainOrder(id, base) <= 0).map(versionName).at(-1)} ${segments.map(versionName)}`;
    if (outline(look.listing) !== outline(listing)) return false;
    const kept = await keptBranchNames(dest);
    if ((await keptBranchNames(source)).some((name) => !kept.includes(name))) return false;
  }
  for (const path of [planPath(lastPlan + 1), ...openPlans.map(donePath)]) if (await exists(source, path)) return false;
  for (const path of [recordPath(base), ...lastPlan > 0 ? [planPath(lastPlan)] : []]) {
    if (!await isSameIn([source, dest], path)) return false;
  }
  return true;
}

/** Throws unless everything that `dest` has committed is on the source's chain, and in its deletion log. */
export async function checkExtends(
  { scan, slots, head, findings }: Verified,
  { dest, position }: { dest: Store; position: Position },
): Promise<void> {
  const { base, link, roots, listing, lastPlan } = position;
  const cannot = (why: string, way = ""): AnnalsError =>
    refused(
      `Cannot mirror to ${dest.location}: ${scan.store.location} does not extend its history, since ${why}. ` +
        `Nothing was changed. ${way}To keep both histories, mirror to an empty place.`,
    );
  const keys = new Set(slots.map(rootKey));
  const isEarly = (seq: number): boolean => !scan.since && seq < scan.startsAt;
  const has = async ({ seq, ...id }: RootId): Promise<boolean> =>
    keys.has(rootKey({ seq, ...id })) || (isEarly(seq) && await storedRootSha256(scan.store, seq) === id.root_sha256);
  const isRewritten = findings.some(({ code }) => code === "pin-mismatch") ||
    (link && !slots.some(({ record_sha256 }) => record_sha256 === link.record_sha256));
  const top = await storedRootId(dest, roots.at(-1) ?? 0);
  // One record that is off the chain may be the orphan of a commit that was cut short.
  const others = listing.records.filter((id) => (!base || byChainOrder(id, base) > 0) && !keys.has(rootKey(id)));
  let lacked = base && (isRewritten || !await has(base))
    ? base
    : new Set(others.map(versionName)).size > 1 && others[0];
  if (!lacked && top && top.seq >= (base?.seq ?? 0) && !await has(top)) lacked = top;
  if (lacked && head && byChainOrder(head, lacked) < 0) {
    throw cannot(
      `it ends at version ${shortName(head)}, and the mirror has ${shortName(lacked)}`,
      "If the source has lost those versions, mirror the other way to bring them back. ",
    );
  }
  if (lacked) throw cannot(`it does not have the mirror's ${rootPath(lacked.seq)}, version ${shortName(lacked)}`);
  if (lastPlan > 0 && !await isSameIn([scan.store, dest], planPath(lastPlan))) {
    throw cannot(
      `it does not have the mirror's ${planPath(lastPlan)}`,
      "A mirror follows its source's expiries, and must run none of its own. ",
    );
  }
}
