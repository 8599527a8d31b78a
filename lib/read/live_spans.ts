/**
 * When each edition of a product was live. The records say so from the time that annals was there. Imports add claims
 * about the time before, and this is the one place where the two are put together.
 */

import { claimOf } from "../format/imported.ts";
import { byCodePoint } from "../format/json.ts";
import { byChainOrder } from "../format/paths.ts";
import { formatInstant, instantUs } from "../format/time.ts";
import type { ChangingVersion } from "./changes.ts";
import type { KnownEdition, Transit } from "./editions.ts";

/** A stretch of time in which an edition was live. It includes `from`, and not `until`, which is null while it lasts. */
export interface LiveSpan {
  from: string;
  until: string | null;
  /** Present if `from` is an imported date: the publisher's claim, and not a time that annals recorded. */
  imported?: true;
}

/** An imported edition that the newest version still has, in its leaf or as a tombstone. */
export interface StandingClaim {
  edition: KnownEdition;
  fromUs: number;
}

/** The claims that stand among a product's editions, oldest first. Of two with one date, the later id comes last. */
export function standingClaims(editions: KnownEdition[]): StandingClaim[] {
  const claims = editions.flatMap((edition) => {
    const claim = edition.state === null ? null : claimOf(edition.entry);
    return claim ? { edition, fromUs: instantUs(claim.live_from) } : [];
  });
  claims.sort((a, b) => a.fromUs - b.fromUs || byCodePoint(a.edition.edition_id, b.edition.edition_id));
  // A restore can date an import back, and no claim reaches past its own import.
  return claims.map(({ edition, fromUs }) => (
    { edition, fromUs: Math.min(fromUs, edition.transits[0]?.version.effectiveUs ?? Infinity) }
  ));
}

/** The spans of each of one product's editions, oldest first. */
export function liveSpans(editions: KnownEdition[]): Map<KnownEdition, LiveSpan[]> {
  const claims = standingClaims(editions);
  const { timesUs, replaced } = recordedChanges(editions, claims);
  const spans = new Map(editions.map((edition) => [edition, [] as LiveSpan[]]));
  for (const [i, { edition, fromUs }] of claims.entries()) {
    const untilUs = Math.min(claims[i + 1]?.fromUs ?? Infinity, timesUs.find((us) => us >= fromUs) ?? Infinity);
    const until = untilUs === Infinity ? null : formatInstant(untilUs);
    spans.get(edition)?.push({ from: formatInstant(fromUs), until, imported: true });
  }
  for (const [edition, own] of spans) {
    for (const [i, transit] of edition.transits.entries()) {
      if (transit.to !== "live" || replaced.has(transit.version)) continue;
      const left = edition.transits[i + 1];
      const next = claims.find(({ fromUs }) => fromUs > transit.version.effectiveUs);
      const isCut = next && next.fromUs < (left?.version.effectiveUs ?? Infinity);
      own.push({ from: timeOf(transit), until: isCut ? formatInstant(next.fromUs) : left ? timeOf(left) : null });
    }
  }
  return spans;
}

/** The edition that was live before `editionId` last was, up to `endUs`. If that never was, it is the last that was. */
export function liveBefore(
  editions: KnownEdition[],
  editionId: string | undefined,
  endUs: number,
): KnownEdition | undefined {
  const starts = [...liveSpans(editions)]
    .flatMap(([edition, spans]) => spans.map(({ from }) => ({ edition, fromUs: instantUs(from) })))
    .filter(({ fromUs }) => fromUs <= endUs).sort((a, b) => a.fromUs - b.fromUs);
  const own = starts.findLastIndex(({ edition }) => edition.edition_id === editionId);
  return starts.slice(0, own < 0 ? undefined : own).findLast(({ edition }) => edition.edition_id !== editionId)
    ?.edition;
}

/** The first record lists what was there already, so its own time and event are not those of the change. */
export const isInherited = ({ version }: Transit<Pick<ChangingVersion, "previous" | "seq">>): boolean =>
  version.previous === null && version.seq > 1;

/** When an edition changed state. */
export function timeOf(transit: Transit<ChangingVersion>): string {
  return isInherited(transit) && transit.entry
    ? transit.entry.state_changed_at
    : formatInstant(transit.version.effectiveUs);
}

/**
 * The times at which versions changed which edition is live, oldest first. A version that brings in an imported edition
 * as live is `replaced` by that edition's claim, unless another change has been recorded since the claimed date.
 */
function recordedChanges(
  editions: KnownEdition[],
  claims: StandingClaim[],
): { timesUs: number[]; replaced: Set<ChangingVersion> } {
  const claimedUs = new Map(claims.map(({ edition, fromUs }) => [edition.edition_id, fromUs]));
  const changes = editions.flatMap(({ transits }) => transits).filter(({ from, to }) =>
    from === "live" || to === "live"
  );
  const timesUs: number[] = [];
  const replaced = new Set<ChangingVersion>();
  changes.sort((a, b) => byChainOrder(a.version, b.version));
  for (const [version, transits] of Map.groupBy(changes, ({ version }) => version)) {
    const arrival = transits.find(({ from }) => from === null);
    const fromUs = arrival && claimedUs.get(arrival.edition_id);
    if (fromUs !== undefined && fromUs > (timesUs.at(-1) ?? -Infinity)) replaced.add(version);
    else timesUs.push(version.effectiveUs);
  }
  return { timesUs, replaced };
}
