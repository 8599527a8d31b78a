/** Elements, tables, pages and the time axis. Stored text reaches the page only as text nodes and plain attributes. */

import { data, DAY_MS, dayOf, endMs, events, lastMs, percent, startMs, timeOf, versions } from "./model.ts";

export type Child = Node | string | false | null | Child[];

export const $ = (selector: string): HTMLInputElement => document.querySelector(selector)!;
export const number = (count: number): string => count.toLocaleString("en-US");
/** The day that "Live on" starts at: that of the last event, or of the report's end if that is sooner. */
export const LAST_DAY = dayOf(Math.min(lastMs, data.range.endMs ?? Infinity));
export const chosenEndMs = (): number => Date.parse($("#date").value || LAST_DAY) + DAY_MS - 1;

/** An element from "tag.class.class", its properties and its children. */
export function el(selector: string, properties: object, ...children: Child[]): HTMLElement {
  const [tag, ...classes] = selector.split(".");
  const element = Object.assign(document.createElement(tag!), { className: classes.join(" ") }, properties);
  const add = (child: Child): void =>
    Array.isArray(child) ? child.forEach(add) : child ? element.append(child) : undefined;
  add(children);
  return element;
}
export const text = (value: string | null): HTMLElement => el("span.text", {}, value);
export const time = (ms: number): HTMLElement => el("time", {}, timeOf(ms));
export const at = (ms: number): object => ({ style: `left:${percent(ms)}%` });

/** On a phone each row is a block, in which a cell is named by its `data-heading`. */
export function table(headings: string[], rows: Child[][]): HTMLElement {
  const cellOf = (content: Child, i: number): HTMLElement => {
    const cell = el("td", {}, content);
    if (cell.textContent) cell.dataset.heading = headings[i]!;
    return cell;
  };
  const head = el("tr", {}, headings.map((heading) => el("th", { scope: "col" }, heading)));
  const body = rows.map((cells) => el("tr", {}, cells.map(cellOf)));
  return el("table.events", {}, el("thead", {}, head), el("tbody", {}, body));
}

const opened = new Set<object>();

/** A disclosure whose content is made when it is first opened. With a `key` it stays open when it is drawn again. */
export function lazyDetails(summary: HTMLElement, content: () => Node, key?: object): HTMLElement {
  const open = !!key && opened.has(key);
  const details = el("details", { open }, summary, open && content());
  summary.onclick = () => {
    if (details.children.length === 1) details.append(content());
    if (key && !opened.delete(key)) opened.add(key);
  };
  return details;
}

const redraws = new Map<string, () => void>();
export let isPrinting = false;

for (const type of ["beforeprint", "afterprint"]) {
  addEventListener(type, () => {
    isPrinting = type === "beforeprint";
    for (const redraw of redraws.values()) redraw();
  });
}

/** Shows a list in a section, a page at a time. On paper it is whole, unless it is longer than `printsUpTo`. */
export function paged<T>(
  section: string,
  list: { items: T[]; size: number; printsUpTo?: number; none: string; draw(shown: T[]): Node },
): void {
  const { items, size, draw, none, printsUpTo = Infinity } = list;
  let first = 0;
  const turn = (label: string, to: number): HTMLElement => {
    const onclick = (): void => {
      first = to;
      redraw();
      const buttons = Array.from($(section).querySelectorAll<HTMLElement>(".pager button:enabled"));
      (buttons.find((button) => button.textContent === label) ?? buttons[0]!).focus({ preventScroll: true });
      $(section).scrollIntoView();
    };
    return el("button", { disabled: to < 0 || to >= items.length || to === first, onclick }, label);
  };
  const redraw = (): void => {
    const isWhole = isPrinting && items.length <= printsUpTo;
    const [start, shown] = isWhole ? [0, items] : [first, items.slice(first, first + size)];
    const range = `Showing ${number(start + 1)} to ${number(start + shown.length)} of ${number(items.length)}`;
    const last = Math.floor((items.length - 1) / size) * size;
    const turns = [turn("First", 0), turn("Previous", first - size), turn("Next", first + size), turn("Last", last)];
    const pager = shown.length < items.length && el("p.pager", {}, el("span.note", {}, range), turns);
    $(`${section} .body`).replaceChildren(items.length ? el("div", {}, draw(shown), pager) : el("p.note", {}, none));
  };
  redraws.set(section, redraw);
  redraw();
}

/** Round times to label the axis with: about eight, in years, months, days or less. */
function axisTicks(): [number, string][] {
  const wantedMs = (endMs - startMs) / 8;
  const ticks: [number, string][] = [];
  if (wantedMs > 14 * DAY_MS) {
    const wanted = wantedMs / (30.4 * DAY_MS);
    const months = [1, 2, 3, 6].find((count) => count >= wanted) ?? 12 * Math.ceil(wanted / 12);
    const year = new Date(startMs).getUTCFullYear();
    for (let month = 0, ms; (ms = Date.UTC(year, month)) < endMs; month += months) {
      ticks.push([ms, dayOf(ms).slice(0, months < 12 ? 7 : 4)]);
    }
  } else {
    const seconds = [1, 5, 15, 60, 300, 900, 3600, 10800, 21600, 86400, 172800, 604800, 1209600];
    const stepMs = 1000 * seconds.find((count) => count * 1000 >= wantedMs)!;
    for (let ms = startMs - startMs % stepMs; ms < endMs; ms += stepMs) {
      ticks.push([ms, ms % DAY_MS === 0 ? dayOf(ms) : timeOf(ms).slice(11, stepMs < 60000 ? 19 : 16)]);
    }
  }
  return ticks.filter(([ms]) => ms >= startMs && percent(ms) < 92);
}

export const axis = (): HTMLElement =>
  el("div.track.axis", {}, events.length > 0 && axisTicks().map(([ms, label]) => el("span", at(ms), label)));

/** Rows under a time axis, crossed by a line for each restore and one for the chosen date. */
export function chart(rows: Child): HTMLElement {
  const restores = versions.filter(({ kind }) => kind === "restore").map(({ ms }) => el("i.mark.restore", at(ms)));
  const span = dayOf(startMs) + (dayOf(lastMs) === dayOf(startMs) ? "" : ` to ${dayOf(lastMs)}`);
  const scale = el("div.row.scale", {}, el("span.note", {}, events.length > 0 && span), axis());
  return el("div.chart", {}, scale, rows, el("div.overlay", {}, restores, el("i.mark.chosen", at(chosenEndMs()))));
}
