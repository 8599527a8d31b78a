/** Finds the newest version, with no lock and no listing. */

import { type AnnalsError, damaged, isDamage, unlessDamaged } from "../base/errors.ts";
import { damageFrom, type Finding, isFinding, SEE_REPAIR } from "../base/findings.ts";
import { sha256 } from "../base/hash.ts";
import type { Link } from "../chain/link.ts";
import { hintOf, isUnwritten, NoVersions, readCatalog, readCurrent, storedRootSha256 } from "../chain/objects.ts";
import { MAX_MISSES, probeForward } from "../chain/probe.ts";
import { RecordFinder, recordOf } from "../chain/records.ts";
import type { Catalog } from "../format/catalog.ts";
import { byChainOrder, type RootId, rootPath, shortName } from "../format/paths.ts";
import { decodeRoot, peekRootHeader, type Root, type RootHeader, rootHeaderOf } from "../format/root.ts";
import type { Store } from "../store/store.ts";
import { type Source, sourceOf } from "./source.ts";

/** A reader overtaken by an expiry starts again from the new `CURRENT`, at most this often. */
const MAX_TRIES = 5;

/** The newest version that can be served. */
export interface Head {
  source: Source;
  /** `catalog.json`, brought up to date with any newer expiry plan. */
  catalog: Catalog;
  id: RootId;
  /** Its record, if the source stores records first. */
  link: Link | null;
  /** Decodes the root, the first time that it is needed. */
  root(): Root;
  /** Why this may not be the newest version. The user must be told. */
  doubt: string | null;
  /** Whether a newer version is known to exist, and cannot be read. */
  isBehind?: boolean;
}

/** Reads the head: `CURRENT`, then forward while there are roots, then back while they are bad. */
export async function readHead(store: Store): Promise<Head> {
  for (let tries = 1;; tries++) {
    const current = await readCurrent(store);
    const isOvertaken = async (): Promise<boolean> =>
      tries < MAX_TRIES && hintOf(await readCurrent(store))?.root_sha256 !== hintOf(current)?.root_sha256;
    try {
      const head = await headFrom(store, current);
      if (head.doubt === null || !await isOvertaken()) return head;
    } catch (error) {
      if (!isDamage(error) || !await isOvertaken()) throw error;
    }
  }
}

/** Says so if `history/LATEST` names a later version than the head, whose root is gone: as when a backup has come back. */
export async function lostTail(store: Store, { head, latest }: { head: Head; latest: RootId }): Promise<string | null> {
  if (byChainOrder(latest, head.id) <= 0 || await storedRootSha256(store, latest.seq) === latest.root_sha256) {
    return null;
  }
  const [lost, served] = [latest, head.id].map(shortName);
  return `the history goes on to version ${lost}, whose root is missing, so this is version ${served}`;
}

async function headFrom(store: Store, hint: RootId | Finding): Promise<Head> {
  const stored = await readCatalog(store);
  const source = await sourceOf(stored);
  const current = hintOf(hint);
  const noHint = `CURRENT is ${isFinding(hint) && hint.code === "current-missing" ? "missing" : "damaged"}`;
  const fail = (why: string): AnnalsError => damaged(`Cannot find the newest version: ${why}. ${source.advice}`);

  const top = await probeForward(store, { known: current?.seq ?? 0, pathOf: rootPath });
  // A plan is created before its roots go, so one that explains where the probe stopped is there by now.
  const catalog = await source.withExpiry(store, stored);
  if (!source.needsCurrent && await isUnwritten(store, { current: hint, top })) throw new NoVersions(store);
  if (!current && (source.needsCurrent || catalog.last_plan > 0)) throw fail(noHint);

  const floor = Math.max(catalog.expired_through, top - catalog.retention.keep_versions - 1, 0);
  if (top <= catalog.expired_through && top > 0) throw fail(`CURRENT leads to version ${top}, which has expired`);
  for (let seq = top; seq > Math.max(floor, top - MAX_MISSES); seq--) {
    const found = await candidate(store, { source, current, seq });
    if (!found) continue;
    const head = { ...found, source, catalog };
    const [epoch, opened] = [head.id.restore_epoch, catalog.restore_epoch];
    if (source.recordsFirst && epoch < opened) {
      throw fail(`CURRENT leads to epoch ${epoch}, and a restore has opened epoch ${opened}`);
    }
    if (seq < top) {
      const doubt = `${rootPath(top)} is missing or damaged, so this is version ${seq}, not ${top}`;
      return { ...head, doubt, isBehind: true };
    }
    return { ...head, doubt: current ? null : `${noHint}, so version ${seq} was found by probing` };
  }
  if (top === 0) throw fail(`${noHint}, and there is no first root`);
  throw fail(`${rootPath(top)} and the roots before it are missing or damaged`);
}

/** The root stored as `seq`, if it is fit to be served. */
async function candidate(
  store: Store,
  { source, current, seq }: { source: Source; current: RootId | null; seq: number },
): Promise<Pick<Head, "id" | "link" | "root"> | null> {
  const bytes = await unlessDamaged(() => store.read(rootPath(seq)));
  if (!bytes) return null;
  let decoded: Root | undefined;
  const root = (): Root => decoded ??= decodeRoot(bytes, { seq }).document;
  const root_sha256 = sha256(bytes);
  const isNamed = current?.seq === seq && current.root_sha256 === root_sha256;
  if (!isNamed && !await unlessDamaged(root)) return null;

  const id = { restore_epoch: isNamed ? current.restore_epoch : root().header.restore_epoch, seq, root_sha256 };
  // A writer that slept through a restore can leave a root of the old epoch past the head.
  if (current && seq > current.seq && id.restore_epoch < current.restore_epoch) return null;
  if (!source.recordsFirst) {
    const contradictsHint = current?.seq === seq && !isNamed && id.restore_epoch <= current.restore_epoch;
    return contradictsHint ? null : { id, link: null, root };
  }
  const link = await new RecordFinder(store).find(recordOf(id));
  if (!isFinding(link)) {
    // No later record pins this one, so its root must vouch for who made it, when and why.
    const fits = (header: RootHeader | null): boolean => JSON.stringify(rootHeaderOf(link)) === JSON.stringify(header);
    if (fits(peekRootHeader(bytes)) || fits(root().header)) return { id, link, root };
    throw damaged(`Cannot use ${link.path}: it does not describe its root. ${SEE_REPAIR}`);
  }
  if (isNamed) throw damageFrom(link);
  return null;
}
