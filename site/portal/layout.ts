/** What every page has around its own content, and the small pieces that several pages use. */

import { scriptJson } from "../../lib/base/escape.ts";
import { type Content, html, Markup, render } from "../markup.ts";
import type { Portal } from "./model.ts";
import { assetPath, DCAT_PATH, FEED_PATH, FRONT_PATH, HISTORY_PATH, linkFrom, urlOf } from "./paths.ts";
import { dateText } from "./periods.ts";
import { shortened, siteTitle } from "./words.ts";

/** Gives the link from the page in hand to a path of the site. */
export type Link = (path: string) => string;

export const linksFrom = (page: string): Link => (path) => linkFrom(page, path);

/** What a page is made of. */
export interface Page {
  path: string;
  /** The site's title follows it. */
  title: string | null;
  description: string;
  feedPath?: string;
  jsonLd: object;
  hasChart?: boolean;
  main: Content;
}

const POLICY = "default-src 'none'; style-src 'self'; script-src 'self'; font-src 'self'; connect-src 'self'; " +
  "img-src 'self'; base-uri 'none'; form-action 'self'";

/** A whole page. It has no date or release of annals in it, so it stays the same while its content does. */
export function pageText(portal: Portal, page: Page): string {
  const link = linksFrom(page.path);
  const url = urlOf(portal, page.path);
  const title = [page.title, siteTitle(portal)].filter(Boolean).join(" · ");
  const description = shortened(page.description, 300);
  const script = (name: string): Markup => html`<script defer src="${link(assetPath(name))}"></script>`;
  const head = [
    html`<meta http-equiv="Content-Security-Policy" content="${POLICY}">`,
    html`<title>${title}</title>`,
    html`<meta name="description" content="${description}">`,
    html`<meta property="og:title" content="${page.title ?? title}">`,
    html`<meta property="og:description" content="${description}">`,
    url && html`<link rel="canonical" href="${url}">`,
    html`<link rel="icon" href="${link(assetPath("icon.svg"))}">`,
    html`<link rel="alternate" type="application/atom+xml" title="Releases" href="${
      link(page.feedPath ?? FEED_PATH)
    }">`,
    html`<link rel="stylesheet" href="${link(assetPath("portal.css"))}">`,
    script("page.js"),
    page.hasChart && [html`<link rel="stylesheet" href="${link(assetPath("chart.css"))}">`, script("chart.js")],
    new Markup(`<script type="application/ld+json">${scriptJson(page.jsonLd)}</script>`),
  ];
  return documentText(head, [masthead(portal, link), html`<main id="main">${page.main}</main>`, footer(portal, link)]);
}

/** The document around a head and a body. */
export function documentText(head: Content[], body: Content): string {
  const lines = head.filter(Boolean).map(render);
  return `<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n` +
    `<meta name="viewport" content="width=device-width, initial-scale=1">\n${lines.join("\n")}\n</head>\n` +
    `<body>${render(body)}</body>\n</html>\n`;
}

function masthead(portal: Portal, link: Link): Markup {
  return html`
    <header class="masthead">
      <a class="skip" href="#main">Skip to the content</a>
      <a class="brand" href="${link(FRONT_PATH)}">${siteTitle(portal)}</a>
      <nav aria-label="Site">
        <a href="${link(FRONT_PATH)}#data">Data</a>
        <a href="${link(HISTORY_PATH)}">Audit trail</a>
        <a href="${link(FEED_PATH)}">Feed</a>
      </nav>
    </header>
  `;
}

