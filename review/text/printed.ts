/** A document that is pages, some of which may be pictures: a PDF, a TIFF or a picture file. */

import type { Reading } from "./extract.ts";
import { layOut, PAGE_BREAK } from "./layout.ts";
import { RIGHT_TO_LEFT } from "./right_to_left.ts";
import type { SurfaceFlag } from "./surface.ts";
import { Unreadable } from "./unreadable.ts";

const MAX_PAGES = 10_000;

/** What one page says without being recognised. */
export interface PrintedPage {
  text: string;
  /** Whether struck-out or hidden text was left out. */
  redline: boolean;
  /**
   * Which of its words may be in pictures: `none`, `some`, or all but a stamp, when a picture is the `whole` sheet or
   * a smaller one is the `only` thing on it. It is `recognised` if it is a picture that came with its words.
   */
  pictures: "none" | "some" | "only" | "whole" | "recognised";
}

/** The text of each pictured page that could be recognised, by the page's number. */
export type Recognised = Record<number, string>;

/** Throws if a document has too many pages to read. */
export function checkPageCount(count: number): void {
  if (count > MAX_PAGES) throw new Unreadable("suspect", `it has ${count} pages, and the limit is ${MAX_PAGES}`);
}

/** Makes one document of its pages. If most are pictures that were not recognised, it is left to be read as pictures. */
export function readingOf(pages: PrintedPage[], recognised: Recognised = {}): Reading {
  const numbersOf = (...kinds: PrintedPage["pictures"][]): number[] =>
    pages.flatMap(({ pictures }, index) => kinds.includes(pictures) ? [index + 1] : []);
  const scanned = numbersOf("only", "whole").length > pages.length / 2;
  // Among pages of text a smaller picture is a figure, which takes long to recognise and seldom reads well.
  const pictured = scanned ? numbersOf("only", "whole") : numbersOf("whole");
  const figures = scanned ? numbersOf("some") : numbersOf("some", "only");
  const legible = pictured.filter((number) => recognised[number]);
  const illegible = pictured.filter((number) => recognised[number] === undefined);
  const isUsed = !scanned || legible.length > illegible.length;
  const recognisedPages = isUsed ? [...legible, ...numbersOf("recognised")].sort((a, b) => a - b) : [];

  const flags: SurfaceFlag[] = [];
  // Among recognised pages a blank one is the back of a sheet. Anywhere else it may be writing too faint to find.
  const unread = recognisedPages.length > 0 ? illegible : pictured;
  const unreadPages = [...unread, ...figures].sort((a, b) => a - b);
  if (unreadPages.length > 0) flags.push("image-pages");
  if (recognisedPages.length > 0) flags.push("recognised");
  if (pages.some(({ redline }) => redline)) flags.push("redline");
  const texts = pages.map(({ text }, index) => (isUsed && recognised[index + 1] || text).replaceAll(PAGE_BREAK, "\n"));
  if (texts.some((text) => RIGHT_TO_LEFT.test(text))) flags.push("right-to-left");
  const surface = layOut(texts.join(PAGE_BREAK), { flags, paged: true, printed: true });
  if (unreadPages.length > 0) surface.unreadPages = unreadPages;
  return { surface: recognisedPages.length > 0 ? { ...surface, recognisedPages } : surface, scanned, pictured };
}
