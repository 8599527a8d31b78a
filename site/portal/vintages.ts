/** Turns the revisions of one series into what each edition said. The chart runs it in the browser. */

import { numberOf } from "../../tables/values.ts";
import type { ChartPlan, ChartSource } from "./model.ts";
import { type Grain, periodOf, periodText } from "./periods.ts";

export type Vintage = ChartSource["vintages"][number];

/** One cell of the series, for as long as its row stayed the same. `untilMs` is infinite while it is live. */
export interface Row {
  time: string[];
  text: string;
  fromMs: number;
  untilMs: number;
}

/** A value, in the vintages from `first` up to but not including `end`. It is null if the cell has no number. */
export interface Stretch {
  first: number;
  end: number;
  text: string;
  value: number | null;
}

/** One period, with each value that it has had, oldest first. */
export interface Point {
  ms: number;
  /** As the newest edition writes it. */
  text: string;
  stretches: Stretch[];
}

/** All that was ever said of one series. */
export interface SeriesHistory {
  vintages: Vintage[];
  /** In order of time. */
  points: Point[];
  grain: Grain;
  /** The newest vintage that has the series, or -1. */
  newest: number;
  /** How many of that vintage's rows are not drawn: their time is unreadable, of another length, or repeated. */
  leftOut: number;
}

/** The first of some ascending numbers that is at least `value`. */
function firstFrom(numbers: number[], value: number): number {
  let [low, high] = [0, numbers.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if ((numbers[middle] ?? Infinity) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Joins stretches with one value, which a change in another column has split. Of two at once, the first is kept. */
function joined(stretches: Stretch[]): Stretch[] {
  const kept: Stretch[] = [];
  for (const stretch of stretches.sort((a, b) => a.first - b.first || b.end - a.end)) {
    const last = kept.at(-1);
    if (last && stretch.end <= last.end) continue;
    if (last && stretch.first <= last.end && stretch.value === last.value) last.end = stretch.end;
    else kept.push({ ...stretch, first: Math.max(stretch.first, last?.end ?? 0) });
  }
  return kept;
}

export function historyOf(
  rows: Row[],
  source: Pick<ChartSource, "plan" | "vintages">,
  figure: ChartPlan["values"][number],
): SeriesHistory {
  const vintages = source.vintages.filter(({ from, until }) => from !== until);
  const starts = vintages.map(({ from }) => Date.parse(from));
  const reading = { ...figure, isText: false, missing: new Set(figure.missing) };
  const read = rows.map(({ time, text, fromMs, untilMs }) => {
    const [written, number] = [periodText(time, source.plan.timeStyle), numberOf(text, reading)];
    const [first, end] = [firstFrom(starts, fromMs), firstFrom(starts, untilMs)];
    const stretch = { first, end, text, value: Number.isFinite(number) ? number : null };
    return { written, period: periodOf(written, source.plan.timeStyle), stretch };
  }).filter(({ stretch }) => stretch.first < stretch.end).sort((a, b) => a.stretch.end - b.stretch.end);

  const newest = (read.at(-1)?.stretch.end ?? 0) - 1;
  const current = read.filter(({ stretch }) => stretch.end > newest);
  const counts = new Map<Grain, number>();
  for (const { period } of current) if (period) counts.set(period.grain, (counts.get(period.grain) ?? 0) + 1);
  const [grain = "day"] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];

  const points = new Map<number, Point>();
  for (const { written, period, stretch } of read) {
    // Some tables have years and quarters among their months. An older edition may also write months as days.
    if (!period || (period.grain !== grain && counts.has(period.grain))) continue;
    const point = points.get(period.ms) ?? { ms: period.ms, text: written, stretches: [] };
    points.set(period.ms, point);
    point.text = written;
    point.stretches.push(stretch);
  }
  const ordered = [...points.values()].sort((a, b) => a.ms - b.ms);
  for (const point of ordered) point.stretches = joined(point.stretches);
  const drawn = ordered.filter((point) => valueIn(point, newest) !== undefined).length;
  return { vintages, points: ordered, grain, newest, leftOut: current.length - drawn };
}

/** A period's value in one vintage: null if its cell has no number, and undefined if it has no row. */
export const valueIn = ({ stretches }: Point, vintage: number): number | null | undefined =>
  stretches.find(({ first, end }) => first <= vintage && vintage < end)?.value;

/**
 * What one vintage draws. A line is joined across undefined and broken at null. So it is broken where it skips periods
 * that others have, but not where they only date the same periods otherwise, as by a week's first day and its last.
 */
export function lineOf(points: Point[], vintage: number): (number | null | undefined)[] {
  const line = points.map((point) => valueIn(point, vintage));
  const rows = points.flatMap(({ ms }, at) => line[at] === undefined ? [] : { ms, at });
  const steps = rows.slice(1).map((to, place) => {
    const from = rows[place] ?? to;
    return { start: from.at + 1, end: to.at, lengthMs: to.ms - from.ms };
  });
  const usualMs = steps.map(({ lengthMs }) => lengthMs).sort((a, b) => a - b)[(steps.length - 1) >> 1] ?? 0;
  for (const { start, end, lengthMs } of steps) if (lengthMs > 1.5 * usualMs) line.fill(null, start, end);
  return line;
}

/** Whether, since a period was first published, there was a time of which nothing is known, as after an expunge. */
export function hasUnknownTime({ vintages }: SeriesHistory, { stretches }: Point): boolean {
  const since = vintages.slice(stretches[0]?.first);
  return since.some(({ until }, at) => at + 1 < since.length && until !== since[at + 1]?.from);
}

/** The vintages before the newest in which the series changed, oldest first. */
export function earlierVintages({ points, newest }: SeriesHistory): number[] {
  const changes = new Set<number>();
  for (const { stretches } of points) for (const { first, end } of stretches) changes.add(first).add(end);
  const earlier = [...changes].filter((vintage) => vintage <= newest).sort((a, b) => a - b);
  // The last change made the series what it is in the newest.
  return earlier.slice(0, -1);
}

/** The period of the newest vintage that has had the most values, or the latest of those. */
export function mostRevised({ points, newest }: SeriesHistory): Point | undefined {
  const count = (point: Point): number => {
    const values = new Set(point.stretches.flatMap(({ value }) => value ?? []));
    const now = valueIn(point, newest) ?? 0;
    // One that once held a code for "missing", such as -99.99, makes a poor first example.
    return [...values].some((value) => value * now < 0) ? 1 : values.size;
  };
  const current = points.filter((point) => typeof valueIn(point, newest) === "number");
  return current.reduce<Point | undefined>(
    (best, point) => !best || count(point) >= count(best) ? point : best,
    undefined,
  ) ??
    points.at(-1);
}
