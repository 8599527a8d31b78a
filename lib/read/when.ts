/** How users name a version. */

import { usage } from "../base/errors.ts";
import { DAY_US, parseInstant } from "../format/time.ts";

/** A version by its number, or whichever was the newest at a time. `text` is what the user typed. */
export type When =
  | { text: string; seq: number; epoch: number | null }
  /** A date is the span of its UTC day. An instant starts and ends at once. */
  | { text: string; startUs: number; endUs: number };

/** Whether `text` is meant as a version: it is a number, or starts as a date does. */
export const isWhen = (text: string): boolean => /^(\d+(:\d+)?|\d{4}-\d\d-\d\d([Tt ]\d\d:.*)?)$/.test(text);

/** Parses `SEQ`, `EPOCH:SEQ`, an RFC 3339 instant, or a date. */
export function parseWhen(text: string): When {
  const numbered = /^(?:(\d{1,15}):)?(\d{1,12})$/.exec(text);
  if (numbered) {
    return { text, seq: Number(numbered[2]), epoch: numbered[1] === undefined ? null : Number(numbered[1]) };
  }
  const isDate = /^\d{4}-\d\d-\d\d$/.test(text);
  const startUs = parseInstant(isDate ? `${text}T00:00:00Z` : text);
  if (startUs === null) {
    throw usage(`Cannot read "${text}" as a version or a date: use 42, 0:42, 2026-03-31 or 2026-03-31T08:30:00Z`);
  }
  return { text, startUs, endUs: isDate ? startUs + DAY_US - 1 : startUs };
}
