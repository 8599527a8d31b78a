/** Which column of one table is which of another, and whether two of their records are the same. */

import { sampleKeys } from "./keys.ts";
import { isSameRun, type Scanner } from "./scanner.ts";
import type { Table } from "./table.ts";
import { holdsCodes, joined, PLAIN, type Reading, readingsOf, shortNumber, valueOf } from "./values.ts";

/** A column's place in the earlier table and in the later. It is -1 in one that lacks it. */
export interface ColumnPair {
  name: string;
  before: number;
  after: number;
}

/** A column outside the key. */
export interface ValuePair extends ColumnPair {
  readings: [Reading, Reading];
  /** Whether the same text has the same value on both sides. */
  isReadAlike: boolean;
  /** Whether, as well, a plain numeral is always its number. A decimal comma or a code for "missing" breaks that. */
  isPlain: boolean;
}

/** How the records of two tables are compared. */
export class Pairing {
  readonly keyBefore: Int32Array;
  readonly keyAfter: Int32Array;
  readonly values: ValuePair[];
  /** Whether records with the same bytes are the same row. */
  readonly isSameLayout: boolean;

  constructor(readonly before: Table, readonly after: Table, key: ColumnPair[], values: ColumnPair[]) {
    this.keyBefore = Int32Array.from(key, ({ before }) => before);
    this.keyAfter = Int32Array.from(key, ({ after }) => after);
    const [old, now] = [readingsOf(before), readingsOf(after)];
    this.values = values.map((pair) => {
      const [a, b] = [old[pair.before] ?? PLAIN, now[pair.after] ?? PLAIN];
      const isText = a.isText || b.isText || holdsCodes(before, pair.before) || holdsCodes(after, pair.after);
      // A descriptor that gains a spelling of "missing" revises no cell.
      const missing = joined(a.missing, b.missing);
      const isReadAlike = isText || a.decimal === b.decimal;
      const isPlain = !isText && isReadAlike && a.decimal === "." && ![...missing].some((text) => /\d/.test(text));
      return { ...pair, readings: [{ ...a, isText, missing }, { ...b, isText, missing }], isReadAlike, isPlain };
    });
    this.isSameLayout = JSON.stringify(before.layout.syntax) === JSON.stringify(after.layout.syntax) &&
      before.columns.length === after.columns.length &&
      [...key, ...values].every(({ before, after }) => before === after) &&
      this.values.every(({ isReadAlike }) => isReadAlike);
  }

  /** The keys of the first rows of the earlier table, and of the later. */
  firstKeys(): [Set<string>, Set<string>] {
    return [sampleKeys(this.before, this.keyBefore), sampleKeys(this.after, this.keyAfter)];
  }

  /** Whether the two tables start with much the same keys, and so are likely to be in the same order. */
  startsAlike(): boolean {
    const [old, now] = this.firstKeys();
    return 4 * [...now].filter((key) => old.has(key)).length > now.size;
  }

  hasSameKey(old: Scanner, now: Scanner): boolean {
    for (let at = 0; at < this.keyAfter.length; at++) {
      const before = this.keyBefore[at] as number;
      const after = this.keyAfter[at] as number;
      if (old.mayBeEscaped(before) || now.mayBeEscaped(after)) {
        if (old.text(before) !== now.text(after)) return false;
      } else if (!hasSameBytes(old, before, now, after)) return false;
    }
    return true;
  }

  /** The place among {@link values} of the first column from `start` on that differs, or -1. */
  nextChange(old: Scanner, now: Scanner, start = 0): number {
    const { values } = this;
    for (let at = start; at < values.length; at++) if (!isSameCell(values[at] as ValuePair, old, now)) return at;
    return -1;
  }

  /** Text that two records share exactly when they are the same row. */
  identityOf(record: Scanner, side: 0 | 1): string {
    const key = Array.from(side === 0 ? this.keyBefore : this.keyAfter, (cell) => record.text(cell));
    const values = this.values.map((pair) =>
      valueOf(record.text(side ? pair.after : pair.before), pair.readings[side])
    );
    return JSON.stringify([key, values]);
  }
}

/** Whether a column has the same value in two records. */
function isSameCell(pair: ValuePair, old: Scanner, now: Scanner): boolean {
  const { before, after } = pair;
  const isEscaped = old.mayBeEscaped(before) || now.mayBeEscaped(after);
  return (pair.isReadAlike && !isEscaped && hasSameBytes(old, before, now, after)) || hasSameValue(pair, old, now);
}

function hasSameValue(pair: ValuePair, old: Scanner, now: Scanner): boolean {
  const { before, after } = pair;
  const difference = pair.isPlain ? shortNumber(old, before) - shortNumber(now, after) : NaN;
  if (!Number.isNaN(difference)) return difference === 0;
  return valueOf(old.text(before), pair.readings[0]) === valueOf(now.text(after), pair.readings[1]);
}

function hasSameBytes(old: Scanner, before: number, now: Scanner, after: number): boolean {
  const start = old.startOf(before);
  const otherStart = now.startOf(after);
  const length = old.endOf(before) - start;
  return now.endOf(after) - otherStart === length && isSameRun(old.view, start, now.view, otherStart, length);
}
