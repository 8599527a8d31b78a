/** Holds the rows of a new period against the past of their own series, as the earlier edition's first rows give it. */

import { timeColumnsOf } from "./keys.ts";
import type { Pairing, ValuePair } from "./pairing.ts";
import type { Scanner } from "./scanner.ts";
import { isMissing, numberOf } from "./values.ts";

/** A figure is out of scale if it is this many times its series' largest, or this much below its smallest. */
const FAR_TIMES = 8;
/** A series' scale, and the habit of having every series in every period, show in no fewer periods. */
const MIN_PERIODS = 3;
const MAX_ROWS = 50_000;
const MAX_COLUMNS = 20;

interface Series {
  name: string[];
  rows: string[][];
  latest: string;
  isContinued: boolean;
  /** One for each column, once they are needed. */
  ranges?: (Range | null)[];
}

/** The least and the greatest size of a series' figures, and whether any is missing. */
interface Range {
  least: number;
  greatest: number;
  hasGaps: boolean;
}

/** The new figures of one column that are out of scale. */
export interface OutOfScale {
  column: string;
  count: number;
  first: { key: string[]; text: string; line: number; near: number };
}

/** Is shown each added row. It finds nothing unless the key has exactly one column of periods that start with a year. */
export class NewRows {
  #timeAt = -1;
  /** The columns of the later table that name a series. */
  #namePlaces: number[] = [];
  #series = new Map<string, Series>();
  #periods: string[] = [];
  #count = 0;
  #columns: { pair: ValuePair; compared: number; count: number; blank: number; first?: OutOfScale["first"] }[];

  constructor(readonly pairing: Pairing, numeric: ValuePair[]) {
    const { before, keyBefore } = pairing;
    this.#columns = numeric.slice(0, MAX_COLUMNS).map((pair) => ({ pair, compared: 0, count: 0, blank: 0 }));
    const names = Array.from(keyBefore, (place) => before.columns[place] ?? "");
    const [time, second] = timeColumnsOf(before, names);
    if (time === undefined || second !== undefined || keyBefore.includes(-1)) return;
    this.#timeAt = names.indexOf(time);
    this.#namePlaces = [...pairing.keyAfter].toSpliced(this.#timeAt, 1);
    const namePlaces = [...keyBefore].toSpliced(this.#timeAt, 1);
    const periods = new Set<string>();
    for (const { cells } of before.sample) {
      const name = namePlaces.map((place) => cells[place] ?? "");
      const period = cells[keyBefore[this.#timeAt] as number] ?? "";
      const id = name.join("\0");
      const series = this.#series.get(id) ?? { name, rows: [], latest: "", isContinued: false };
      this.#series.set(id, series);
      series.rows.push(cells);
      if (period > series.latest) series.latest = period;
      periods.add(period);
    }
    this.#periods = [...periods].sort();
  }

  note(record: Scanner): void {
    if (this.#timeAt < 0 || ++this.#count > MAX_ROWS) return;
    const series = this.#series.get(this.#namePlaces.map((place) => record.text(place)).join("\0"));
    if (!series) return;
    const key = Array.from(this.pairing.keyAfter, (place) => record.text(place));
    const period = key[this.#timeAt] as string;
    // The first rows may end decades before the table does.
    if (period <= series.latest || !(yearOf(period) - yearOf(series.latest) <= 1)) return;
    series.isContinued = true;
    const ranges = series.ranges ??= this.#columns.map(({ pair }) => rangeOf(series, pair));
    for (const [at, column] of this.#columns.entries()) {
      const { least = 0, greatest = 0, hasGaps } = ranges[at] ?? {};
      const text = record.text(column.pair.after);
      const size = Math.abs(numberOf(text, column.pair.readings[1]));
      if (!greatest) continue;
      if (size === 0 || isMissing(text, column.pair.readings[1])) column.blank += hasGaps ? 0 : 1;
      if (!size) continue;
      column.compared++;
      if (size < FAR_TIMES * greatest && size * FAR_TIMES > least) continue;
      column.count++;
      if (column.first && column.first.line < record.line) continue;
      column.first = { key, text, line: record.line, near: size > greatest ? greatest : least };
    }
  }

  /** The columns in which most of the new figures are out of scale. */
  outOfScale(): OutOfScale[] {
    return this.#columns.flatMap(({ pair, compared, count, first }) =>
      first && 2 * count > compared ? { column: pair.name, count, first } : []
    );
  }

  /** The columns in which half of the new figures or more are missing or zero, in series that never were. */
  blanked(): { column: string; count: number }[] {
    return this.#columns.filter(({ blank, compared }) => blank > 1 && blank >= compared)
      .map(({ pair, blank }) => ({ column: pair.name, count: blank }));
  }

  /** The series that got no new period when most did, in a table that had every series in every period. */
  leftBehind(): string[][] {
    const all = [...this.#series.values()];
    const isFull = this.pairing.before.isSampleWhole && this.#periods.length >= MIN_PERIODS &&
      all.every(({ rows }) => rows.length === this.#periods.length);
    const behind = all.filter(({ isContinued }) => !isContinued);
    return isFull && this.#count <= MAX_ROWS && 2 * behind.length <= all.length ? behind.map(({ name }) => name) : [];
  }
}

const yearOf = (period: string): number => /^[12]\d{3}/.test(period) ? Number(period.slice(0, 4)) : NaN;

/** Null for a series that is short, or that touches or crosses zero, and so has no scale. */
function rangeOf({ rows }: Series, { before, readings }: ValuePair): Range | null {
  const numbers = rows.map((cells) => numberOf(cells[before] ?? "", readings[0])).filter(Number.isFinite);
  const [least = 0, greatest = 0] = [numbers.sort((a, b) => a - b)[0], numbers.at(-1)];
  if (numbers.length < MIN_PERIODS || least * greatest <= 0) return null;
  const hasGaps = numbers.length < rows.length;
  return least > 0 ? { least, greatest, hasGaps } : { least: -greatest, greatest: -least, hasGaps };
}
