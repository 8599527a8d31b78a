/** Where a passage is printed on a page of a PDF. */

import { withPage, withPdf } from "./pdf.ts";
import { loadPdfium, type Pdfium } from "./pdfium.ts";

/** A rectangle on a page as it is shown, in shares of the page's width and height. */
export interface Mark {
  left: number;
  top: number;
  width: number;
  height: number;
}

/** PDFium gives a place on the screen in whole pixels, so the page is taken to have this many on each side. */
const GRID = 10_000;

/** Spacing, hyphens and ligatures differ between a page and the text that was read from it. */
const lettersOf = (text: string): string => text.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

function markOf(pdfium: Pdfium, { page, text, index }: { page: number; text: number; index: number }): Mark {
  const { api, scratch } = pdfium;
  api.FPDFText_GetRect(text, index, scratch, scratch + 8, scratch + 16, scratch + 24);
  const corners = [[pdfium.double(0), pdfium.double(1)], [pdfium.double(2), pdfium.double(3)]] as const;
  const [xs, ys]: [number[], number[]] = [[], []];
  for (const [x, y] of corners) {
    api.FPDF_PageToDevice(page, 0, 0, GRID, GRID, 0, x, y, scratch, scratch + 4);
    xs.push((pdfium.integer(0) | 0) / GRID);
    ys.push((pdfium.integer(1) | 0) / GRID);
  }
  const [left, top] = [Math.min(...xs), Math.min(...ys)];
  return { left, top, width: Math.max(...xs) - left, height: Math.max(...ys) - top };
}

/** The lines of `passage` on a page, counted from 1. None unless the page has its letters in a row exactly once. */
export async function marksOn(
  { bytes, number, passage }: { bytes: Uint8Array; number: number; passage: string },
): Promise<Mark[]> {
  const pdfium = await loadPdfium();
  const { api } = pdfium;
  return withPdf(pdfium, bytes, (pdf) =>
    withPage(pdf, number, ({ page }) => {
      const text = api.FPDFText_LoadPage(page);
      try {
        const characters = Array.from(
          { length: api.FPDFText_CountChars(text) },
          (_, index) => lettersOf(String.fromCharCode(api.FPDFText_GetUnicode(text, index))),
        );
        const origins = characters.flatMap((letters, index) => Array<number>(letters.length).fill(index));
        const [all, wanted] = [characters.join(""), lettersOf(passage)];
        const at = all.indexOf(wanted);
        const [first, last] = [origins[at], origins[at + wanted.length - 1]];
        if (first === undefined || last === undefined || at !== all.lastIndexOf(wanted)) return [];
        const length = api.FPDFText_CountRects(text, first, last - first + 1);
        return Array.from({ length }, (_, index) => markOf(pdfium, { page, text, index }));
      } finally {
        api.FPDFText_ClosePage(text);
      }
    }));
}
