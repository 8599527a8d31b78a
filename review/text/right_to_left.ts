/**
 * Hebrew and Arabic in a PDF. A page holds only where each letter is drawn, so the order of reading is a guess. PDFium
 * makes the first one. This mends what it is known to get wrong, and the document is flagged all the same.
 */

import type { Word } from "./order.ts";

/** A letter of a script that runs from right to left. */
export const RIGHT_TO_LEFT = /[\p{sc=Hebrew}\p{sc=Arabic}]/u;

const LATIN = /\p{sc=Latin}/u;
const MIRRORED: Record<string, string> = { "(": ")", ")": "(", "[": "]", "]": "[" };

/** Runs of words that were drawn one after the other on one line. */
function linesOf(words: Word[]): Word[][] {
  const lines: Word[][] = [];
  let last: Word | undefined;
  for (const word of words) {
    if (!last || Math.abs(last.base - word.base) > word.size / 2) lines.push([]);
    lines.at(-1)?.push(word);
    last = word;
  }
  return lines;
}

/** Latin words that were taken from right to left with the rest of their line are put back. */
function withLatinInOrder(line: Word[]): Word[] {
  const words = [...line];
  const kinds = line.map(({ text }) => RIGHT_TO_LEFT.test(text) ? "r" : LATIN.test(text) ? "l" : "n").join("");
  for (const { 0: { length }, index } of kinds.matchAll(/l[ln]*l/g)) {
    const run = line.slice(index, index + length);
    if (run.some((word, i) => word.left > (run[i - 1]?.left ?? Infinity))) continue;
    // Each space stays between the same two words.
    const turned = run.toReversed().map((word, i) => ({ ...word, spaced: run.at(-i)?.spaced ?? true }));
    words.splice(index, length, ...turned);
  }
  return words;
}

/** Whether words start with closing brackets more than with opening ones. Programs differ in which they store. */
function hasMirroredBrackets(words: Word[]): boolean {
  const count = (pattern: RegExp): number => words.filter(({ text, spaced }) => spaced && pattern.test(text)).length;
  return count(/^[)\]]/) > count(/^[([]/);
}

/** A page's words, in the order of drawing, with those on right-to-left lines mended. */
export function withRightToLeftMended(words: Word[]): Word[] {
  const hasAny = (some: Word[]): boolean => some.some(({ text }) => RIGHT_TO_LEFT.test(text));
  if (!hasAny(words)) return words;
  const lines = linesOf(words);
  const isMirrored = hasMirroredBrackets(lines.filter(hasAny).flat());
  const mirrored = (word: Word): Word =>
    isMirrored && !LATIN.test(word.text)
      ? { ...word, text: word.text.replace(/[()[\]]/g, (bracket) => MIRRORED[bracket] ?? bracket) }
      : word;
  return lines.flatMap((line) => hasAny(line) ? withLatinInOrder(line).map(mirrored) : line);
}
