/** Where a catalog's chain comes from. This is the only place that asks who owns a catalog. */

import { refused, unfinished } from "../base/errors.ts";
import { type Finding, finding, isFinding } from "../base/findings.ts";
import type { Observer } from "../base/progress.ts";
import type { Gap, Link } from "../chain/link.ts";
import { type HistoryListing, listHistory } from "../chain/listing.ts";
import { exists, hintOf, listRoots, notACatalog, readCurrent, readObject } from "../chain/objects.ts";
import { probeForward } from "../chain/probe.ts";
import { Snapshot } from "../chain/snapshot.ts";
import { type Catalog, decodeCatalog } from "../format/catalog.ts";
import { CATALOG_PATH, FIRST_MIRROR_PATH, HISTORY_PATH, type RootId, rootPath } from "../format/paths.ts";
import type { Store } from "../store/store.ts";
import type { Head } from "./head.ts";
import { DERIVED, PUBLISHED, RECORDED } from "./recorded.ts";
import type { ChainScan, ScanOptions } from "./scan.ts";

/** A chain that ends at a head, for reading. */
export interface Opened {
  /** Newest first. It reads only as far back as it is asked. */
  walk(): AsyncGenerator<Link | Gap>;
  /** A version that records cannot rebuild, where the source has another way to get it. */
  snapshot?(id: RootId): Promise<Snapshot>;
}

/**
 * What annals may be asked to do to a catalog. `commit` makes versions, `maintain` expires and compacts them, and
 * `write` is any change at all. `pin` keeps a record's hash outside the catalog, in a pin or an anchor.
 */
export type Use = "commit" | "maintain" | "write" | "pin";

/** One way of keeping a history. */
export interface Source {
  /** Whether each root has its record before it exists. Otherwise a root without one has it made in memory. */
  recordsFirst: boolean;
  /** Whether a reader needs `CURRENT`, since roots may have expired. */
  needsCurrent: boolean;
  /** Why annals refuses each use that it does. */
  refusals: Partial<Record<Use, string>>;
  /** Ends a message about damage. */
  advice: string;
  /** `catalog` with how far it has expired by now. */
  withExpiry(store: Store, catalog: Catalog): Promise<Catalog>;
  /** Opens the chain for a reader, who trusts the head. */
  open(store: Store, head: Head, observer: Observer): Opened;
  /** Reads the whole chain, in any state, for a check. */
  scan(store: Store, start: FirstLook, options: ScanOptions): Promise<ChainScan>;
  /** A finding with a fix that suits this source, if the usual one does not. */
  adapt?(found: Finding): Finding;
}

/** The source of a catalog's chain. */
export async function sourceOf({ owner, published }: Pick<Catalog, "owner"> & Partial<Catalog>): Promise<Source> {
  if (owner === "annals") return published ? PUBLISHED : RECORDED;
  return owner === "statcat" ? DERIVED : (await import("./statcat/source.ts")).STATCAT;
}

/** Throws unless `source` allows a use. `action` completes "Cannot …". */
export function checkAllowed({ refusals }: Source, use: Use, action: string): void {
  if (refusals[use]) throw refused(`Cannot ${action}: ${refusals[use]}`);
}

/** What is read of a catalog before its source is known. */
export interface FirstLook {
  source: Source;
  current: RootId | Finding;
  /** What `catalog.json` says, or why it cannot be read. */
  stored: Catalog | Finding;
  /** The `seq` of each stored root, in order, and what `history/` holds. Null on a store that cannot list. */
  roots: number[] | null;
  listing: HistoryListing | null;
  /** The highest `seq` that has a root, or is said to. */
  top: number;
}

/**
 * Looks at a catalog in any state, and chooses its source. A writer creates a record, then a root, then moves `CURRENT`,
 * so they are read in the opposite order: whatever is seen then has all that it depends on.
 */
export async function firstLook(store: Store): Promise<FirstLook> {
  const current = await readCurrent(store);
  const read = await readObject(store, { path: CATALOG_PATH, code: "catalog-damaged", decode: decodeCatalog });
  const stored = read ?? finding("catalog-damaged", { path: CATALOG_PATH, message: "it is missing" });
  const roots = store.canList ? await listRoots(store) : null;
  const known = hintOf(current)?.seq ?? (isFinding(stored) ? 0 : stored.expired_through);
  const top = roots ? roots.at(-1) ?? 0 : await probeForward(store, { known, pathOf: rootPath });
  const listing = roots && await listHistory(store);
  const look = { current, stored, roots, listing, top };
  if (!isFinding(stored)) return { ...look, source: await sourceOf(stored) };

  if (!read && await exists(store, FIRST_MIRROR_PATH)) {
    throw unfinished(
      `Cannot open ${store.location}: the first "annals mirror" to it has not finished. Run that again.`,
    );
  }
  const hasRecords = !!listing && listing.records.length + listing.segments.length > 0;
  if (!read && isFinding(current) && top === 0 && !hasRecords) throw notACatalog(store);
  const owner = await exists(store, HISTORY_PATH) ? "statcat-history" : hasRecords ? "annals" : "statcat";
  return { ...look, source: await sourceOf({ owner }) };
}

/** Reads the whole chain of a catalog in any state. */
export async function scanChain(store: Store, options: ScanOptions = {}): Promise<ChainScan> {
  const start = await firstLook(store);
  return await start.source.scan(store, start, options);
}
