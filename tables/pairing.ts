/** Which column of one table is which of another, and whether two of their records are the same. */

import type { Scanner } from "./scanner.ts";
import type { Table } from "./table.ts";
import { isSameReading, PLAIN, type Reading, readingsOf, valueOf } from "./values.ts";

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
  /** Whether, as well, a digit that changes always changes the value. A code for "missing" can break that. */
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
    this.values = values.map(({ name, before, after }) => {
      const [a, b] = [old[before] ?? PLAIN, now[after] ?? PLAIN];
      const isText = a.isText || b.isText;
      const isReadAlike = isText || isSameReading(a, b);
      const isPlain = isText || (isReadAlike && ![...a.missing].some((text) => /\d/.test(text)));
      return { name, before, after, readings: [{ ...a, isText }, { ...b, isText }], isReadAlike, isPlain };
    });
    this.isSameLayout = JSON.stringify(before.layout.syntax) === JSON.stringify(after.layout.syntax) &&
      [...key, ...values].every(({ before, after }) => before === after) &&
      this.values.every(({ isReadAlike }) => isReadAlike);
  }

  hasSameKey(old: Scanner, now: Scanner): boolean {
    for (let at = 0; at < this.keyAfter.length; at++) {
      const before = this.keyBefore[at] as number;
      const after = this.keyAfter[at] as number;
      if (old.hasEscapes || now.hasEscapes) {
        if (old.text(before) !== now.text(after)) return false;
      } else if (compareBytes(old, before, now, after) !== SAME) return false;
    }
    return true;
  }

  hasSameValues(old: Scanner, now: Scanner): boolean {
    for (const pair of this.values) if (!isSameCell(pair, old, now)) return false;
    return true;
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
export function isSameCell(pair: ValuePair, old: Scanner, now: Scanner): boolean {
  if (pair.isReadAlike && old.hasEscapes === now.hasEscapes) {
    const likeness = compareBytes(old, pair.before, now, pair.after);
    if (likeness === SAME && !old.hasEscapes) return true;
    if (likeness === OTHER_DIGITS && pair.isPlain) return false;
  }
  const a = old.text(pair.before);
  const b = now.text(pair.after);
  // Numerals that differ as floats differ exactly. The reverse does not hold.
  if (pair.isPlain && pair.readings[0].decimal === "." && Math.abs(Number(a) - Number(b)) > 0) return false;
  return valueOf(a, pair.readings[0]) === valueOf(b, pair.readings[1]);
}

const [SAME, OTHER_DIGITS, UNKNOWN] = [0, 1, 2];

/** `OTHER_DIGITS` means that the cells differ only digit for digit, and have no exponent. */
function compareBytes(old: Scanner, before: number, now: Scanner, after: number): number {
  const start = old.startOf(before);
  const end = old.endOf(before);
  const shift = now.startOf(after) - start;
  if (now.endOf(after) !== end + shift) return UNKNOWN;
  const [a, b] = [old.bytes, now.bytes];
  let at = start;
  while (at < end && a[at] === b[at + shift]) at++;
  if (at === end) return SAME;
  for (at = start; at < end; at++) {
    const x = a[at] as number;
    const y = b[at + shift] as number;
    if (x > 0x39 || (x !== y && (x < 0x30 || y < 0x30 || y > 0x39))) return UNKNOWN;
  }
  return OTHER_DIGITS;
}
