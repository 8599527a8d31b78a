/** Reads the ways in which tables write a time. The chart uses it in the browser too. */

/** What a bare number in a second column counts, or the order of a date such as `03/04/2024`. */
export type TimeStyle = "quarter" | "month" | "week" | "day-first" | "month-first";

/** How long a period is. */
export type Grain = "year" | "half" | "quarter" | "month" | "week" | "day" | "instant";

/** A period, by the instant at which it starts. */
export interface Period {
  ms: number;
  grain: Grain;
}

export const DAY_MS = 86_400_000;
export const MONTHS = ["January", "February", "March", "April", "May", "June", "July", "August", "September"]
  .concat("October", "November", "December");

function onDay(grain: Grain, year: number, month = 1, day = 1): Period | null {
  const date = new Date(Date.UTC(year, month - 1, day));
  const isReal = year >= 1000 && year <= 2500 && date.getUTCMonth() === month - 1 && date.getUTCDate() === day;
  return isReal ? { ms: date.getTime(), grain } : null;
}

/** An ISO week starts on a Monday, and the first has 4 January. */
function inWeek(year: number, week: number): Period | null {
  const fourth = onDay("week", year, 1, 4);
  if (!fourth || week < 1 || week > 53) return null;
  const sinceMonday = (new Date(fourth.ms).getUTCDay() + 6) % 7;
  return { ms: fourth.ms + (7 * (week - 1) - sinceMonday) * DAY_MS, grain: "week" };
}

function partOfYear(year: number, letter: string, n: number): Period | null {
  if (letter === "W") return inWeek(year, n);
  if (letter === "M") return onDay("month", year, n);
  return letter === "Q" ? onDay("quarter", year, 3 * n - 2) : onDay("half", year, 6 * n - 5);
}

const monthNamed = (name: string): number => MONTHS.findIndex((month) => month.toUpperCase().startsWith(name)) + 1;

function instantOf(text: string): Period | null {
  const ms = Date.parse(text.replace(" ", "T") + (/(Z|[-+]\d\d:?\d\d)$/.test(text) ? "" : "Z"));
  return Number.isNaN(ms) ? null : { ms, grain: "instant" };
}

type Parts = [whole: string, a: string, b: string, c: string];

/** The first form that matches is taken. */
const FORMS: [RegExp, (parts: Parts, style?: TimeStyle) => Period | null][] = [
  [/^(\d{4})[-/.](\d\d?)[-/.](\d\d?)$/, ([, year, month, day]) => onDay("day", +year, +month, +day)],
  [/^(\d{4})(?:\.0)?$/, ([, year]) => onDay("year", +year)],
  // A financial year, such as 2019/20. With a hyphen, 2011-12 is December.
  [/^(\d{4})(?:[/–]\d\d|[-/–]\d{4}|-(?:1[3-9]|[2-9]\d|00))$/, ([whole, year]) => {
    const end = +whole.slice(-2);
    return end === (+year + 1) % 100 ? onDay("year", +year) : onDay("month", +year, whole.length === 7 ? end : 0);
  }],
  [/^(\d{4})-?(\d\d)$/, ([, year, month]) => onDay("month", +year, +month)],
  [/^(\d{4})[- ]?([QMWSH])(\d\d?)$/, ([, year, letter, n]) => partOfYear(+year, letter, +n)],
  [/^([QH])(\d)[- /]?(\d{4})$/, ([, letter, n, year]) => partOfYear(+year, letter, +n)],
  [/^(\d{4})(\d\d)(\d\d)$/, ([, year, month, day]) => onDay("day", +year, +month, +day)],
  [/^\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*(?:Z|[-+]\d\d:?\d\d)?$/, ([whole]) => instantOf(whole)],
  [/^(\d{4})[- ]([A-Z]{3,9})$/, ([, year, month]) => onDay("month", +year, monthNamed(month))],
  [/^([A-Z]{3,9})[- ](\d{4})$/, ([, month, year]) => onDay("month", +year, monthNamed(month))],
  [/^(\d\d?)[- ]([A-Z]{3,9})[- ](\d{4})$/, ([, day, month, year]) => onDay("day", +year, monthNamed(month), +day)],
  [/^(\d\d?)\.(\d\d?)\.(\d{4})$/, ([, day, month, year]) => onDay("day", +year, +month, +day)],
  [/^(\d\d?)[-/](\d\d?)[-/](\d{4})$/, ([, first, second, year], style) => {
    if (style === "day-first") return onDay("day", +year, +second, +first);
    return style === "month-first" ? onDay("day", +year, +first, +second) : null;
  }],
];

/** The text of a time that stands in one cell, or in a year's and another. */
export function periodText([first = "", second]: string[], style?: TimeStyle): string {
  if (second === undefined) return first.trim();
  const letter = /^\d+$/.test(second.trim()) ? style?.charAt(0).toUpperCase() ?? "" : "";
  return `${first.trim()} ${letter}${second.trim()}`;
}

/** The period that `text` names, or null. */
export function periodOf(text: string, style?: TimeStyle): Period | null {
  const upper = text.toUpperCase();
  for (const [form, read] of FORMS) {
    const parts = form.exec(upper);
    if (parts) return read(parts as unknown as Parts, style);
  }
  return null;
}

/** "4 January 2027" or "4 Jan 2027", in UTC. */
export function dateText(at: string | number, { isShort = false } = {}): string {
  const date = new Date(at);
  return `${date.getUTCDate()} ${MONTHS[date.getUTCMonth()]?.slice(0, isShort ? 3 : 9)} ${date.getUTCFullYear()}`;
}
