/** Lengths that a contract gives as an anniversary. */

import { TENS } from "../framework/values.ts";

const ORDINALS = ("first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth " +
  "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth").split(" ");
const ORDINAL_TENS = TENS.map((word) => word.replace(/y$/, "ieth"));

const IN_DIGITS = String.raw`\d{1,3} ?(?:st|nd|rd|th)`;
const IN_WORDS = `(?:(?<tens>${TENS.join("|")})(?:- ?| ))?(?<word>${[...ORDINALS, ...ORDINAL_TENS].join("|")})`;
const ANNIVERSARY = new RegExp(
  String
    .raw`\b(?:(?<digits>${IN_DIGITS})|${IN_WORDS})(?: ?\((?:\d{1,3}|${IN_DIGITS}|[a-z -]{3,20}(?:st|nd|rd|th))\))?` +
    String.raw`(?:[ -](?:annual|yearly|year))?[ -]anniversary\b`,
  "g",
);

/** The words before an anniversary from which the end is only counted, as in "90 days after the". */
const OFFSET =
  /\b(?:after|following|from|in which|(?:month|quarter|year) of|(?<!\bthe day (?:immediately )?)(?:before|preceding|prior to)) the $/;

function yearsOf({ digits, tens = "", word = "" }: Record<string, string | undefined>): number {
  if (digits) return parseInt(digits);
  if (ORDINAL_TENS.includes(word)) return (ORDINAL_TENS.indexOf(word) + 2) * 10;
  return (tens ? (TENS.indexOf(tens) + 2) * 10 : 0) + ORDINALS.indexOf(word) + 1;
}

/** The number of years of each anniversary that `quote` names, such as 3 for "the third (3rd) anniversary". */
export function anniversariesIn(quote: string): number[] {
  const plain = quote.normalize("NFKC").toLowerCase().replace(/\s+/g, " ").replace(/\p{Pd}/gu, "-");
  return [...plain.matchAll(ANNIVERSARY)].filter(({ index }) => !OFFSET.test(plain.slice(0, index)))
    .map(({ groups }) => yearsOf(groups!));
}
