/** Adds to the page's own list of products: their earlier editions, and the catalog's address. */

import { counted } from "../../../lib/base/counted.ts";
import { shellWord } from "../../../lib/base/escape.ts";
import { editionHtml, extentOf, refOf } from "./edition.ts";
import { data, dayOf, type Edition, type Product, versions } from "./model.ts";
import { $, type Child, el, lazyDetails, paged, text } from "./parts.ts";
import type { Found } from "./search.ts";

const EARLIER_SHOWN = 5;
const UNLISTED_SHOWN = 20;
/** A search that finds no more products than this unfolds them. */
const OPENED_AT_MOST = 3;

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

/** If the search finds some of an edition's files, shows only those, whether or not the page lists them. */
function narrowFiles(part: HTMLElement, edition: Edition, found: Found): HTMLElement {
  const rows = Array.from(part.querySelectorAll<HTMLElement>(".files tbody tr"));
  const textIn = (row: HTMLElement, tag: string): string => row.querySelector(tag)?.textContent ?? "";
  const matching = new Set(rows.filter((row) => found.isOfFile(edition, textIn(row, "bdi"), textIn(row, "code"))));
  const unlisted = edition.unlisted?.filter((name) => found.isOfFile(edition, name)) ?? [];
  const count = matching.size + unlisted.length;
  for (const row of rows) row.hidden = count > 0 && !matching.has(row);
  part.querySelector(".matches")?.remove();
  const names = unlisted.slice(0, UNLISTED_SHOWN).map((name, i) => [i > 0 && ", ", el("bdi", {}, name)]);
  const more = names.length > 0 &&
    [" Not in the table: ", names, unlisted.length > names.length && `, and ${unlisted.length - names.length} more`];
  const note = el("p.note.matches", {}, `The search finds ${counted(count, "file")} here.`, more);
  if (count > 0) part.querySelector(".files")?.before(note);
  return part;
}

function earlierEntry(edition: Edition, { found, isOpen = false }: { found: Found; isOpen?: boolean }): HTMLElement {
  const { product, state, files, expunged, takenBack } = edition;
  const extent = expunged?.some(({ isWhole }) => isWhole) ? "" : "files ";
  const cells = [
    el(
      takenBack || expunged ? "span.gone" : "span",
      {},
      [...new Set([takenBack, state].filter(Boolean))].join(", ") || "removed",
      !!expunged && `, ${extent}expunged`,
    ),
    el("span", {}, whenLive(edition)),
    el("span", {}, files ? extentOf(files) : ""),
  ];
  const body = (): HTMLElement => {
    const innerHTML = editionHtml({ ...edition, productId: product.id }, data.publisher);
    return narrowFiles(addressed(el("div.edition", { innerHTML })), edition, found);
  };
  const entry = lazyDetails(el("summary", {}, text(refOf(edition)), cells), body);
  if (isOpen) Object.assign(entry, { open: true }).append(body());
  return entry;
}

/** With `isSought`, the search is for an edition in this list, and not for the live one. */
function earlierList(product: Product, found: Found, isSought: boolean): HTMLElement {
  const all = product.editions.filter(({ state }) => state !== "live").reverse();
  const shown = all.filter(found.concerns).slice(0, EARLIER_SHOWN);
  const rows = el(
    "div",
    {},
    shown.map((edition) => earlierEntry(edition, { found, isOpen: isSought && shown.length === 1 })),
  );
  const unfold = el("button.link.unfold", {}, `Show all ${all.length}`);
  unfold.onclick = () => {
    rows.replaceChildren(el("div", {}, all.map((edition) => earlierEntry(edition, { found }))));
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
    const live = product.editions.filter(({ state }) => state === "live");
    const parts = entry.querySelectorAll<HTMLElement>(":scope > .edition");
    for (const [i, edition] of live.entries()) narrowFiles(parts[i]!, edition, found).hidden = !found.concerns(edition);
    entry.append(earlierList(product, found, !product.editions.every(found.concerns) && !live.some(found.concerns)));
  };
  entry.ontoggle = complete;
  complete();
  return entry;
}

/** Shows the products that were found, a page at a time. */
export function drawProducts(found: Found): void {
  if (data.products.length === 0) return;
  if (found.products.length <= OPENED_AT_MOST) { for (const { entry } of found.products) entry.open = true; }
  paged("#data", {
    items: found.products,
    size: 20,
    none: "Nothing matches.",
    draw: (shown) => el("div", {}, shown.map((product) => completed(product, found))),
  });
}

if (address) $("#where").remove();
addressed($("#fetching"));
