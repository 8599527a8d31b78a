/** The front page: the publisher, a search, the products and the latest releases. */

import { counted } from "../../lib/base/counted.ts";
import { type Content, html, type Markup } from "../markup.ts";
import { frontJsonLd } from "./json_ld.ts";
import { day, IMPORTED, IMPORTED_NOTE, pageText } from "./layout.ts";
import { leadAndRest } from "./markdown.ts";
import { type Front, type News, NEWS_SHOWN, type Portal, type ProductLine } from "./model.ts";
import { editionPagePath, encodePath, FEED_PATH, FRONT_PATH, productPagePath } from "./paths.ts";
import { dateText } from "./periods.ts";
import { changesText, editionTitle, plainText, shortened, siteTitle } from "./words.ts";

/** The rest are folded away in groups of this size, which spares a browser from laying them out. */
const PRODUCTS_OPEN = 50;
const PRODUCTS_IN_GROUP = 250;

function productItem({ id, title, line, keywords, updated, editions }: ProductLine): Markup {
  const when = updated ? `Updated ${dateText(updated, { isShort: true })}` : "No current edition";
  const name = html`<a href="${encodePath(productPagePath(id))}">${title}</a>`;
  const meta = html`<small>${when} · ${counted(editions, "edition")}</small>`;
  return html`<li data-words="${[id, ...keywords].join(" ")}">${name}${line && html`<p>${line}</p>`}${meta}</li>`;
}

function productList(products: ProductLine[]): Content {
  if (products.length === 0) return html`<p>Nothing has been published yet.</p>`;
  const list = (some: ProductLine[]): Markup => html`<ul class="products">${some.map(productItem)}</ul>`;
  const open = products.length > 2 * PRODUCTS_OPEN ? PRODUCTS_OPEN : products.length;
  const groups: Content[] = [list(products.slice(0, open))];
  for (let start = open; start < products.length; start += PRODUCTS_IN_GROUP) {
    const some = products.slice(start, start + PRODUCTS_IN_GROUP);
    const [first, last] = [some[0], some.at(-1)].map((product) => shortened(product?.title ?? "", 36));
    groups.push(html`<details><summary>${first} – ${last}</summary>${list(some)}</details>`);
  }
  return groups;
}

function newsTag({ kind, isBack, isWithdrawn }: News): Content {
  if (kind === "withdrawn") return html`<span class="tag withdrawn">Withdrawn</span>`;
  return (isBack || isWithdrawn) && html`<span class="tag">${isWithdrawn ? "since withdrawn" : "brought back"}</span>`;
}

function newsItem(news: News): Markup {
  const { productId, productTitle, edition, kind, at, isImported, notes, changes } = news;
  const what = kind === "released" && changes ? changesText(changes) : notes && shortened(notes, 160);
  return html`
    <li class="${kind}">
      <small>${day(at)} ${isImported && IMPORTED} ${newsTag(news)}</small>
      <a href="${encodePath(
        editionPagePath(productId, edition.id),
      )}">${productTitle}, edition <span class="label">${editionTitle(edition)}</span></a>
      ${what && html`<p>${what}</p>`}
    </li>
  `;
}

function newsList(news: News[]): Content {
  return news.length > 0 && html`
    <section id="releases">
      <h2>Latest releases</h2>
      <ol class="news">${news.map(newsItem)}</ol>
      ${news.some(({ isImported }) => isImported) && IMPORTED_NOTE}
      <p><a href="${FEED_PATH}">Follow the releases by Atom feed</a></p>
    </section>
  `;
}

export function frontPage(portal: Portal, front: Front): string {
  const { compare } = new Intl.Collator("en", { numeric: true });
  const products = front.products.toSorted((a, b) => compare(a.title, b.title) || (a.id < b.id ? -1 : 1));
  const editions = products.reduce((sum, product) => sum + product.editions, 0);
  const description = portal.description?.trim() ||
    "Look at the figures, see how they were revised, and download or cite any edition.";
  const { lead, rest } = leadAndRest(description);
  const main = html`
    <div class="hero">
      ${portal.publisher && portal.publisher !== siteTitle(portal) && html`<p class="kicker">${portal.publisher}</p>`}
      <h1>${siteTitle(portal)}</h1>
      <div class="lede">${lead}</div>
      <form id="search" class="scripted" role="search">
        <label class="unseen" for="query">Search the data</label>
        <input id="query" name="q" type="search" placeholder="Search by title, subject or keyword" autocomplete="off">
      </form>
    </div>
    <div class="columns">
      <section id="data">
        <div class="heading">
          <h2>Data</h2>
          <p id="count" role="status">${counted(products.length, "data set")}, ${counted(editions, "edition")}</p>
        </div>
        <div id="all">${productList(products)}</div>
      </section>
      <div>
        ${newsList(front.news.slice(0, NEWS_SHOWN))}
        ${rest && html`
          <section id="about">
            <h2>About</h2>
            <div class="prose">${rest}</div>
          </section>
        `}
      </div>
    </div>
  `;
  const jsonLd = frontJsonLd(portal, products);
  return pageText(portal, { path: FRONT_PATH, title: null, description: plainText(description), jsonLd, main });
}
