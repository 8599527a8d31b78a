/** The page of a document on which a quote stands, with the passage marked. Only `review open` has it. */

import { toBase64 } from "../../lib/base/bytes.ts";
import type { PageImage } from "../jobs/job.ts";
import type { Mark } from "../text/formats/pdf_marks.ts";
import type { Surface } from "../text/surface.ts";
import { type Content, html, page } from "./html.ts";

/** One page of a source, or all of a source that has no pages. */
export interface Sheet {
  number: number | null;
  /** The part of the document's text that is on it. */
  start: number;
  end: number;
  /** The page as it is printed, with where the passage is on it. */
  picture?: Pick<PageImage, "media_type" | "bytes"> & { marks: Mark[] };
}

/** What the page shows. */
export interface Source {
  path: string;
  /** Null for a scan that has no text. */
  surface: Surface | null;
  passage: { start: number; end: number };
  sheets: Sheet[];
  pageCount: number;
  /** The address of another page of the same document. */
  addressOf: (page: number) => string;
  notice?: string;
}

function markedText({ surface, passage }: Source, sheet: Sheet): Content {
  if (!surface) return null;
  const onSheet = (offset: number): number => Math.min(sheet.end, Math.max(sheet.start, offset));
  const [start, end] = [onSheet(passage.start), onSheet(passage.end)];
  const mark = start < end && html`<mark>${surface.text.slice(start, end)}</mark>`;
  const words = [surface.text.slice(sheet.start, start), mark, surface.text.slice(end, sheet.end)];
  return html`<div class="words">${words}</div>`;
}

function printed({ number, picture }: Sheet): Content {
  if (!picture) return null;
  const percent = (share: number): string => `${(share * 100).toFixed(2)}%`;
  const marks = picture.marks.map(({ left, top, width, height }) => {
    const place = Object.entries({ left, top, width, height }).map(([side, share]) => `${side}:${percent(share)}`);
    return html`<span style="${place.join(";")}"></span>`;
  });
  const address = `data:${picture.media_type};base64,${toBase64(picture.bytes)}`;
  return html`<div class="printed"><img alt="Page ${number}" src="${address}">${marks}</div>`;
}

function pager({ sheets, pageCount, addressOf }: Source): Content {
  const [first, last] = [sheets[0]?.number, sheets.at(-1)?.number];
  if (!first || !last) return null;
  const links = [
    first > 1 && html`<a href="${addressOf(first - 1)}">← Page ${first - 1}</a>`,
    last < pageCount && html`<a href="${addressOf(last + 1)}">Page ${last + 1} →</a>`,
  ];
  return html`<p class="pager small">${links}</p>`;
}

function introOf({ surface, passage }: Source): string {
  if (!surface) return "This scan has no text, so nothing can be marked in it.";
  return passage.start < passage.end
    ? "The quoted passage is marked in the text as annals read it."
    : "This is the text as annals read it.";
}

/** The source's pages, each as it is printed and as annals read it. */
export function sourcePage(source: Source): string {
  const { path, surface, sheets, pageCount, notice } = source;
  const shown = sheets.map((sheet) => {
    const isRecognised = surface?.recognisedPages?.includes(sheet.number ?? 1);
    return [
      sheet.number && html`<h2>Page ${sheet.number} of ${pageCount}</h2>`,
      isRecognised && html`<p class="notice">This text was recognised in a scan. Compare it with the page.</p>`,
      html`<div class="sheet">${printed(sheet)}${markedText(source, sheet)}</div>`,
    ];
  });
  return page({
    kicker: "Document review · Source",
    title: path,
    intro: introOf(source),
    body: [notice && html`<p class="notice">${notice}</p>`, pager(source), shown, pager(source)],
    script: { name: "source.js" },
  });
}
