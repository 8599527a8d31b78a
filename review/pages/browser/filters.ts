/** Narrows a page's lists to some words, an issue or some bands. On a gate, it also shows each list a page at a time. */

import { all, button, byId, element, storage, wasReloaded } from "./dom.ts";

/** How many items a page of a list has. A unit's findings take far more room than a row or a document does. */
const [UNITS_AT_ONCE, ITEMS_AT_ONCE] = [10, 25];

const CONTROLS = ".filters :is(input, select)";
const STATE_KEY = `annals filters ${location.pathname}`;

/** The page that each list is at, counted from 0, in the order of the lists. */
let pages: number[] = [];
const pagers = new Map<HTMLElement, HTMLElement>();
const texts = new WeakMap<HTMLElement, string>();

const chosen = (name: string): string => byId<HTMLInputElement>(`filter-${name}`)?.value.trim() ?? "";
const itemsOf = (list: HTMLElement): HTMLElement[] => all(":scope > :not([hidden])", list);
const sizeOf = (list: HTMLElement): number =>
  list.firstElementChild?.matches("article") ? UNITS_AT_ONCE : ITEMS_AT_ONCE;

/** Text as it is searched: in small letters, and without accents. */
const plain = (text: string): string => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** An item's text, without that of its controls, which is the same in all. */
function textOf(item: HTMLElement): string {
  const own = (): string =>
    all(".entry, button", item).reduce(
      (text, { textContent }) => text.replace(textContent ?? "", " "),
      item.textContent ?? "",
    );
  const text = texts.get(item) ?? plain(`${item.dataset.words ?? ""} ${own()}`);
  texts.set(item, text);
  return text;
}

function narrow(): void {
  const [issue, outcomes, state] = [chosen("issue"), chosen("outcome"), chosen("state")];
  const words = plain(chosen("words")).split(/\s+/).filter(Boolean);
  const isInState = (node: HTMLElement): boolean => !state || node.matches(state) || !!node.querySelector(state);
  const fits = (node: HTMLElement): boolean =>
    (!issue || !node.dataset.issue || node.dataset.issue === issue) &&
    (!outcomes || outcomes.split(" ").includes(node.dataset.outcome!)) && isInState(node);
  for (const node of all("[data-column]")) node.hidden = issue !== "" && node.dataset.column !== issue;
  // A cell keeps its place under its heading.
  for (const node of all("[data-outcome]")) {
    node.classList.toggle(node.dataset.column ? "faded" : "unmatched", !fits(node));
  }
  for (const item of all(".list > *")) {
    const results = item.dataset.outcome ? [item] : all("[data-outcome]", item);
    const isWanted = results.length > 0 ? results.some(fits) : isInState(item);
    item.classList.toggle("unmatched", !isWanted || !words.every((word) => textOf(item).includes(word)));
  }
  for (const table of all("[data-group]")) {
    table.classList.toggle("unmatched", !table.querySelector(".list > :not(.unmatched)"));
  }
}

/** Names the filter, so that a page that is printed with it says what it leaves out. */
function nameFilter(): void {
  const parts = all<HTMLInputElement | HTMLSelectElement>(CONTROLS).filter(({ value }) => value.trim()).map((control) =>
    control instanceof HTMLSelectElement ? control.selectedOptions[0]?.text : `“${control.value.trim()}”`
  );
  const cells = all(".matrix [data-outcome]");
  const shown = cells.filter((cell) => !cell.closest(".faded, .unmatched")).length;
  const count = cells.length > 0 ? ` It shows ${shown} of ${cells.length} results.` : "";
  byId("filter-count").textContent = parts.length > 0 ? `Filtered by ${parts.join(", ")}.${count}` : "";
}

function pagerOf(list: HTMLElement, index: number): HTMLElement {
  const turn = (by: number) => (): void => {
    pages[index] = (pages[index] ?? 0) + by;
    showPages();
    const section = list.closest("section")!;
    section.tabIndex = -1;
    section.focus({ preventScroll: true });
    section.scrollIntoView();
  };
  const pager = element("p", "pager small", element("span", ""), button("Previous", turn(-1)), button("Next", turn(1)));
  (list.closest(".scroll") ?? list).after(pager);
  pagers.set(list, pager);
  return pager;
}

function showPage(list: HTMLElement, index: number): void {
  const [items, size] = [itemsOf(list), sizeOf(list)];
  const matching = items.filter((item) => !item.classList.contains("unmatched"));
  pages[index] = Math.max(0, Math.min(pages[index] ?? 0, Math.ceil(matching.length / size) - 1));
  const [from, to] = [pages[index] * size, Math.min(matching.length, (pages[index] + 1) * size)];
  for (const [i, item] of matching.entries()) item.classList.toggle("later", i < from || i >= to);
  const pager = pagers.get(list) ?? pagerOf(list, index);
  const [count, previous, next] = all<HTMLButtonElement>(":scope > *", pager);
  const left = items.length > matching.length ? `; the filter leaves out ${items.length - matching.length}` : "";
  count!.textContent = `${matching.length > 0 ? `${from + 1} to ${to} of ${matching.length}` : "None"}${left}.`;
  pager.hidden = to - from === items.length;
  previous!.hidden = from === 0;
  next!.hidden = to === matching.length;
}

function showPages(): void {
  if (document.querySelector(".filters.paged")) all(".list").forEach(showPage);
  const values = all<HTMLInputElement>(CONTROLS).map(({ value }) => value);
  storage("sessionStorage")?.setItem(STATE_KEY, JSON.stringify({ values, pages }));
  document.dispatchEvent(new Event("listed"));
}

/** Applies the filters to the lists as they are now. */
export function showLists(): void {
  narrow();
  nameFilter();
  showPages();
}

/** Lifts the filters and turns the pages, as far as is needed for `node` to be shown. */
export function reveal(node: HTMLElement): void {
  if (node.closest(".unmatched")) {
    for (const control of all<HTMLInputElement>(CONTROLS)) control.value = "";
    showLists();
  }
  const item = node.closest<HTMLElement>(".later");
  const list = item?.parentElement;
  if (!item || !list) return;
  const place = itemsOf(list).filter((one) => !one.classList.contains("unmatched")).indexOf(item);
  pages[all(".list").indexOf(list)] = Math.floor(place / sizeOf(list));
  showPages();
}

function revealTarget(hash: string): void {
  const target = document.getElementById(hash.slice(1));
  if (!target?.closest(".later, .unmatched")) return;
  reveal(target);
  target.scrollIntoView();
}

/** Shows the filters. A reload, which follows each save, keeps them and the lists' pages as they were. */
export function enableFilters(): void {
  const kept = wasReloaded() && JSON.parse(storage("sessionStorage")?.getItem(STATE_KEY) ?? "null");
  for (const [i, control] of all<HTMLInputElement>(CONTROLS).entries()) {
    const value: string = kept?.values?.[i] ?? "";
    // After a save, a list of what is not recorded would be empty.
    control.value = value.startsWith(".draft") ? "" : value;
    control.addEventListener("input", () => {
      pages = [];
      showLists();
    });
  }
  pages = kept?.pages ?? [];
  showLists();
  document.querySelector<HTMLElement>(".filters")!.hidden = false;
  addEventListener("hashchange", () => revealTarget(location.hash));
  document.addEventListener("click", ({ target }) => {
    const link = (target as Element).closest<HTMLAnchorElement>("a[href^='#']");
    if (link) revealTarget(link.hash);
  });
  if (!kept) revealTarget(location.hash);
}
