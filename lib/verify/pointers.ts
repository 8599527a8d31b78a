/** Checks `catalog.json` and `CURRENT`, the only two objects that are ever rewritten, against everything else. */

import { lastOf, present } from "../base/assert.ts";
import { unlessDamaged } from "../base/errors.ts";
import { BACKUP, type Finding, finding, type FindingCode, isError, isFinding } from "../base/findings.ts";
import { PRODUCER } from "../base/version.ts";
import { type DeletionLog, NO_DELETIONS, plannedRoots, rootKey } from "../chain/deletion_log.ts";
import { isLink } from "../chain/link.ts";
import { withNewerPlans } from "../chain/probe.ts";
import type { Slot } from "../chain/timeline.ts";
import { type Catalog, requiring } from "../format/catalog.ts";
import {
  byChainOrder,
  CATALOG_PATH,
  CURRENT_PATH,
  planPath,
  recordPath,
  rootPath,
  versionName,
} from "../format/paths.ts";
import { isPublished } from "../format/published.ts";
import type { ChainScan } from "../sources/scan.ts";

/** Whether annals has committed or expired since any hand-back, so that `catalog.json` must have been 2.0. */
export function wasTakenOver({ recorded, handBack }: ChainScan, log: DeletionLog): boolean {
  const since = recorded.filter((slot) => !handBack || byChainOrder(slot, handBack) > 0);
  return log.last > (handBack?.last_plan ?? 0) ||
    since.some((slot) => isLink(slot) && slot.producer.name === PRODUCER.name);
}

/** What `catalog.json` 2.0 must say, given the chain and the deletion log. */
export function derivedCatalog(
  { source, catalog, catalogId, recorded, startsAt }: ChainScan,
  log: DeletionLog,
): Catalog {
  const planned = plannedRoots(log);
  const expired = recorded.slice(0, -1).filter((slot) => !slot.lost && planned.has(rootKey(slot)));
  const first = recorded.find(isLink);
  const hasImports = recorded.some((slot) => isLink(slot) && slot.event.kind === "import");
  return {
    ...hasImports ? requiring(catalog, "import") : catalog,
    catalog_id: catalogId,
    restore_epoch: Math.max(recorded.at(-1)?.restore_epoch ?? 0, source.recordsFirst ? 0 : catalog.restore_epoch),
    history_starts_at: startsAt,
    expired_through: expired.reduce((highest, { seq }) => Math.max(highest, seq), 0),
    last_plan: log.last,
    published: first ? isPublished(first) : catalog.published,
  };
}

/** Checks that `catalog.json` and the chain are of the same history. */
export function checkIdentity(scan: ChainScan): Finding[] {
  const { catalog, source } = scan;
  const derived = derivedCatalog(scan, NO_DELETIONS);
  const fields: (keyof Catalog)[] = source.recordsFirst
    ? ["catalog_id", "history_starts_at", "published"]
    : ["catalog_id"];
  const wrong = fields.filter((field) => catalog[field] !== derived[field]);
  return wrong.map((field) => differing("catalog-damaged", field, { catalog, derived }));
}

function differing(code: FindingCode, field: keyof Catalog, both: { catalog: Catalog; derived: Catalog }): Finding {
  const message = `its "${field}" is ${both.catalog[field]}, and the history says ${both.derived[field]}`;
  return finding(code, { path: CATALOG_PATH, message });
}

