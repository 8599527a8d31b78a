/** The families to which a file may belong that could not join one: it is held, or its reading does not count. */

import { type AnyMetadata, partyKey, titleKey } from "../evidence/metadata.ts";
import { type Corpus, surfaceToQuote } from "../metadata/corpus.ts";
import type { Merged } from "../metadata/merge.ts";
import { wordsOf } from "../text/normalise.ts";
import { isParked } from "../text/surface.ts";

const OPENING_CHARS = 3_000;
const HEADING_LINES = 15;

const CHANGING_TYPES = ["amendment", "side-letter", "notice"];
const CHANGING_RELATIONS = ["amends", "side-letter-to", "terminates", "supersedes"];

/** A line that names a change within its first words. "Advice on the amendment" is about one, and is not one. */
const CHANGING_HEADING = new RegExp(
  String.raw`^\W*(?:(?:re|subject):\s*)?(?:(?!(?:on|about|the|an?|re|of)\s)\S+\s+){0,3}` +
    String.raw`(?:(?:deed|letter)\s+of\s+)?(?:amend(?:ment|ed)|addendum|variation|side\s+letter|notice\s+(?:of|to)|` +
    String.raw`(?:termination|renewal|extension)\s+(?:agreement|notice|letter|of))\b`,
  "i",
);

/** What a file seems to be. Nobody has confirmed it, and no word of it is shown or sent. */
export interface Hint extends Pick<AnyMetadata, "parties" | "references"> {
  /** Whether it seems to change or end a contract. */
  isChange: boolean;
  /** Its first words, with a space on either side of each. */
  opening: string;
}

const spaced = (text: string): string => ` ${wordsOf(text).join(" ")} `;

/**
 * A hint for each readable file that has no canonical record, or that was held before a resolver could link it.
 * It comes from the file's opening and from any reading of it.
 */
export async function hintsOf(
  corpus: Corpus,
  { merged, unasked }: { merged: Merged; unasked: string[] },
): Promise<Map<string, Hint>> {
  const readings = new Map(merged.imageReads.map(({ id, proposal }) => [id, proposal]));
  const parked = merged.results.filter(({ id, state }) => state === "parked" && !merged.records.has(id));
  const hints = new Map<string, Hint>();
  for (const id of new Set([...unasked, ...parked.map(({ id }) => id)])) {
    if (isParked(corpus.documents.get(id)?.readability ?? "corrupt")) continue;
    const { doc_type = "other", parties = [], references = [] } = merged.records.get(id) ?? readings.get(id) ??
      corpus.inventory.evidence.get(id) ?? {};
    const opening = (await surfaceToQuote(corpus, id))?.text.slice(0, OPENING_CHARS) ?? "";
    const lines = opening.split(/\s*\n\s*/, HEADING_LINES);
    const isChange = CHANGING_TYPES.includes(doc_type) || lines.some((line) => CHANGING_HEADING.test(line)) ||
      references.some(({ relation }) => CHANGING_RELATIONS.includes(relation));
    hints.set(id, { isChange, parties, references, opening: spaced(opening) });
  }
  return hints;
}

/** Of `families`, those that best fit the parties that a file names and the contract that it refers to. */
export function familiesHinted(
  { parties, references, opening }: Hint,
  { families, records }: { families: string[][]; records: Map<string, AnyMetadata> },
): string[][] {
  const names = new Set(parties.map(partyKey));
  const fitOf = ({ parties, title, dated }: AnyMetadata): number => {
    const shared = parties.filter((party) => names.has(partyKey(party)) || opening.includes(spaced(party))).length;
    if (shared === 0) return 0;
    const isTitled = !!title &&
      (references.some((one) => titleKey(one.title) === titleKey(title)) || opening.includes(spaced(title)));
    const isDated = dated !== null && references.some((one) => one.dated === dated);
    const named = Number(isTitled) + Number(isDated);
    // One party alone says little, since the room's owner is a party to everything.
    return shared > 1 ? 3 + named : named;
  };
  const fits = families.map((ids) => Math.max(0, ...ids.flatMap((id) => records.get(id) ?? []).map(fitOf)));
  const best = Math.max(1, ...fits);
  return families.filter((_, index) => fits[index] === best);
}
