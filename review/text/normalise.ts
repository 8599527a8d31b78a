/** Text in the form in which quotes are compared, with the way back to the original. */
export interface Normalised {
  text: string;
  /** For each code unit of `text`, the offset of the original character that it came from. */
  origins: Uint32Array;
}

const WORD = /[\p{L}\p{N}\p{M}]/u;
const LETTER = /\p{L}/u;
const INVISIBLE = /\p{Default_Ignorable_Code_Point}/u;
const QUOTE_MARKS = /["`´‘’‚‛“”„‟′″«»‹›ʼ]/;
const DASHES = /[\p{Pd}−]/u;
const SOFT_HYPHEN = "\u00ad";

interface Folded {
  text: string;
  kind: "letter" | "digit" | "space" | "mark" | "nothing";
}

const foldings = new Map<number, Folded>();

function foldedText(character: string): string {
  if (INVISIBLE.test(character)) return "";
  if (QUOTE_MARKS.test(character)) return "'";
  if (DASHES.test(character)) return "-";
  return character.normalize("NFKD").toLowerCase();
}

function fold(codePoint: number): Folded {
  let folded = foldings.get(codePoint);
  if (folded === undefined) {
    const text = foldedText(String.fromCodePoint(codePoint));
    const wordKind = /\p{N}/u.test(text) ? "digit" : "letter";
    const kind = text === "" ? "nothing" : text.trim() === "" ? "space" : WORD.test(text) ? wordKind : "mark";
    foldings.set(codePoint, folded = { text, kind });
  }
  return folded;
}

/** Where the word goes on, if the character before `offset` is a hyphen inside a word or at the end of its line. */
function afterHyphen(source: string, offset: number): number | null {
  let next = offset;
  while (next < source.length && next < offset + 100 && fold(source.charCodeAt(next)).kind === "space") next++;
  return LETTER.test(source[next] ?? "") ? next : null;
}

/**
 * The one normalisation. It ignores what differs between two honest copies of the same words: case, ligatures, the
 * encoding of accents, the shape of quote marks and dashes, invisible characters, the amount of white space, white
 * space beside punctuation, and a hyphen between letters.
 */
export function normaliseWithOrigins(source: string): Normalised {
  let text = "";
  const origins: number[] = [];
  let previous: Folded = { text: "", kind: "mark" };
  let spaceAt = -1;
  for (let offset = 0; offset < source.length;) {
    const at = offset;
    const codePoint = source.codePointAt(at)!;
    offset += codePoint > 0xffff ? 2 : 1;
    const folded = fold(codePoint);
    if (
      previous.kind === "letter" && spaceAt < 0 && (/[-\u2010\u2011]/.test(source[at]!) || source[at] === SOFT_HYPHEN)
    ) {
      const next = afterHyphen(source, offset);
      if (next !== null) {
        offset = next;
        continue;
      }
    }
    if (folded.kind === "space") spaceAt = at;
    if (folded.kind === "space" || folded.kind === "nothing") continue;
    // Typewriters double a hyphen for a dash, and an apostrophe for a quote mark.
    if (folded.text === previous.text && (folded.text === "-" || folded.text === "'")) continue;
    if (spaceAt >= 0 && folded.kind !== "mark" && previous.kind !== "mark") {
      text += " ";
      origins.push(spaceAt);
    }
    text += folded.text;
    for (let i = 0; i < folded.text.length; i++) origins.push(at);
    previous = folded;
    spaceAt = -1;
  }
  return { text, origins: Uint32Array.from(origins) };
}

/** The text of {@link normaliseWithOrigins}. */
export function normalise(source: string): string {
  return normaliseWithOrigins(source).text;
}

/** The words of `source` after normalisation, without accents or apostrophes, and with "and" for "&". */
export function wordsOf(source: string): string[] {
  // Most names and titles have nothing for the normalisation to change but their case.
  if (/^[A-Za-z\d ,.()]*$/.test(source)) return source.toLowerCase().match(/[a-z\d]+/g) ?? [];
  const spelled = source.replaceAll("&", " and ").replace(/(?<=\p{L})['’ʼ`](?=\p{L})/gu, "");
  return normalise(spelled).replace(/\p{M}/gu, "").match(/[\p{L}\p{N}]+/gu) ?? [];
}
