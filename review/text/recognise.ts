/** The pictured pages of a PDF or a picture file, as text that was recognised in them or as images to look at. */

import { encode } from "jpeg-js";
import { isPicture } from "./extract.ts";
import { withPage, withPdf } from "./formats/pdf.ts";
import { readPage } from "./formats/pdf_page.ts";
import { hasDetail } from "./formats/pdf_sight.ts";
import { boxAround, loadPdfium, type Pdfium, type Raster } from "./formats/pdfium.ts";
import { withPicture } from "./formats/picture.ts";
import { hasOtherLanguage } from "./language.ts";
import { inReadingOrder, median, type Word } from "./order.ts";
import { type Guess, loadTesseract, type OcrModel, type Tesseract } from "./tesseract.ts";

/** About 240 dots to the inch. More is slower, and no better for print of 7 points and up. */
const READING_PIXELS = 2_700;
const LOOKING_PIXELS = 1_500;
const JPEG_QUALITY = 75;
const SURE = 0.7;
/** Tesseract is sure of less than this of a page that is handwritten, upside down, or in another script. */
const MIN_SURE_SHARE = 0.6;
const MIN_SURE_CHARS = 12;
/** More level lines than this show that a page is upright or upside down. */
const MIN_AXIS_LINES = 8;
/** More marks the shape of a word than this, outside all that was read, are worth reading the page again for. */
const MAX_PASSED_WORDS = 3;
/** Below this a line is a signature, a drawing or dirt. */
const MIN_LINE_CONFIDENCE = 0.4;
/** Stands for such a line, so that no quote runs across it as though nothing were there. */
const ILLEGIBLE = "[illegible]";

/** One page of a document, counted from 1. */
export interface PageOf {
  bytes: Uint8Array;
  number: number;
}

/** The English one, and then one for each other model. */
type Tesseracts = [Tesseract, ...Tesseract[]];

const charsOf = (guesses: Guess[]): number =>
  guesses.reduce((sum, { text }) => sum + text.replace(/[^\p{L}\p{N}_]/gu, "").length, 0);

/** Whether lines run across the page. Tesseract may read those that run down it, but their places are of no use. */
function isLevel(lines: Guess[][]): boolean {
  const long = lines.flat().filter(({ text }) => text.length > 3);
  return median(long.map(({ rect }) => rect.right - rect.left - (rect.bottom - rect.top))) > 0;
}

const sureCharsOf = (lines: Guess[][]): number => charsOf(lines.flat().filter(({ confidence }) => confidence >= SURE));

function isLegible(lines: Guess[][]): boolean {
  return isLevel(lines) && sureCharsOf(lines) >= Math.max(MIN_SURE_CHARS, charsOf(lines.flat()) * MIN_SURE_SHARE);
}

/** The lines of a page, and the quarter turns that put them upright. Null if they are legible no way up. */
function uprightLines(
  tesseract: Tesseract,
  draw: (turns: number) => Raster,
): { lines: Guess[][]; turns: number } | null {
  const guess = tesseract.turnsFor(draw(0));
  let axis: number | undefined;
  for (const turns of new Set([guess, 0, (guess + 2) % 4, 2, 1, 3])) {
    if (turns !== 0 && axis !== undefined && turns % 2 !== axis) continue;
    const raster = draw(turns);
    const lines = tesseract.linesIn(raster, "blocks");
    if (lines.length > MIN_AXIS_LINES && isLevel(lines)) axis = turns % 2;
    if (lines.length > 0 && !isLegible(lines)) continue;
    // Looking for columns, Tesseract may take whole paragraphs for a picture and say nothing of them.
    const again = tesseract.wordsBeyond(lines.flat(), raster) > MAX_PASSED_WORDS
      ? tesseract.linesIn(raster, "lines")
      : [];
    if (isLegible(again) && sureCharsOf(again) > sureCharsOf(lines) + MIN_SURE_CHARS) return { lines: again, turns };
    if (lines.length > 0) return { lines, turns };
  }
  return null;
}

function withoutJunk(line: Guess[]): Guess[] {
  const confidence = line.reduce((sum, guess) => sum + guess.confidence, 0) / line.length;
  if (confidence >= MIN_LINE_CONFIDENCE) return line;
  const rect = { ...line[0]!.rect, right: line.at(-1)!.rect.right };
  return charsOf(line) > 3 ? [{ text: ILLEGIBLE, confidence, rect }] : [];
}

