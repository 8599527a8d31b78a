/** Editions as people ask about them: what each is called, when it was live, and whether it was withdrawn. */

import { refused } from "../base/errors.ts";
import type { Finding } from "../base/findings.ts";
import { claimField, type ImportedClaim } from "../format/imported.ts";
import { labelOf, sealReasonIn } from "../format/leaf.ts";
import { expunctionsOf, isWhollyExpunged, ofEdition } from "../format/expunged.ts";
import type { EditionId } from "../format/manifest.ts";
import type { VersionId } from "../format/paths.ts";
import { RETIRED_STATE } from "../format/record.ts";
import type { Store } from "../store/store.ts";
import type { Chain } from "./chain.ts";
import { isLost, type KnownEdition, knownEditions } from "./editions.ts";
import type { History } from "./history.ts";
import { isInherited, type LiveSpan, liveSpans, standingClaims, timeOf } from "./live_spans.ts";
import { eachWithFiles, type EditionFile, type PinnedEdition } from "./needs.ts";
import { isCollectable } from "./refs.ts";

/** One edition's life. */
export interface EditionSummary extends EditionId {
  label: string | null;
  /** Its notes, if it has any: those in its entry, or else the reason that it was sealed with. */
  description?: string;
  /** Null if a correction or a restore has taken it out. */
  state: string | null;
  /** These are null if it was retired before the history starts. */
  manifest_sha256: string | null;
  schema_version: string | null;
  release_at: string | null;
  /** Each time that it was live, as far as the history goes back. */
  live: LiveSpan[];
  /** Present if it was imported. */
  imported?: ImportedClaim;
  /** Its withdrawal, unless it has been live since. */
  withdrawn: { at: string; actor: string | null; reason: string | null } | null;
  /** Present if a restore left it behind. */
  lost?: true;
}

/**
 * The editions of one product or of all, each product's oldest first: now, or as of version `last`.
 *
 * @example
 * ```ts
 * for (const { label, live } of await listEditions(history, { productId: "retail" })) console.log(label, live);
 * ```
 */
export async function listEditions(
  chain: Chain,
  { productId, last }: { productId?: string; last?: VersionId } = {},
): Promise<EditionSummary[]> {
  const known = await knownEditions(chain, productId, last);
  if (known.length === 0 && productId !== undefined) {
    throw refused(`Cannot find the product ${JSON.stringify(productId)} in the history${last ? " up to then" : ""}`);
  }
  return [...Map.groupBy(known, ({ product_id }) => product_id).values()].flatMap((editions) => {
    const spans = liveSpans(editions);
    const inOrder = new Set([...standingClaims(editions).map(({ edition }) => edition), ...editions]);
    return Array.from(inOrder, (edition) => summaryOf(edition, spans.get(edition) ?? []));
  });
}

function summaryOf({ product_id, edition_id, entry, state, transits }: KnownEdition, live: LiveSpan[]): EditionSummary {
  let withdrawn: EditionSummary["withdrawn"] = null;
  for (const transit of transits) {
    const { from, to, version } = transit;
    if (to === "live") withdrawn = null;
    const { actor, reason } = isInherited(transit) ? { actor: null, reason: null } : version.event;
    // Reinstating an edition is not a second withdrawal.
    if (to === "withdrawn" && !(withdrawn && from === RETIRED_STATE)) {
      withdrawn = { at: timeOf(transit), actor, reason };
    }
  }
  const { manifest_sha256 = null, schema_version = null, release_at = null } = entry ?? {};
  const seal = transits.slice(0, 1).find((first) => first.version.event.kind === "seal" && !isInherited(first));
  const description = (entry && sealReasonIn(entry)) ?? seal?.version.event.reason;
  return {
    product_id,
    edition_id,
    label: labelOf(entry),
    ...description && { description },
    state,
    manifest_sha256,
    schema_version,
    release_at,
    live,
    withdrawn,
    ...claimField(entry),
    ...isLost({ transits }) && { lost: true },
  };
}

/** Each edition with its files, or why its manifest cannot be had, or null if no record has the manifest's hash. */
export async function* withFiles<E extends EditionId & { manifest_sha256: string | null }>(
  store: Store,
  editions: E[],
): AsyncGenerator<[E, EditionFile[] | Finding | null]> {
  const read = eachWithFiles(store, editions.filter((one): one is E & PinnedEdition => one.manifest_sha256 !== null));
  for (const edition of editions) yield [edition, edition.manifest_sha256 ? (await read.next()).value.files : null];
}

/** Whether a finding about an edition's manifest is damage. */
export function isLoss(history: History, edition: EditionSummary, finding: Finding | null): boolean {
  if (finding?.code !== "manifest-missing") return finding !== null;
  const { head } = history.whole ?? history;
  return !edition.lost && !isCollectable(edition) && !isWhollyExpunged(ofEdition(expunctionsOf(head.root()), edition));
}
