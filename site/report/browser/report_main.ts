/** The report's history, and the controls that drive the page. Each list is drawn a page at a time. */

import { counted } from "../../../lib/base/counted.ts";
import { shortId } from "../../../lib/format/edition_id.ts";
import { refOf } from "./edition.ts";
import type { Edition, Event, Move, Product, Stay } from "./model.ts";
import {
  data,
  DAY_MS,
  dayOf,
  endMs,
  expiries,
  liveSinceMs,
  percent,
  products,
  startMs,
  timeOf,
  versions,
} from "./model.ts";
import { $, at, axis, chart, type Child, chosenEndMs, el, isPrinting, LAST_DAY, lazyDetails } from "./parts.ts";
import { number, paged, table, text, time } from "./parts.ts";
import { drawProducts } from "./products.ts";
import type { Reason } from "./rows.ts";
import { type Found, search } from "./search.ts";

const EDITIONS_SHOWN = 8;
const CHANGES_UNFOLDED = 4;
const CHANGES_SHOWN = 40;
/** With more products than this, paper gets only the charts that are on show. */
const CHARTS_PRINTED = 50;
const NO_MATCH = "Nothing matches.";
/** Each control's value when the address gives none. */
const DEFAULTS = { query: "", field: "", date: LAST_DAY };
let found: Found;
/** The long lists that the reader has asked to see whole. */
const unfolded = new Set<Product | Event>();

const reasonCell = (reason: Reason): HTMLElement =>
  reason === false ? el("a.withheld", { href: "#terms" }, "withheld") : text(reason);

/** An edition's label and the end of its id. */
const editionName = ({ id, label }: Edition): HTMLElement =>
  el("span.ref", { title: id }, label && [el("bdi", {}, label), " "], el("code", {}, shortId(id)));

function searchFor(query: string, field: string): void {
  [$("#query").value, $("#field").value] = [query, field];
  drawAll();
  remember();
}

function productLink({ id }: Product): HTMLElement {
  const onclick = (): void => {
    searchFor(id, "product");
    $("#data").scrollIntoView();
  };
  return el("button.link", { onclick, title: "Show only this product" }, text(id));
}

function lane(label: string, { title, count, marks }: { title: string; count: number; marks: Child }): HTMLElement {
  const track = el("div.track", {}, marks);
  const dayAt = ({ clientX }: MouseEvent): string => {
    const { left, width } = track.getBoundingClientRect();
    return dayOf(startMs + (clientX - left) / width * (endMs - startMs));
  };
  track.onclick = (click) => {
    $("#date").value = dayAt(click);
    drawDate();
    remember();
  };
  track.onmousemove = (move) => track.title = `Click to see what was live on ${dayAt(move)}`;
  return el("div.row.lane", {}, el("span", { title }, label, el("span.note", {}, number(count))), track);
}

/** A stroke for each of 250 stretches of time that has any of the versions, taller where it has more. */
function strokes(list: Event[]): Node {
  const counts = new Map<number, number>();
  for (const x of list.map(({ ms }) => Math.round(percent(ms) * 2.5))) counts.set(x, (counts.get(x) ?? 0) + 1);
  const most = Math.max(...counts.values());
  const make = (tag: string): SVGElement => document.createElementNS("http://www.w3.org/2000/svg", tag);
  const [svg, path] = [make("svg"), make("path")];
  svg.setAttribute("viewBox", "0 0 250 20");
  svg.setAttribute("preserveAspectRatio", "none");
  svg.style.overflow = "visible";
  path.setAttribute("d", Array.from(counts, ([x, count]) => `M${x} 18v-${3 + 12 * count / most}`).join(""));
  svg.append(path);
  return svg;
}