/** The words of a scan that may lie a little askew, in pixels, with y growing upwards from its top. */
function levelled(lines: Guess[][]): Omit<Word, "angle">[] {
  const slope = median(
    lines.filter(({ length }) => length > 5).map((line) => {
      const [start, end] = [line.slice(0, line.length >> 1), line.slice(line.length >> 1)].map((half) => ({
        x: median(half.map(({ rect }) => rect.left)),
        y: median(half.map(({ rect }) => rect.bottom)),
      }));
      return (end!.y - start!.y) / (end!.x - start!.x) || 0;
    }),
  );
  const heightOf = (line: Guess[]): number => median(line.map(({ rect }) => rect.bottom - rect.top));
  const usual = median(lines.map(heightOf));
  return lines.flatMap((line) => {
    const bottom = median(line.map(({ rect }) => rect.bottom - rect.left * slope));
    // Ink is about three quarters as high as its type. A line's own height says little, since it may lack tall letters.
    const size = usual / 0.75;
    return line.map(({ text, rect }) => {
      const shift = bottom * slope;
      return { text, left: rect.left + shift, right: rect.right + shift, base: -bottom, size, spaced: true };
    });
  });
}

/** The lines of a page by the English model, or if they are not English, by whichever model is surest of them. */
function bestLines([english, ...others]: Tesseracts, draw: (turns: number) => Raster): ReturnType<typeof uprightLines> {
  const best = uprightLines(english, draw);
  if (others.length === 0) return best;
  if (best && !hasOtherLanguage(best.lines.flat().map(({ text }) => text).join(" "))) return best;
  const scoreOf = (found: typeof best): number =>
    found?.lines.flat().reduce((sum, guess) => sum + guess.confidence * charsOf([guess]), 0) ?? 0;
  // Where English is known to be wrong, any other model that can read the page comes before it.
  const [surest] = others.map((other) => uprightLines(other, draw)).sort((a, b) => scoreOf(b) - scoreOf(a));
  return surest ?? best;
}

/** The words in a page's pictures, in the page's own measure. Empty if it is blank, and null if it is illegible. */
function wordsOn(
  { pdfium, tesseracts, page }: { pdfium: Pdfium; tesseracts: Tesseracts; page: number },
): Word[] | null {
  const shown = pdfium.render(page, { longSidePixels: READING_PIXELS });
  if (!hasDetail(shown)) return [];
  const found = bestLines(
    tesseracts,
    (turns) => turns === 0 ? shown : pdfium.render(page, { longSidePixels: READING_PIXELS, turns }),
  );
  if (!found) return null;
  const { lines, turns } = found;
  const angle = (pdfium.api.FPDFPage_GetRotation(page) + turns) % 4 * 90;
  const [cos, sin] = [Math.round(Math.cos(angle * Math.PI / 180)), Math.round(Math.sin(angle * Math.PI / 180))];
  const { left, right, bottom, top } = pdfium.pageBox(page);
  const upright = boxAround(
    [left * cos + bottom * sin, right * cos + top * sin],
    [bottom * cos - left * sin, top * cos - right * sin],
  );
  const scale = Math.max(right - left, top - bottom) / READING_PIXELS;
  return levelled(lines.map(withoutJunk).filter(({ length }) => length > 0)).map((word) => ({
    ...word,
    left: upright.left + word.left * scale,
    right: upright.left + word.right * scale,
    base: upright.top + word.base * scale,
    size: word.size * scale,
    angle,
  }));
}

/** All that a pictured page says, with any real text on it. Empty if the picture is blank, and null if illegible. */
export async function recognisePage(source: PageOf & { models?: OcrModel[] }): Promise<string | null> {
  const [pdfium, ...tesseracts] = await Promise.all([
    loadPdfium(),
    loadTesseract(),
    ...(source.models ?? []).map(loadTesseract),
  ]);
  const textOf = (page: number, known: Word[]): string | null => {
    const words = wordsOn({ pdfium, tesseracts, page });
    return words && (words.length > 0 ? inReadingOrder([...words, ...known]) : "");
  };
  if (isPicture(source.bytes)) return withPicture(pdfium, source, (page) => textOf(page, []));
  return withPdf(pdfium, source.bytes, (pdf) =>
    withPage(pdf, source.number, (open) => {
      const { words, readObjects } = readPage(pdfium, open);
      // A stamp or a watermark would only spoil the words under it.
      for (const object of readObjects) pdfium.api.FPDFPageObj_SetIsActive(object, false);
      return textOf(open.page, words);
    }));
}

/** A page as a grey JPEG, for a model or a person to read. */
export async function renderPage(source: PageOf): Promise<Uint8Array> {
  const pdfium = await loadPdfium();
  const draw = (page: number): Raster => pdfium.render(page, { longSidePixels: LOOKING_PIXELS, annotations: true });
  const raster = isPicture(source.bytes) ? withPicture(pdfium, source, draw) : withPdf(pdfium, source.bytes, (pdf) => {
    const page = pdfium.api.FPDF_LoadPage(pdf.document, source.number - 1);
    try {
      return draw(page);
    } finally {
      pdfium.api.FPDF_ClosePage(page);
    }
  });
  return encode(raster, JPEG_QUALITY).data;
}
