/** Reads dates and times by a `strptime` pattern, which is how a Table Schema gives their format. */

const MONTHS = "january february march april may june july august september october november december".split(" ");
const DAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const shortly = (names: string[]): string => names.map((name) => name.slice(0, 3)).join("|");

/** What each directive matches. Its letter names its group. */
const DIRECTIVES: Record<string, string> = {
  Y: "\\d{4}",
  y: "\\d\\d",
  m: "1[0-2]|0?[1-9]",
  b: shortly(MONTHS),
  B: MONTHS.join("|"),
  d: "3[01]|[12]\\d|0?[1-9]",
  j: "36[0-6]|3[0-5]\\d|[12]\\d\\d|0?[1-9]\\d|0{0,2}[1-9]",
  a: shortly(DAYS),
  A: DAYS.join("|"),
  H: "2[0-3]|[01]?\\d",
  I: "1[0-2]|0?[1-9]",
  p: "am|pm",
  M: "[0-5]?\\d",
  S: "[0-5]?\\d",
  f: "\\d{1,6}",
  z: "Z|[-+]\\d\\d:?[0-5]\\d",
  Z: "UTC|GMT",
};

const ISO_TIME =
  "(?<H>2[0-3]|[01]\\d):(?<M>[0-5]\\d):(?<S>[0-5]\\d)(?:[.,](?<f>\\d+))?(?<z>Z|[-+]\\d\\d(?::?\\d\\d)?)?";
const ISO = {
  time: ISO_TIME,
  datetime: `(?<Y>\\d{4})-(?<m>1[0-2]|0[1-9])-(?<d>\\d\\d)[T ]${ISO_TIME}`,
  date: sourceOf("%Y-%m-%d"),
};

/** Gives milliseconds that put the values in order, or undefined for what is no such date or time. */
export type TimeReader = (text: string) => number | undefined;

/** A reader for `format`, or for ISO 8601 with none. Null if the format has a directive that is not known. */
export function timeReader(type: keyof typeof ISO, format?: string): TimeReader | null {
  const source = format === undefined ? ISO[type] : sourceOf(format);
  if (source === null) return null;
  const pattern = new RegExp(`^${source}$`, "i");
  return (text) => {
    const parts = pattern.exec(text);
    return parts ? millisecondsOf(parts.groups ?? {}) : undefined;
  };
}

function sourceOf(format: string): string | null {
  const letters = Array.from(format.replaceAll("%%", "").matchAll(/%(.?)/g), ([, letter = ""]) => letter);
  if (letters.some((letter, at) => !(letter in DIRECTIVES) || letters.indexOf(letter) < at)) return null;
  return format.replace(/%(.)|\s+|[^\w\s]/g, (text, letter?: string) => {
    if (letter) return letter === "%" ? "%" : `(?<${letter}>${DIRECTIVES[letter]})`;
    return text.trim() ? `\\${text}` : "\\s+";
  });
}

function millisecondsOf(parts: Record<string, string | undefined>): number | undefined {
  const { Y, y, m = "1", b, B, d = "1", j, H = "0", I, p, M = "0", S = "0", f = "0", z = "Z" } = parts;
  // Two digits are a year from 1969 to 2068. With no year, a leap year allows every day.
  const year = Y ? Number(Y) : y ? 1969 + (Number(y) + 31) % 100 : 1904;
  const monthName = (b ?? B)?.toLowerCase();
  const month = monthName ? MONTHS.findIndex((name) => name.startsWith(monthName)) : Number(m) - 1;
  const day = new Date(0);
  day.setUTCFullYear(year, j ? 0 : month, Number(j ?? d));
  if (year === 0 || (!j && day.getUTCMonth() !== month)) return undefined;
  const hours = I ? Number(I) % 12 + (p?.toLowerCase() === "pm" ? 12 : 0) : Number(H);
  const zone = z.replace(":", "");
  const aheadMinutes = (zone[0] === "-" ? -1 : 1) * (60 * Number(zone.slice(1, 3)) + Number(zone.slice(3)));
  return day.getTime() + 1000 * (3600 * hours + 60 * (Number(M) - aheadMinutes) + Number(`${S}.${f}`));
}
