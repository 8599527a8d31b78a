/** The characters of a page, and the words that they make. */

import type { Word } from "../order.ts";
import type { Text } from "./pdf_drawing.ts";
import type { Box, Pdfium } from "./pdfium.ts";

/** PDFium's code for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;
const [TAB, LINE_FEED, RETURN, SPACE, UNDERSCORE, HARD_SPACE] = [9, 10, 13, 32, 95, 160] as const;
/** A scanned line is never quite level. */
const MAX_SKEW_DEGREES = 6;
const SYMBOL_AREA = 0xf000;
const LAM = 0x644;
const ALEFS = [0x622, 0x623, 0x625, 0x627];

/** The boxes, ticks and bullets of the fonts that have them in place of letters, by the low byte of the code. */
const SYMBOLS: [RegExp, Record<string, string>][] = [
  [/wingdings.?2/i, { "O": "✗", "P": "✓", "Q": "☒", "R": "☒", "S": "☒", "T": "☒", "£": "☐", "*": "☐" }],
  [/wingdings/i, {
    "x": "☒",
    "ý": "☒",
    "þ": "☒",
    "o": "☐",
    "p": "☐",
    "q": "☐",
    "r": "☐",
    "¨": "☐",
    "û": "✗",
    "ü": "✓",
  }],
  [/wingdings/i, { "§": "•", "l": "•", "n": "•", "Ø": "•", "v": "•", "\x9f": "•" }],
  [/symbol/i, { "·": "•" }],
];

/** One character that is not white space. */
export interface Character {
  /** Its place in PDFium's list. */
  index: number;
  code: number;
  /** The handle of its text object. */
  object: number;
  /** From the font's descent to its ascent. */
  box: Box;
  spaced: boolean;
  style: Style;
}

interface Style {
  angle: number;
  size: number;
  symbols: Record<string, string> | null;
}

/** A word, and the size at which the page claims to draw it. */
export type DrawnWord = Word & { isMinute: boolean; isUnmapped: boolean };

/** A page's characters, in about the order of drawing. Dispose of it with {@link Characters.close}. */
export class Characters {
  readonly all: Character[] = [];
  #pdfium: Pdfium;
  #handle: number;
  #symbols = new Map<number, Style["symbols"]>();

  constructor(pdfium: Pdfium, page: number) {
    const { api, scratch } = this.#pdfium = pdfium;
    const handle = this.#handle = api.FPDFText_LoadPage(page);
    const count = api.FPDFText_CountChars(handle);
    let spaced = false;
    for (let index = 0; index < count; index++) {
      const code = api.FPDFText_GetUnicode(handle, index);
      if (code === SPACE || code === TAB || (code >= HARD_SPACE && /\p{Zs}/u.test(letterOf(code)))) spaced = true;
      else if (code !== LINE_FEED && code !== RETURN) {
        api.FPDFText_GetLooseCharBox(handle, index, scratch);
        const box = { left: pdfium.float(0), top: pdfium.float(1), right: pdfium.float(2), bottom: pdfium.float(3) };
        const [object, last] = [api.FPDFText_GetTextObject(handle, index), this.all.at(-1)];
        const style = last?.object === object ? last.style : this.#styleOf(index, object);
        // Lam and alef share one glyph, whose letters PDFium reverses with the rest of the line.
        const isReversed = code === LAM && last && ALEFS.includes(last.code) && last.box.left === box.left &&
          last.box.right === box.right;
        this.all.push({ index, code: isReversed ? last.code : code, object, box, spaced, style });
        if (isReversed) last.code = LAM;
        spaced = false;
      }
    }
  }

  close(): void {
    this.#pdfium.api.FPDFText_ClosePage(this.#handle);
  }

