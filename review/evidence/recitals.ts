/** The earlier amendments that a document recites. */

import { findDates, ORDINALS } from "../text/dates.ts";
import { oneLine, type Span, withoutAsides } from "./vocabulary.ts";

/** The recitals lie within this much of the start. */
const RECITAL_CHARS = 6_000;

const NUMBER_WORDS = "one two three four five six seven eight nine ten eleven twelve".split(" ");
const ORDINAL = `(?:${ORDINALS.map((word) => word.replace(/^(twenty|thirty)(?=[a-z]{5})/, "$1[- ]?")).join("|")})`;
const AMENDMENT = String.raw`\b(?:(?<ordinal>${ORDINAL}|\d{1,2}(?:st|nd|rd|th))\s+)?Amendment\b` +
  String.raw`(?:\s*(?:No\.?|Number|#)?\s*(?<number>\d{1,2}(?![\d/]|[.,-]\d)|(?:${NUMBER_WORDS.join("|")})\b))?`;

const [FIRST_AMENDMENT, EACH_AMENDMENT] = [new RegExp(AMENDMENT, "i"), new RegExp(AMENDMENT, "gi")];
const AMENDED_BY = /\b(?:amended|supplemented|modified|extended)\b[^;]{0,40}?\b(?:by|pursuant\s+to)\b/i;
const DATE_CUE = /\b(?:dated|effective|executed|made|entered\s+into|as\s+of)\b[^.;]{0,30}$/i;

/** The number that a title gives an amendment, as in "Third Amendment" or "Amendment No. 3". Null if it gives none. */
export function amendmentNumber(title: string | null): number | null {
  const { ordinal, number } = FIRST_AMENDMENT.exec(title ?? "")?.groups ?? {};
  const written = (ordinal ?? number)?.toLowerCase().replace(/[- ]/, "");
  if (written === undefined) return null;
  return parseInt(written) || ORDINALS.indexOf(written) + 1 || NUMBER_WORDS.indexOf(written) + 1 || null;
}

/** An amendment that the text names. The span holds its title and its date. */
export interface Recited extends Span {
  title: string;
  dated: string | null;
}

/**
 * The amendments that the opening of `text` recites: those in a sentence that says "as amended by", and those with a
 * lower number than the document's own. One with neither a number nor a date could not be asked for.
 */
export function findRecitals(text: string, own: { title: string | null; dated: string | null }): Recited[] {
  const opening = text.slice(0, RECITAL_CHARS);
  const ownNumber = amendmentNumber(own.title);
  const matches = [...opening.matchAll(EACH_AMENDMENT)];
  const found = new Map<string | number, Recited>();
  for (const [i, { 0: words, index }] of matches.entries()) {
    const [start, end] = [index!, index! + words.length];
    const sentence = opening.slice(Math.max(0, start - 900), start).split(/[a-z)]{2}\.\s+[A-Z]|\bWHEREAS\b/).at(-1)!;
    const number = amendmentNumber(words);
    const isLower = number !== null && ownNumber !== null && number < ownNumber;
    const isOwn = /\bthis\s+$/i.test(sentence) || (number !== null && number === ownNumber);
    if (isOwn || !(isLower || AMENDED_BY.test(sentence))) continue;

    const after = withoutAsides(opening.slice(end, Math.min(end + 200, matches[i + 1]?.index ?? Infinity)));
    const clause = after.split(/;|\n\n|[a-z)]{2}\.\s+[A-Z]/)[0]!;
    const [date] = findDates(clause);
    const isDated = date?.readings.length === 1 && DATE_CUE.test(clause.slice(0, date.start));
    const dated = isDated ? date.readings[0]! : null;
    const key = number ?? (dated === own.dated ? null : dated);
    if (key === null || found.get(key)?.dated) continue;
    if (dated || !found.has(key)) {
      found.set(key, { title: oneLine(words), dated, start, end: isDated ? end + date.end : end });
    }
  }
  return [...found.values()];
}
