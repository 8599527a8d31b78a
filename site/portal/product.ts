/** A product's page: what the data is, a look at it, and every way to get it. */

import { counted, sizeText } from "../../lib/base/counted.ts";
import { type Content, html, type Markup } from "../markup.ts";
import { productJsonLd } from "./json_ld.ts";
import {
  copyable,
  crumbs,
  day,
  facts,
  type Heading,
  IMPORTED,
  IMPORTED_NOTE,
  type Link,
  linksFrom,
  outward,
  pageText,
  type Section,
  sections,
  separated,
  table,
} from "./layout.ts";
import { leadAndRest, prose } from "./markdown.ts";
import type { Column, EditionLine, EditionName, Portal, Product, TableView } from "./model.ts";
import { changesBody, changesLead, filesTable, licenceLinks, notesOf, sourceLinks, stateTag } from "./parts.ts";
import {
  chartPath,
  editionPagePath,
  editionsCsvPath,
  FRONT_PATH,
  packagePath,
  productFeedPath,
  productPagePath,
  revisionsPath,
} from "./paths.ts";
import { dateText } from "./periods.ts";
import { NO_ADDRESS, snippetsOf } from "./snippets.ts";
import {
  changesText,
  descriptionOf,
  editionTitle,
  formatOf,
  listed,
  productLine,
  shortened,
  titleOf,
} from "./words.ts";

const EDITIONS_OPEN = 8;
const COLUMNS_SHOWN = 100;
const TYPES: Record<string, string> = {
  string: "text",
  integer: "whole number",
  boolean: "true or false",
  datetime: "date and time",
  yearmonth: "month",
};

/** What each part of the page is made from. */
interface Subject extends Product {
  portal: Portal;
  link: Link;
}

const editionLink = ({ id, link }: Subject, edition: EditionName): Markup =>
  html`<a class="label" href="${link(editionPagePath(id, edition.id))}">${editionTitle(edition)}</a>`;

/** Whoever took the figures of a withdrawn edition must learn of it first, until a new edition replaces them. */
function banner(subject: Subject): Content {
  const { current, editions } = subject;
  const box = (words: Markup, { withdrawn }: EditionLine): Markup => {
    const reason = withdrawn?.reason && html`<p class="written">Reason: ${withdrawn.reason}</p>`;
    return html`<div class="banner withdrawn"><p>${words}</p>${reason}</div>`;
  };
  const name = editionLink(subject, current);
  if (current.state !== "live") {
    const fate = current.withdrawn ? ["was withdrawn on ", day(current.withdrawn.at)] : "is no longer live";
    return box(html`<strong>This data set has no current edition.</strong> The last, ${name}, ${fate}.`, current);
  }
  const since = current.live.length > 1 && current.live.at(-1)?.from;
  const gone = editions.findLast(({ withdrawn, live }) => withdrawn && live.at(-1)?.until === since);
  if (!since || !gone) return null;
  const news = html`Edition ${editionLink(subject, gone)} was withdrawn on ${day(since)}.`;
  return box(html`<strong>${news}</strong> Edition ${name} is current again.`, gone);
}

