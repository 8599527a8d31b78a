/** The site's XML files: the Atom feeds and the sitemap. */

import { inGroups } from "../../lib/base/concurrent.ts";
import { escapeHtml } from "../../lib/base/escape.ts";
import { sha256 } from "../../lib/base/hash.ts";
import type { News, Portal, ProductLine } from "../portal/model.ts";
import {
  editionPagePath,
  encodePath,
  FRONT_PATH,
  linkFrom,
  productPagePath,
  SITEMAP_PATH,
  urlOf,
} from "../portal/paths.ts";
import { changesText, editionTitle, publisherOf } from "../portal/words.ts";

/** How many entries a feed has. */
export const FEED_ENTRIES = 50;
/** The limit that the sitemap protocol sets for one file. */
const SITEMAP_URLS = 50_000;

const DECLARATION = '<?xml version="1.0" encoding="utf-8"?>';

/** XML cannot hold most control characters, even escaped. */
const escapeXml = (text: string): string =>
  escapeHtml(text.toWellFormed().replace(/(?![\t\n\r])[\p{Cc}\ufffe\uffff]/gu, "\ufffd"));

const element = (name: string, text: string): string => `<${name}>${escapeXml(text)}</${name}>`;

/** An id that stays the same when the site moves: a version 8 UUID made from what it stands for. */
function idOf(...parts: string[]): string {
  const hash = sha256(JSON.stringify(parts));
  return hash.replace(/^(.{8})(.{4}).(.{3}).(.{3})(.{12}).*/, "urn:uuid:$1-$2-8$3-8$4-$5");
}

/** One feed: the site's, or a product's. */
export interface Feed {
  catalogId: string;
  /** Its own path, and that of the page which it goes with. */
  path: string;
  page: string;
  title: string;
  /** Newest first. */
  news: News[];
  /** When it was last updated, if it has no news. */
  since: string;
}

export function atomFeed(portal: Portal, { catalogId, path, page, title, news, since }: Feed): string {
  const link = (rel: string, type: string, to: string): string =>
    `<link rel="${rel}" type="${type}" href="${escapeXml(urlOf(portal, to) ?? linkFrom(path, to))}"/>`;
  const entries = news.map(({ productId, productTitle, edition, kind, at, isImported, isBack, notes, changes }) => {
    const summary = [notes, changes && changesText(changes), isImported && "Its date was imported."].filter(Boolean);
    const heading = `${productTitle}: ${editionTitle(edition)} ${isBack ? "brought back" : kind}`;
    return [
      "  <entry>",
      element("id", idOf(catalogId, productId, edition.id, kind, at)),
      element("title", heading),
      element("updated", at),
      link("alternate", "text/html", editionPagePath(productId, edition.id)),
      `<category term="${kind}"/>`,
      element("summary", summary.join("\n\n") || heading),
    ].join("\n    ") + "\n  </entry>\n";
  });
  const head = [
    '<feed xmlns="http://www.w3.org/2005/Atom">',
    element("id", idOf(catalogId, path)),
    element("title", title),
    element("updated", news[0]?.at ?? since),
    `<author>${element("name", publisherOf(portal) ?? title)}</author>`,
    link("self", "application/atom+xml", path),
    link("alternate", "text/html", page),
  ];
  return `${DECLARATION}\n${head.join("\n  ")}\n${entries.join("")}</feed>\n`;
}

/** `sitemap.xml`, by its path. With too many products for one file it is an index, and its parts come with it. */
export function sitemaps(url: string, products: ProductLine[]): Map<string, string> {
  const location = (path: string): string => element("loc", url + encodePath(path));
  const document = (name: string, lines: string[]): string =>
    `${DECLARATION}\n<${name} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n${lines.join("\n")}\n</${name}>\n`;
  const pages = [
    `<url>${location(FRONT_PATH)}</url>`,
    ...products.map(({ id, updated }) =>
      `<url>${location(productPagePath(id))}${updated ? element("lastmod", updated) : ""}</url>`
    ),
  ];
  if (pages.length <= SITEMAP_URLS) return new Map([[SITEMAP_PATH, document("urlset", pages)]]);
  const parts = new Map(
    Array.from(inGroups(pages, SITEMAP_URLS), (some, at) => [`sitemap-${at + 1}.xml`, document("urlset", some)]),
  );
  const index = Array.from(parts.keys(), (path) => `<sitemap>${location(path)}</sitemap>`);
  return parts.set(SITEMAP_PATH, document("sitemapindex", index));
}
