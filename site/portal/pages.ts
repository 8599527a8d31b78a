/** The portal's pages, and the files that they share. */

import { Buffer } from "node:buffer";
import { html, Markup } from "../markup.ts";
import { documentText } from "./layout.ts";
import type { Portal } from "./model.ts";
import { assetPath, FRONT_PATH, urlOf } from "./paths.ts";
import { siteTitle } from "./words.ts";
import assets from "./assets.json" with { type: "json" };

export { chartIndex } from "./chart_index.ts";
export { editionPage } from "./edition.ts";
export { frontPage } from "./front.ts";
export { productPage } from "./product.ts";
export { productLine } from "./words.ts";

const ICON = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32"><rect width="32" height="32" rx="6" ' +
  'fill="#12304f"/><g fill="none" stroke-width="3" stroke-linecap="round" stroke-linejoin="round">' +
  '<path d="m13 15 6 8 7-4" stroke="#f0a95a"/><path d="m6 23 7-8 5 2 8-9" stroke="#fff"/></g></svg>\n';

/** The style sheets, scripts and fonts, by their paths. */
export function portalAssets(): Map<string, Uint8Array> {
  return new Map(
    Object.entries({ ...assets, "icon.svg": ICON }).map(([name, text]) => [
      assetPath(name),
      new Uint8Array(Buffer.from(text, name.endsWith(".woff2") ? "base64" : "utf8")),
    ]),
  );
}

/** A host shows this page at any address, where no relative link would work, so it has its style in it. */
export function notFoundPage(portal: Portal): string {
  const front = urlOf(portal, FRONT_PATH) ?? "/";
  const head = [
    html`<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">`,
    html`<meta name="robots" content="noindex">`,
    html`<title>Page not found · ${siteTitle(portal)}</title>`,
    html`<link rel="icon" href="data:image/svg+xml,${encodeURIComponent(ICON)}">`,
    new Markup(`<style>${assets["portal.css"].replace(/@font-face \{[^}]*\}/g, "")}</style>`),
  ];
  const body = html`
    <header class="masthead"><a class="brand" href="${front}">${siteTitle(portal)}</a></header>
    <main class="lost">
      <p class="kicker">Error 404</p>
      <h1>There is no page at this address</h1>
      <div class="lede">
        <p>Editions keep their addresses here, so check that the link is whole. If it is, the file may have been expunged, and its edition’s page will say so.</p>
      </div>
      <p class="actions"><a class="button main" href="${front}">Search the data</a></p>
    </main>
  `;
  return documentText(head, body);
}
