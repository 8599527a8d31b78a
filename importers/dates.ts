/** Finds the date in a file's name or in a cell. A date that could be read in two ways is refused, never guessed. */

import { usage } from "../lib/base/errors.ts";
import { DAY_US, formatInstant, parseInstant } from "../lib/format/time.ts";

/** A date, and where it stands in a text. */
export interface FoundDate {
  /** The start of the day, week, month, quarter or year, in UTC, unless a time is given. */
  startUs: number;
  /** In a standard spelling, such as `2024-01-10`, `2024-03` or `2024Q1`. */
  label: string;
  /** As it was written. */
  text: string;
  index: number;
}

type Parts = Record<string, string | undefined>;

const LANGUAGES = ["en", "de", "fr", "es", "pt", "it", "nl", "sv", "da", "nb", "pl", "tr", "id"];

/** The number of each month, by its names. Other languages' short names are words too, such as "set" and "out". */
const MONTHS = new Map<string, number>(
  Object.entries({ sept: 9, mär: 3, mrz: 3, okt: 10, dez: 12, maerz: 3, jänner: 1 }),
);
for (const language of LANGUAGES) {
  const format = new Intl.DateTimeFormat(language, { month: "long", timeZone: "UTC" });
  for (let month = 1; month <= 12; month++) {
    const name = format.format(Date.UTC(2000, month - 1, 15)).toLowerCase();
    const spellings = [name, name.normalize("NFD"), name.normalize("NFD").replace(/\p{M}/gu, "")];
    for (const spelling of language === "en" ? [name, name.slice(0, 3)] : spellings) MONTHS.set(spelling, month);
  }
}

const YEAR = String.raw`(?<year>(?:19|20)\d\d)`;
const GAP = "[-_./ ]";
const SPACING = `${GAP}{0,2}(?:de${GAP})?`;
const MONTH_NAME = `(?<![a-z])(?<name>${[...MONTHS.keys()].join("|")})(?![a-z])`;
const DAY = String.raw`(?<day>\d\d?)(?:st|nd|rd|th|er)?`;
/** After a time with no colons, "-0200" could as well be a number of something else. */
const ZONE = String.raw`(?<zone>Z|(?:\+|(?<=:\d\d(?:\.\d+)?)-)\d\d:?\d\d)`;
const TIME = String.raw`(?:[T_ -](?<hour>[01]\d|2[0-3]|\d(?=:))[-:.h]?(?<minute>[0-5]\d)` +
  String.raw`(?:[-:.]?(?<second>[0-5]\d(?:(?<=:\d\d)\.\d+)?))?${ZONE}?)?`;

