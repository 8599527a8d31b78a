import type { Signing } from "./standing.ts";
import type { Span } from "./vocabulary.ts";

/** A legend stands above the title, or just below it. */
const LEGEND_CHARS = 1_000;

/** The signatures of one document lie this close together. Blank ones further on belong to forms among its exhibits. */
const BLOCK_CHARS = 900;

const MAX_LEGEND_LINE = 120;

// "Sight draft" and "no draft is binding" are no legends, so the word must be in capitals or open its line.
const DRAFT_WORD = /\bDRAFT\b|^\W{0,3}(?:[A-Z][\w&.]*\s){0,3}Draft(?:\W{0,3}$|\s(?:of\s|No\b|v?\d)|\s?[-–—:,(])/;
const DRAFT_PHRASE = /\bfor discussion(?: purposes)? only\b|\bnot for (?:signature|execution)\b/i;
const BANK_DRAFT = /\b(?:sight|bank|time|demand) draft\b/i;

const SIGNATURE =
  /\/s\/[ \t]{0,9}\S[^\n]{0,60}|\bDocuSigned by\b[^\n]{0,40}|\b(?:Digitally|Electronically) signed by\b[^\n]{0,60}/i;
const BLANK = /\b(?:By|Signature|Signed)[ \t]{0,9}:?[ \t]{0,40}_{4,200}/gi;

const spanOf = ({ index, 0: words }: RegExpMatchArray): Span => ({
  start: index!,
  end: index! + words.trimEnd().length,
});

function draftLegend(text: string): Span | null {
  const lines = [...text.slice(0, LEGEND_CHARS).matchAll(/\S[^\n]*/g)];
  const legend = lines.find(([line]) =>
    line.length <= MAX_LEGEND_LINE && (DRAFT_WORD.test(line) || DRAFT_PHRASE.test(line)) && !BANK_DRAFT.test(line)
  );
  return legend ? spanOf(legend) : null;
}

/** The places for a signature that have none on their line, nor on the line before or after. */
function blanksIn(text: string): Span[] {
  const isFilled = ({ start, end }: Span): boolean =>
    /^[ \t_]*\n?[ \t]*\/s\//i.test(text.slice(end, end + 100)) ||
    /(?:^|\n)[ \t]*\/s\/[^\n]*\n[ \t]*$/i.test(text.slice(Math.max(0, start - 100), start));
  return [...text.matchAll(BLANK)].map(spanOf).filter((blank) => !isFilled(blank));
}

/**
 * Whether `text` is signed, unsigned or a draft, with the words that show it. Null if none do. Where `mayHideInk`, a
 * blank line shows nothing, since a signature by hand is a picture.
 */
export function findSigning(text: string, { mayHideInk }: { mayHideInk: boolean }): (Span & { value: Signing }) | null {
  const signature = SIGNATURE.exec(text);
  const blanks = mayHideInk ? [] : blanksIn(text);
  if (signature) {
    const between = ({ start }: Span): string =>
      text.slice(Math.min(start, signature.index), Math.max(start, signature.index));
    const lacking = blanks.find((blank) =>
      Math.abs(blank.start - signature.index) < BLOCK_CHARS &&
      !/\b(?:exhibit|schedule|annex|witness|attest|notary)\b/i.test(between(blank))
    );
    // A legend is often left on the copy that was signed.
    return lacking ? { value: "unsigned", ...lacking } : { value: "signed", ...spanOf(signature) };
  }
  const legend = draftLegend(text);
  if (legend) return { value: "draft", ...legend };
  return blanks[0] ? { value: "unsigned", ...blanks[0] } : null;
}
