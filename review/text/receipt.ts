import { findDates } from "./dates.ts";
import { normalise, type Normalised, normaliseWithOrigins, wordsOf } from "./normalise.ts";
import { pageAt, type Surface } from "./surface.ts";

/** Where a document says something. `quote` is exactly `surface.text.slice(start, end)`. */
export interface Receipt {
  quote: string;
  start: number;
  end: number;
  /** The page of `start`, counted from 1. Null in a format without pages. */
  page: number | null;
  /** Set if any of it is text that was recognised in a picture, where the page itself may say something else. */
  recognised?: true;
}

/** A receipt whose offsets are null when its quote was read from an image, where no script can check it. */
export interface Citation {
  quote: string;
  start: number | null;
  end: number | null;
  page: number | null;
  recognised?: true;
}

const normalisedSurfaces = new WeakMap<Surface, Normalised>();

/** The receipt for a range of the surface. */
export function receiptAt(surface: Surface, { start, end }: { start: number; end: number }): Receipt {
  const receipt = { quote: surface.text.slice(start, end), start, end, page: pageAt(surface, start) };
  const isQuoted = (page: number): boolean => page >= receipt.page! && page <= pageAt(surface, end - 1)!;
  return surface.recognisedPages?.some(isQuoted) ? { ...receipt, recognised: true } : receipt;
}

/** How far a quote was checked. One with no `start` was copied from a page's image by a model. */
export function checkOf(
  { start, recognised }: Citation,
): "script-verified" | "recognised" | "image-read" {
  return start === null ? "image-read" : recognised ? "recognised" : "script-verified";
}

/** Whether `offset` lies inside a word or a number, as it does before "able" in "unable" or ",000" in "1,000". */
function splitsWord(text: string, offset: number): boolean {
  const before = text.slice(Math.max(0, offset - 2), offset);
  const after = text.slice(offset, offset + 2);
  // Chinese, Japanese and Thai put no spaces between words.
  if (/^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u.test(after)) return false;
  return /[\p{L}\p{M}]\n[\p{L}\p{M}]|\d\n\d|\d[.,]\n\d|\d\n[.,]\d/u.test(`${before}\n${after}`);
}

/** A hyphen that ends a paragraph, as in "-i-" or "as follows-", does not go on into the capital that starts the next. */
const NEW_PARAGRAPH = /^\p{Ll}\p{Pd}\s*\n\s*\n\s*\p{Lu}$/u;

/** Normalisation joins "non-exclusive" and "royalty-free", so that neither half is found alone. Nor is "can" in "can't". */
function splitsJoinedWord(normalised: string, offset: number): boolean {
  const around = normalised.slice(Math.max(0, offset - 1), offset + 3);
  return offset > 0 && (/^n't\b/.test(around) || (/^\p{L}\p{L}/u.test(around) && splitsWord(normalised, offset)));
}

/**
 * Finds the first place where the surface says `quote`, in whole words. The receipt holds the document's own
 * characters. An ellipsis matches only an ellipsis, because the words left out could be "not".
 */
export function locateQuote(surface: Surface, quote: string): Receipt | null {
  const wanted = normalise(quote);
  if (!/[\p{L}\p{N}]/u.test(wanted)) return null;
  if (!normalisedSurfaces.has(surface)) normalisedSurfaces.set(surface, normaliseWithOrigins(surface.text));
  const { text, origins } = normalisedSurfaces.get(surface)!;
  for (let at = text.indexOf(wanted); at >= 0; at = text.indexOf(wanted, at + 1)) {
    const start = origins[at]!;
    const last = origins[at + wanted.length - 1]!;
    const end = last + (surface.text.codePointAt(last)! > 0xffff ? 2 : 1);
    if (splitsWord(surface.text, start) || splitsWord(surface.text, end)) continue;
    const splitsAt = (offset: number): boolean =>
      splitsJoinedWord(text, offset) &&
      !NEW_PARAGRAPH.test(surface.text.slice(origins[offset - 1], (origins[offset] ?? 0) + 1));
    if (splitsAt(at) || splitsAt(at + wanted.length)) continue;
    return receiptAt(surface, { start, end });
  }
  return null;
}

/** Why {@link locateQuote} did not find `quote`, in words that tell its writer what to change. */
export function whyNotFound(quote: string): string {
  return /…|\.\s?\.\s?\./.test(quote)
    ? "the quote has an ellipsis; quote one unbroken passage"
    : "the quote is not in the document; copy whole words exactly";
}

/** Whether a stored receipt is still true of the surface: the same characters, offsets and page. */
export function receiptHolds(surface: Surface, receipt: Receipt): boolean {
  const { quote, start, end, page } = receipt;
  const inRange = Number.isInteger(start) && start >= 0 && start < end && end === start + quote.length;
  return inRange && surface.text.startsWith(quote, start) && page === pageAt(surface, start);
}

/** Whether `quote` states the ISO date `dated`, in any usual spelling. */
export function supportsDate(quote: string, dated: string): boolean {
  const visible = quote.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "");
  return findDates(visible).some((date) => date.readings.includes(dated));
}

/** Whether `quote` holds a party's name or a title, in whole words. Case, punctuation and spacing do not count. */
export function supportsName(quote: string, name: string): boolean {
  const wanted = wordsOf(name).join("");
  const words = wordsOf(quote.replace(/[\p{Pd}'’]|(?=\p{sc=Han})/gu, " "));
  const boundaries = new Set([0]);
  let length = 0;
  for (const word of words) boundaries.add(length += word.length);
  const joined = words.join("");
  return wanted !== "" &&
    [...boundaries].some((at) => boundaries.has(at + wanted.length) && joined.startsWith(wanted, at));
}
