/** Draws a series: the newest edition, with the earlier ones behind it. */

import uPlot from "uplot";
import { DAY_MS } from "../periods.ts";
import { earlierVintages, lineOf, type Point, type SeriesHistory, valueIn } from "../vintages.ts";
import { element, fill } from "./dom.ts";
import { changeText, figureText, tickTexts } from "../numbers.ts";
import { timeTicks } from "./ticks.ts";

/** More lines than this are one blur, so an even choice of them is drawn. */
const MAX_LINES = 200;

/** What to draw. */
export interface Drawing {
  history: SeriesHistory;
  /** The periods in view. */
  points: Point[];
  /** Whether each line is drawn as its distance from the newest. */
  isDifference: boolean;
  /** A vintage to stand out, or -1. */
  compared: number;
  nameOf(vintage: number): string;
  onChoose(point: Point): void;
  onZoom(from: Point, to: Point): void;
}

type Line = (number | null | undefined)[];

function extent(lines: Line[]): [number, number] {
  let [low, high] = [Infinity, -Infinity];
  for (const line of lines) {
    for (const value of line) {
      if (typeof value !== "number") continue;
      [low, high] = [Math.min(low, value), Math.max(high, value)];
    }
  }
  return [low, high];
}

/** The chart on its canvas. */
export class Plot {
  /** How many earlier vintages differ from the newest, and whether a value of theirs is too far off to draw. */
  readonly earlierCount: number;
  readonly isClipped: boolean;
  #plot: uPlot;
  #mark = element("div", { class: "mark" });
  #tip = element("div", { class: "tip", hidden: "" });
  #chosen: Point | undefined;

  constructor(readonly box: HTMLElement, readonly drawing: Drawing) {
    const { history, points, isDifference, compared } = drawing;
    const all = earlierVintages(history);
    const earlier = all.filter((_, at) => at % Math.ceil(all.length / MAX_LINES) === 0).map((vintage) =>
      lineOf(points, vintage)
    );
    const [newest, chosen] = [lineOf(points, history.newest), lineOf(points, compared)];
    this.earlierCount = all.length;

    // An old slip, or a code such as -99.99 for "missing", must not flatten the chart.
    const [low, high] = extent([newest, chosen]);
    const room = Math.max(high - low, Math.abs(high) / 10) || Infinity;
    const isNear = (value: number): boolean => low > high || (value >= low - room && value <= high + room);
    const shown = (line: Line): Line =>
      !isDifference ? line : line.map((value, at) => {
        const now = newest[at];
        return typeof value !== "number" ? value : typeof now === "number" ? value - now : undefined;
      });
    this.isClipped = earlier.some((line) => line.some((value) => typeof value === "number" && !isNear(value)));
    const near = earlier.map((line) => line.map((value) => typeof value === "number" && !isNear(value) ? null : value));
    const lines = [...near, chosen, newest].map(shown);
    const [least, most] = extent(lines);

    const data = [points.map(({ ms }) => ms), ...lines] as uPlot.AlignedData;
    fill(box);
    this.#plot = new uPlot(this.#options(earlier.length, least <= most ? [least, most] : [0, 1]), data, box);
    this.#plot.over.append(this.#mark, this.#tip);
    this.#listen();
  }

