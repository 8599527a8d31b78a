/**
 * A sketch of a text, from which the likeness of two texts can be told without either. It is a one-permutation MinHash
 * of the runs of three words: each run is hashed into one of the bins, and each bin keeps a byte of its lowest hash.
 */

const BINS = 64;
const EMPTY = "--";

/** Texts that share this much of their runs of words are versions of one text. */
const NEAR = 0.5;

/** The sketch of `text`. Case, punctuation and spacing do not count. */
export function sketchOf(text: string): string {
  const lowest = new Float64Array(BINS).fill(Infinity);
  let [first, second, word] = [0, 0, 0];
  for (let i = 0; i <= text.length; i++) {
    const code = i < text.length ? text.charCodeAt(i) : 0;
    const folded = code | 0x20;
    const isWide = code >= 0x2e80;
    const isInWord = (folded >= 97 && folded <= 122) || (code >= 48 && code <= 57) || (code >= 0xc0 && code < 0x2000);
    if (isInWord || isWide) word = Math.imul(word ^ folded, 0x01000193) + 1;
    // Chinese and Japanese have no spaces, so each of their characters counts as a word.
    if (isInWord || word === 0) continue;
    let hash = Math.imul(Math.imul(first, 0x9e3779b1) ^ second, 0x85ebca6b) ^ word;
    hash = Math.imul(hash ^ (hash >>> 15), 0xc2b2ae35);
    hash = (hash ^ (hash >>> 16)) >>> 0;
    lowest[hash % BINS] = Math.min(lowest[hash % BINS]!, hash >>> 6);
    first = second;
    second = word;
    word = 0;
  }
  return Array.from(lowest, (hash) => hash === Infinity ? EMPTY : (hash & 0xff).toString(16).padStart(2, "0")).join("");
}

/** Whether two sketches are of nearly the same text. Without both, they are not. */
export function areNear(a: string | undefined, b: string | undefined): boolean {
  if (!a || !b) return false;
  let [filled, same] = [0, 0];
  for (let at = 0; at < a.length; at += 2) {
    const [one, other] = [a.slice(at, at + 2), b.slice(at, at + 2)];
    if (one !== EMPTY || other !== EMPTY) filled++;
    if (one !== EMPTY && one === other) same++;
  }
  return filled > 0 && same >= filled * NEAR;
}
