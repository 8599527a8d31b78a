/** Finds what the page of a quote's source shows. */

import { AnnalsError, refused, usage } from "../../lib/base/errors.ts";
import { hexOf } from "../base/files.ts";
import { Holds } from "../findings/privilege.ts";
import { surfaceToQuote } from "../metadata/corpus.ts";
import { pictureOf } from "../metadata/pages.ts";
import { type Sheet, type Source, sourcePage } from "../pages/source.ts";
import { textMarkOf } from "../pages/view.ts";
import type { ManifestDocument } from "../scan/manifest.ts";
import { DigestPool, poolLimits } from "../scan/pool.ts";
import { readSource } from "../scan/source.ts";
import { findRoom, type Session } from "../state/session.ts";
import { stateOf } from "../state/state.ts";
import { pageAt, type Surface } from "../text/surface.ts";
import { Unreadable } from "../text/unreadable.ts";
import { heldDocuments } from "./advance.ts";

/** The most pages that are shown at once. */
const MAX_SHEETS = 4;

function sheetsOf(surface: Surface, { start, end, page }: Source["passage"] & { page: number }): Sheet[] {
  const { pageStarts, text } = surface;
  if (pageStarts.length === 0) return [{ number: null, start: 0, end: text.length }];
  const [first, last] = [page || (pageAt(surface, start) ?? 1), page || (pageAt(surface, end - 1) ?? 1)];
  return pageStarts.map((from, index) => ({
    number: index + 1,
    start: from,
    end: pageStarts[index + 1] ?? text.length,
  }))
    .slice(first - 1, Math.max(first, last)).slice(0, MAX_SHEETS);
}

/** Gives each sheet its picture, if the format has any. A page is drawn in another thread, as a scan reads it. */
async function addPictures(
  source: Source,
  { room, document }: { room: string; document: ManifestDocument },
): Promise<void> {
  const bytes = await readSource(room, document);
  const pool = new DigestPool(poolLimits());
  try {
    for (const sheet of source.sheets) {
      if (document.format === "image") {
        sheet.picture = { ...pictureOf(bytes), marks: [] };
        continue;
      }
      const number = sheet.number ?? 1;
      const image = await pool.run("render", { bytes, number });
      if (image instanceof Unreadable) throw refused(image.message);
      const { start, end } = source.passage;
      const passage = source.surface?.text.slice(Math.max(start, sheet.start), Math.min(end, sheet.end));
      const marks = passage && document.format === "pdf" ? await pool.run("mark", { bytes, number, passage }) : [];
      sheet.picture = { media_type: "image/jpeg", bytes: image, marks: marks instanceof Unreadable ? [] : marks };
    }
  } finally {
    pool.close();
  }
}

/** The page for the address that a quote links to. It refuses a document of a held unit, whatever the address. */
export async function showSource(
  session: Session,
  { query, room }: { query: URLSearchParams; room?: string },
): Promise<string> {
  const id = `sha256:${query.get("id")}`;
  const document = session.documents.get(id);
  if (!document) throw refused("Cannot show the source: that file is not in the room any more");
  if (heldDocuments(session, await stateOf(session)).includes(id)) {
    throw refused("Cannot show the source: it is held, or is in a unit that is held");
  }
  if (query.get("text") !== textMarkOf(document)) {
    throw refused("Cannot show the source: the file was read again after that page was made; load the page again");
  }
  const [start = 0, end = 0, page = 0] = ["start", "end", "page"].map((name) => Number(query.get(name)));
  const surface = await surfaceToQuote(session, id);
  const pageCount = document.pages ?? 1;
  const areCounts = [start, end, page].every((number) => Number.isInteger(number) && number >= 0);
  if (!areCounts || start > end || end > (surface?.text.length ?? 0) || page > pageCount) {
    throw usage("Cannot show the source: the file has no such passage or page");
  }
  const source: Source = {
    path: new Holds(session).path(id),
    surface,
    passage: { start, end },
    sheets: surface ? sheetsOf(surface, { start, end, page }) : [{ number: page || 1, start: 0, end: 0 }],
    pageCount,
    addressOf: (number) => `?id=${hexOf(id)}&text=${textMarkOf(document)}&start=${start}&end=${end}&page=${number}`,
  };
  try {
    const isPrinted = ["pdf", "tiff", "image"].includes(document.format);
    if (isPrinted) await addPictures(source, { room: findRoom(session, room), document });
  } catch (error) {
    if (!(error instanceof AnnalsError)) throw error;
    source.notice = `The page cannot be shown as it is printed. ${error.message.replace(document.path, source.path)}.`;
  }
  return sourcePage(source);
}
