/** The kinds of file that have a reader. `image` is a PNG or JPEG; `unknown` is anything else. */
export type Format =
  | "pdf"
  | "html"
  | "sgml"
  | "docx"
  | "doc"
  | "rtf"
  | "odt"
  | "xlsx"
  | "email"
  | "msg"
  | "signed"
  | "text"
  | "image"
  | "tiff"
  | "zip"
  | "unknown";

/**
 * Whether a document's text can be relied on.
 *
 * - `native`: it has text.
 * - `scanned`: it is pictures of pages. It has text if they were `recognised`, and is otherwise read as pictures.
 * - `container`: it only holds other files, and each of those is a document.
 * - `suspect`: it is empty, too large, or its text is garbled.
 * - `encrypted`, `corrupt`, `unsupported`: it cannot be opened.
 */
export type Readability = "native" | "scanned" | "container" | "suspect" | "encrypted" | "corrupt" | "unsupported";

/** Whether a file of this readability is set aside unread, with a reason. */
export const isParked = (readability: Readability): boolean =>
  !["native", "scanned", "container"].includes(readability);

/**
 * What a person should know about a surface.
 *
 * - `redline`: struck-out, deleted or hidden text was left out, or tracked insertions were taken in.
 * - `image-pages`: a picture that {@link mayHoldWords} was not read, whether it is a page or a part of one. A reader of
 *   any format sets it, and then nothing is `absent` from the document.
 * - `recognised`: some pages' text was recognised in pictures, so it may be wrong or lack words. Nothing is `absent`.
 * - `unread-parts`: something else that it shows was not read, such as a linked file. Then too nothing is `absent`.
 * - `binary-blocks`: encoded files inside the document were left out.
 * - `comments`: notes in the margin were left out.
 * - `guessed-encoding`: the file does not name its code page, so letters outside ASCII may be wrong, in its text or in
 *   the names of the files inside it.
 * - `garbled`: a passage is not in the code page that the file names, and cannot be read. Nothing is `absent`.
 * - `other-language`: text was recognised without a model of its language, so its letters are often wrong.
 * - `right-to-left`: the order of Hebrew or Arabic was worked out from where its letters are drawn.
 */
export type SurfaceFlag =
  | "redline"
  | "image-pages"
  | "recognised"
  | "unread-parts"
  | "binary-blocks"
  | "comments"
  | "guessed-encoding"
  | "garbled"
  | "other-language"
  | "right-to-left";

/** Whether a document that has these flags shows words that may be missing from its text. */
export const isIncomplete = (flags: SurfaceFlag[]): boolean =>
  flags.some((flag) => ["image-pages", "recognised", "unread-parts", "garbled"].includes(flag));

/** Whether a document is a scan that has no text to quote, so that a model is given its pages as images. */
export const isReadAsImages = ({ readability, flags }: { readability: Readability; flags: SurfaceFlag[] }): boolean =>
  readability === "scanned" && !flags.includes("recognised");

/** One `<DOCUMENT>` of an SEC filing, as a range of the surface's text. */
export interface Part {
  /** The filing's own name for the part, such as `8-K` or `EX-10.1`. */
  type: string;
  start: number;
  end: number;
}

/** The visible text of one document. Every reader sees this text, and every receipt points into it. */
export interface Surface {
  /** Lines end in `\n`. Offsets count UTF-16 code units. */
  text: string;
  /** The offset at which each page starts. Empty for a format without pages. */
  pageStarts: number[];
  flags: SurfaceFlag[];
  /** Empty, except in an SEC filing. */
  parts: Part[];
  /** The pages, counted from 1, whose text was recognised in a picture. Left out if there are none. */
  recognisedPages?: number[];
  /** The pages that have a picture that was not read, where the format tells. Left out if there are none. */
  unreadPages?: number[];
}

/** What reading one file's bytes gave. It depends on those bytes alone, never on the file's name. */
export interface Extraction {
  format: Format;
  readability: Readability;
  /** Why the document is not `native`, in words for the user. */
  reason: string | null;
  /** Its text is empty if the document could not be opened. */
  surface: Surface;
}

/** The area of two lines of small print across a page. A logo, a signature or a seal is usually smaller. */
const MIN_PICTURE_AREA_PT2 = 12_000;
/** One line across most of a page can be a clause too. */
const MIN_LINE = { widthPt: 300, heightPt: 8 };

/** Whether a picture shown at this size has room for a clause. A side that is not known is `Infinity`. */
export function mayHoldWords({ widthPt, heightPt }: { widthPt: number; heightPt: number }): boolean {
  if (Math.min(widthPt, heightPt) < MIN_LINE.heightPt) return false;
  return widthPt >= MIN_LINE.widthPt || widthPt * heightPt >= MIN_PICTURE_AREA_PT2;
}

/** A surface that has `text`, and by default no pages, flags or parts. */
export function surfaceOf(text: string, rest: Partial<Surface> = {}): Surface {
  return { text, pageStarts: [], flags: [], parts: [], ...rest };
}

/** The page, counted from 1, on which `offset` lies. Null if the surface has no pages. */
export function pageAt(surface: Surface, offset: number): number | null {
  return surface.pageStarts.findLastIndex((start) => start <= offset) + 1 || null;
}
