/** What the revisions of one column add up to, and which of them look like mistakes. */

import type { ValuePair } from "./pairing.ts";
import type { Scanner } from "./scanner.ts";
import type { Table } from "./table.ts";
import { isMissing, numberOf, profileOf, shortNumber } from "./values.ts";

/** One figure's revision. The figures are as they were written, and `line` is in the later file. */
export interface Revision {
  key: string[];
  old: string;
  new: string;
  difference: number;
  line: number;
}

/** How one column was revised, in rows that both editions have. */
export interface ColumnSummary {
  column: string;
  changed: number;
  /** The largest changes from one number to another, largest first. */
  largest: Revision[];
  /** The first of the changes that are not from one number to another. */
  others: CellChange[];
}

export type CellChange = Omit<Revision, "difference">;

const SHOWN = 3;
/** A revision is far beyond the others if it is this many times the next, among at least so many. */
const FAR_TIMES = 20;
const FAR_AMONG = 6;

type Sized = Revision & { oldSize: number; newSize: number };

/** Gathers the changes of one column. */
export class ColumnTally {
  changed = 0;
  readonly isNumeric: boolean;
  /** Cells of a numeric column that are text of a kind which the earlier edition did not have. */
  text: { count: number; first?: { text: string; line: number } } = { count: 0 };
  /** How many figures became missing, or zero from a size that is usual in their column. */
  lost = 0;
  #others: CellChange[] = [];
  #numbers = 0;
  /** How many figures were doubled or halved at least, and how many of those moved by about a power of ten. */
  #leaps = 0;
  #tenfold: { count: number; largest?: Sized } = { count: 0 };
  #largest: Sized[] = [];
  #knownWords: Set<string>;
  #median: number;

  constructor(readonly pair: ValuePair, before: Table, readonly key: Int32Array) {
    const { isNumeric, numbers, words } = profileOf(before, pair.before, pair.readings[0]);
    this.isNumeric = isNumeric;
    this.#knownWords = new Set(words);
    this.#median = Float64Array.from(numbers, Math.abs).sort()[numbers.length >> 1] ?? 0;
  }

  /** Looks at the cell of a new or changed row, and gives its number. */
  noteCell(record: Scanner): number {
    const { isPlain, after, readings: [, reading] } = this.pair;
    const short = isPlain ? shortNumber(record, after) : NaN;
    if (!Number.isNaN(short)) return short;
    const text = record.text(after);
    const number = numberOf(text, reading);
    if (this.isNumeric && Number.isNaN(number) && !isMissing(text, reading) && !this.#knownWords.has(text)) {
      this.text.count++;
      this.text.first ??= { text, line: record.line };
    }
    return number;
  }

  noteChange(oldRecord: Scanner, record: Scanner): void {
    this.changed++;
    const { isPlain, before, after, readings } = this.pair;
    const now = this.noteCell(record);
    let old = isPlain ? shortNumber(oldRecord, before) : NaN;
    if (Number.isNaN(old)) old = numberOf(oldRecord.text(before), readings[0]);
    const size = Math.abs(now - old);
    const isZeroed = now === 0 && Math.abs(old) >= this.#median / 2;
    if (isZeroed || (Number.isNaN(now) && !Number.isNaN(old) && isMissing(record.text(after), readings[1]))) {
      this.lost++;
    }
    if (!Number.isFinite(size)) return this.#noteOther(oldRecord, record);
    this.#numbers++;
    const largest = this.#largest;
    const isLarge = largest.length <= SHOWN || size > Math.abs((largest[SHOWN] as Sized).difference);
    const ratio = now / old;
    const isLeap = !(ratio > 0.5 && ratio < 2);
    if (isLeap) this.#leaps++;
    const isTenfold = isLeap && this.#isTenfold(old, now);
    if (isTenfold) this.#tenfold.count++;
    const isLargestTenfold = isTenfold && size > Math.abs(this.#tenfold.largest?.difference ?? 0);
    if (!isLarge && !isLargestTenfold) return;

    const key = Array.from(this.key, (cell) => record.text(cell));
    // The subtraction of floats leaves noise below the figures' own digits.
    const noise = Math.floor(Math.log10(Math.max(Math.abs(old), Math.abs(now)) / size));
    const difference = Number((now - old).toPrecision(Math.min(14, Math.max(1, 13 - noise)) || 1));
    const revision = { key, old: oldRecord.text(before), new: record.text(after), difference, line: record.line };
    const sized = { ...revision, oldSize: Math.abs(old), newSize: Math.abs(now) };
    if (isLargestTenfold) this.#tenfold.largest = sized;
    if (!isLarge) return;
    largest.push(sized);
    largest.sort((a, b) => Math.abs(b.difference) - Math.abs(a.difference) || a.line - b.line).splice(SHOWN + 1);
  }

  #noteOther(oldRecord: Scanner, record: Scanner): void {
    const { line } = record;
    if (line > (this.#others[SHOWN - 1]?.line ?? Infinity)) return;
    const key = Array.from(this.key, (cell) => record.text(cell));
    this.#others.push({ key, old: oldRecord.text(this.pair.before), new: record.text(this.pair.after), line });
    this.#others.sort((a, b) => a.line - b.line).splice(SHOWN);
  }

  /** How many figures were doubled or halved at least. */
  get leaps(): number {
    return this.#leaps;
  }

  /** Figures that are small for their column, such as a count that goes from 1 to 10, do so in the ordinary way. */
  #isTenfold(old: number, now: number): boolean {
    const power = Math.log10(now / old);
    const isNear = Math.round(power) !== 0 && Math.abs(power - Math.round(power)) < 0.04;
    if (!isNear) return false;
    const [small, large] = [Math.min(Math.abs(old), Math.abs(now)), Math.max(Math.abs(old), Math.abs(now))];
    return (small >= this.#median / 20 || large >= this.#median || Math.abs(power) > 1.5);
  }

  /** The figures that moved by about a power of ten, unless other large moves are so common that chance explains it. */
  tenfold(): { count: number; largest: Revision } | null {
    const { count, largest } = this.#tenfold;
    return largest && 2 * count >= this.#leaps ? { count, largest } : null;
  }

  /** The few revisions that dwarf all others, and are a good part of their own figures, with the size of the next. */
  farBeyond(): { count: number; largest: Revision; next: number } | null {
    const [largest] = this.#largest;
    const sizes = this.#largest.map(({ difference }) => Math.abs(difference));
    const count = sizes.findIndex((size, at) => at > 0 && (sizes[at - 1] as number) >= FAR_TIMES * size);
    if (!largest || count < 0 || this.#numbers - count < FAR_AMONG - 1) return null;
    const isSubstantial = Math.abs(largest.difference) >= 0.2 * Math.min(largest.oldSize, largest.newSize);
    return isSubstantial ? { count, largest, next: sizes[count] as number } : null;
  }

  summary(): ColumnSummary {
    const largest = this.#largest.slice(0, SHOWN).map(({ oldSize: _old, newSize: _new, ...revision }) => revision);
    return { column: this.pair.name, changed: this.changed, largest, others: this.#others };
  }
}