function top(subject: Subject, lede: Content): Markup {
  const { portal, link, id, current, editions, tables } = subject;
  const [first, latest] = [editions[0]?.live[0], current.live.at(-1)];
  const isLive = current.state === "live";
  const file = current.files.find(({ name }) => name === tables[0]?.file) ?? current.files[0];
  const isOnly = tables.length === 1 || current.fileCount === 1;
  const download = isOnly && file?.path
    ? html`<a class="button main" href="${link(file.path)}" download>Download ${formatOf(file.name)} <small>${
      sizeText(file.sizeBytes)
    }</small></a>`
    : html`<a class="button main" href="#downloads">Download</a>`;
  const { homepage, keywords = [] } = current.words ?? {};
  return html`
    ${crumbs([[`${link(FRONT_PATH)}#data`, "All data"]])}
    ${banner(subject)}
    <div class="top">
      <div>
        <h1>${titleOf(current)}</h1>
        <div class="lede">${lede}</div>
        ${isLive && html`
          <p class="actions">
            ${download}
            <a class="button" href="${link(editionPagePath(id, current.id))}#cite">Cite this edition</a>
          </p>
        `}
      </div>
      ${facts("facts", [
        [isLive ? "Current edition" : "Last edition", editionLink(subject, current)],
        ["Released", latest && [day(latest.from), " ", latest.imported && IMPORTED]],
        [
          "Editions",
          editions.length > 1 && first && [
            html`<a href="#editions">${editions.length.toLocaleString("en")}</a>`,
            " since ",
            day(first.from),
          ],
        ],
        ["Licence", licenceLinks(portal, current)],
        ["Source", sourceLinks(current)],
        ["Home page", homepage && outward(homepage, homepage.replace(/^https?:\/\/(www\.)?([^/?#]*).*/i, "$2"))],
        [
          "Keywords",
          separated(
            keywords.map((word) =>
              html`<a href="${link(FRONT_PATH)}?q=${encodeURIComponent(word.toWellFormed())}">${word}</a>`
            ),
          ),
        ],
        ["DOI", current.words?.doi && outward(`https://doi.org/${current.words.doi}`, current.words.doi)],
      ])}
    </div>
  `;
}

function chartSection({ id, link, tables }: Subject): Section | null {
  const charts = tables.filter(({ chart }) => chart).map(({ file, title }) => (
    { file, title: title || file, index: link(chartPath(id, file)), parquet: link(revisionsPath(id, file)) }
  ));
  return charts.length === 0 ? null : {
    id: "chart",
    heading: "The figures, and how they were revised",
    short: "Chart",
    body: html`
      <div id="explorer" class="scripted" data-tables="${JSON.stringify(charts)}"></div>
      <noscript>
        <p
          class="banner">The chart needs JavaScript. The <a href="#downloads">downloads</a> have every value that it shows.</p>
      </noscript>
    `,
  };
}

function columnItem({ name, type, title, description, unit }: Column, key: string[]): Markup {
  const kind = [TYPES[type] ?? type, unit && `unit: ${unit}`, key.includes(name) && "identifies the row"].filter(
    Boolean,
  );
  const words = [title && title !== name && html`<p><strong>${title}</strong></p>`, description && prose(description)];
  return html`
    <div>
      <dt><code>${name}</code></dt>
      <dd>${words}<small>${kind.join(" · ")}</small></dd>
    </div>
  `;
}

function preview({ file, description, columns: all, key, rows, rowCount }: TableView): Markup {
  const columns = all.slice(0, COLUMNS_SHOWN);
  const headings = columns.map(({ name, type }): Heading => [name, /^(number|integer)$/.test(type) ? "number" : ""]);
  const extent = rowCount === rows.length
    ? counted(rowCount, "row")
    : `The first ${rowCount === null ? counted(rows.length, "row") : `${rows.length} of ${counted(rowCount, "row")}`}`;
  const hasWords = columns.some(({ title, description }) => title || description);
  return html`
    ${description && html`<div class="prose">${prose(description)}</div>`}
    <div class="preview">${table(`The first rows of ${file}`, headings, rows)}</div>
    <p class="note">${extent} of ${file}${all.length > columns.length &&
      `, and ${columns.length} of its ${counted(all.length, "column")}`}.</p>
    <p class="caption">Columns</p>
    <dl class="${hasWords ? "glossary" : "glossary brief"}">${columns.map((column) => columnItem(column, key))}</dl>
  `;
}

function previewSection({ tables }: Subject): Section | null {
  const folded = (view: TableView, at: number): Markup => {
    const size = [view.rowCount !== null && counted(view.rowCount, "row"), counted(view.columns.length, "column")];
    const summary = html`<summary>${view.title || view.file} <small>${
      size.filter(Boolean).join(", ")
    }</small></summary>`;
    return html`<details${at === 0 && " open"}>${summary}${preview(view)}</details>`;
  };
  const body = tables.length === 1 ? tables.map(preview) : tables.map(folded);
  return tables.length === 0 ? null : { id: "preview", heading: "A look at the data", short: "Preview", body };
}

function revisionsCard({ link, id, tables }: Subject): Content {
  const files = tables.flatMap(({ file, revisions }) =>
    revisions ? [{ file, href: link(revisionsPath(id, file)), size: sizeText(revisions.sizeBytes) }] : []
  );
  const [only, second] = files;
  const words = "Every value that each row has had, and when. Parquet";
  if (!second) return only && html`<li><a href="${only.href}">All revisions</a><p>${words}, ${only.size}.</p></li>`;
  const items = files.map(({ file, href, size }) =>
    html`<li><a href="${href}">${file}</a> <small>${size}</small></li>`
  );
  return html`
    <li
      class="wide"><strong>All revisions</strong><p>${words}, a file for each table.</p><ul class="inline">${items}</ul></li>
  `;
}

function downloadsSection(subject: Subject): Section {
  const { portal, link, id, current } = subject;
  const isLive = current.state === "live";
  const card = (path: string, name: string, words: Content): Markup =>
    html`<li><a href="${link(path)}">${name}</a><p>${words}</p></li>`;
  const others = [
    revisionsCard(subject),
    card(editionsCsvPath(id), "List of editions", "Each file of each edition, with its dates, link and hash. CSV."),
    isLive && portal.url &&
    card(packagePath(id), "Data package", "The current edition, described for programs. Frictionless JSON."),
    card(productFeedPath(id), "Feed", "Releases and withdrawals of this data set. Atom."),
  ];
  return {
    id: "downloads",
    heading: "Downloads",
    lead: isLive &&
      html`The files of edition ${editionLink(subject, current)}. A link on a file’s name always gives the same bytes.`,
    body: [isLive && filesTable(current, link, "latest"), html`<ul class="cards">${others}</ul>`],
  };
}

function changesSection(subject: Subject): Section | null {
  const { id, link, current } = subject;
  if (current.state !== "live" || !(current.previous || current.notes)) return null;
  const isBack = current.live.length > 1;
  return {
    id: "changes",
    heading: isBack ? "What this edition changed when it first came out" : "What the last release changed",
    short: "Changes",
    lead: changesLead(current, current.previous && editionLink(subject, current.previous)),
    body: [current.changes && changesBody(current.changes, link(productPagePath(id))), notesOf(current)],
  };
}

function editionsSection(subject: Subject): Section {
  const { editions } = subject;
  const row = (edition: EditionLine): Content[] => {
    const { state, live, notes, changes, withdrawn } = edition;
    const summary = changes ? changesText(changes) : edition === editions[0] && "The first edition.";
    const words = withdrawn?.reason ? `Withdrawn: ${withdrawn.reason}` : notes;
    const days = new Map(live.map((span) => [dateText(span.from), span]));
    return [
      [editionLink(subject, edition), " ", state !== "superseded" && stateTag(edition)],
      [...days.values()].map(({ from, imported }, at) =>
        html`<div>${at > 0 && "and "}${day(from, { isShort: true })} ${imported && IMPORTED}</div>`
      ),
      [summary, words && html`<small>${shortened(words, 240)}</small>`],
    ];
  };
  const headings: Heading[] = [["Edition", "name"], ["Live from", "date"], ["What changed"]];
  const rows = editions.map(row).reverse();
  const earlier = rows.splice(rows.length > EDITIONS_OPEN + 2 ? EDITIONS_OPEN : rows.length);
  return {
    id: "editions",
    heading: "Editions",
    lead: "Each has a page of its own, with its files and a citation.",
    body: [
      table("Editions", headings, rows, { stacks: true }),
      earlier.length > 0 && html`
        <details class="more">
          <summary>${counted(earlier.length, "earlier edition")}</summary>
          ${table("Earlier editions", headings, earlier, { stacks: true })}
        </details>
      `,
      editions.some(({ live }) => live.some(({ imported }) => imported)) && IMPORTED_NOTE,
    ],
  };
}

function codeSection(subject: Subject): Section | false {
  const { portal, current, link } = subject;
  const coloured = (text: string): Content =>
    separated(text.split("\n").map((line) => /^(#|--) /.test(line) ? html`<i>${line}</i>` : line), "\n");
  return current.state === "live" && {
    id: "code",
    heading: "Use it in code",
    short: "Code",
    body: [
      copyable("Program", snippetsOf(portal, subject).map(([program, text]) => [program, coloured(text)])),
      !portal.url && addressNote(link),
    ],
  };
}

/** For a site with no address. The page's script fills the address in, and takes the note away. */
export const addressNote = (link: Link): Markup =>
  html`
    <p class="note" id="no-address"
      data-front="${link(FRONT_PATH)}">Put this site’s address in place of <code>${NO_ADDRESS}</code>.</p>
  `;

function aboutSection({ current: { words } }: Subject, rest: Markup | null): Section | null {
  const people = (words?.contributors ?? []).map(({ name, url, roles }) => [
    outward(url, name),
    roles.length > 0 && ` (${listed(roles)})`,
  ]);
  if (!rest && people.length === 0) return null;
  const body = [
    rest && html`<div class="prose">${rest}</div>`,
    people.length > 0 && html`<p>Contributors: ${separated(people, "; ")}.</p>`,
  ];
  return { id: "about", heading: "About this data", short: "About", body };
}

export function productPage(portal: Portal, product: Product): string {
  const path = productPagePath(product.id);
  const subject: Subject = { ...product, portal, link: linksFrom(path) };
  const { lead, rest } = leadAndRest(product.current.words?.description ?? "");
  const chart = chartSection(subject);
  return pageText(portal, {
    path,
    title: titleOf(product.current),
    description: descriptionOf(portal, product.current),
    feedPath: productFeedPath(product.id),
    jsonLd: productJsonLd(portal, product),
    hasChart: chart !== null,
    main: [
      top(subject, lead ?? html`<p>${productLine(product).line}</p>`),
      sections([
        chart,
        previewSection(subject),
        aboutSection(subject, rest),
        downloadsSection(subject),
        changesSection(subject),
        editionsSection(subject),
        codeSection(subject),
      ]),
    ],
  });
}
