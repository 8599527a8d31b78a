/** What the records say of editions: each change of state, and so every edition that the history names. */

import type { Version } from "../chain/timeline.ts";
import { claimOf } from "../format/imported.ts";
import type { Entry } from "../format/leaf.ts";
import type { EditionId } from "../format/manifest.ts";
import type { VersionId } from "../format/paths.ts";
import { Chain, selectRecords } from "./chain.ts";
import { type ChangingVersion, editionKey, type StateChange, stateChanges } from "./changes.ts";

/** An edition going to another state, and the version that moved it. */
export interface Transit<V = Version> extends StateChange {
  version: V;
}

/** An edition that some record names, in any epoch. */
export interface KnownEdition extends EditionId {
  /** Its latest entry. Null if it was retired before the history starts, so that only its tombstone is known. */
  entry: Entry | null;
  /** Its state in the newest version. Null if a correction or a restore has taken it out. */
  state: string | null;
  /** Oldest first. */
  transits: Transit<ChangingVersion>[];
}

/** A product's changes of state, newest first. The chain is read no further back than they are asked for. */
export async function* transitsOf(chain: Chain, productId: string): AsyncGenerator<Transit> {
  for await (const [version, record] of selectRecords(chain, { productId })) {
    for (const change of stateChanges(record)) if (change.product_id === productId) yield { ...change, version };
  }
}

/**
 * Every edition of one product or of all, in the order in which the history first names them. With `last`, only up to that
 * version.
 */
export async function knownEditions(chain: Chain, productId?: string, last?: VersionId): Promise<KnownEdition[]> {
  const editions = new Map<string, KnownEdition>();
  for await (const { version, changes } of chain.changes(productId, last)) {
    for (const change of changes) {
      const { product_id, edition_id, from, to, entry } = change;
      const edition = editions.get(editionKey(change)) ?? { product_id, edition_id, entry, state: to, transits: [] };
      editions.set(editionKey(change), Object.assign(edition, { entry: entry ?? edition.entry, state: to }));
      if (from !== to) edition.transits.push({ ...change, version });
    }
  }
  return [...editions.values()];
}

/** Whether a restore left an edition behind. A backup need not have its files. */
export function isLost({ transits }: Pick<KnownEdition, "transits">): boolean {
  const last = transits.at(-1);
  return last?.to === null && last.version.event.kind === "restore";
}

/**
 * Whether a change shows that an edition has been live. An imported one has been. One that is withdrawn or retired in
 * the first record may not have been.
 */
export function showsLive({ to, entry }: StateChange, { previous }: Pick<ChangingVersion, "previous">): boolean {
  return to === "live" || (to === "superseded" && previous === null) || claimOf(entry) !== null;
}