/** Checks `catalog.json`. `log` is null if the deletion log was not read. */
export function checkCatalog(scan: ChainScan, log: DeletionLog | null): Finding[] {
  const { catalog, recorded } = scan;
  const known = log ?? NO_DELETIONS;
  const derived = derivedCatalog(scan, known);
  const [path, both] = [CATALOG_PATH, { catalog, derived }];
  if (isFinding(scan.stored) || recorded.length === 0) return [];
  const wrong = checkIdentity(scan);
  if (wrong.length > 0) return wrong;
  if (!scan.source.recordsFirst) {
    const message = "it is 1.x again, on a catalog that annals has written to, so old writers are no longer locked out";
    return wasTakenOver(scan, known) ? [finding("catalog-downgraded", { path, message })] : [];
  }
  if (catalog.expired_through >= lastOf(recorded).seq) {
    return [finding("catalog-damaged", { path, message: "it says that the newest version has expired" })];
  }
  if (catalog.restore_epoch !== derived.restore_epoch) return [differing("catalog-stale", "restore_epoch", both)];
  if (!log) return [];
  if (catalog.last_plan > log.last) {
    const message = `${path} counts this plan, and it is missing`;
    return [finding("plan-damaged", { path: planPath(log.last + 1), message })];
  }
  const planned = log.expiries.reduce((highest, { plan }) => Math.max(highest, plan.expired_through), 0);
  if (catalog.expired_through > Math.max(planned, derived.expired_through) && !log.findings.some(isError)) {
    return [differing("catalog-damaged", "expired_through", both)];
  }
  // An expiry rewrites it between its plan and its done entry.
  const isBehind = log.expiries.some(({ plan, done }) => done && plan.plan > catalog.last_plan);
  if (isBehind) return [differing("catalog-stale", "last_plan", both)];
  const isSettled = log.expiries.at(-1)?.done !== null && catalog.last_plan === log.last;
  const isStale = isSettled && catalog.expired_through < derived.expired_through;
  return isStale ? [differing("catalog-stale", "expired_through", both)] : [];
}

/**
 * Whether `CURRENT` and the last record name different roots for one version, so that either may be the forged one. A
 * hash that is nearly the record's, or one digit repeated, is no root's: then `CURRENT` is simply damaged.
 */
export function isHeadDisputed({ current, recorded }: ChainScan): boolean {
  const tip = recorded.at(-1);
  if (!tip || isFinding(current) || byChainOrder(current, tip) !== 0) return false;
  const digits = [...current.root_sha256];
  return new Set(digits).size > 1 &&
    digits.filter((digit, i) => digit === tip.root_sha256?.[i]).length < digits.length / 2;
}

/** Checks `CURRENT`. */
export async function checkCurrent(scan: ChainScan): Promise<Finding[]> {
  const { store, source, current, catalog, recorded, derived } = scan;
  if (isFinding(current)) {
    if (recorded.length + derived.length + scan.findings.length === 0) return [];
    return [current.code === "current-missing" && !source.needsCurrent ? { ...current, severity: "warning" } : current];
  }
  const [name, ofRoot] = [`version ${versionName(current)}`, rootPath(current.seq)];
  const wrong = (message: string, fix?: string): Finding =>
    finding("current-damaged", { path: CURRENT_PATH, message, fix });
  const isNamed = (slot: Slot): boolean =>
    slot.root_sha256 === current.root_sha256 && byChainOrder(slot, current) === 0;
  const [named, head] = [derived.findLast(isNamed) ?? recorded.findLast(isNamed), derived.at(-1) ?? recorded.at(-1)];

  if (!named && (!head || byChainOrder(current, head) > 0)) {
    // `CURRENT` is not to blame for naming a root that is reported itself.
    if (scan.findings.some(({ path }) => path === ofRoot) && current.restore_epoch === head?.restore_epoch) return [];
    const message = `CURRENT names ${name}, and neither this root nor ${recordPath(current)} is there`;
    const fix = source.recordsFirst ? "copy them back from a backup, or annals restore CATALOG" : BACKUP.fix;
    return [finding("tail-lost", { path: ofRoot, message, fix })];
  }
  if (!named) {
    const fix = isHeadDisputed(scan)
      ? "copy the right root and record back from a backup, or if CURRENT is the wrong one, delete it and run annals repair CATALOG"
      : undefined;
    const found = wrong(`it names a root for ${name} that is not the catalog's`, fix);
    if (!derived.some(({ seq, lost }) => seq === current.seq && !lost)) return [found];
    const message = "it does not have the hash that CURRENT gives for it, and has no record to tell which is right";
    return [finding("root-damaged", { path: ofRoot, message, ...BACKUP }), found];
  }
  if (named.lost) return [wrong(`it names ${name}, which a restore has left behind`)];
  if (named === head) return [];
  const { expired_through } = await unlessDamaged(() => withNewerPlans(store, catalog)) ?? catalog;
  if (current.seq <= expired_through) return [wrong(`it names ${name}, and later versions have expired`)];
  const message = `it names ${name}, and the newest is ${versionName(present(head, "the head"))}`;
  return [finding("current-behind", { path: CURRENT_PATH, message })];
}
