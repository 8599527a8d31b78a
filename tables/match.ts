/**
 * The one comparison of rows. Successive editions are mostly the same bytes in the same order, so both are read side by
 * side, and equal rows are passed as they meet. The rest are set aside and paired by key afterwards. Keeping in step
 * only saves time: the result is the same in any order.
 */

import type { Cursor } from "./cursor.ts";
import { hash, hashKey, type HashTally } from "./hashes.ts";
import { Leftovers, pairLeftovers, type RowSink } from "./leftovers.ts";
import type { Pairing } from "./pairing.ts";
import { canPassLines, passPlainLines } from "./plain_lines.ts";
import { isSameRun, LF } from "./scanner.ts";
import type { Table } from "./table.ts";

/** One of the two tables, as it is read. */
class Reader {
  readonly cursor: Cursor;
  leftovers = new Leftovers();
  /** Whether the cursor stands on a record that has not been dealt with, and that record's number. */
  isWaiting = false;
  row = 0;
  hashA = 0;
  hashB = 0;
  /** How many rows do not fit the header, and the line of the first. */
  ragged = { count: 0, line: 0 };
  /** Some of the keys that were lately set aside. */
  #recent: Int32Array;
  #width: number;

  constructor(readonly table: Table, readonly key: Int32Array) {
    this.cursor = table.cursor();
    this.#recent = new Int32Array(table.isSampleWhole ? 1 << 10 : 1 << 17);
    this.#width = table.layout.header.length || table.columns.length;
  }

  advance(): boolean {
    const { cursor } = this;
    if (!cursor.advance()) return false;
    if (cursor.count !== this.#width && (cursor.count < this.#width || cursor.extent() > this.#width)) {
      if (this.ragged.count++ === 0) this.ragged.line = cursor.line;
      this.table.widen(cursor.extent());
    }
    return this.isWaiting = true;
  }

  hashKey(): void {
    hashKey(this.cursor, this.key);
    this.hashA = hash[0] as number;
    this.hashB = hash[1] as number;
  }

  pass(): void {
    this.isWaiting = false;
    this.row++;
  }

  setAside(): void {
    this.leftovers.add(this.cursor, this.row, this.hashA, this.hashB);
    this.#recent[this.hashB & this.#recent.length - 1] = this.hashA;
    this.pass();
  }

  /** Whether this reader has already gone past the key that the other stands on. */
  isAheadOf({ hashA, hashB }: Reader): boolean {
    return this.#recent[hashB & this.#recent.length - 1] === hashA;
  }
}

/** All the rows of a table, set aside by the columns at the places `key`. Close its `leftovers`. */
export interface RowsAside {
  leftovers: Leftovers;
  key: Int32Array;
}

/** Compares the rows of two tables: {@link read}, then {@link pair}, then {@link close}. */
export class Match {
  readonly before: Reader;
  readonly after: Reader;
  #pairing: Pairing;
  #sink: RowSink;
  #tally: HashTally | undefined;
  #isPlainCsv: boolean;
  /** Whether the last two rows had the same key. Rows that meet by chance are set aside like the rest. */
  #isInStep = true;
  #hasBeenInStep = false;

  /** `tally` is given the hash of every key of the later table. */
  constructor(pairing: Pairing, sink: RowSink, tally?: HashTally) {
    this.before = new Reader(pairing.before, pairing.keyBefore);
    this.after = new Reader(pairing.after, pairing.keyAfter);
    this.#pairing = pairing;
    this.#sink = sink;
    this.#tally = tally;
    this.#isPlainCsv = canPassLines(pairing.after.layout.syntax, pairing.keyAfter);
  }

