/** The HTML report: one file that asks the network for nothing. */

import { escapeHtml, scriptJson } from "../../lib/base/escape.ts";
import { VERSION } from "../../lib/base/version.ts";
import type { Excerpt } from "../../lib/export/excerpt.ts";
import { FRONT_PATH } from "../portal/paths.ts";
import type { Publisher, ReportData } from "./browser/rows.ts";
import type { Contents } from "./contents.ts";
import { reportData } from "./data.ts";
import { fetchingHtml, productsHtml } from "./products.ts";
import { numberText, outsideText, type Verdict } from "./verification.ts";
import assets from "./assets.json" with { type: "json" };

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:";
const FOOTER = `<footer class="note">Made by annals ${VERSION}. All dates and times are in UTC.</footer></main>`;

const STATES = {
  embargoed: "Sealed, and not yet released",
  live: "The edition that readers get",
  superseded: "Replaced by a later edition",
  withdrawn: "Taken back",
  retired: "No longer listed; the history keeps it",
};

const TERMS = {
  product: "A series of editions, of which one at a time is live",
  edition: "One unchanging set of a product's files. It has an id, and may have a label",
  manifest: "The list of an edition's files, with the size and hash of each",
  version: "The whole catalog after one change",
  record: "What a version changed, who changed it and why, with the hash of the record before",
  root: "The file that holds one version: it gives the hash of each product's leaf",
  leaf: "The file that lists one product's editions, with the state and manifest hash of each",
  anchor: "A signed hash of the history so far, which shows if it is later cut or rewritten",
  seal: "Adds an edition. Its files cannot change after that",
  release: "Makes a sealed edition live",
  rollback: "Withdraws the live edition, and makes an earlier one live again",
  correct: "Goes back to the editions of an earlier version, with the dates that they had then",
  restore: "The catalog came back from a backup. Later versions have names such as 1:42",
  checkpoint: "A version that is stored in full for good: the first of each month, and each restore",
  expiry: "Stored copies of old versions were deleted. The history still rebuilds each of them exactly",
  expunged: "Destroyed on purpose. The history keeps the file's hash",
  withheld: "A reason that is not shown, since it could tell of something that is not public",
};

function scopeHtml(
  { selection: { productId, since, until, includeEmbargoed }, start }: Excerpt,
  isSite: boolean,
): string {
  const limits = [
    productId !== undefined && `the product ${productId}`,
    since && `versions from ${since.text}`,
    until && `versions up to ${until.text}`,
  ].filter(Boolean);
  const sentences = [
    limits.length > 0 && `<b>Limited to ${escapeHtml(limits.join(", and "))}.</b>`,
    start.seq > 1 && `<b>${outsideText(start.seq)}.</b>`,
    includeEmbargoed
      ? "<b>Includes embargoed editions.</b> Share it only with those who may see them."
      : !isSite && "Editions that are not released are left out, so version numbers can have gaps.",
  ].filter(Boolean);
  return sentences.length > 0 ? `<p class="scope${includeEmbargoed ? " secret" : ""}">${sentences.join(" ")}</p>` : "";
}

function totalsHtml({ versions, products }: ReportData): string {
  const totals = {
    Products: products.length,
    Editions: products.reduce((sum, [, editions]) => sum + editions.length, 0),
    Versions: versions.length,
  };
  const items = Object.entries(totals).map(([name, count]) =>
    `<div><dt>${name}</dt><dd>${numberText(count)}</dd></div>`
  );
  return `<dl class="totals">${items.join("")}</dl>`;
}

const CONTROLS = `<form id="controls" class="scripted" role="search" autocomplete="off">
<label class="grow">Search <input id="query" type="search" placeholder="Product, file, label, hash, date, state or reason"></label>
<label>in <select id="field"><option value="">everything</option><option>product</option><option>actor</option>
<option>reason</option></select></label>
<nav><a href="#data">Products</a><a href="#verification">Verdict</a><a href="#timeline">History</a>
<a href="#live">Live on</a><a href="#versions">Versions</a></nav>
</form>
<p id="filter" role="status"></p>`;

