/** Instants are microseconds since 1970, because stored times have six fraction digits and `Date` keeps three. */

import { present } from "../base/assert.ts";
import { usage } from "../base/errors.ts";

const INSTANT =
  /^(\d{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))[Tt ]((?:[01]\d|2[0-3]):[0-5]\d:[0-5]\d)(?:\.(\d+))?([Zz]|[+-](?:[01]\d|2[0-3]):[0-5]\d)$/;

const UNITS_US: Record<string, number> = { s: 1e6, m: 60e6, h: 3600e6, d: 86400e6, w: 7 * 86400e6 };

/** The length of a day. */
export const DAY_US = UNITS_US.d!;

/** Whether `text` is an RFC 3339 instant. */
export function isInstant(text: string): boolean {
  if (!INSTANT.test(text)) return false;
  // Date takes 30 February for a day in March.
  const day = Number(text.slice(8, 10));
  return day <= 28 || new Date(text.slice(0, 10)).getUTCDate() === day;
}

/** An RFC 3339 instant in microseconds, or null if `text` is not one. */
export function parseInstant(text: string): number | null {
  return isInstant(text) ? instantUs(text) : null;
}

/** An instant that a decoder has already accepted, in microseconds. */
export function instantUs(text: string): number {
  const [, date, time, fraction = "", zone = ""] = present(INSTANT.exec(text), "a valid time");
  return Date.parse(`${date}T${time}${zone.toUpperCase()}`) * 1000 + Number(fraction.padEnd(6, "0").slice(0, 6));
}

/** An instant as the Inventory writes it: UTC, with six fraction digits or none. */
export function formatInstant(us: number): string {
  const seconds = Math.floor(us / 1e6);
  const fraction = Math.min(999_999, Math.max(0, us - seconds * 1e6));
  const whole = new Date(seconds * 1000).toISOString().slice(0, 19);
  return fraction === 0 ? `${whole}Z` : `${whole}.${String(fraction).padStart(6, "0")}Z`;
}

/** The UTC month of an instant, as a number that grows with time. */
export function monthOf(us: number): number {
  const date = new Date(Math.floor(us / 1000));
  return date.getUTCFullYear() * 12 + date.getUTCMonth();
}

/** A duration such as `30d` in microseconds, or null if `text` is not one. The units are s, m, h, d and w. */
export function parseDuration(text: string): number | null {
  const match = /^(\d{1,9})([smhdw])$/.exec(text);
  return match && Number(match[1]) * UNITS_US[match[2]!]!;
}

/** A duration that the user gave as `name`, in microseconds. */
export function durationUs(text: string, name: string): number {
  const us = parseDuration(text);
  if (us === null) {
    throw usage(
      `Cannot use ${name}: it must be a whole number and a unit, such as 30d, 12h, 5m or 10s, received "${text}"`,
    );
  }
  return us;
}

/** A version 7 UUID for an instant, so that ids sort by time. It sorts after `after` too, if that is such a UUID. */
export function uuidAt(us: number, after = ""): string {
  const afterMs = /^[0-9a-e][0-9a-f]{7}-[0-9a-f]{4}-7/.test(after) ? parseInt(after.replace("-", ""), 16) : -1;
  const time = Math.max(Math.floor(us / 1000), afterMs + 1).toString(16).padStart(12, "0");
  return `${time.slice(0, 8)}-${time.slice(8)}-7${crypto.randomUUID().slice(15)}`;
}