/** The forms of a date, the most exact first. Those with `unclear` could mean two different dates. */
const FORMS = [
  String.raw`${YEAR}(?<gap>${GAP})(?<month>\d\d?)\k<gap>(?<day>\d\d?)${TIME}`,
  String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)(?<hour>\d\d)(?<minute>\d\d)(?<second>\d\d)?`,
  String.raw`${YEAR}(?<month>\d\d)(?<day>\d\d)${TIME}`,
  String.raw`(?<unclear>\d\d?${GAP}\d\d?${GAP}(?:19|20)\d\d|[0-3]\d[0-3]\d(?:19|20)\d\d)`,
  String.raw`${YEAR}${SPACING}${MONTH_NAME}${SPACING}${DAY}`,
  String.raw`(?<![a-z])${DAY}${SPACING}${MONTH_NAME},?${SPACING}${YEAR}`,
  String.raw`${MONTH_NAME}${SPACING}${DAY},?${GAP}${YEAR}`,
  String.raw`(?<unclear>\d\d?${MONTH_NAME}${GAP}?${YEAR})`,
  String.raw`${YEAR}${GAP}?W(?<week>\d\d)`,
  String.raw`${YEAR}(?:${GAP}M?|M)(?<month>\d\d)`,
  String.raw`${YEAR}${SPACING}${MONTH_NAME}`,
  String.raw`${MONTH_NAME},?${SPACING}${YEAR}`,
  String.raw`${YEAR}${GAP}?Q(?<quarter>[1-4])`,
  String.raw`(?<![a-z])Q(?<quarter>[1-4])${GAP}?${YEAR}`,
  String.raw`(?<unclear>\d{6}|\d\d${GAP}\d\d${GAP}\d\d|(?<![a-z])\d\d?${GAP}${YEAR}|(?:19|20)\d\d${GAP}?[HSWM]?\d\d?)`,
  YEAR,
].map((form) => new RegExp(String.raw`(?<!\d)${form}(?!\d)`, "gi"));

/** The date in `text`, or null if there is none. `what` names the text in a message. */
export function findDate(text: string, what: string): FoundDate | null {
  const cannot = (why: string): Error => usage(`Cannot tell the date of ${what}: ${why}`);
  for (const form of FORMS) {
    const [match, second] = text.matchAll(form);
    if (!match) continue;
    const parts: Parts = match.groups ?? {};
    if (parts.unclear) {
      throw cannot(`"${match[0]}" is ambiguous. Write it year first, as in 2024-04-03, 2024-04 or 2024Q2.`);
    }
    if (second && second[0] !== match[0]) throw cannot(`it could be "${match[0]}" or "${second[0]}".`);
    const date = dateOf(parts);
    if (!date) throw cannot(`"${match[0]}" is not a date of the calendar.`);
    return { ...date, text: match[0], index: match.index ?? 0 };
  }
  return null;
}

function dateOf(parts: Parts): Pick<FoundDate, "startUs" | "label"> | null {
  const { year, quarter, week, name, day, hour, minute, second = "00", zone = "Z" } = parts;
  if (week) return weekOf(Number(year), week);
  const named = name && MONTHS.get(name.toLowerCase());
  const month = parts.month ?? named ?? (quarter && 3 * Number(quarter) - 2);
  const date = `${year}-${twoDigits(month ?? 1)}-${twoDigits(day ?? 1)}`;
  const time = `${twoDigits(hour ?? 0)}:${minute ?? "00"}:${second}${zone.replace(/(?<=^[+-]\d\d)(?=\d)/, ":")}`;
  const startUs = parseInstant(`${date}T${time}`);
  if (startUs === null) return null;
  if (hour) return { startUs, label: formatInstant(startUs) };
  if (quarter) return { startUs, label: `${year}Q${quarter}` };
  return { startUs, label: date.slice(0, day ? 10 : month ? 7 : 4) };
}

/** An ISO week starts on Monday, and belongs to the year that has its Thursday. */
function weekOf(year: number, week: string): Pick<FoundDate, "startUs" | "label"> | null {
  const fourth = new Date(Date.UTC(year, 0, 4));
  const startUs = fourth.getTime() * 1000 + (7 * (Number(week) - 1) - (fourth.getUTCDay() + 6) % 7) * DAY_US;
  const isInYear = formatInstant(startUs + 3 * DAY_US).startsWith(String(year));
  return isInYear ? { startUs, label: `${year}-W${week}` } : null;
}

const twoDigits = (value: string | number): string => String(value).padStart(2, "0");

/** A file's name without the date in it: `flu_2024-01-10.csv` gives `flu.csv`. One that has nothing else gets `stem`. */
export function withoutDate(name: string, { text, index }: FoundDate, stem: string): string {
  let [before, after] = [name.slice(0, index), name.slice(index + text.length)];
  if (/[([]$/.test(before) && /^[)\]]/.test(after)) [before, after] = [before.slice(0, -1), after.slice(1)];
  const isLast = after === "" || after.startsWith(".");
  const start = isLast ? before.replace(/[-_. ]+$/, "") : before;
  const rest = /(^|[-_. ])$/.test(start) ? after.replace(/^[-_ ]+/, "") : after;
  return (start === "" && isLast ? stem : start) + rest;
}
