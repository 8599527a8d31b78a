/** Adds to the page's own list of products: their earlier editions, and the catalog's address. */

import { counted } from "../../../lib/base/counted.ts";
import { shellWord } from "../../../lib/base/escape.ts";
import { editionHtml, extentOf, refOf } from "./edition.ts";
import { data, dayOf, type Edition, type Product, versions } from "./model.ts";
import { $, type Child, el, lazyDetails, paged, text } from "./parts.ts";
import type { Found } from "./search.ts";

const EARLIER_SHOWN = 5;

const folder = data.publisher.isSite && /^https?:$/.test(location.protocol) ? new URL(".", location.href) : null;
const address = folder && folder.origin + folder.pathname;

/** Puts the catalog's address, where that is known, in commands and citations. */
function addressed(part: HTMLElement): HTMLElement {
  if (!address) return part;
  part.querySelectorAll("var").forEach((word) => word.replaceWith(shellWord(address)));
  part.querySelectorAll(".citation").forEach((citation) => citation.append(` ${address}`));
  return part;
}

function whenLive({ stays }: Edition): Child {
  const day = (place: number | null): string => versions[place ?? -1] ? dayOf(versions[place!]!.ms) : "";
  const spans = stays.filter(({ state }) => state === "live").map(({ entered, left }) =>
    day(entered) === day(left)
      ? `on ${day(left)}`
      : day(entered)
      ? `${day(entered)} to ${day(left)}`
      : `until ${day(left)}`
  );
  return spans.map((span, i) => [i > 0 && " ", el("time", {}, `${i > 0 ? "and" : "live"} ${span}`)]);
}

function earlierEntry(edition: Edition): HTMLElement {
  const { product, state, files, expunged } = edition;
  const extent = expunged?.some(({ isWhole }) => isWhole) ? "" : "files ";
  const cells = [
    el(
      state === "withdrawn" || expunged ? "span.gone" : "span",
      {},
      state ?? "removed",
      !!expunged && `, ${extent}expunged`,
    ),
    el("span", {}, whenLive(edition)),
    el("span", {}, files ? extentOf(files) : ""),
  ];
  const body = (): HTMLElement =>
    addressed(el("div.edition", { innerHTML: editionHtml({ ...edition, productId: product.id }, data.publisher) }));
  return lazyDetails(el("summary", {}, text(refOf(edition)), cells), body);
}

function earlierList(product: Product, found: Found): HTMLElement {
  const all = product.editions.filter(({ state }) => state !== "live").reverse();
  const shown = all.filter(found.concerns).slice(0, EARLIER_SHOWN);
  const rows = el("div", {}, shown.map(earlierEntry));
  const unfold = el("button.link.unfold", {}, `Show all ${all.length}`);
  unfold.onclick = () => {
    rows.replaceChildren(el("div", {}, all.map(earlierEntry)));
    unfold.remove();
  };
  const heading = el(
    "h3",
    {},
    counted(all.length, all.some(({ state }) => state === "embargoed") ? "other edition" : "earlier edition"),
  );
  return el("div.earlier", {}, all.length > 0 && [heading, rows, shown.length < all.length && unfold]);
}

/** The search for which each product's earlier editions were listed. */
const listedFor = new Map<Product, Found>();

function completed(product: Product, found: Found): HTMLElement {
  const { entry } = product;
  const complete = (): void => {
    if (!entry.open || listedFor.get(product) === found) return;
    if (!listedFor.has(product)) addressed(entry);
    listedFor.set(product, found);
    entry.querySelector(".earlier")?.remove();
    entry.append(earlierList(product, found));
  };
  entry.ontoggle = complete;
  complete();
  return entry;
}

/** Shows the products that were found, a page at a time. */
export function drawProducts(found: Found): void {
  if (data.products.length === 0) return;
  if (found.products.length === 1) found.products[0]!.entry.open = true;
  paged("#data", {
    items: found.products,
    size: 20,
    none: "Nothing matches.",
    draw: (shown) => el("div", {}, shown.map((product) => completed(product, found))),
  });
}

if (address) $("#where").remove();
addressed($("#fetching"));
