/** The part of the report that a visitor comes for. It needs no script: the products, and their live editions' files. */

import type { Excerpt } from "../../lib/export/excerpt.ts";
import { CATALOG_WORD, commandHtml, editionHtml, extentOf, refOf, textHtml } from "./browser/edition.ts";
import type { Publisher } from "./browser/rows.ts";
import { type Contents, dayLive, descriptionOf, isLive, type ReportedEdition } from "./contents.ts";

/** With more products than this, each starts folded. */
const UNFOLDED_AT_MOST = 6;

/** The section of products, in pieces. They are in the order of the script's data, which adds their other editions. */
export function* productsHtml(
  excerpt: Excerpt,
  { publisher, products }: Contents,
  damaged: string[],
): Generator<string> {
  const { until } = excerpt.selection;
  const end = excerpt.steps.at(-1) ?? excerpt.earlier.at(-1);
  const liveHtml = (reported: ReportedEdition, _: number, all: ReportedEdition[]): string => {
    const { edition, files, release } = reported;
    const view = {
      description: descriptionOf(reported),
      released: excerpt.claims.get(edition)?.from.slice(0, 10) ?? dayLive(release!, excerpt),
      state: "live",
      files,
    };
    // StatCat keeps one edition live for each schema.
    const heading = `<h3>${textHtml(`${refOf(edition)}, schema ${edition.schemaVersion}`)}</h3>`;
    return `<div class="edition">${all.length > 1 ? heading : ""}${
      editionHtml({ ...edition, ...view }, publisher)
    }</div>`;
  };
  const note = until ? `Each with the edition that was live at ${textHtml(until.text)}` : "Each with its live edition";
  yield `<section id="data"><header><h2>Products</h2><p class="note">${note}</p></header><div class="card body">`;
  if (products.length === 0) yield '<p class="note">No edition has been released.</p>';
  for (const [id, editions] of products) {
    const live = editions.filter(isLive);
    const { edition, files, isUnreadable, last } = live.at(-1) ?? {};
    const cells = edition
      ? [
        textHtml(refOf(edition)),
        `live since ${dayLive(last!, excerpt, end)}${last?.entered.kind === "import" ? " (imported)" : ""}`,
        files ? extentOf(files) : isUnreadable ? "manifest unreadable" : "",
      ]
      : ["", "no live edition", ""];
    const warning = damaged.includes(id) ? ' <a class="gone" href="#verification">damaged</a>' : "";
    const summary = `<b>${textHtml(id)}${warning}</b>${cells.map((cell) => ` <span>${cell}</span>`).join("")}`;
    yield `<details class="entry"${products.length > UNFOLDED_AT_MOST ? "" : " open"}><summary>${summary}</summary>` +
      `${live.map(liveHtml).join("")}</details>\n`;
  }
  yield "</div></section>";
}

/** How to get the data without trusting the page or its host. */
export function fetchingHtml(publisher: Publisher): string {
  const { isSite, hasPortal, verifierKey } = publisher;
  const steps = [
    ["Check everything", commandHtml("verify", [], publisher)],
    [
      "Fetch a product as it was on a day",
      commandHtml("get", ["PRODUCT", "--at", "YYYY-MM-DD", "-o", "data"], publisher),
    ],
    ["Find out which edition a file is from", commandHtml("identify", ["FILE"], publisher)],
  ];
  const notes = [
    "annals checks each file against the history before it hands it over.",
    `<span id="where">${CATALOG_WORD} is ${
      isSite ? "the address of this page's folder" : "the catalog's folder or URL"
    }.</span>`,
    isSite &&
    `A file's link gives the same bytes until ${hasPortal ? "it is expunged" : "its edition is retired"}. ` +
      "A “latest” link follows the live edition.",
    verifierKey &&
    "With the publisher's key you need not trust this host: compare the key below with one that you got elsewhere.",
  ];
  return `<section id="fetching"><header><h2>Fetch and verify</h2></header><div class="card">
<p>${notes.filter(Boolean).join(" ")}</p>
<dl>${steps.map(([what, command]) => `<dt>${what}</dt><dd>${command}</dd>`).join("\n")}</dl></div></section>`;
}