  /** The box around a character's ink. */
  inkOf({ index }: Character): Box {
    const pdfium = this.#pdfium;
    const { api, scratch } = pdfium;
    api.FPDFText_GetCharBox(this.#handle, index, scratch, scratch + 8, scratch + 16, scratch + 24);
    return { left: pdfium.double(0), right: pdfium.double(1), bottom: pdfium.double(2), top: pdfium.double(3) };
  }

  #styleOf(index: number, object: number): Style {
    const pdfium = this.#pdfium;
    const { api, scratch } = pdfium;
    const font = api.FPDFTextObj_GetFont(object);
    if (!this.#symbols.has(font)) {
      const name = pdfium.string((at, sizeBytes) => api.FPDFFont_GetBaseFontName(font, at, sizeBytes), "latin1");
      const tables = SYMBOLS.filter(([pattern]) => pattern.test(name)).map(([, table]) => table);
      this.#symbols.set(font, tables.length > 0 ? Object.assign({}, ...tables.reverse()) : null);
    }
    const fontSize = api.FPDFText_GetFontSize(this.#handle, index);
    api.FPDFText_GetMatrix(this.#handle, index, scratch);
    const sign = Math.sign(fontSize) || 1;
    const degrees = Math.atan2(pdfium.float(1) * sign, pdfium.float(0) * sign) * 180 / Math.PI + 360;
    const square = Math.round(degrees / 90) * 90;
    const angle = (Math.abs(degrees - square) <= MAX_SKEW_DEGREES ? square : Math.round(degrees)) % 360;
    const size = Math.abs(fontSize) * Math.hypot(pdfium.float(2), pdfium.float(3));
    return { angle, size, symbols: this.#symbols.get(font)! };
  }

  #wordOf(run: Character[], text?: Text): DrawnWord {
    const pdfium = this.#pdfium;
    const { api, scratch } = pdfium;
    const { index, spaced, style, style: { angle, symbols } } = run[0]!;
    const [cos, sin] = [Math.cos(angle * Math.PI / 180), Math.sin(angle * Math.PI / 180)];
    let [left, right, letters] = [Infinity, -Infinity, ""];
    for (const { code, box } of run) {
      const middle = (box.left + box.right) / 2 * cos + (box.bottom + box.top) / 2 * sin;
      const half = (Math.abs(cos) > 0.5 ? box.right - box.left : box.top - box.bottom) / 2;
      left = Math.min(left, middle - half);
      right = Math.max(right, middle + half);
      letters += symbols?.[String.fromCharCode(code < SYMBOL_AREA ? code : code - SYMBOL_AREA)] ?? letterOf(code);
    }
    api.FPDFText_GetCharOrigin(this.#handle, index, scratch, scratch + 8);
    const base = pdfium.double(1) * cos - pdfium.double(0) * sin;
    // A Type 3 font has a scale of its own, so that its stated size may be far from what is seen.
    const width = (right - left) / run.length;
    const size = width > 0 && (style.size < width * 0.4 || style.size > width * 12) ? width * 2 : style.size;
    const isUnmapped = !symbols && Number(api.FPDFText_HasUnicodeMapError(this.#handle, index)) === 1;
    const added = text?.added || undefined;
    return { text: letters, left, right, base, size, spaced, angle, added, isMinute: size < 1.5, isUnmapped };
  }

  /** The words that some of the characters make. */
  wordsOf(characters: Character[], texts: Map<number, Text>): DrawnWord[] {
    const words: DrawnWord[] = [];
    let start = 0;
    characters.forEach((character, i) => {
      const next = characters[i + 1];
      if (next && continues(character, next)) return;
      words.push(this.#wordOf(characters.slice(start, i + 1), texts.get(character.object)));
      start = i + 1;
    });
    return words;
  }
}

/** Whether `next` is part of the same word. A blank of underscores is a word of its own, since a value may fill it. */
function continues(last: Character, next: Character): boolean {
  return next.index === last.index + 1 && next.object === last.object &&
    (last.code === UNDERSCORE) === (next.code === UNDERSCORE);
}

function letterOf(code: number): string {
  if (code === LINE_END_HYPHEN) return "-";
  // A font that has no map to Unicode gives control codes.
  return code < SPACE || code > 0x10ffff ? "\ufffd" : String.fromCodePoint(code);
}
