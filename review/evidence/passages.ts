/** Finds the words that one document shares with another, whatever the format, the line breaks and the quote marks. */

import { wordsOf } from "../text/normalise.ts";

/** A phrase is this many words in a row. It is distinctive if enough of them are not stock words. */
const PHRASE_WORDS = 8;
const MIN_OWN_WORDS = 3;

/** A contract matches a phrase of any long text by chance, so it must share three, as ten words in a row do. */
const MIN_PHRASES_IN_CONTRACT = 3;

/** Contracts share whole clauses. One has another's words only if these are this much of the shorter. */
const MIN_SHARE_OF_CONTRACT = 0.2;

const FILTER_MASK = 2 ** 20 - 1;

/** Words of grammar, of letters, of legends and mail footers, and of every contract. */
const STOCK_WORDS = new Set(
  `a about after all also an and any are as at be been before being both but by can cannot could did do does each either
  for from had has have he her his how i if in into is it its may me more must my neither no nor not of on one only or
  other otherwise our out over own same she should so such than that the their them then there these they this those to
  under unless up upon us was we were what when where whether which who will with within without would you your
  attached best call contact dear discuss find further hesitate kind know let need please questions regards see sincerely
  thank thanks
  addressed addressee applicable attachments attorney client communication confidential contain contains contents copies
  copy copying delete destroy disclose disclosure dissemination distribute distribution email entity error exempt
  immediately including individual information intended law legally mail message mistake named notice notified notify
  original person privilege privileged product prohibited protected received recipient reply return review sender sole
  solely strictly system transmission unauthorized use work
  accordance agreement between breach company consent corporation dated effective entered made signed whereof witness
  date days event hereby herein hereof hereto hereunder parties party prior provided
  pursuant respect right rights section shall subject term terms thereof time written`.split(/\s+/),
);

/** A company's name and a date say which contract is meant, and stand in all that is written about it. */
const COMPANY_FORMS = new Set("inc llc llp lp ltd limited plc corp corporation gmbh ag sa bv nv".split(" "));
const NAME_WORDS = 3;
const MONTHS = new Set(
  "january february march april may june july august september october november december".split(" "),
);

const FORMAL_WORDS = new Set("shall hereby herein hereof hereto hereunder thereof whereas undersigned".split(" "));
const CONTRACT = { minWords: 200, minFormalShare: 0.004, openingChars: 1_500 };

/** The lines that say who wrote to whom. All mail between the same people has them. */
const ADDRESS_LINE = /^[> \t]*(?:from|to|cc|bcc|date|sent):.{0,300}$/gim;
const MAIL_OR_MEMO = /^from:[^]{0,600}^(?:subject|re):|^\W*(?:legal )?(?:memo(?:randum)?|advice|opinion)\b(?! of)/im;
const QUOTE_MARGIN = /^[> \t]+/gm;
/** Scripts that put no space between words. Each character counts as one. */
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/gu;

/** What is compared of a document. It has none of its words. */
export interface Phrases {
  /** A hash of each distinctive phrase. */
  hashes: Float64Array;
  isContract: boolean;
}

function hashOfWord(word: string): number {
  let hash = 0x811c9dc5;
  for (let i = 0; i < word.length; i++) hash = Math.imul(hash ^ word.charCodeAt(i), 0x01000193);
  return hash;
}

/** Two hashes of a phrase's words, joined to 52 bits, so that no two phrases of a room are likely to share one. */
function hashOfPhrase(words: Int32Array, start: number): number {
  let [high, low] = [0, 0];
  for (let i = start; i < start + PHRASE_WORDS; i++) {
    high = Math.imul(high ^ (high >>> 15) ^ words[i]!, 0x85ebca6b);
    low = Math.imul(low ^ (low >>> 13) ^ words[i]!, 0xc2b2ae35);
  }
  return (high >>> 12) * 2 ** 32 + (low >>> 0);
}

