/** Beside the chart: each value that one period has had. */

import { counted } from "../../../lib/base/counted.ts";
import { dateText } from "../periods.ts";
import { hasUnknownTime, type Point, type SeriesHistory } from "../vintages.ts";
import { type Child, element } from "./dom.ts";
import { changeText, figureText, percentText } from "../numbers.ts";

/** What a vintage is called. */
export const vintageName = ({ vintages }: SeriesHistory, at: number): string =>
  vintages[at]?.label ?? vintages[at]?.id.slice(-8) ?? "";

function summaryOf(values: number[], { isCurrent, isPartial }: { isCurrent: boolean; isPartial: boolean }): string {
  const [first, last] = [values[0], values.at(-1)];
  if (first === undefined || last === undefined) return "No edition has given a figure for this period.";
  const gone = isCurrent ? "" : " The current edition has no figure for it.";
  const never = isPartial ? "No revision of this figure is on record." : "This figure has never been revised.";
  if (values.length === 1) return never + gone;
  const percent = percentText(first, last);
  const change = first === last
    ? "back to the same"
    : `by ${changeText(first, last)}${percent && ` (${percent})`} in all`;
  const times = values.length === 2 ? "once" : counted(values.length - 1, "time");
  return `First published as ${figureText(first)}, and revised ${times}, ${change}.${gone}`;
}

/** The values as steps, from the first edition that had the period to the newest. */
function steps({ stretches }: Point): SVGElement {
  const known = stretches.flatMap(({ first, end, value }) => value === null ? [] : [{ first, end, value }]);
  const values = known.map(({ value }) => value);
  const [low, high, start, end] = [
    Math.min(...values),
    Math.max(...values),
    known[0]?.first ?? 0,
    known.at(-1)?.end ?? 1,
  ];
  const x = (vintage: number): number => 100 * (vintage - start) / (end - start);
  const y = (value: number): number => 95 - 90 * (value - low) / (high - low);
  const moves = known.map((one, at) => `${at > 0 ? "L" : "M"}${x(one.first)} ${y(one.value)}H${x(one.end)}`);
  const svg = document.createElementNS("http://www.w3.org/2000/svg", "svg");
  const attributes = { viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": "true" };
  for (const [name, value] of Object.entries(attributes)) svg.setAttribute(name, value);
  svg.appendChild(document.createElementNS("http://www.w3.org/2000/svg", "path")).setAttribute("d", moves.join(""));
  return svg;
}

function valuesTable(history: SeriesHistory, { stretches, text: period }: Point): HTMLElement {
  const rows: HTMLElement[] = [];
  const add = (at: number, value: string, change = ""): void => {
    const vintage = history.vintages[at];
    if (!vintage) return;
    const [name, date] = [vintageName(history, at), dateText(vintage.from, { isShort: true })];
    const about = [!name.startsWith(vintage.from.slice(0, 10)) && date, vintage.isWithdrawn && "withdrawn"];
    const link = element("a", { href: `${encodeURIComponent(vintage.id)}/index.html` }, name);
    const cells = [value, change].map((text) => element("td", { class: "number" }, text));
    const small = about.some(Boolean) && element("small", {}, about.filter(Boolean).join(", "));
    rows.push(element("tr", {}, element("td", {}, link, small), ...cells));
  };
  let before: number | null = null;
  for (const [at, { first, end, value, text }] of stretches.entries()) {
    if (value === null) add(first, text.trim().slice(0, 20) || "empty");
    else add(first, figureText(value, text), before === null || before === value ? "" : changeText(before, value));
    before = value ?? before;
    if (stretches[at + 1]?.first !== end) add(end, "no row");
  }
  const headings = ["From edition", "Value", "Change"]
    .map((text, at) => element("th", { scope: "col", class: at > 0 ? "number" : "" }, text));
  const head = element("thead", {}, element("tr", {}, ...headings));
  const table = element("table", {}, head, element("tbody", {}, ...rows.reverse()));
  return element("div", { class: "scroll", tabindex: "0", role: "group", "aria-label": `Values for ${period}` }, table);
}

/** What is said of a period in short, and the full account. */
export function pointParts(history: SeriesHistory, point: Point): { summary: Child[]; account: Child[] } {
  const values = point.stretches.flatMap(({ value }) => value ?? []).filter((value, at, all) => value !== all[at - 1]);
  const last = point.stretches.at(-1);
  const current = last?.end === history.vintages.length ? last.value : null;
  const isImported = point.stretches.some(({ first }) => history.vintages[first]?.imported);
  const isPartial = hasUnknownTime(history, point);
  return {
    summary: [
      current !== null && element("p", { class: "figure" }, figureText(current, last?.text)),
      element("p", {}, summaryOf(values, { isCurrent: current !== null, isPartial })),
    ],
    account: [
      values.length > 1 && steps(point),
      valuesTable(history, point),
      isPartial && element("p", { class: "note" }, "For part of this time there are no figures on record."),
      isImported && element("p", { class: "note" }, "Includes editions with imported dates."),
    ],
  };
}
