/** The marks on the time axis: round years, months, days or hours, in UTC wherever the visitor is. */

import { DAY_MS, type Grain, MONTHS } from "../periods.ts";

const MONTH_MS = 30.44 * DAY_MS;
const HOUR_MS = DAY_MS / 24;
const STEPS_MS = [
  ...[1 / 60, 1 / 6, 1, 3, 6, 12].map((hours) => hours * HOUR_MS),
  ...[1, 2, 7, 14].map((days) => days * DAY_MS),
  ...[1, 2, 3, 6, 12, 24, 60, 120, 240, 600, 1200, 6000].map((months) => months * MONTH_MS),
];
const SHORTEST_DAYS = { year: 360, half: 180, quarter: 90, month: 28, week: 1, day: 1, instant: 0 };

/** At most about `most` marks between two instants, and none that are closer than the series' own periods. */
export function timeTicks(
  from: number,
  to: number,
  { most, grain }: { most: number; grain: Grain },
): Map<number, string> {
  const least = Math.max((to - from) / most, SHORTEST_DAYS[grain] * DAY_MS);
  const step = STEPS_MS.find((ms) => ms >= least) ?? 6000 * MONTH_MS;
  const months = Math.round(step / MONTH_MS);
  const instantOf = (n: number): number => months > 0 ? Date.UTC(1000, n * months) : n * step;
  const first = months > 0 ? 12 * (new Date(from).getUTCFullYear() - 1000) / months : from / step;
  const ticks = new Map<number, string>();
  let lastAbove = "";
  for (let n = Math.floor(first); instantOf(n) <= to; n++) {
    if (instantOf(n) < from) continue;
    const date = new Date(instantOf(n));
    const [year, month] = [String(date.getUTCFullYear()), MONTHS[date.getUTCMonth()]?.slice(0, 3) ?? ""];
    const day = `${date.getUTCDate()} ${month}`;
    // The larger unit is written only where it changes.
    const [own, above] = months >= 12
      ? [year, ""]
      : step >= DAY_MS
      ? [months > 0 ? month : day, year]
      : [date.toISOString().slice(11, 16), day];
    ticks.set(date.getTime(), above === lastAbove ? own : `${own}\n${above}`);
    lastAbove = above;
  }
  return ticks;
}