function drawTimeline(): void {
  const lanes = data.kinds.map(([kind, title]) => {
    const list = found.events.filter((event) => event.kind === kind && !event.plan);
    return lane(kind, { title, count: list.length, marks: strokes(list) });
  });
  const marked = { checkpoint: versions.filter(({ marks }) => marks.includes("checkpoint")), expiry: expiries };
  for (const [name, list] of Object.entries(marked).filter(([, list]) => list.length > 0)) {
    const marks = list.map(({ ms }) => el(`i.mark.${name}`, { ...at(ms), title: `${name}, ${timeOf(ms)}` }));
    lanes.push(lane(name, { title: "", count: list.length, marks }));
  }
  $("#timeline .body").replaceChildren(lanes.length ? chart(lanes) : el("p.note", {}, "This report has no versions."));
}

/** The version that began a stay, its actor and its reason. */
function causeCells({ entered }: Stay): Child[] {
  if (!versions[entered]) return [el("span.note", {}, "before this report"), "", ""];
  const { name, kind, actor, reason } = versions[entered];
  return [el("span.name", {}, `${name} ${kind}`), text(actor), reasonCell(reason)];
}

const stateText = ({ state, more }: Stay): string => state + (typeof more === "string" ? `, due ${more}` : "");

function editionRow(edition: Edition): HTMLElement {
  const { stays } = edition;
  const bars = stays.map((stay) => {
    const [from, to] = [versions[stay.entered]?.ms, versions[stay.left ?? -1]?.ms];
    const [left, right] = [percent(from ?? startMs), percent(to ?? endMs)];
    const title = stateText(stay) + (from ? ` from ${timeOf(from)}` : "") + (to ? ` until ${timeOf(to)}` : "");
    const bar = el("i.bar", { title, style: `left:${left}%;width:${right - left}%` });
    bar.dataset.state = stay.state;
    return bar;
  });
  const track = el("span.track", { role: "img", ariaLabel: bars.map(({ title }) => title).join("; ") }, bars);
  const timeAt = (place: number | null): Child => !!versions[place ?? -1] && time(versions[place!]!.ms);
  const cells = (
    stay: Stay,
  ): Child[] => [stateText(stay), timeAt(stay.entered), timeAt(stay.left), ...causeCells(stay)];
  const headings = ["State", "From", "Until", "Version", "Actor", "Reason"];
  return lazyDetails(
    el("summary.row", {}, editionName(edition), track),
    () => table(headings, stays.map(cells)),
    edition,
  );
}

function productBlock(product: Product): HTMLElement {
  const matching = product.editions.filter(found.concerns).reverse();
  const shown = unfolded.has(product)
    ? [...product.editions].reverse()
    : isPrinting || found.products.length === 1
    ? matching
    : matching.slice(0, EDITIONS_SHOWN);
  const all = counted(product.editions.length, "edition");
  const isPart = shown.length < product.editions.length;
  const note = el("span.note", {}, isPart ? `${number(shown.length)} of ${all}` : all);
  const rows = el("div", {}, shown.map(editionRow));
  const unfold = el("button.link.unfold", {}, "Show all");
  unfold.onclick = () => {
    rows.replaceChildren(el("div", {}, [...product.editions].reverse().map(editionRow)));
    unfolded.add(product);
    note.textContent = all;
    unfold.remove();
  };
  const heading = el("p", {}, productLink(product), note, isPart && unfold);
  // A sheet of paper can start at any product, so there each has its own axis.
  return el("div.product", {}, isPrinting ? el("div.row", {}, heading, axis()) : heading, rows);
}

/** The imported edition that is said to have been live at a time, of each product that has one. */
function claimedAt(ms: number): Map<Product, Edition> {
  const isLive = ({ claimed }: Edition): boolean => !!claimed && claimed[0] <= ms && (claimed[1] ?? Infinity) > ms;
  return new Map(products.flatMap(({ editions }) => editions.filter(isLive)).map((one) => [one.product, one]));
}

