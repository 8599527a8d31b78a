/** What one document says about whether it binds, and for how long. */

import { parseValue } from "../framework/values.ts";
import type { Receipt } from "../text/receipt.ts";

/** How far a document got. `unsigned` means that a place for a signature is blank. */
export const SIGNINGS = ["signed", "unsigned", "draft"] as const;

/** One of {@link SIGNINGS}. */
export type Signing = typeof SIGNINGS[number];

/**
 * How a contract ends.
 *
 * - `fixed`: on a date.
 * - `extendable`: on a date, unless it was renewed, which the documents need not show.
 * - `continuing`: only when somebody ends it.
 * - `terminated`: on the date that a notice or an agreement ends it.
 */
export const TERM_KINDS = ["fixed", "extendable", "continuing", "terminated"] as const;

/** One of {@link TERM_KINDS}. */
export type TermKind = typeof TERM_KINDS[number];

/** What a document says of its contract's term. */
export interface Term<R = Receipt> {
  kind: TermKind;
  /** An ISO date, or null if the words do not fix one. */
  ends: string | null;
  receipts: R[];
}

/** An earlier amendment, as a later document names it. */
export interface Recital<R = Receipt> {
  title: string;
  dated: string | null;
  receipt: R;
}

/** What a document says of its own standing. `R` is the kind of receipt. */
export interface StandingEvidence<R = Receipt> {
  signing: { value: Signing; receipt: R } | null;
  term: Term<R> | null;
  recitals: Recital<R>[];
}

/** How a term's length is read and checked. */
export const TERM_PERIOD = { type: "period", description: "The length of a term" } as const;

const DAYS_IN: Record<string, number> = { day: 1, week: 7 };
const MONTHS_IN: Record<string, number> = { month: 1, quarter: 3, year: 12 };

/** The date that lies `period`, such as "3 years", after the ISO date `start`. Null if no calendar can tell. */
export function dateAfterPeriod(start: string, period: string): string | null {
  const { amount = 0, unit = "" } = parseValue(TERM_PERIOD, period) ?? {};
  const [months, days] = [amount * (MONTHS_IN[unit] ?? 0), amount * (DAYS_IN[unit] ?? 0)];
  if (!Number.isInteger(months) || !Number.isInteger(days) || months + days === 0 || amount > 5_000) return null;
  const from = new Date(start);
  const [year, month] = [from.getUTCFullYear(), from.getUTCMonth() + months];
  // A month after 31 January is the last day of February.
  const lastDay = new Date(Date.UTC(year, month + 1, 0)).getUTCDate();
  return new Date(Date.UTC(year, month, Math.min(from.getUTCDate(), lastDay) + days)).toISOString().slice(0, 10);
}
