/** How the pages and the chart write numbers. */

import type { Revision } from "./model.ts";

const minus = (text: string): string => text.replace("-", "−");

/** A figure with its thousands grouped, and the closing zeros of its cell. One with endless decimals is rounded. */
export function figureText(value: number, cell = ""): string {
  const isLong = String(value).replace(/^[-0.]+|\./g, "").length > 12 && !Number.isInteger(value);
  const places = /^-?\d+\.(\d{0,5}0)$/.exec(cell.trim())?.[1]?.length;
  const options = places
    ? { minimumFractionDigits: places, maximumFractionDigits: places }
    : { maximumSignificantDigits: isLong ? Math.max(6, String(Math.trunc(Math.abs(value))).length) : 21 };
  return minus(value.toLocaleString("en", options));
}

/** The change from one figure to another, with its sign, and without the noise of binary fractions. */
export function changeText(from: number, to: number): string {
  const places = Math.max(...[from, to].map((value) => figureText(value).split(".")[1]?.length ?? 0));
  return minus(
    (to - from).toLocaleString("en", { maximumFractionDigits: Math.min(places, 20), signDisplay: "exceptZero" }),
  );
}

/** A revision's old figure, its new one, and the change. Cells that are not plain numerals stay as they are written. */
export function revisionTexts({ old, new: now, difference }: Revision): [string, string, string] {
  const [from, to] = [Number(old), Number(now)];
  // In some tables "1.234" is a whole number, and then the difference does not fit.
  const isPlain = [old, now].every((text) => /^-?\d{1,15}(\.\d+)?$/.test(text)) &&
    Math.abs(to - from - difference) <= 1e-3 * Math.abs(difference);
  const [before, after] = [figureText(from, old), figureText(to, now)];
  if (isPlain && before !== after) return [before, after, changeText(from, to)];
  const options = { maximumSignificantDigits: 12, signDisplay: "exceptZero" } as const;
  return [old, now, minus(difference.toLocaleString("en", options))];
}

/** A change as a share of the first figure, or "" if that means nothing. */
export function percentText(from: number, to: number): string {
  const options = { style: "percent", maximumSignificantDigits: 2, signDisplay: "exceptZero" } as const;
  return from > 0 && to >= 0 && from !== to ? minus((to / from - 1).toLocaleString("en", options)) : "";
}

/** The labels of an axis. Millions and more are shortened. */
export function tickTexts(ticks: number[]): string[] {
  const isLarge = ticks.some((tick) => Math.abs(tick) >= 1e6);
  const options = { notation: isLarge ? "compact" : "standard", maximumSignificantDigits: 10 } as const;
  return ticks.map((tick) => minus((tick || 0).toLocaleString("en", options)));
}