  #options(earlier: number, [least, most]: [number, number]): uPlot.Options {
    const style = getComputedStyle(this.box);
    const colour = (name: string): string => style.getPropertyValue(name).trim();
    const { points, history: { grain } } = this.drawing;
    const axis = { stroke: colour("--soft"), font: `14px ${style.fontFamily}` };
    const line = (stroke: string, width: number): uPlot.Series => ({
      stroke,
      width,
      pxAlign: 0,
      points: {
        show: false,
        filter: (plot, series) => dotsOf(plot.data[series] as Line),
        size: 3 + width,
        fill: stroke,
      },
    });
    const newest = line(colour("--link"), 2.25);
    const yRange = least === most ? [least - 1, most + 1] : uPlot.rangeNum(least, most, 0.06, true);
    const [first = 0, last = 0] = [points[0]?.ms, points.at(-1)?.ms];
    const margin = (last - first) / 100 || 200 * DAY_MS;
    const ticks = timeTicks(first - margin, last + margin, { most: (this.box.clientWidth - 60) / 58, grain });
    return {
      width: this.box.clientWidth,
      height: this.box.clientHeight,
      padding: [12, 16, 0, 0],
      legend: { show: false },
      cursor: {
        y: false,
        points: { show: false },
        drag: { x: true, setScale: false, dist: 8 },
        bind: { dblclick: () => null },
      },
      scales: {
        x: { time: false, range: [first - margin, last + margin] },
        y: { range: yRange as uPlot.Range.MinMax },
      },
      axes: [{
        ...axis,
        size: 46,
        splits: [...ticks.keys()],
        grid: { show: false },
        ticks: { stroke: colour("--edge"), width: 1, size: 5 },
        border: { show: true, stroke: colour("--edge"), width: 1 },
        lineGap: 1.15,
        values: () => [...ticks.values()],
      }, {
        ...axis,
        space: 48,
        size: (_plot, texts) => 14 + 7 * Math.max(2, ...(texts ?? []).map(({ length }) => length)),
        grid: { stroke: colour("--rule"), width: 1 },
        ticks: { show: false },
        values: (_plot, ticks) => tickTexts(ticks),
      }],
      series: [
        {},
        ...Array.from(
          { length: earlier },
          () => ({ ...line(colour("--earlier"), 1), alpha: earlier > 20 ? 0.75 : 1 }),
        ),
        { ...line(colour("--ink"), 1.75), dash: [5 * devicePixelRatio, 3 * devicePixelRatio] },
        points.length > 40 ? newest : { ...newest, points: { show: true, size: 6, fill: colour("--link") } },
      ],
      hooks: { setCursor: [() => this.#showTip()], draw: [() => this.mark(this.#chosen)] },
    };
  }

  #listen(): void {
    const { points, onChoose, onZoom } = this.drawing;
    const plot = this.#plot;
    (plot.hooks.setSelect ??= []).push(({ select: { left, width } }) => {
      const [from, to] = [left, left + width].map((x) => points[plot.posToIdx(x)]);
      plot.setSelect({ left: 0, top: 0, width: 0, height: 0 }, false);
      if (from && to && from !== to) setTimeout(() => onZoom(from, to));
    });
    plot.over.addEventListener("click", ({ clientX }) => {
      const point = points[plot.posToIdx(clientX - plot.over.getBoundingClientRect().left)];
      if (point) onChoose(point);
    });
  }

  #showTip(): void {
    const { history: { newest }, points, compared, nameOf } = this.drawing;
    const point = points[this.#plot.cursor.idx ?? -1];
    this.#tip.hidden = !point;
    if (!point) return;
    const [now, then] = [valueIn(point, newest), valueIn(point, compared)];
    const first = point.stretches.find(({ value }) => value !== null)?.value;
    const row = (name: string, text: string): HTMLElement => element("div", {}, element("span", {}, name), text);
    fill(
      this.#tip,
      element("strong", {}, point.text),
      row(nameOf(newest), typeof now === "number" ? figureText(now) : "none"),
      typeof then === "number" && row(nameOf(compared), figureText(then)),
      typeof first === "number" && first !== now && row("First published", figureText(first)),
      typeof first === "number" && typeof now === "number" && first !== now &&
        row("Revised by", changeText(first, now)),
    );
    const x = this.#plot.valToPos(point.ms, "x");
    const isLeft = x > this.#plot.over.clientWidth / 2;
    this.#tip.style.left = `${isLeft ? Math.max(0, x - 12 - this.#tip.offsetWidth) : x + 12}px`;
  }

  /** Shows which period is chosen. */
  mark(point: Point | undefined): void {
    this.#chosen = point;
    this.#mark.hidden = !point || !this.drawing.points.includes(point);
    if (!point) return;
    const value = valueIn(point, this.drawing.history.newest);
    const y = typeof value === "number" ? this.#plot.valToPos(this.drawing.isDifference ? 0 : value, "y") : null;
    this.#mark.style.left = `${this.#plot.valToPos(point.ms, "x")}px`;
    this.#mark.style.setProperty("--y", `${y ?? 0}px`);
    this.#mark.classList.toggle("dotted", y !== null);
  }

  destroy(): void {
    this.#plot.destroy();
  }
}

/** The last value gets a dot, since in an earlier edition it is a first estimate. So does one with a gap on each side. */
function dotsOf(line: Line): number[] | null {
  const rows = [...line.keys()].filter((at) => line[at] !== undefined);
  const isNumber = (place: number): boolean => typeof line[rows[place] ?? -1] === "number";
  const dots = rows.filter((_, place) =>
    isNumber(place) && !isNumber(place + 1) && (place === rows.length - 1 || !isNumber(place - 1))
  );
  return dots.length > 0 ? dots : null;
}