  /**
   * Reads both tables to their ends, and tells the sink only of rows that are the same. False if a row was wider than
   * its table: the table then has more columns, and needs a new match.
   */
  async read(): Promise<boolean> {
    const width = (): number => this.before.table.columns.length + this.after.table.columns.length;
    const known = width();
    await Promise.all([this.before.cursor.fill(), this.after.cursor.fill()]);
    for (let starved; (starved = this.#readLoaded());) await starved.fill();
    return width() === known;
  }

  /** Like {@link read}, for an earlier table whose rows the match before has set aside. It takes them over. */
  async readAgainst(earlier: Leftovers): Promise<boolean> {
    const { after, after: { cursor, table } } = this;
    const known = table.columns.length;
    this.before.leftovers = earlier;
    const setAsideLoaded = (): void => {
      while (after.advance()) {
        hashKey(cursor, after.key);
        after.leftovers.add(cursor, after.row++, hash[0] as number, hash[1] as number);
      }
    };
    while (!cursor.isDone) {
      await cursor.fill();
      setAsideLoaded();
    }
    return table.columns.length === known;
  }

  /** Hands over the later table's rows, if they are many and the two tables were never in step. Pair them first. */
  takeRowsAside(): RowsAside | null {
    const { leftovers, key } = this.after;
    if (this.#hasBeenInStep || !leftovers.isBinned) return null;
    this.after.leftovers = new Leftovers();
    return { leftovers, key };
  }

  /** Gives the cursor that needs more text, or null at the end. */
  #readLoaded(): Cursor | null {
    const { before, after } = this;
    const [old, now] = [before.cursor, after.cursor];
    const pairing = this.#pairing;
    const tally = this.#tally;
    while (true) {
      if (!after.isWaiting) {
        if (this.#isInStep && !before.isWaiting && pairing.isSameLayout) this.#passSameBytes();
        if (!after.isWaiting && !after.advance() && !now.isDone) return now;
        if (after.isWaiting) {
          after.hashKey();
          tally?.add();
        }
      }
      if (!before.isWaiting) {
        if (before.advance()) before.hashKey();
        else if (!old.isDone) return old;
      }
      if (!before.isWaiting || !after.isWaiting) {
        if (before.isWaiting === after.isWaiting) return null;
        (before.isWaiting ? before : after).setAside();
      } else if (before.hashA !== after.hashA) {
        this.#isInStep = false;
        const isOldAhead = before.isAheadOf(after);
        if (isOldAhead || !after.isAheadOf(before)) after.setAside();
        if (!isOldAhead) before.setAside();
      } else {
        if (this.#isInStep && pairing.hasSameValues(old, now) && pairing.hasSameKey(old, now)) {
          this.#sink.same(before.row, after.row, 1);
          before.pass();
          after.pass();
        } else {
          before.setAside();
          after.setAside();
        }
        this.#hasBeenInStep ||= this.#isInStep;
        this.#isInStep = true;
      }
    }
  }

  /** Passes records for as long as the earlier table has the same bytes, which it then need not scan. */
  #passSameBytes(): void {
    const { before, after } = this;
    const [old, now] = [before.cursor, after.cursor];
    const tally = this.#tally;
    let count = 0;
    while (true) {
      if (this.#isPlainCsv) count += passPlainLines(old, now, tally && { tally, key: after.key });
      if (!after.advance()) break;
      const length = now.next - now.at;
      const isWholeLine = now.stop < now.next && now.bytes[now.next - 1] === LF;
      if (!isWholeLine || old.next + length > old.end || !isSameRun(old.view, old.next, now.view, now.at, length)) {
        break;
      }
      old.next += length;
      old.nextLine += now.nextLine - now.line;
      if (tally) {
        hashKey(now, after.key);
        tally.add();
      }
      after.isWaiting = false;
      count++;
    }
    if (count === 0) return;
    this.#hasBeenInStep = true;
    this.#sink.same(before.row, after.row, count);
    before.row += count;
    after.row += count;
  }

  /** Tells the sink of all other rows. It gives the number that a duplicate key kept from being paired. */
  pair(): number {
    return pairLeftovers(this.#pairing, [this.before.leftovers, this.after.leftovers], this.#sink);
  }

  async close(): Promise<void> {
    for (const { cursor, leftovers } of [this.before, this.after]) {
      leftovers.close();
      await cursor.close();
    }
  }
}
