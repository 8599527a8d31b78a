/** A value that a person typed. It is taken whole or not at all: "30-60 days" is never read as "60 days". */

import { findDates } from "../text/dates.ts";
import type { ValueSpec } from "./framework.ts";
import { CURRENCY, parseValue, SCALES, SMALL, TENS, type Value } from "./values.ts";

const UNITS = SMALL.slice(1, 10).join("|");
const BELOW_100 = `(?:${TENS.join("|")})(?:[ -](?:${UNITS}))?|${SMALL.join("|")}`;
const BELOW_1000 = `(?:(?:${UNITS}) hundred(?:(?: and)? (?:${BELOW_100}))?|${BELOW_100})`;
const IN_WORDS = `(?:${BELOW_1000} million )?(?:${BELOW_1000} thousand )?${BELOW_1000}`;

/** The ways to write a number that can be read in only one way. 1.500 is not among them. */
const IN_DIGITS = [
  String.raw`\d{1,12}(?:[.,]\d\d?)?`,
  String.raw`0\.\d{3}`,
  String.raw`[1-9]\d{0,2}(?:[,' ]\d{3}){1,4}(?:\.\d\d?)?`,
  String.raw`[1-9]\d{0,2}(?:(?:[. ]\d{3}){1,3},\d\d?|(?:\.\d{3}){2,4})`,
].join("|");

const SCALE = `(?: ?(?:${Object.keys(SCALES).join("|")}))`;
const AMOUNT = String.raw`(?:(?:${IN_DIGITS})${SCALE}?|\d{1,3}\.\d{3}${SCALE})`;
const SUM = new RegExp(
  `^(?:(?:${CURRENCY.before}) ?${AMOUNT}|(?:${AMOUNT}|${IN_WORDS}${SCALE}?) ?(?:${CURRENCY.after}))$`,
  "i",
);
const PERIOD = new RegExp(
  String.raw`^(?:${IN_DIGITS}|an?|${IN_WORDS}(?: \((?<repeated>\d+)\))?)[ -]?` +
    "(?:(?:(?:business|working) )?day|hour|week|month|quarter|year)s?$",
  "i",
);

function isWhole(text: string, { type, amount }: Value): boolean {
  if (type === "sum") return SUM.test(text);
  if (type === "period") {
    const match = PERIOD.exec(text);
    return match !== null && Number(match.groups?.repeated ?? amount) === amount;
  }
  if (type !== "date") return true;
  // A year of two digits would leave the century to a guess.
  return /\d{4}/.test(text) && findDates(text).some(({ start, end }) => start === 0 && end === text.length);
}

/** The value that all of `written` states. Null if it says anything more, or can be read in more than one way. */
export function enteredValue(spec: ValueSpec, written: string): Value | null {
  const text = written.trim().replace(/\s+/g, " ");
  const value = text === "" ? null : parseValue(spec, text);
  return value && isWhole(text, value) ? value : null;
}