/** Why the report cannot say what was live at the end of a day, if it cannot. */
function whyUnknown(dayEndMs: number): string | null {
  const { startMs, endMs, madeMs } = data.range;
  const cannot = "so it cannot say what was live on that day.";
  if (dayEndMs < startMs && claimedAt(dayEndMs).size === 0) return `This report starts on ${dayOf(startMs)}, ${cannot}`;
  if (endMs !== null && dayEndMs - DAY_MS >= endMs) return `This report ends on ${dayOf(endMs)}, ${cannot}`;
  return dayEndMs - DAY_MS >= madeMs ? `This report was made on ${dayOf(madeMs)}, ${cannot}` : null;
}

function drawLive(): void {
  const [dayEndMs, { endMs, until, madeMs }] = [chosenEndMs(), data.range];
  const [place, unknown] = [versions.findLastIndex(({ ms }) => ms <= dayEndMs), whyUnknown(dayEndMs)];
  const isLive = ({ state, entered, left }: Stay): boolean =>
    state === "live" && entered <= place && (left ?? Infinity) > place;
  const claimed = claimedAt(dayEndMs);
  const liveIn = (product: Product): { edition: Edition; stay: Stay; claimedMs?: number }[] => {
    const edition = claimed.get(product);
    if (edition?.stays[0]) return [{ edition, stay: edition.stays[0], claimedMs: edition.claimed?.[0] }];
    return product.editions.flatMap((edition) => edition.stays.filter(isLive).map((stay) => ({ edition, stay })));
  };
  const [live, all] = unknown ? [[], []] : [found.products.flatMap(liveIn), products.flatMap(liveIn)];
  const isCutShort = !unknown && endMs !== null && dayEndMs > endMs;
  const isLast = place === versions.length - 1;
  const asOf = place < 0 ? "" : `, as of version ${versions[place]!.name}${isLast ? ", the last in this report" : ""}`;
  $("#live h2").textContent = isCutShort
    ? `Live on ${dayOf(dayEndMs)}, where this report ends (${until})`
    : !unknown && dayEndMs > madeMs
    ? `Live on ${dayOf(dayEndMs)}, when this report was made (${timeOf(madeMs).slice(11, 16)})`
    : `Live at the end of ${dayOf(dayEndMs)}`;
  const isFiltered = live.length < all.length;
  const count = (isFiltered ? `${number(live.length)} of ` : "") + counted(all.length, "edition");
  const clear = el("button.link", { onclick: () => searchFor("", "") }, "Clear the search");
  $("#live .note").replaceChildren(
    unknown ? "" : count + asOf,
    ...isFiltered ? [`. The search for “${$("#query").value.trim()}” leaves out the rest. `, clear] : [],
  );
  const cells = ({ edition, stay, claimedMs }: typeof live[number]): Child[] => [
    productLink(edition.product),
    editionName(edition),
    claimedMs === undefined ? time(liveSinceMs(stay, place)) : [time(claimedMs), " (imported)"],
    ...causeCells(stay),
  ];
  paged("#live", {
    items: live,
    size: 15,
    // The list of products has already put the last version's on paper.
    printsUpTo: isLast ? CHARTS_PRINTED : Infinity,
    none: unknown ?? (isFiltered ? NO_MATCH : "No edition to show was live."),
    draw: (shown) => table(["Product", "Edition", "Live since", "Version", "Actor", "Reason"], shown.map(cells)),
  });
}

function changeLine({ edition, from, to }: Move): HTMLElement {
  const states = el("span.name.note", {}, `${from ?? "new"} → ${to ?? "removed"}`);
  return el("p", {}, productLink(edition.product), " ", el("bdi", { title: edition.id }, refOf(edition)), " ", states);
}

