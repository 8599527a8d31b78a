/** The pages of a scan, as images that a model or a person can read. */

import { damaged } from "../../lib/base/errors.ts";
import { sha256 } from "../../lib/base/hash.ts";
import { hexOf, type RunFiles } from "../base/files.ts";
import type { PageImage } from "../jobs/job.ts";
import type { ManifestDocument } from "../scan/manifest.ts";
import { DigestPool, poolLimits } from "../scan/pool.ts";
import { loadSurface } from "../scan/stored.ts";
import { isReadAsImages } from "../text/surface.ts";
import { Unreadable } from "../text/unreadable.ts";
import { pagesPath } from "./read_plan.ts";

/** The most pages that are rendered. A longer scan keeps its opening and its last pages. */
export const MAX_PAGES = 20;

const OPENING_PAGES = 4;
const CLOSING_PAGES = 2;
const PNG_FIRST_BYTE = 0x89;

/** What was rendered of one scan. */
export interface Pages {
  images: { page: number; media_type: string; sha256: string }[];
  /** Whether every page is there. */
  complete: boolean;
  /** Why there are no images. */
  reason: string | null;
}

type Rendered = Omit<PageImage, "document_id">;

const imagePath = (id: string, { page, media_type }: { page: number; media_type: string }): string =>
  `pages/${hexOf(id)}-${page}.${media_type.split("/")[1]}`;

function openingAndEnd<T>(pages: T[]): T[] {
  return pages.filter((_, i) => i < OPENING_PAGES || i >= pages.length - CLOSING_PAGES);
}

/** The pages of a PDF or a TIFF, or the reason why there are none. */
async function render(
  pool: DigestPool,
  { bytes, pages }: { bytes: Uint8Array; pages: number[] },
): Promise<Rendered[] | string> {
  const rendered: Rendered[] = [];
  for (
    const [i, image] of (await Promise.all(pages.map((number) => pool.run("render", { bytes, number })))).entries()
  ) {
    if (image instanceof Unreadable) return `its page ${pages[i]} cannot be shown: ${image.message}`;
    rendered.push({ page: pages[i]!, media_type: "image/jpeg", bytes: image });
  }
  return rendered;
}

/** Of a scan that a model reads, every page if they are few. Of a recognised one, those that say what it is. */
async function pagesToRender(run: RunFiles, document: ManifestDocument): Promise<number[]> {
  const all = Array.from({ length: document.pages ?? 1 }, (_, index) => index + 1);
  if (isReadAsImages(document)) return all.length <= MAX_PAGES ? all : openingAndEnd(all);
  const { recognisedPages = all } = await loadSurface(run, document);
  return openingAndEnd(document.readability === "scanned" ? all : recognisedPages);
}

/** A PNG or JPEG file, as its own one page. */
export function pictureOf(bytes: Uint8Array): Rendered {
  return { page: 1, media_type: bytes[0] === PNG_FIRST_BYTE ? "image/png" : "image/jpeg", bytes };
}

/** Renders a scan from its `bytes`, and stores the images in the run. */
export async function renderPages(
  run: RunFiles,
  { document, bytes }: { document: ManifestDocument; bytes: Uint8Array },
): Promise<Pages> {
  const pageCount = document.pages ?? 1;
  const pool = new DigestPool(poolLimits());
  const result = document.format === "image"
    ? [pictureOf(bytes)]
    : await render(pool, { bytes, pages: await pagesToRender(run, document) }).finally(() => pool.close());
  const rendered = typeof result === "string" ? [] : result;
  const pages: Pages = {
    images: rendered.map(({ page, media_type, bytes }) => ({ page, media_type, sha256: sha256(bytes) })),
    complete: rendered.length === pageCount,
    reason: typeof result === "string" ? result : null,
  };
  await run.writeAll(rendered.map((image) => [imagePath(document.id, image), image.bytes]));
  await run.writeJson(pagesPath(document.id), pages);
  return pages;
}

/** What was rendered of a scan, or null if that has not been tried. */
export async function loadPages(run: RunFiles, id: string): Promise<Pages | null> {
  const pages = await run.readJson<Pages>(pagesPath(id));
  if (pages && !Array.isArray(pages.images)) throw damaged(`Cannot use ${pagesPath(id)}: it was changed; delete it`);
  return pages;
}

/** A scan's stored images, checked by hash. */
export async function loadImages(run: RunFiles, id: string): Promise<PageImage[]> {
  const images: PageImage[] = [];
  for (const { sha256: wanted, ...image } of (await loadPages(run, id))?.images ?? []) {
    const bytes = await run.readBytes(imagePath(id, image));
    if (bytes === null || sha256(bytes) !== wanted) {
      throw damaged(`Cannot use ${imagePath(id, image)}: it was changed; delete ${pagesPath(id)} to render it again`);
    }
    images.push({ document_id: id, ...image, bytes });
  }
  return images;
}

/** The pages that say which document a scan is: its opening and its end. */
export async function loadExcerptImages(run: RunFiles, id: string): Promise<PageImage[]> {
  return openingAndEnd(await loadImages(run, id));
}