/** Whether each word is the writer's own, and not a stock word or part of a company's name or of a date. */
function ownWordsOf(words: string[]): boolean[] {
  const isOwn = words.map((word) => !STOCK_WORDS.has(word));
  for (const [at, word] of words.entries()) {
    if (COMPANY_FORMS.has(word)) isOwn.fill(false, Math.max(0, at - NAME_WORDS), at + 1);
    if (!MONTHS.has(word)) continue;
    for (const near of [at - 1, at + 1, at + 2]) if (/^\d/.test(words[near] ?? "")) isOwn[near] = isOwn[at] = false;
  }
  return isOwn;
}

/** The distinctive phrases of a text. */
export function phrasesOf(text: string): Phrases {
  const words = wordsOf(text.replace(ADDRESS_LINE, "").replace(QUOTE_MARGIN, "").replace(UNSPACED, " $& "));
  const wordHashes = Int32Array.from(words, hashOfWord);
  const isOwn = ownWordsOf(words);
  const hashes: number[] = [];
  let ownWords = 0;
  for (let end = 0; end < words.length; end++) {
    const start = end - PHRASE_WORDS + 1;
    if (isOwn[end]) ownWords++;
    if (start < 0) continue;
    if (ownWords >= MIN_OWN_WORDS) hashes.push(hashOfPhrase(wordHashes, start));
    if (isOwn[start]) ownWords--;
  }
  const formalShare = words.filter((word) => FORMAL_WORDS.has(word)).length / words.length;
  const isContract = words.length >= CONTRACT.minWords && formalShare >= CONTRACT.minFormalShare &&
    !MAIL_OR_MEMO.test(text.slice(0, CONTRACT.openingChars));
  return { hashes: Float64Array.from(hashes), isContract };
}

/** What a document shares with a source. */
export interface Sharing {
  id: string;
  /** The places of the shared phrases among the source's. */
  phrases: number[];
  /** With fewer than this many, it would not have the source's words. */
  needed: number;
  is_contract: boolean;
}

function neededBetween(source: Phrases, other: Phrases): number {
  if (!other.isContract) return 1;
  const shorter = source.isContract ? Math.min(source.hashes.length, other.hashes.length) : 0;
  return Math.max(MIN_PHRASES_IN_CONTRACT, Math.ceil(shorter * MIN_SHARE_OF_CONTRACT));
}

/** The distinct `hashes` whose last bits are set in `filter`. */
function candidatesOf(hashes: Float64Array, filter: Uint8Array): number[] {
  const found = new Set<number>();
  for (let i = 0; i < hashes.length; i++) if (filter[hashes[i]! & FILTER_MASK]) found.add(hashes[i]!);
  return [...found];
}

/** For each of `sources`, the documents among `ids` that have its words. Only one of those is in memory at a time. */
export async function findSharing(
  sources: string[],
  { ids, load }: { ids: string[]; load: (id: string) => Promise<Phrases> },
): Promise<Record<string, Sharing[]>> {
  const found: Record<string, Sharing[]> = {};
  const loaded = new Map<string, Phrases>();
  const index = new Map<number, { source: string; place: number }[]>();
  // Nearly every phrase of the room is in no source, and this says so much sooner than the index does.
  const mayBeIndexed = new Uint8Array(FILTER_MASK + 1);
  for (const source of sources) {
    const phrases = await load(source);
    found[source] = [];
    loaded.set(source, phrases);
    for (const [place, hash] of phrases.hashes.entries()) {
      mayBeIndexed[hash & FILTER_MASK] = 1;
      if (!index.has(hash)) index.set(hash, []);
      if (index.get(hash)!.at(-1)?.source !== source) index.get(hash)!.push({ source, place });
    }
  }
  for (const id of index.size > 0 ? ids : []) {
    const other = loaded.get(id) ?? await load(id);
    const hits = new Set(candidatesOf(other.hashes, mayBeIndexed).flatMap((hash) => index.get(hash) ?? []));
    for (const [source, shared] of Map.groupBy(hits, ({ source }) => source)) {
      const needed = neededBetween(loaded.get(source)!, other);
      if (source === id || shared.length < needed) continue;
      found[source]!.push({ id, phrases: shared.map(({ place }) => place), needed, is_contract: other.isContract });
    }
  }
  return found;
}