function changesCell(event: Event): Child {
  if (event.plan) return `${counted(event.roots!, "stored version")} deleted`;
  const moves = event.moves.filter(found.shows);
  const others = event.moves.length - moves.length;
  const note = others > 0 && el("p.note", {}, `and ${counted(others, "change")} that the search leaves out`);
  if (moves.length <= CHANGES_UNFOLDED) return [moves.map(changeLine), note];
  const ids = [...new Set(moves.map(({ edition }) => edition.product.id))];
  const names = ids.slice(0, 2).join(", ") + (ids.length > 2 ? ` and ${counted(ids.length - 2, "more product")}` : "");
  const summary = el("summary", {}, `${counted(moves.length, "edition")} of `, el("bdi", {}, names));
  const rest = moves.slice(CHANGES_SHOWN);
  const lines = (): Node => {
    const unfold = el("button.link", {}, `and ${number(rest.length)} more`);
    unfold.onclick = () => {
      unfolded.add(event);
      unfold.replaceWith(el("div", {}, rest.map(changeLine)));
    };
    const shown = unfolded.has(event) ? moves : moves.slice(0, CHANGES_SHOWN);
    return el("div", {}, shown.map(changeLine), shown.length < moves.length && unfold, note);
  };
  return lazyDetails(summary, lines, event);
}

function eventCells(event: Event): Child[] {
  const kind = [el("span.name", {}, event.kind), event.marks.map((mark) => el("span.tag", {}, mark))];
  return [
    el("span.name", {}, event.name),
    time(event.ms),
    kind,
    text(event.actor),
    reasonCell(event.reason),
    changesCell(event),
  ];
}

function drawDate(): void {
  document.querySelectorAll(".overlay .chosen").forEach((line) => Object.assign(line, at(chosenEndMs())));
  drawLive();
}

function drawAll(): void {
  const [query, field] = [$("#query").value, $("#field").value];
  found = search(query, field);
  unfolded.clear();
  const [versionCount, productCount] = [found.events.filter(({ plan }) => !plan).length, found.products.length];
  $("#filter").textContent = query.trim() && `Only what matches “${query.trim()}”${field && ` in ${field}`}: ` +
      `${counted(versionCount, "version")} and ${counted(productCount, "product")}.` +
      (!field && data.unsearched > 0
        ? ` The page lacks some names of files, in ${counted(data.unsearched, "edition")}.`
        : "");
  // What was found comes straight after the search.
  if (!query.trim()) $("#live").after($("#versions"));
  else $("#data")[found.isOfVersions ? "before" : "after"]($("#versions"));
  drawProducts(found);
  drawTimeline();
  paged("#products", {
    items: found.products,
    size: 10,
    printsUpTo: CHARTS_PRINTED,
    none: NO_MATCH,
    draw: (all) => chart(all.map(productBlock)),
  });
  drawLive();
  const headings = ["Version", "Time", "Kind", "Actor", "Reason", "Changes"];
  paged("#versions", {
    items: found.events,
    size: 25,
    none: NO_MATCH,
    draw: (all) => table(headings, all.map(eventCells)),
  });
}

/** The address holds the controls' values, so that Back, a reload and a shared link all bring the same view. */
function remember(): void {
  const url = new URL(location.href);
  for (const [id, usual] of Object.entries(DEFAULTS)) {
    if ($(`#${id}`).value === usual) url.searchParams.delete(id);
    else url.searchParams.set(id, $(`#${id}`).value);
  }
  history.replaceState(null, "", url);
}

function recall(): void {
  const given = new URLSearchParams(location.search);
  const wanted = Object.entries(DEFAULTS).map(([id, value]) => [$(`#${id}`), given.get(id) ?? value] as const);
  if (found && wanted.every(([control, value]) => control.value === value)) return;
  for (const [control, value] of wanted) control.value = value;
  drawAll();
}

$("#controls").onsubmit = (submit) => submit.preventDefault();
$("#query").oninput = $("#field").onchange = () => {
  drawAll();
  remember();
};
$("#date").oninput = () => {
  drawDate();
  remember();
};
addEventListener("popstate", recall);
recall();
