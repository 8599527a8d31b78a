/** Decides what an expiry deletes. It is pure, so a dry run and a real one cannot differ. */

import { type Expiry, rootKey } from "../chain/deletion_log.ts";
import { newestOf, type TimedVersion } from "../chain/timeline.ts";
import type { Retention } from "../format/catalog.ts";
import { byChainOrder, leafPath, type RootId, rootIdOf, type VersionId } from "../format/paths.ts";
import { durationUs, instantUs } from "../format/time.ts";
import type { LeafUse } from "../verify/expendable.ts";
import type { OpenSeal } from "./reclaim.ts";

/** Keeps a plan far below the size limit. What is left over waits for the next run. */
const MAX_PATHS = 1_000_000;

/** Why a version's root stays. */
export type KeepReason = "before-history" | "checkpoint" | "newest" | "recent";

/** For each version, oldest first, why it stays. One with no reason may expire. */
export function keepReasons(
  versions: TimedVersion[],
  { retention, nowUs }: { retention: Retention; nowUs: number },
): KeepReason[][] {
  const newest = newestOf(versions, retention.keep_versions);
  const expireAfterUs = durationUs(retention.expire_after, "expire_after");
  return versions.map((version, i) => {
    if (version.lost) return [];
    const supersededUs = versions[i + 1]?.effectiveUs ?? Infinity;
    const reasons: [KeepReason, boolean][] = [
      ["checkpoint", version.checkpoint],
      ["newest", newest.has(version)],
      ["recent", nowUs - supersededUs < expireAfterUs],
    ];
    return reasons.filter(([, applies]) => applies).map(([reason]) => reason);
  });
}

/** What is stored besides roots and leaves. */
export interface Stock {
  /** The paths of the single records that a segment holds too, or is about to. */
  compacted: string[];
  /** The paths of the records that are on no chain, because their commits were cut short. */
  orphans: string[];
  temporaries: string[];
  seals: OpenSeal[];
}

/** All that a plan depends on. */
export interface Situation {
  versions: TimedVersion[];
  /** Why each version stays. */
  reasons: KeepReason[][];
  storedRoots: Set<number>;
  /** The hash of every stored leaf. */
  leaves: string[];
  leafUse: LeafUse;
  stock: Stock;
  expiries: Expiry[];
  retention: Retention;
  nowUs: number;
}

/** Roots and other objects to delete. */
export interface Deletions {
  roots: RootId[];
  sweep: string[];
  /** The files that manifests in `sweep` list, which go before them. */
  editionFiles?: string[];
}

/** What an expiry will do. */
export interface Decision extends Deletions {
  marks: string[];
  /** The paths of objects that nothing can rebuild, whose text the plan that sweeps them must keep. */
  irreplaceable: Set<string>;
  /** Plans that were cut short, each with the part that is still unwanted. That part is not in the new plan. */
  unfinished: (Deletions & { expiry: Expiry })[];
}

/** Decides which roots go, which objects are marked, and which marked objects are swept. */
export function decide(situation: Situation): Decision {
  const { versions, reasons, storedRoots, expiries } = situation;
  const roots = new Map(
    versions.filter((version, i) => !version.lost && reasons[i]?.length === 0 && storedRoots.has(version.seq))
      .map((version) => [rootKey(version), rootIdOf(version)]),
  );
  const { unwanted, irreplaceable } = unwantedObjects(situation);
  const { marks, sweep } = markOrSweep(unwanted, situation);
  for (const { claims, files } of situation.stock.seals) {
    // A seal that is running renews its claim, so it has stopped only if every claim is due to be swept. The claims go
    // after the files, so that if `MAX_PATHS` cuts the list short, they still lead the next run to the rest.
    const isStopped = claims.filter((path) => sweep.delete(path)).length === claims.length;
    for (const path of isStopped ? [...files, ...claims] : []) sweep.add(path);
  }

  const unfinished = expiries.filter(({ done }) => !done).map((expiry) => ({
    expiry,
    roots: expiry.plan.roots.filter((id) => roots.delete(rootKey(id))),
    sweep: expiry.plan.sweep.filter((path) => sweep.delete(path)),
  }));
  return {
    roots: [...roots.values()],
    marks: marks.slice(0, MAX_PATHS),
    sweep: [...sweep].slice(0, MAX_PATHS),
    irreplaceable,
    unfinished,
  };
}

/** Each object that nothing kept needs, with the last version that names it, if any does. */
function unwantedObjects(
  { versions, leaves, leafUse, stock }: Situation,
): { unwanted: Map<string, VersionId | null>; irreplaceable: Set<string> } {
  const unwanted = new Map<string, VersionId | null>();
  const irreplaceable = new Set(stock.orphans);
  for (const hash of leaves) {
    if (leafUse.kept.has(hash)) continue;
    const lastNamed = versions[leafUse.lastNamed.get(hash) ?? -1];
    unwanted.set(leafPath(hash), lastNamed ?? null);
    if (!lastNamed) irreplaceable.add(leafPath(hash));
  }
  for (const path of [...stock.compacted, ...stock.orphans, ...stock.temporaries]) unwanted.set(path, null);
  for (const path of stock.seals.flatMap(({ claims }) => claims)) unwanted.set(path, null);
  return { unwanted, irreplaceable };
}

/**
 * Sorts unwanted objects, each given with the last version that names it. One with no mark in the deletion log is to be
 * marked, one whose mark is at least `grace` old is to be swept, and the rest wait.
 */
export function markOrSweep(
  unwanted: Map<string, VersionId | null>,
  { expiries, retention, nowUs }: Pick<Situation, "expiries" | "retention" | "nowUs">,
): { marks: string[]; sweep: Set<string> } {
  const standing = new Map<string, { atUs: number; head: VersionId }>();
  for (const { plan, done } of expiries) {
    const mark = { atUs: instantUs(plan.expired_at), head: plan.head };
    for (const path of plan.marks) if (unwanted.has(path)) standing.set(path, mark);
    for (const path of done?.swept ?? []) standing.delete(path);
  }
  const graceUs = durationUs(retention.grace, "grace");
  const result = { marks: [] as string[], sweep: new Set<string>() };
  for (const [path, lastNamed] of unwanted) {
    const mark = standing.get(path);
    // A mark is made afresh if a later version has named the object, or if its time is in the future: a clock that ran
    // ahead would otherwise keep the object until that time came.
    const holds = mark && mark.atUs <= nowUs && (!lastNamed || byChainOrder(lastNamed, mark.head) <= 0);
    if (!holds) result.marks.push(path);
    else if (nowUs - mark.atUs >= graceUs) result.sweep.add(path);
  }
  return result;
}