function contactOf(contact: string): Content {
  if (/^https?:\/\/\S+$/i.test(contact)) return outward(contact, contact);
  const address = /^(?:mailto:)?([^\s@:?&#%]+@[\w.-]+)$/.exec(contact)?.[1];
  return address ? html`<a href="mailto:${address}">${address}</a>` : contact;
}

function footer(portal: Portal, link: Link): Markup {
  return html`
    <footer>
      <div>
        <p class="brand">${portal.publisher || siteTitle(portal)}</p>
        ${portal.contact && html`<p>Contact: ${contactOf(portal.contact)}</p>`}
      </div>
      <div>
        <p>Each edition keeps its address, and each file can be checked against its hash. Times are in UTC.</p>
        <ul class="inline">
          <li><a href="${link(HISTORY_PATH)}">Audit trail</a></li>
          <li><a href="${link(DCAT_PATH)}">DCAT catalog</a></li>
          <li><a href="${link(assetPath("licences.txt"))}">Fonts and scripts</a></li>
          <li>Published with annals</li>
        </ul>
      </div>
    </footer>
  `;
}

/** A link to another site, or the bare words if there is no address. */
export const outward = (url: string | undefined, words: string): Content =>
  url && /^https?:\/\//i.test(url) ? html`<a href="${url}">${words}</a>` : words;

/** The pages above this one. */
export function crumbs(links: [href: string, words: string][]): Markup {
  const items = links.map(([href, words]) => html`<li><a href="${href}">${words}</a></li>`);
  return html`
    <nav class="crumbs" aria-label="You are here">
      <ol>${items}</ol>
    </nav>
  `;
}

/** A part of a page. */
export interface Section {
  id: string;
  heading: string;
  /** What the page's list of contents calls it, if not by its heading. */
  short?: string;
  lead?: Content;
  body: Content;
}

/** The sections that there are, after a list of them. */
export function sections(all: (Section | null | false)[]): Content {
  const present = all.flatMap((section) => section || []);
  const links = present.map(({ id, heading, short }) => html`<a href="#${id}">${short ?? heading}</a>`);
  return [
    html`<nav class="contents" aria-label="On this page">${links}</nav>`,
    present.map(({ id, heading, lead, body }) =>
      html`<section id="${id}"><h2>${heading}</h2>${lead && html`<p class="lead">${lead}</p>`}${body}</section>`
    ),
  ];
}

/** Terms with their values. One with no value is left out. */
export function facts(className: string, items: [term: string, value: Content][]): Markup {
  const known = items.filter(([, value]) => Array.isArray(value) ? value.length > 0 : value);
  const pairs = known.map(([term, value]) =>
    html`
      <div>
        <dt>${term}</dt>
        <dd>${value}</dd>
      </div>
    `
  );
  return html`<dl class="${className}">${pairs}</dl>`;
}

/** A column's heading, and the class of its cells. */
export type Heading = [words: Content, className?: string];

/** A table that scrolls sideways where it must. With `stacks`, a phone shows each row as a block instead. */
export function table(name: string, headings: Heading[], rows: Content[][], { stacks = false } = {}): Markup {
  const classes = headings.map(([, className]) =>
    className && html`
      class="${className}"
    `
  );
  const head = headings.map(([words], at) =>
    html`
      <th scope="col" ${classes[at]}>${words}</th>
    `
  );
  const body = rows.map((cells) => html`<tr>${classes.map((own, at) => html`<td${own}>${cells[at]}</td>`)}</tr>`);
  return html`
    <div class="${stacks ? "scroll stacks" : "scroll"}" role="group" aria-label="${name}" tabindex="0">
      <table>
        <thead>
          <tr>${head}</tr>
        </thead>
        <tbody>${body}</tbody>
      </table>
    </div>
  `;
}

/** Texts to copy. A script turns them into tabs, and without one they follow each other. */
export function copyable(name: string, texts: [title: string, text: Content][]): Markup {
  const panels = texts.map(([title, text]) =>
    html`
      <div class="panel">
        <h3>${title}</h3>
        <pre tabindex="0"><code>${text}</code></pre>
      </div>
    `
  );
  return html`<div class="tabs" data-name="${name}">${panels}</div>`;
}

export const separated = (items: Content[], separator = ", "): Content[] =>
  items.map((item, at) => [at > 0 && separator, item]);

export const day = (at: string, options?: { isShort: boolean }): Markup =>
  html`<time datetime="${new Date(at).toISOString()}">${dateText(at, options)}</time>`;

/** A day with its time. */
export const moment = (at: string): Content => [day(at), `, ${new Date(at).toISOString().slice(11, 16)} UTC`];

export const IMPORTED = html`<span class="tag">imported</span>`;

/** What {@link IMPORTED} means. */
export const IMPORTED_NOTE = html`
  <p
    class="note">A date marked ${IMPORTED} comes from the publisher’s earlier records. This catalog did not record it at the time.</p>
`;