function historyHtml({ selection }: Excerpt): string {
  const states = Object.entries(STATES).filter(([state]) => selection.includeEmbargoed || state !== "embargoed");
  const legend = states.map(([state, meaning]) =>
    `<span title="${meaning}"><i class="swatch" data-state="${state}"></i>${state}</span>`
  );
  const terms = [...Object.entries(TERMS), ...states].sort(([a], [b]) => a < b ? -1 : 1);
  return `<p class="scope unscripted">Earlier editions and the history need JavaScript.</p>
<div class="scripted">
<section id="timeline"><header><h2>Timeline</h2><p class="legend"><span><i class="mark checkpoint"></i>checkpoint</span>
<span><i class="mark restore"></i>restore</span><span><i class="mark expiry"></i>expiry</span>
<span><i class="mark chosen"></i>chosen date</span></p></header><div class="card body"></div></section>
<section id="products"><header><h2>Editions over time</h2><p class="legend">${legend.join(" ")}</p></header>
<div class="card body"></div></section>
<section id="live"><header><h2></h2><p class="note"></p>
<label>Live on <input id="date" type="date" max="9999-12-31" autocomplete="off"></label></header>
<div class="card body"></div></section>
<section id="versions"><header><h2>Versions and expiries</h2><p class="note">Newest first</p></header>
<div class="card body"></div></section></div>
<section id="terms"><h2>How to read this page</h2><dl>
${terms.map(([term, meaning]) => `<div><dt>${term}</dt><dd>${meaning}.</dd></div>`).join("\n")}
</dl></section>`;
}

/** The portal's own bar, which leads back to it. */
const mastheadHtml = (name: string): string =>
  `<nav id="masthead" aria-label="Site"><a href="${FRONT_PATH}">${name}</a><a href="${FRONT_PATH}#data">Data</a></nav>`;

function topHtml({ catalogId, title, licence, hasPortal }: Partial<Publisher>, verdict: Verdict, totals = ""): string {
  const name = escapeHtml(title ?? "Data catalog");
  const facts = [
    `<a href="#verification" class="badge ${verdict.tone}">${verdict.title}</a>`,
    licence && `<span class="text">Licence: ${escapeHtml(licence)}</span>`,
    catalogId && `<span>Catalog <code>${escapeHtml(catalogId)}</code></span>`,
  ];
  return `<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${POLICY}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>${hasPortal ? "Audit trail · " : ""}${escapeHtml(title ?? `Data catalog ${catalogId ?? ""}`)}</title>
<style>${assets["report.css"]}</style>
<script>document.documentElement.className = "js"</script></head>
<body>${hasPortal ? mastheadHtml(name) : ""}<main>
<header id="top"><div><h1>${hasPortal ? "Audit trail" : name}</h1>
<p class="facts">${facts.filter(Boolean).join(" ")}</p></div>${totals}</header>`;
}

/** The report, in pieces. A failed verdict comes before the data, and any other after it. */
export function* reportPage(
  excerpt: Excerpt,
  { contents, verdict }: { contents: Contents; verdict: Verdict },
): Generator<string> {
  const [data, { publisher }] = [reportData(excerpt, contents, verdict.atUs), contents];
  const [before, after] = verdict.tone === "bad" ? [verdict.html, ""] : ["", verdict.html];
  const isDescribed = contents.products.some(([, editions]) => editions.some(({ files }) => files?.isDescribed));
  const licence = publisher.licence && publisher.licence + (isDescribed ? ", unless an edition names its own" : "");
  yield topHtml({ ...publisher, licence }, verdict, totalsHtml(data)) + scopeHtml(excerpt, publisher.isSite) + before +
    CONTROLS;
  yield* productsHtml(excerpt, contents, verdict.damaged);
  yield `${fetchingHtml(publisher)}\n${after}\n${historyHtml(excerpt)}\n${FOOTER}\n`;
  const { products, ...rest } = data;
  yield `<script id="rows" type="application/json">${scriptJson(rest).slice(0, -1)},"products":[`;
  for (const [i, product] of products.entries()) yield (i > 0 ? "," : "") + scriptJson(product);
  yield `]}</script>\n<script>${assets["report.js"]}</script>\n</body></html>\n`;
}

/** The report on a catalog that has no history to show. */
export function* barePage(verdict: Verdict, catalogId?: string): Generator<string> {
  const why = '<p class="scope">The history cannot be trusted or read, so no product or version is shown.</p>';
  yield `${topHtml({ catalogId }, verdict)}${verdict.html}${
    verdict.tone === "bad" ? why : ""
  }${FOOTER}</body></html>\n`;
}
