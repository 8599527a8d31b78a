/** The instruments that documents refer to, and which of them the room lacks once people have changed the links. */

import { type AnyMetadata, partyKey, titleKey } from "../evidence/metadata.ts";
import { type Link, linkKey, type Need, unmetNeeds } from "./link.ts";
import { DEPENDENT_TYPES, type Matched, type OpenReference } from "./rules.ts";

const FRAGMENT_TITLE = /\b(amendment|addendum|schedule|exhibit|statement of work|order|side letter|guarant(y|ee))\b/i;

/** A need, with the words that state it. */
export interface Referral extends Need, OpenReference {
  /** The same for all referrals to one instrument. */
  instrument: string;
}

/** Every referral of a room, met or not, and the documents that cannot stand alone. */
export interface Referrals {
  needs: Referral[];
  fragments: string[];
}

/** The referrals in `records`, given what the rules made of them. */
export function referralsOf(records: Map<string, AnyMetadata>, { open, settled }: Matched): Referrals {
  const referralOf = ({ src, reference, candidates }: OpenReference, match: string | null): Referral => {
    const parties = records.get(src)!.parties.map(partyKey).sort();
    const instrument = reference && parties.length > 0
      ? [titleKey(reference.title), reference.dated, ...parties].join("|")
      : [src, reference?.title, reference?.dated].join("|");
    const isContract = !FRAGMENT_TITLE.test(reference?.title ?? "");
    return { src, reference, candidates, relation: reference?.relation ?? null, match, isContract, instrument };
  };
  return {
    needs: [
      ...open.map((item) => referralOf(item, null)),
      ...settled.map(({ link, reference }) =>
        referralOf({ src: link.src, reference, candidates: [link.dst] }, linkKey(link))
      ),
    ],
    fragments: [...records.values()].filter(({ doc_type }) => DEPENDENT_TYPES.includes(doc_type)).map(({ id }) => id),
  };
}

/** For each instrument that is missing under `links`, the referrals to it. Those of `held` documents are left out. */
export function missingInstruments(
  { needs, fragments }: Referrals,
  { links, held }: { links: Link[]; held: Set<string> },
): Referral[][] {
  const unmet = unmetNeeds(needs, { links, fragments }).filter(({ src }) => !held.has(src));
  return [...Map.groupBy(unmet, ({ instrument }) => instrument).values()];
}
