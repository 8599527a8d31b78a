/** What the entry of an imported edition says of its past. docs/implementer/format.md has the rules. */

import type { Entry } from "./leaf.ts";
import { is } from "./shape.ts";

/** The publisher's claim that an edition was live before the catalog recorded it. */
export interface ImportedClaim {
  /** The instant from which it is said to have been live. */
  live_from: string;
  /** The true time of the version that imported it. */
  at: string;
  /** What gave the date: `git`, `name` or `list`. */
  source: string;
  /** The date as the source gave it, if that is not `live_from`: `2024Q1`, or a commit's date that was out of order. */
  given?: string;
  /** The id of its Git commit. */
  commit?: string;
}

const isClaim = is.object<ImportedClaim>({
  live_from: is.instant,
  at: is.instant,
  source: is.text,
  given: is.optional(is.text),
  commit: is.optional(is.text),
});

/** An entry's claim, if it was imported. */
export function claimOf(entry: Entry | null | undefined): ImportedClaim | null {
  return entry?.imported && isClaim(entry.imported) ? entry.imported : null;
}

/** Only the fields of a claim that annals knows, in their stored order. */
export function knownClaim({ live_from, at, source, given, commit }: ImportedClaim): ImportedClaim {
  return { live_from, at, source, given, commit };
}

/** An entry's claim as a field to spread, which is absent if it has none. */
export function claimField(entry: Entry | null | undefined): { imported?: ImportedClaim } {
  const imported = claimOf(entry);
  return imported ? { imported } : {};
}
