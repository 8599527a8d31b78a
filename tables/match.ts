/**
 * The one comparison of rows. Successive editions are mostly the same bytes in the same order, so both are read side by
 * side, and equal rows are passed as they meet. The rest are set aside and paired by key afterwards. Keeping in step
 * only saves time: the result is the same in any order.
 */

import type { Cursor } from "./cursor.ts";
import { hashKey, type HashTally } from "./hashes.ts";
import { Leftovers, pairLeftovers, type RowSink } from "./leftovers.ts";
import { LeftoversThread } from "./leftovers_thread.ts";
import { MatchReader } from "./match_reader.ts";
import type { Pairing } from "./pairing.ts";
import { canPassLines, passPlainLines, PlainKeys } from "./plain_lines.ts";
import { isSameRun, LF } from "./scanner.ts";

/** A row that is passed makes up for this many that were set aside. So only a part with few equal rows adds up. */
const MISSES_PER_PASS = 9;
/** Keeping in step is given up after this many misses, if this many of them were rows revised or reordered. */
const [MAX_MISSES, MAX_UPSETS] = [50_000, 1000];
/** It is given up for this many times as many rows as were missed, so the cost follows the size of the change. */
const RUN_TIMES = 7;

/** All the rows of a table, set aside by the columns at the places `key`. Close its `leftovers`. */
export interface RowsAside {
  leftovers: Leftovers;
  key: Int32Array;
}

/** Compares the rows of two tables: {@link read}, then {@link pair}, then {@link close}. */
export class Match {
  readonly before: MatchReader;
  readonly after: MatchReader;
  #pairing: Pairing;
  #sink: RowSink;
  #tally: HashTally | undefined;
  #plainKeys: PlainKeys | undefined;
  #isPlainCsv: boolean;
  /** Whether the last two rows had the same key. Rows that meet by chance are set aside like the rest. */
  #isInStep = true;
  #hasBeenInStep = false;
  /** How many rows were lately set aside, and how many of those met their key. */
  #misses = 0;
  #revised = 0;

  /** `tally` is given the hash of every key of the later table. */
  constructor(pairing: Pairing, sink: RowSink, tally?: HashTally) {
    this.before = new MatchReader(pairing.before, pairing.keyBefore);
    this.after = new MatchReader(pairing.after, pairing.keyAfter);
    this.#pairing = pairing;
    this.#sink = sink;
    this.#tally = tally;
    this.#plainKeys = tally && new PlainKeys(pairing.keyAfter, tally);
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
    for (let starved; (starved = this.#readLoaded());) {
      await (this.#isStepWorthKeeping ? starved.fill() : this.#setRunAside());
    }
    return width() === known;
  }

  /** False in a long part that is reordered or revised throughout. After new rows, the tables fall into step again. */
  get #isStepWorthKeeping(): boolean {
    const { before, after } = this;
    const upsets = before.crossings + after.crossings + this.#revised;
    return this.#misses <= MAX_MISSES || upsets <= MAX_UPSETS || !before.leftovers.isBinned || before.cursor.isLast;
  }

  /** Sets the same number of rows of both tables aside, without comparing them. Each can then have its own thread. */
  async #setRunAside(): Promise<void> {
    const { before, after } = this;
    for (const reader of [before, after]) if (reader.isWaiting) reader.setAside();
    const [count, lead] = [RUN_TIMES * this.#misses, after.row - before.row];
    const thread = before.leftovers.thread(() => new LeftoversThread(before.cursor, before.key));
    thread.begin(before.row, count);
    await after.setAsideUntil(after.row + count, this.#tally, () => thread.feed());
    const { row, columns } = await thread.finish();
    before.row = row;
    before.table.widen(columns);
    await after.setAsideUntil(row + lead, this.#tally);
    this.#misses += count;
    this.#forgetUpsets();
  }

  #forgetUpsets(): void {
    this.before.crossings = this.after.crossings = this.#revised = 0;
  }

  /** Like {@link read}, for an earlier table whose rows the match before has set aside. It takes them over. */
  async readAgainst(earlier: Leftovers): Promise<boolean> {
    const { table } = this.after;
    const known = table.columns.length;
    this.before.leftovers = earlier;
    await this.after.setAsideUntil(Infinity);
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
        this.#misses++;
        const isOldAhead = before.meet(after);
        if (isOldAhead || !after.meet(before)) after.setAside();
        if (!isOldAhead) before.setAside();
      } else {
        if (this.#isInStep && pairing.nextChange(old, now) < 0 && pairing.hasSameKey(old, now)) {
          this.#passRows(1);
          before.isWaiting = after.isWaiting = false;
        } else {
          before.setAside();
          after.setAside();
          this.#misses++;
          this.#revised++;
        }
        this.#hasBeenInStep ||= this.#isInStep;
        this.#isInStep = true;
      }
    }
  }

  /** The next `count` rows of the two tables are equal. */
  #passRows(count: number): void {
    const { before, after } = this;
    this.#sink.same(before.row, after.row, count);
    before.row += count;
    after.row += count;
    this.#hasBeenInStep = true;
    this.#misses = Math.max(0, this.#misses - MISSES_PER_PASS * count);
    if (this.#misses === 0) this.#forgetUpsets();
  }

  /** Passes records for as long as the earlier table has the same bytes, which it then need not scan. */
  #passSameBytes(): void {
    const { before, after } = this;
    const [old, now] = [before.cursor, after.cursor];
    const tally = this.#tally;
    let count = 0;
    while (true) {
      if (this.#isPlainCsv) count += passPlainLines(old, now, this.#plainKeys);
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
    if (count > 0) this.#passRows(count);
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
